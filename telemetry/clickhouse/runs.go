package clickhouse

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"
	"time"

	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/internal/fold"
)

// Runs picks its runs in one query, and then loads them a page at a time.
func (s *store) Runs(ctx context.Context, query telemetry.RunQuery) iter.Seq2[*telemetry.Run, error] {
	return stream(ctx, s, func(emit func(*telemetry.Run) error) error {
		var picks spool[pick]
		defer picks.clear()
		choose := s.pickAll
		if query.Last > 0 {
			choose = s.pickNewest
		}
		if err := choose(ctx, &query, &picks); err != nil {
			return err
		}
		if query.HeadsOnly {
			return picks.pages(nil, func(page []pick) error { return emitHeads(page, emit) })
		}
		return s.loadAll(ctx, &picks, &query, func(run *telemetry.Run) error {
			if !fold.InWindow(&query.Filter, run.Source, run.Start) {
				return nil // a superseded record passed it off as a suite's
			}
			return emit(run)
		})
	})
}

func emitHeads(picks []pick, emit func(*telemetry.Run) error) error {
	for i := range picks {
		head := picks[i].head()
		if err := emit(&telemetry.Run{Labels: head.Labels, Start: head.Start}); err != nil {
			return err
		}
	}
	return nil
}

func (s *store) pickAll(ctx context.Context, query *telemetry.RunQuery, picks *spool[pick]) error {
	h, err := s.newHeads(ctx)
	if err != nil {
		return err
	}
	statement := h.candidates(ctx, query, time.Time{}) + " ORDER BY RunStart, RunId, RunAgent, RunRelease"
	return h.confirm(ctx, statement, query, picks.add)
}

func (s *store) pickNewest(ctx context.Context, query *telemetry.RunQuery, picks *spool[pick]) (err error) {
	const callsPerRun = 100 // to guess by
	var since time.Time
	if !sampled(query) && len(query.IDs) == 0 && query.Before == nil && query.Last < pageRows {
		if since, err = s.recently(ctx, &query.Filter, &query.CallMatch, query.Last*callsPerRun); err != nil {
			return err
		}
	}
	newest, err := s.newestSince(ctx, query, since)
	if err == nil && len(newest) < query.Last && !since.IsZero() {
		newest, err = s.newestSince(ctx, query, time.Time{})
	}
	for i := len(newest) - 1; i >= 0 && err == nil; i-- {
		err = picks.add(&newest[i])
	}
	return err
}

func (s *store) newestSince(ctx context.Context, query *telemetry.RunQuery, since time.Time) (newest []pick, err error) {
	h, err := s.newHeads(ctx)
	if err != nil {
		return nil, err
	}
	statement := h.candidates(ctx, query, since) +
		" ORDER BY RunStart DESC, RunId DESC, RunAgent DESC, RunRelease DESC LIMIT " + h.number(int64(query.Last))
	if query.CallMatch != (telemetry.CallMatch{}) {
		// A run with legs may turn out not to match, so the limit is on the others.
		statement += " BY if(Chained, [RunId, RunAgent, RunRelease], [])"
	}
	err = h.confirm(ctx, statement, query, func(p *pick) error {
		if newest = append(newest, *p); len(newest) == query.Last {
			return errStopped
		}
		return nil
	})
	if errors.Is(err, errStopped) {
		err = nil
	}
	return newest, err
}

func sampled(query *telemetry.RunQuery) bool { return query.Sample > 0 && query.Sample < 1 }

// candidates selects the runs of a query that started since a time, and besides them the runs with legs that it cannot
// tell from those.
func (h *heads) candidates(ctx context.Context, query *telemetry.RunQuery, since time.Time) string {
	columns, filtered := h.pickColumns(), h.runsOf(&query.Filter)
	h.narrowToWindow(since, time.Time{}, false)
	where := within("RunStart", since, time.Time{}, h.number)
	if b := query.Before; b != nil {
		where.add(fmt.Sprintf("(RunStart, RunId, RunAgent, RunRelease) < (%s, %s, %s, %s)",
			h.number(nanos(b.Start)), h.text(b.Run), h.text(b.Agent), h.text(b.Release)))
	}
	if len(query.IDs) > 0 {
		h.ids.add("Run IN " + h.sendList(query.IDs))
	}
	if query.Untasked {
		where.add("RunTask = ''")
	}
	if query.Gradable {
		where.add("RunTask != '' OR Annotated")
		if h.lookForTasks(ctx); h.taskless {
			h.ids.add("false")
		} else if !sampled(query) {
			h.ids.add(h.hasRareSpan(ctx, "Task != '' OR Record = 'note'"))
		}
	}
	if query.CallMatch != (telemetry.CallMatch{}) {
		match := h.matching(&query.CallMatch, query.Server).String()
		h.final = true
		where.add("Chained OR " + h.aggregate("Matched", "max(ToolCall AND "+match+")"))
		if !sampled(query) {
			h.withSpan("ToolCall AND (Outcome = 'continued' OR " + match + ")")
		}
	}
	if !sampled(query) {
		return fmt.Sprintf("SELECT %s FROM %s WHERE %s AND %s", columns, h.subquery(ctx), filtered, where)
	}
	under := h.number(int64(query.Sample * math.MaxInt64))
	where.add("intDiv(Hash, 2) < " + under + " OR RunTask != '' AND Hash = LowestHash")
	return fmt.Sprintf(`SELECT %s FROM (
		SELECT *, xxHash64(RunId) AS Hash, min(Hash) OVER (PARTITION BY RunTask) AS LowestHash FROM %s WHERE %s
	) WHERE %s`, columns, h.narrowToSample(ctx, under, filtered, query.Untasked), filtered, where)
}

// narrowToSample returns the heads of the ids whose hash is under a limit. A task with a run among those has its lowest
// hash there too, so only the other tasks' runs are needed besides.
func (h *heads) narrowToSample(ctx context.Context, under string, filtered conditions, untasked bool) string {
	const mostTasks = 50_000 // leaving some out costs only time
	h.ids = append(conditions{halfHash + " < " + under}, h.ids...)
	low, others := h.subquery(ctx), "Task != ''"
	if untasked || h.taskless || !h.anySpan(ctx, others) {
		return low
	}
	others += " AND Task NOT IN " + h.sendList(h.strings(ctx,
		fmt.Sprintf("SELECT DISTINCT toString(RunTask) FROM %s WHERE %s LIMIT %d", low, filtered, mostTasks)))
	if !h.anySpan(ctx, others) {
		return low
	}
	h.ids[0] += " OR " + h.hasRareSpan(ctx, others)
	return h.subquery(ctx)
}

// confirm runs a statement for candidates, and visits those that the query picks.
func (h *heads) confirm(ctx context.Context, statement string, query *telemetry.RunQuery, visit func(*pick) error) error {
	if query.CallMatch == (telemetry.CallMatch{}) {
		return eachAs(ctx, h.query, statement, visit)
	}
	var candidates spool[pick]
	defer candidates.clear()
	if err := eachAs(ctx, h.query, statement, candidates.add); err != nil {
		return err
	}
	return candidates.pages(nil, func(page []pick) error {
		chained := slices.DeleteFunc(slices.Clone(page), func(p pick) bool { return !p.Chained })
		matched, err := h.matchChained(ctx, chained, query)
		for i := 0; i < len(page) && err == nil; i++ {
			if !page[i].Chained || matched[page[i]] {
				err = visit(&page[i])
			}
		}
		return err
	})
}

// matchChained finds the runs in which a whole call matches. Only a search for continued calls looks at legs.
func (s *store) matchChained(ctx context.Context, picks []pick, query *telemetry.RunQuery) (map[pick]bool, error) {
	matched := map[pick]bool{}
	var current *pick
	check := func(call *telemetry.Call, _ int) {
		if fold.Matches(&query.CallMatch, call) && (query.Server == "" || query.Server == call.Server) {
			matched[*current] = true
		}
	}
	joiner := fold.Joiner{Emit: check}
	return matched, s.eachRun(ctx, picks, func(i int) { current = &picks[i] }, func(leg *telemetry.Call) {
		if query.Outcome == telemetry.Continued {
			check(leg, 0)
		}
		joiner.Add(leg)
	}, joiner.Flush)
}

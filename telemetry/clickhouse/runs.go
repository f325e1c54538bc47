package clickhouse

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"
	"strings"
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
		return picks.pages(func(p *pick) uint64 { return p.Bytes }, func(page []pick) error {
			return s.loadRuns(ctx, page, query.SkipResults, emit)
		})
	})
}

func (s *store) pickAll(ctx context.Context, query *telemetry.RunQuery, picks *spool[pick]) error {
	h, statement := s.candidates(query, time.Time{})
	return s.confirm(ctx, h, statement+" ORDER BY RunStart, Run, RunAgent, RunRelease", query, picks.add)
}

func (s *store) pickNewest(ctx context.Context, query *telemetry.RunQuery, picks *spool[pick]) (err error) {
	const callsPerRun = 100 // to guess by
	var since time.Time
	if !sampled(query) && len(query.IDs) == 0 && query.Last < pageRows {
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
	h, statement := s.candidates(query, since)
	statement += " ORDER BY RunStart DESC, Run DESC, RunAgent DESC, RunRelease DESC LIMIT " + h.number(int64(query.Last))
	if query.CallMatch != (telemetry.CallMatch{}) {
		statement += " BY Chained, if(Chained, Run, ''), if(Chained, RunRelease, '')" // any of those may turn out not to match
	}
	err = s.confirm(ctx, h, statement, query, func(p *pick) error {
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
func (s *store) candidates(query *telemetry.RunQuery, since time.Time) (h *heads, statement string) {
	h = s.newHeads()
	columns, filtered := h.pickColumns(), h.runsOf(&query.Filter)
	h.narrowToWindow(since, time.Time{}, false)
	where := within("RunStart", since, time.Time{}, h.number)
	if len(query.IDs) > 0 {
		h.ids.add("Run IN " + h.sendList(query.IDs))
	}
	if query.Gradable {
		h.withSpan("Task != '' OR Record = 'note'")
		where.add(`RunTask != '' OR Described OR arrayExists(owner -> (owner.1 = '' OR RunAgent = '' OR owner.1 = RunAgent)
			AND (owner.2 = '' OR RunRelease = '' OR owner.2 = RunRelease), NoteOwners)`)
	}
	if query.CallMatch != (telemetry.CallMatch{}) {
		match := h.matching(&query.CallMatch, query.Server).String()
		h.final = true
		where.add("Chained OR " + h.aggregate("Matched", "max(ToolCall AND "+match+")"))
		if !sampled(query) {
			h.withSpan("ToolCall AND (Outcome = 'continued' OR " + match + ")")
		}
	}
	lowest := ""
	if sampled(query) {
		inSample := "intDiv(xxHash64(Run), 2) < " + h.number(int64(query.Sample*math.MaxInt64))
		h.ids.add(inSample + " OR Run GLOBAL IN (SELECT Run FROM " + h.table("spans") + " WHERE Task != '')")
		lowest = ", min(xxHash64(Run)) OVER (PARTITION BY RunTask) AS LowestHash"
		where.add(inSample + " OR RunTask != '' AND xxHash64(Run) = LowestHash")
	}
	return h, fmt.Sprintf("SELECT %s FROM (SELECT *%s FROM %s WHERE %s) WHERE %s", columns, lowest, h, filtered, where)
}

// confirm runs a statement for candidates, and visits those that the query picks.
func (s *store) confirm(ctx context.Context, h *heads, statement string, query *telemetry.RunQuery, visit func(*pick) error) error {
	if query.CallMatch == (telemetry.CallMatch{}) {
		return eachAs(ctx, h.query, statement, visit)
	}
	var candidates spool[pick]
	defer candidates.clear()
	if err := eachAs(ctx, h.query, statement, candidates.add); err != nil {
		return err
	}
	return candidates.pages(func(*pick) uint64 { return 0 }, func(page []pick) error {
		matched, err := s.matchChained(ctx, slices.DeleteFunc(slices.Clone(page), func(p pick) bool { return !p.Chained }), query)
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

func (s *store) loadRuns(ctx context.Context, picks []pick, skipResults bool, emit func(*telemetry.Run) error) error {
	columns := wholeLeg
	if skipResults {
		columns = strings.Replace(columns, " Result,", "", 1)
	}
	legs := make([][]telemetry.Call, len(picks))
	err := s.eachLeg(ctx, picks, columns, func(i int, leg *telemetry.Call) error {
		leg.Result.Cut = leg.Result.Cut || skipResults
		legs[i] = append(legs[i], *leg)
		return nil
	})
	if err != nil {
		return err
	}
	notes, err := s.notesOfRuns(ctx, picks)
	if err != nil {
		return err
	}
	for i := range picks {
		run, err := fold.Run(picks[i].head(), legs[i], notes[picks[i].Run])
		if err == nil {
			err = emit(run)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *store) Releases(ctx context.Context, filter telemetry.Filter) (releases []telemetry.Release, err error) {
	// The order is by each release's first run of all: a window must not change which of two is the newer.
	h := s.newHeads()
	h.narrow(&telemetry.Filter{Labels: telemetry.Labels{Agent: filter.Agent, Release: filter.Release}})
	passes := h.passes(&filter)
	statement := fmt.Sprintf(`SELECT RunAgent, RunRelease,
			minIf(RunStart, %s) AS First, maxIf(RunStart, %[1]s) AS Last, toInt64(countIf(%[1]s)) AS Runs
		FROM %s WHERE Present GROUP BY RunAgent, RunRelease HAVING Runs > 0 ORDER BY min(RunStart), RunAgent, RunRelease`,
		passes, h)
	type row struct {
		RunAgent, RunRelease string
		First, Last, Runs    int64
	}
	err = eachAs(ctx, h.query, statement, func(r *row) error {
		releases = append(releases, telemetry.Release{
			Agent: r.RunAgent, Release: r.RunRelease, First: startOf(r.First), Last: startOf(r.Last), Runs: r.Runs,
		})
		return nil
	})
	if err != nil {
		return nil, s.server.explain(reading, err)
	}
	return releases, nil
}

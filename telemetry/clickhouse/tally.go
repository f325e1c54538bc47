package clickhouse

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/internal/fold"
)

// connectionsATally is two, since a tally looks things up while it reads. Tallies take turns for them: if each held one
// of a pool's connections, all would wait for a second.
const connectionsATally = 2

// Tally has the server gather the runs in one pass, so that no figure has seen more calls than another. The few that
// take more than numbers to count, such as those with legs to join, are set aside and read again.
func (s *store) Tally(ctx context.Context, filter telemetry.Filter, plan telemetry.TallyPlan) (*telemetry.Tally, error) {
	select {
	case s.tallies <- struct{}{}:
		defer func() { <-s.tallies }()
	case <-ctx.Done():
		return nil, s.server.explain(reading, ctx.Err())
	}
	tally, err := s.countRuns(ctx, &filter, &plan)
	if errors.Is(err, errChanged) {
		tally, err = s.countRuns(ctx, &filter, &plan)
	}
	notes := fold.NoteTallier{Filter: filter}
	if err == nil {
		err = s.countNotes(ctx, &notes)
	}
	if err != nil {
		return nil, s.server.explain(reading, err)
	}
	notes.Fill(tally, plan.Now)
	return tally, nil
}

// tallying is a tally under way.
type tallying struct {
	*store
	plan         *telemetry.TallyPlan
	tallier      *fold.Tallier
	shapes       map[uint64]*fold.Shape
	begun        map[runKey][]briefCall // of long runs, until all have come
	waiting      []briefRun             // for their shapes to be looked up, which is done for many at once
	waitingBytes int
	setAside     spool[runKey]
	doubtful     spool[runKey] // set aside too, and may have been gathered by what a superseded record says
	filter       *telemetry.Filter

	calls []briefCall // buffers
	likes []*fold.Shape
}

type briefRun struct {
	gathered
	calls []briefCall
}

func (s *store) countRuns(ctx context.Context, f *telemetry.Filter, plan *telemetry.TallyPlan) (*telemetry.Tally, error) {
	h, err := s.newHeads(ctx)
	if err != nil {
		return nil, err
	}
	t := tallying{
		store: s, filter: f, plan: plan, tallier: fold.NewTallier(*plan, f.Server),
		shapes: map[uint64]*fold.Shape{}, begun: map[runKey][]briefCall{},
	}
	defer t.setAside.clear()
	defer t.doubtful.clear()
	err = eachAs(ctx, h.query, h.gather(ctx, f, plan), func(row *gathered) error { return t.takeRow(ctx, row) })
	if err == nil {
		err = t.countWaiting(ctx)
	}
	if err == nil {
		err = t.foldSetAside(ctx, &t.setAside, false)
	}
	if err == nil {
		err = t.foldSetAside(ctx, &t.doubtful, true)
	}
	return t.tallier.Tally(), err
}

func (t *tallying) takeRow(ctx context.Context, row *gathered) error {
	row.Agent, row.Release = cmp.Or(row.Agent, t.filter.Agent), cmp.Or(row.Release, t.filter.Release)
	length := max(row.Length, -row.Length)
	if length <= callsARow {
		t.calls = row.unpack(t.calls[:0])
		return t.takeRun(ctx, row, t.calls)
	}
	calls := row.unpack(t.begun[row.runKey])
	if t.begun[row.runKey] = calls; int64(len(calls)) < length {
		return nil
	}
	delete(t.begun, row.runKey)
	return t.takeRun(ctx, row, calls)
}

func (t *tallying) takeRun(ctx context.Context, run *gathered, calls []briefCall) error {
	const mostWaiting = 24 << 20 // bytes, with those of the shapes to come
	if len(calls) > 0 {
		run.Start = calls[0].start // near enough to sort by, should the run be doubtful
	}
	calls, ok := ordered(calls, run.Imported)
	if !ok {
		return t.doubtful.add(&run.runKey)
	}
	if run.StatedStart != nil {
		run.Start = *run.StatedStart
	} else {
		run.Start, ok = calls[0].start, calls[0].start != 0
	}
	if !ok || run.Length < 0 || !fewShapes(calls) {
		return t.setAside.add(&run.runKey)
	}
	unknown := t.findShapes(calls)
	if unknown == 0 {
		t.count(run, calls)
		return nil
	}
	t.waiting = append(t.waiting, briefRun{*run, slices.Clone(calls)})
	if t.waitingBytes += rowBytes/4 + len(calls)*packedBytes + unknown*rowBytes; t.waitingBytes < mostWaiting {
		return nil
	}
	return t.countWaiting(ctx)
}

// findShapes leaves the shapes of some calls in t.likes, and returns how many are not known.
func (t *tallying) findShapes(calls []briefCall) (unknown int) {
	t.likes = t.likes[:0]
	for i := range calls {
		like := t.shapes[calls[i].shape]
		if t.likes = append(t.likes, like); like == nil {
			unknown++
		}
	}
	return unknown
}

// count takes the run whose shapes are in t.likes.
func (t *tallying) count(run *gathered, calls []briefCall) {
	head := fold.Head{
		Labels: telemetry.Labels{Run: run.Run, Task: run.Task}, Source: telemetry.Source(run.StatedSource),
		Fallbacks: telemetry.Fallbacks(run.Fallbacks), Start: startOf(run.Start),
		Duration: time.Duration(run.Duration), Timed: run.Timed,
	}
	if len(calls) > 0 {
		if head.Source = t.likes[0].Source; !head.Timed {
			head.Duration, head.Timed = durationOf(calls, t.likes)
		}
	}
	t.tallier.BeginRun(&head)
	for i, like := range t.likes {
		t.tallier.AddShape(like, time.Duration(calls[i].duration))
	}
	t.tallier.EndRun()
}

// durationOf is the time from the start of a run's first call to the end of its last, if all were timed.
func durationOf(calls []briefCall, likes []*fold.Shape) (_ time.Duration, timed bool) {
	var end int64
	for i, call := range calls {
		if !likes[i].Timed || call.start == 0 {
			return 0, false
		}
		end = max(end, call.start+call.duration)
	}
	return time.Duration(end - calls[0].start), true
}

func (t *tallying) countWaiting(ctx context.Context) error {
	err := t.learnShapes(ctx)
	for i := 0; i < len(t.waiting) && err == nil; i++ {
		t.findShapes(t.waiting[i].calls)
		t.count(&t.waiting[i].gathered, t.waiting[i].calls)
	}
	t.waiting, t.waitingBytes = nil, 0
	return err
}

// foldSetAside reads together the runs that started together, since their spans lie together.
func (t *tallying) foldSetAside(ctx context.Context, runs *spool[runKey], final bool) error {
	const mostSorted = 20 * pageRows
	var held []runKey
	left := runs.n
	return runs.pages(nil, func(page []runKey) error {
		if held, left = append(held, page...), left-len(page); left > 0 && len(held) < mostSorted {
			return nil
		}
		slices.SortFunc(held, func(a, b runKey) int { return cmp.Compare(a.Start, b.Start) })
		for some := range slices.Chunk(held, pageRows) {
			if err := t.foldRuns(ctx, some, final); err != nil {
				return err
			}
		}
		held = held[:0]
		return nil
	})
}

// foldRuns counts those of some runs that still pass the filter when they are read again.
func (t *tallying) foldRuns(ctx context.Context, runs []runKey, final bool) error {
	h, err := t.newHeads(ctx)
	if err != nil {
		return err
	}
	h.final = final
	sent := h.sendTable([]string{"Id String", "Agent String", "Release String"}, len(runs), func(i int) []any {
		return []any{runs[i].Run, runs[i].Agent, runs[i].Release}
	})
	h.ids.add("Run IN (SELECT Id FROM " + sent + ")")
	columns, passes := h.pickColumns(), h.passes(t.filter)
	var picks []pick
	statement := fmt.Sprintf("SELECT %s FROM %s WHERE (RunId, RunAgent, RunRelease) IN %s AND %s",
		columns, h.subquery(ctx), sent, passes)
	err = eachAs(ctx, h.query, statement, func(p *pick) error {
		picks = append(picks, *p)
		return nil
	})
	if err != nil {
		return err
	}
	return t.eachRun(ctx, picks, func(i int) { t.tallier.BeginRun(picks[i].head()) }, t.tallier.Add, t.tallier.EndRun)
}

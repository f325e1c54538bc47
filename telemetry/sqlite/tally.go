package sqlite

import (
	"context"
	"database/sql"
	"runtime"
	"sync"

	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/internal/fold"
)

const (
	mostCounters  = 4   // connections read for a tally. More would only wait for the one that counts
	stretchOfRuns = 256 // ids in a row fall to one of them
)

func (s *store) Tally(ctx context.Context, filter telemetry.Filter, plan telemetry.TallyPlan) (*telemetry.Tally, error) {
	runs, notes := sharedTallier{Tallier: fold.NewTallier(plan, filter.Server)}, fold.NoteTallier{Filter: filter}
	err := s.viewTogether(ctx, min(runtime.GOMAXPROCS(0), mostCounters), func(t *txn, nth, of int) error {
		counter := runCounter{txn: t, sharedTallier: &runs}
		if err := counter.countRuns(&filter, nth, of); err != nil || nth > 0 {
			return err
		}
		return t.countNotes(&notes)
	})
	if err != nil {
		return nil, s.wrap("read", err)
	}
	tally := runs.Tally()
	notes.Fill(tally, plan.Now)
	return tally, nil
}

type sharedTallier struct {
	sync.Mutex
	*fold.Tallier
}

// Crossing from SQLite to Go costs more a row than counting a call does, so a run's facts cross in pages. The first
// page comes with the run's own row.
const (
	pageOfFacts = 64 // bundles. A page of fewer legs than this is the last
	pageStart   = `SELECT coalesce(group_concat(facts, ''), '') FROM (SELECT facts FROM calls WHERE tool_call AND`
	pageEnd     = ` ORDER BY start, position, span LIMIT ?)`
	firstPage   = pageStart + ` run = r.id` + pageEnd
	nextPage    = pageStart + ` run = ? AND (start, position, span) > (?, ?, ?)` + pageEnd
)

// runCounter reads its share of the runs, and counts some at a time, so that it seldom waits for the tallier.
type runCounter struct {
	*txn
	*sharedTallier
	waiting []pagedRun
	bytes   int            // of their pages
	leg     telemetry.Call // the last one read
}

type pagedRun struct {
	runRow
	page string // the first
}

// countRuns counts the nth of so many shares. A share is stretches of ids, so that few pages are read for two.
func (r *runCounter) countRuns(filter *telemetry.Filter, nth, of int) error {
	const mostRuns, mostBytes = 128, 64 << 10
	query := sqlOf("SELECT "+runColumns+", ("+firstPage+") FROM "+runsTable(filter)+" WHERE", pageOfFacts).
		with(runsOf(filter)).and(of > 1, "r.id / ? % ? = ?", stretchOfRuns, of, nth)
	err := r.search(query, func(rows *sql.Rows) error {
		r.waiting = append(r.waiting, pagedRun{})
		run := &r.waiting[len(r.waiting)-1]
		if err := scanRun(rows, &run.runRow, &run.page); err != nil {
			return err
		}
		if r.bytes += len(run.page); len(r.waiting) < mostRuns && r.bytes < mostBytes {
			return nil
		}
		return r.countWaiting()
	})
	if err != nil {
		return err
	}
	return r.countWaiting()
}

func (r *runCounter) countWaiting() error {
	r.Lock()
	defer r.Unlock()
	for i := range r.waiting {
		if err := r.countRun(&r.waiting[i]); err != nil {
			return err
		}
	}
	r.waiting, r.bytes = r.waiting[:0], 0
	return nil
}

func (r *runCounter) countRun(run *pagedRun) error {
	r.BeginRun(&run.Head)
	defer r.EndRun()
	for {
		if legs, err := r.countPage(run.page); err != nil || legs < pageOfFacts {
			return err
		}
		after := []any{run.id, nanos(r.leg.Start), r.leg.Position, r.leg.SpanID[:], pageOfFacts}
		if err := r.scan(nextPage, after, &run.page); err != nil {
			return err
		}
	}
}

func (r *runCounter) countPage(page string) (legs int, err error) {
	for c := (codec{reading: true, in: page}); c.in != ""; legs++ {
		if facts(&c, &r.leg); c.short {
			return 0, errDamaged
		}
		r.Add(&r.leg)
	}
	return legs, nil
}

func (t *txn) countNotes(notes *fold.NoteTallier) error {
	f := &notes.Filter
	recent := sqlOf("(start >= ? OR source = ?)", nanos(f.Since), string(telemetry.Suite))
	if err := t.searchNotes(telemetry.NoteStartup, labelled(f).then("AND").with(recent), notes.Add); err != nil {
		return err
	}
	return t.searchNotes(telemetry.NoteWriter, recent, notes.Add)
}

package sqlite

import (
	"context"
	"database/sql"

	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/internal/fold"
)

func (s *store) Tally(ctx context.Context, filter telemetry.Filter, plan telemetry.TallyPlan) (*telemetry.Tally, error) {
	var tally *telemetry.Tally
	err := s.view(ctx, func(t *txn) error {
		counter := runCounter{txn: t, Tallier: fold.NewTallier(plan, filter.Server)}
		if err := counter.countRuns(&filter); err != nil {
			return err
		}
		tally = counter.Tally()
		notes := fold.NoteTallier{Filter: filter}
		err := t.countNotes(&notes)
		notes.Fill(tally, plan.Now)
		return err
	})
	if err != nil {
		return nil, s.wrap("read", err)
	}
	return tally, nil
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

type runCounter struct {
	*txn
	*fold.Tallier
	run runRow
	leg telemetry.Call // the last one read
}

func (r *runCounter) countRuns(filter *telemetry.Filter) error {
	query := sqlOf("SELECT "+runColumns+", ("+firstPage+") FROM "+runsTable(filter)+" WHERE", pageOfFacts)
	return r.search(query.with(runsOf(filter)), func(rows *sql.Rows) error {
		var page string
		if err := scanRun(rows, &r.run, &page); err != nil {
			return err
		}
		r.BeginRun(&r.run.Head)
		defer r.EndRun()
		for {
			if legs, err := r.countPage(page); err != nil || legs < pageOfFacts {
				return err
			}
			after := []any{r.run.id, nanos(r.leg.Start), r.leg.Position, r.leg.SpanID[:], pageOfFacts}
			if err := r.scan(nextPage, after, &page); err != nil {
				return err
			}
		}
	})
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

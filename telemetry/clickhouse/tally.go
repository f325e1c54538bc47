package clickhouse

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/internal/fold"
)

// Tally counts in one pass on the server, so that no figure has seen more calls than another. The server hands back the
// few runs that it cannot count, and those go through fold.
func (s *store) Tally(ctx context.Context, filter telemetry.Filter, plan telemetry.TallyPlan) (*telemetry.Tally, error) {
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

var errChanged = errors.New("calls were deleted while they were being counted; try again")

func (s *store) countRuns(ctx context.Context, f *telemetry.Filter, plan *telemetry.TallyPlan) (*telemetry.Tally, error) {
	h, err := s.newHeads(ctx)
	if err != nil {
		return nil, err
	}
	tallier := fold.NewTallier(*plan, f.Server)
	var calls, handedBack spool[cell]
	defer calls.clear()
	defer handedBack.clear()
	err = eachAs(ctx, h.query, h.cells(ctx, f, plan), func(c *cell) error {
		switch {
		case c.IsCall:
			return calls.add(c)
		case c.HandedBack:
			return handedBack.add(c)
		}
		tallier.AddRuns(c.runs())
		return nil
	})
	if err == nil {
		err = calls.pages(func(c *cell) uint64 { return 16 * uint64(len(c.Buckets)) }, func(cells []cell) error {
			return s.countCalls(ctx, cells, plan, tallier)
		})
	}
	if err == nil {
		err = handedBack.pages(nil, func(cells []cell) error { return s.foldRuns(ctx, cells, tallier) })
	}
	return tallier.Tally(), err
}

func (c *cell) runs() *fold.LikeRuns {
	runs := &fold.LikeRuns{
		Head: fold.Head{
			Labels: telemetry.Labels{Task: c.Task}, Source: telemetry.Source(c.Source),
			Fallbacks: telemetry.Fallbacks(c.Fallbacks), Start: startOf(c.First), Timed: c.Timed,
		},
		Last: startOf(c.Last), Times: c.times(),
	}
	for s := range slices.Chunk(c.Squares, len(squared)) {
		runs.Squares = append(runs.Squares, fold.Squares{KnownTool: s[0], ValidArguments: s[1], Finished: s[2], Timed: s[3]})
	}
	return runs
}

// countCalls looks up a call of each cell's shape, to learn what the shape stands for.
func (s *store) countCalls(ctx context.Context, cells []cell, plan *telemetry.TallyPlan, tallier *fold.Tallier) error {
	examples := map[uint64]*telemetry.Call{}
	from := cells[0].SpansFrom
	for i := range cells {
		from = min(from, cells[i].SpansFrom)
	}
	q := s.newQuery()
	statement := fmt.Sprintf(`SELECT toUInt64(%s) AS Key, Server, Tool, Source, Outcome, Signature, Error, Expected, Timed,
			KnownTool, ValidArguments, ValidResult, ReadOnly
		FROM %s WHERE Record != 'note' AND Kind = '' AND Timestamp >= %s AND Key IN %s LIMIT 1 BY Key LIMIT %s`,
		shapeUnder(plan), s.table("spans"), q.timestamp(from),
		q.sendTable([]string{"Key UInt64"}, len(cells), func(i int) []any { return []any{cells[i].Key} }),
		q.number(int64(len(cells))))
	type example struct {
		legRow
		Key uint64
	}
	err := eachAs(ctx, q, statement, func(row *example) error {
		call, err := row.leg()
		examples[row.Key] = &call
		return err
	})
	if err != nil {
		return err
	}
	for _, c := range cells {
		if examples[c.Key] == nil {
			return errChanged
		}
		like := fold.LikeCalls{Call: *examples[c.Key], Times: c.times(), SlowestRun: c.SlowestRun, NeverOK: c.NeverOK}
		like.Run = c.LowestRun
		tallier.AddCalls(&like)
	}
	return nil
}

func (s *store) foldRuns(ctx context.Context, runs []cell, tallier *fold.Tallier) error {
	h, err := s.newHeads(ctx)
	if err != nil {
		return err
	}
	sent := h.sendTable([]string{"Id String", "Agent String", "Release String"}, len(runs), func(i int) []any {
		return []any{runs[i].LowestRun, runs[i].Agent, runs[i].Release}
	})
	h.ids.add("Run IN (SELECT Id FROM " + sent + ")")
	columns := h.pickColumns()
	var picks []pick
	statement := fmt.Sprintf("SELECT %s FROM %s WHERE (RunId, RunAgent, RunRelease) IN %s", columns, h.subquery(ctx), sent)
	err = eachAs(ctx, h.query, statement, func(p *pick) error {
		picks = append(picks, *p)
		return nil
	})
	if err != nil {
		return err
	}
	return s.eachRun(ctx, picks, func(i int) { tallier.BeginRun(picks[i].head()) }, tallier.Add, tallier.EndRun)
}

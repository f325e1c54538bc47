package clickhouse

import (
	"context"
	"fmt"
	"iter"

	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/internal/fold"
)

// callPick is a request that a query chose, and what it takes from its run.
type callPick struct {
	Run, SpanID                   string
	At, ImportedAt, Position      int64
	RunAgent, RunRelease, RunTask string
	RunFallbacks                  uint8
	RunStart                      int64
	Size                          uint32
}

// Calls picks its calls in one query, so that no sort has to carry payloads, and then loads them a page at a time.
func (s *store) Calls(ctx context.Context, query telemetry.CallQuery) iter.Seq2[*telemetry.Call, error] {
	return stream(ctx, s, func(emit func(*telemetry.Call) error) error {
		var picks spool[callPick]
		defer picks.clear()
		if err := s.pickCalls(ctx, query, &picks); err != nil {
			return err
		}
		return picks.pages(func(p *callPick) uint64 { return uint64(p.Size) + rowBytes }, func(page []callPick) error {
			return s.loadCalls(ctx, page, emit)
		})
	})
}

func (s *store) pickCalls(ctx context.Context, query telemetry.CallQuery, picks *spool[callPick]) (err error) {
	if recent := query; query.Last > 0 && query.Last < pageRows {
		if recent.Since, err = s.recently(ctx, &query.Filter, &query.CallMatch, 2*query.Last); err != nil {
			return err
		}
		if !recent.Since.IsZero() {
			if err := s.searchCalls(ctx, &recent, picks); err != nil || picks.n == query.Last {
				return err
			}
			picks.clear()
		}
	}
	return s.searchCalls(ctx, &query, picks)
}

func (s *store) searchCalls(ctx context.Context, query *telemetry.CallQuery, picks *spool[callPick]) error {
	h, err := s.newHeads(ctx)
	if err != nil {
		return err
	}
	h.narrow(&query.Filter)
	own := h.matching(&query.CallMatch, query.Server)
	if window := within("Timestamp", query.Since, query.Until, h.timestamp); len(window) > 0 {
		own.add(window.String() + " OR Record = 'imported'") // an imported call may have its run's time
	}
	// All records of a span have its labels and its id, so these may come before FINAL, and spare it the other spans.
	first := append(h.mayBeOwned(), h.ids...)
	if len(own) > 0 {
		h.ids.add(h.hasRareSpan(ctx, "Record != 'note' AND "+append(h.mayBeOwned(), own...).String()))
	}
	if !query.All {
		own.add("ToolCall")
	}
	where := append(h.labelled(&query.Filter), within("Time", query.Since, query.Until, h.number)...)
	statement := fmt.Sprintf(`SELECT Run, SpanId AS SpanID, At, ImportedAt, Position, Size,
			RunAgent, RunRelease, RunTask, RunFallbacks, RunStart, if(Dated, At, RunStart) AS Time
		FROM (
			SELECT Run, SpanId, `+at+` AS At, ImportedAt, Position, Size, Dated, Agent, Release
			FROM %s FINAL PREWHERE %s WHERE Record != 'note' AND Kind = '' AND %s
		) AS requests JOIN %s AS heads ON Run = RunId WHERE `+belongs+` AND %s`, s.table("spans"), first, own,
		h.subquery(ctx), where)
	if query.Last > 0 {
		statement += " ORDER BY Time DESC, Run DESC, Position DESC, SpanID DESC LIMIT " + h.number(int64(query.Last))
	}
	statement = "SELECT * EXCEPT Time FROM (" + statement + ") ORDER BY Time, Run, Position, SpanID"
	return eachAs(ctx, h.query, statement, picks.add)
}

func (s *store) loadCalls(ctx context.Context, picks []callPick, emit func(*telemetry.Call) error) error {
	type key struct {
		run, span                string
		at, importedAt, position int64
	}
	q := s.newQuery()
	sent := q.sendTable([]string{"At DateTime64(9, 'UTC')", "Id String"}, len(picks), func(i int) []any {
		return []any{timeOf(picks[i].At), picks[i].SpanID}
	})
	statement := fmt.Sprintf(`SELECT %s FROM %s FINAL PREWHERE SpanId IN (SELECT Id FROM %s)
		WHERE Record != 'note' AND Kind = '' AND Timestamp IN (SELECT At FROM %[3]s)`, wholeLeg, s.table("spans"), sent)
	calls := make(map[key]*telemetry.Call, len(picks))
	err := eachAs(ctx, q, statement, func(row *legRow) error {
		call, err := row.leg()
		calls[key{row.Run, row.SpanID, row.Timestamp.UnixNano(), row.ImportedAt, row.Position}] = &call
		return err
	})
	for i := 0; i < len(picks) && err == nil; i++ {
		p := &picks[i]
		if call := calls[key{p.Run, p.SpanID, p.At, p.ImportedAt, p.Position}]; call != nil { // else it has just expired
			p.head().Adopt(call)
			err = emit(call)
		}
	}
	return err
}

func (p *callPick) head() *fold.Head {
	return &fold.Head{
		Labels:    telemetry.Labels{Agent: p.RunAgent, Release: p.RunRelease, Run: p.Run, Task: p.RunTask},
		Fallbacks: telemetry.Fallbacks(p.RunFallbacks), Start: startOf(p.RunStart),
	}
}

package sqlite

import (
	"context"
	"database/sql"
	"iter"

	"github.com/mcpcert/mcpcert/telemetry"
)

func (s *store) Calls(ctx context.Context, query telemetry.CallQuery) iter.Seq2[*telemetry.Call, error] {
	return stream(ctx, s, func(t *txn, emit func(*telemetry.Call) error) error {
		return t.search(callsQuery(&query), func(rows *sql.Rows) error {
			var run runRow
			var packedFacts, packedDetails string
			call := new(telemetry.Call)
			if err := scanRun(rows, &run, &packedFacts, &packedDetails, &call.Arguments.JSON, &call.Result.JSON); err != nil {
				return err
			}
			if err := unpackCall(packedFacts, packedDetails, call); err != nil {
				return err
			}
			run.Adopt(call)
			return emit(call)
		})
	})
}

func unpackCall(packedFacts, packedDetails string, call *telemetry.Call) error {
	if err := unpack(facts, packedFacts, call); err != nil {
		return err
	}
	return unpack(details, packedDetails, call)
}

// callTables joins calls c and runs r in the order that suits the query. A walk in order of time needs no sort and
// can stop early, but costs a look-up a call. Where few may match, it is quicker to read them as they lie.
func callTables(q *telemetry.CallQuery) string {
	const thenRuns = " CROSS JOIN runs r ON r.id = c.run"
	few := q.Trace.IsValid() || q.SlowerThan != 0 || q.Outcome != "" && q.Outcome != telemetry.OK
	switch {
	case q.Run != "" || q.Task != "":
		return runsTable(&q.Filter) + " CROSS JOIN calls c ON c.run = r.id"
	case q.Failed:
		return "calls c INDEXED BY failed_calls" + thenRuns
	case few && q.Since.IsZero():
		return "calls c NOT INDEXED" + thenRuns
	}
	return "calls c INDEXED BY calls_by_time" + thenRuns
}

func callsQuery(q *telemetry.CallQuery) clause {
	from := sqlOf("FROM "+callTables(q)+" WHERE").with(labelled(&q.Filter)).
		then("AND").with(within(&q.Filter, "c.time")).then("AND").with(matching(&q.CallMatch)).
		equal("c.server", q.Server).and(!q.All, "c.tool_call")
	if q.Last > 0 {
		from = sqlOf("FROM (SELECT c.run, c.time, c.position, c.span, c.facts, c.body").with(from).
			then("ORDER BY c.time DESC, r.run DESC, c.position DESC, c.span DESC LIMIT ?", q.Last).
			then(") c CROSS JOIN runs r ON r.id = c.run")
	}
	// Payloads are joined afterwards, so that no sort has to carry them. SQLite merges no subquery with a LIMIT into
	// a join, and the left side of a CROSS JOIN sets the order.
	return sqlOf("SELECT " + runColumns + ", r.facts, b.details, b.arguments, b.result FROM").
		then("(SELECT " + runColumns + ", c.facts, c.body").with(from).
		then("ORDER BY c.time, r.run, c.position, c.span LIMIT -1) r CROSS JOIN bodies b ON b.id = r.body")
}

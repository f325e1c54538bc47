package sqlite

import (
	"context"
	"database/sql"
	"iter"
	"math"
	"slices"

	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/internal/fold"
)

func (s *store) Calls(ctx context.Context, query telemetry.CallQuery) iter.Seq2[*telemetry.Call, error] {
	return stream(ctx, s, func(t *txn, emit func(*telemetry.Call) error) error {
		m := merger{txn: t, query: query, emit: emit}
		if query.Last > 0 {
			if found, err := m.keepNewest(); err != nil || !found {
				return err
			}
		}
		if err := t.searchBundles(&m.query, oldestFirst, m.add); err != nil {
			return err
		}
		return m.emitBefore(nil)
	})
}

// The orders of bundles: by their first request, or by their last.
const (
	oldestFirst = "iif(c.start = -9223372036854775808, c.time, c.start), r.run, c.position, c.span"
	newestFirst = "c.time DESC"
)

// searchBundles visits the bundles that may have a request for the query.
func (t *txn) searchBundles(q *telemetry.CallQuery, order string, visit func(*cursor) error) error {
	picked := sqlOf("SELECT c.run, c.start, c.position, c.span FROM "+callTables(q, order)+" WHERE").
		with(labelled(&q.Filter)).then("AND").with(matching(&q.CallMatch)).
		holds("c.server", q.Server).and(!q.All, "c.tool_call").and(!q.Since.IsZero(), "c.time >= ?", nanos(q.Since)).
		and(!q.Until.IsZero(), "c.start < ? AND c.time <= ?", nanos(q.Until), nanos(q.Until.Add(bundleReach)))
	// The rest is joined afterwards, so that no sort has to carry it. SQLite merges no subquery with a LIMIT into a
	// join, and the left side of a CROSS JOIN sets the order.
	query := sqlOf("SELECT " + runColumns + ", " + bundleColumns + ", c.time FROM (").with(picked).
		then("ORDER BY " + order + ` LIMIT -1) k CROSS JOIN calls c USING (run, start, position, span)
			CROSS JOIN runs r ON r.id = c.run`)
	return t.search(query, func(rows *sql.Rows) error {
		c := new(cursor)
		if err := scanRun(rows, &c.run, &c.facts, &c.traces, &c.body, &c.newest); err != nil {
			return err
		}
		return visit(c)
	})
}

// callTables joins calls c and runs r in the order that suits the query. A walk back in time needs no sort and can
// stop early, but costs a look-up a row. Where it will not stop, it is quicker to read the rows as they lie.
func callTables(q *telemetry.CallQuery, order string) string {
	const thenRuns = " CROSS JOIN runs r ON r.id = c.run"
	few := q.Trace.IsValid() || q.SlowerThan != 0 || q.Outcome != "" && q.Outcome != telemetry.OK
	switch {
	case q.Run != "" || q.Task != "":
		return runsTable(&q.Filter) + " CROSS JOIN calls c ON c.run = r.id"
	case q.Failed:
		return "calls c INDEXED BY failed_calls" + thenRuns
	case (few || order == oldestFirst && q.Until.IsZero()) && q.Since.IsZero():
		return "calls c NOT INDEXED" + thenRuns
	}
	return "calls c INDEXED BY calls_by_time" + thenRuns
}

// picks reports whether a request, of a bundle that searchBundles found, is one for the query.
func picks(q *telemetry.CallQuery, call *telemetry.Call, when int64) bool {
	return fold.Matches(&q.CallMatch, call) && (q.Server == "" || q.Server == call.Server) &&
		(q.Since.IsZero() || when >= nanos(q.Since)) && (q.Until.IsZero() || when < nanos(q.Until))
}

// keepNewest narrows the query to its last requests, and reports whether there are any.
func (m *merger) keepNewest() (bool, error) {
	newest := newestTimes{n: m.query.Last, limit: m.query.Last, cutoff: math.MinInt64}
	err := m.searchBundles(&m.query, newestFirst, func(c *cursor) error {
		if c.newest < newest.cutoff {
			return errStopped
		}
		for c.more() {
			if err := c.next(&m.call); err != nil {
				return err
			}
			if when := c.timeOf(&m.call); picks(&m.query, &m.call, when) {
				newest.add(when)
			}
		}
		return nil
	})
	if err = ignoreStop(err); err != nil || len(newest.times) == 0 {
		return false, err
	}
	newest.prune()
	m.query.Since, m.skip = timeOf(newest.cutoff), max(len(newest.times)-newest.n, 0)
	if last := newest.times[len(newest.times)-1]; last != noTime && last < math.MaxInt64 {
		m.query.Until = timeOf(last + 1) // or all that other releases did since would be searched again
	}
	return true, nil
}

// newestTimes keeps the n latest times, and any that tie with the earliest of those.
type newestTimes struct {
	n, limit int // it prunes on reaching the limit
	times    []int64
	cutoff   int64
}

func (n *newestTimes) add(when int64) {
	if when < n.cutoff {
		return
	}
	if n.times = append(n.times, when); len(n.times) >= n.limit {
		n.prune()
	}
}

func (n *newestTimes) prune() {
	slices.Sort(n.times)
	n.cutoff = n.times[max(len(n.times)-n.n, 0)]
	from, _ := slices.BinarySearch(n.times, n.cutoff)
	n.times = slices.Delete(n.times, 0, from)
	n.limit = 2 * len(n.times)
}

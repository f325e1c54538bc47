package clickhouse

import (
	"context"
	"fmt"
	"sync"
	"testing"

	"github.com/mcpcert/mcpcert/telemetry"
)

func TestTalliesShareASmallPool(t *testing.T) {
	t.Parallel()
	const runs = 30_000 // so many that a tally looks up shapes while it still reads
	server := shared(t)
	must(t, open(t, Options{URL: server.Native}).Add(t.Context(), batchOf("b", "r")))
	server.Query(fmt.Sprintf(`INSERT INTO spans (Timestamp, Record, Run, Dated, ToolCall, Method, Outcome)
		SELECT now(), 'request', toString(number), true, true, 'tools/call', 'ok' FROM numbers(%d)`, runs-1))
	for _, pool := range []string{"?max_open_conns=1", "?max_open_conns=2"} {
		store := open(t, Options{URL: server.Native + pool})
		var group sync.WaitGroup
		for range 2 {
			group.Go(func() {
				if tally, err := store.Tally(t.Context(), telemetry.Filter{}, telemetry.TallyPlan{}); err != nil {
					t.Errorf("%s: %v", pool, err)
				} else {
					equal(t, "runs", tally.Runs, int64(runs))
				}
			})
		}
		group.Wait()
	}
}

func TestATallyThatWaitsItsTurnCanBeCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	busy := store{server: &server{}, tallies: make(chan struct{})}
	_, err := busy.Tally(ctx, telemetry.Filter{}, telemetry.TallyPlan{})
	says(t, err, context.Canceled.Error())
}

func TestASupersededRecordPassesNoFilter(t *testing.T) {
	t.Parallel()
	server := shared(t)
	store := open(t, Options{URL: server.Native})
	server.Query("SYSTEM STOP MERGES spans")
	lost, final := batchOf("lost", "r"), batchOf("final", "r")
	c := &lost.Calls[0]
	c.Server, c.Source, c.Outcome, c.ErrorType = "node", telemetry.Suite, telemetry.TransportError, "no_reply"
	final.Calls[0].Server = "shop"
	must(t, store.Add(t.Context(), lost))
	must(t, store.Add(t.Context(), final))
	for filter, want := range map[telemetry.Filter]int{
		{}: 1, {Server: "node"}: 0, {Server: "shop"}: 1, {Source: telemetry.Suite}: 0, {Source: telemetry.Live}: 1,
	} {
		tally, err := store.Tally(t.Context(), filter, telemetry.TallyPlan{})
		must(t, err)
		releases, err := store.Releases(t.Context(), filter)
		must(t, err)
		listed := 0
		for _, err := range store.Runs(t.Context(), telemetry.RunQuery{Filter: filter}) {
			must(t, err)
			listed++
		}
		equal(t, fmt.Sprintf("runs, calls, releases and listed runs of server %q, source %q", filter.Server, filter.Source),
			[]int{int(tally.Runs), int(tally.Calls), len(releases), listed}, []int{want, want, want, want})
	}
}

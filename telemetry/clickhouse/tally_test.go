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
	for lost, name := range []string{"first", "second"} { // one run's lost record comes first, and the other's last
		batch := batchOf(name, "r", "s")
		c := &batch.Calls[lost]
		c.Server, c.Source, c.Outcome, c.ErrorType = "node", telemetry.Suite, telemetry.TransportError, "no_reply"
		batch.Calls[1-lost].Server = "shop"
		must(t, store.Add(t.Context(), batch))
	}
	for filter, want := range map[telemetry.Filter]int{
		{}: 2, {Server: "node"}: 0, {Server: "shop"}: 2, {Source: telemetry.Suite}: 0, {Source: telemetry.Live}: 2,
		{Labels: telemetry.Labels{Release: "v1"}, Until: day}: 0, // a suite's runs pass any window
	} {
		tally, err := store.Tally(t.Context(), filter, telemetry.TallyPlan{})
		must(t, err)
		equal(t, fmt.Sprintf("runs, live runs and calls for %+v", filter),
			[]int{int(tally.Runs), int(tally.Sources[telemetry.Live]), int(tally.Calls)}, []int{want, want, want})
		listed := 0
		for run, err := range store.Runs(t.Context(), telemetry.RunQuery{Filter: filter}) {
			must(t, err)
			equal(t, "the source of "+run.Run, run.Source, telemetry.Live)
			listed++
		}
		equal(t, fmt.Sprintf("listed runs for %+v", filter), listed, want)
		if filter.Until.IsZero() {
			releases, err := store.Releases(t.Context(), filter)
			must(t, err)
			equal(t, fmt.Sprintf("releases for %+v", filter), len(releases), want/2)
		}
	}
}

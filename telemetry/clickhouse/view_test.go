package clickhouse

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/mcpcert/mcpcert/internal/testenv"
	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/internal/fold"
)

// checkView holds tool_calls to the calls of a reference store's runs, one by one.
func checkView(t *testing.T, server *testenv.ClickHouseServer, reference telemetry.Store) {
	t.Helper()
	var want []string
	for run, err := range reference.Runs(t.Context(), telemetry.RunQuery{}) {
		must(t, err)
		for _, c := range run.Calls {
			want = append(want, fmt.Sprintf("%X\t%s\t%s\t%s\t%X\t%d\t%t\t%s\t%s\t%s\t%t\t%t",
				c.Run, c.SpanID, c.Release, c.Server, c.Tool, c.Duration, c.Timed, factNames[c.KnownTool],
				c.Outcome, c.Signature, c.Outcome != telemetry.Unknown, fold.Failed(&c)))
		}
	}
	got := strings.Split(server.Query(`SELECT hex(Run), SpanId, Release, Server, hex(Tool), Duration, Timed, KnownTool,
		Outcome, Signature, Finished, Failed FROM tool_calls(since = '2026-01-01', until = '2026-02-28')`), "\n")
	slices.Sort(want)
	slices.Sort(got)
	equal(t, "tool_calls", got, want)
}

func TestTheViewJoinsLegsAcrossTheEdgesOfItsWindow(t *testing.T) {
	t.Parallel()
	server := shared(t)
	batch := batchOf("legs", "early", "early", "late", "late")
	for i, minutes := range []time.Duration{-1, 1, 9, 11} {
		batch.Calls[i].Start = day.Add(minutes * time.Minute)
		if i%2 == 0 {
			batch.Calls[i].Outcome, batch.Calls[i].Leg.Kind = telemetry.Continued, telemetry.LegChallenge
		}
	}
	must(t, open(t, Options{URL: server.Native}).Add(t.Context(), batch))
	window := fmt.Sprintf("since = toDateTime(%d), until = toDateTime(%d)", day.Unix(), day.Add(10*time.Minute).Unix())
	equal(t, "calls", server.Query("SELECT Run, Outcome FROM tool_calls("+window+")"), "late\tok")
}

func TestASpanIsAsTheCollectorWritesIt(t *testing.T) {
	t.Parallel()
	server := shared(t)
	batch := batchOf("b", "r")
	call := &batch.Calls[0]
	call.TraceID, call.Duration = trace.TraceID{15: 0xab}, time.Millisecond
	call.Outcome, call.Error = telemetry.ToolError, "full"
	call.Arguments.JSON = `{"id":1}`
	must(t, open(t, Options{URL: server.Native}).Add(t.Context(), batch))
	equal(t, "span", strings.Split(server.Query(`SELECT TraceId, ParentSpanId, SpanName, SpanKind, ServiceName,
		ResourceAttributes['service.name'], Duration, StatusCode, StatusMessage, SpanAttributes['error.type'],
		mapContains(SpanAttributes, 'gen_ai.tool.call.arguments'), Arguments, Events.Name, Links.TraceId FROM spans`), "\t"),
		[]string{
			"000000000000000000000000000000ab", "", "tools/call get", "Client", "mcpcert", "mcpcert", "1000000", "Error", "full",
			"tool_error", "0", `{"id":1}`, "[]", "[]",
		})
}

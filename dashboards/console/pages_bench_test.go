package console

import (
	"crypto/rand"
	"flag"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/mcpcert/mcpcert/telemetry"
)

var storedCalls = flag.Int("calls", 1_000_000, "how many calls the store holds in BenchmarkPages")

// fillWithTraffic records a day of two releases, in runs of ten calls with 1 KB results, and one run of 5,000.
func (s *site) fillWithTraffic(calls int) {
	const long = 5000
	result := `{"content":[{"type":"text","text":"` + strings.Repeat("0123456789", 99) + `"}]}`
	var batch telemetry.Batch
	for i, start := 0, time.Now().Add(-23*time.Hour); i < calls; i++ {
		call := telemetry.Call{
			Method: telemetry.MethodToolCall, Tool: fmt.Sprint("get_order_", i%20), Outcome: telemetry.OK,
			KnownTool: telemetry.Yes, ValidArguments: telemetry.Yes, Result: telemetry.Payload{JSON: result},
			Arguments: telemetry.Payload{JSON: fmt.Sprintf(`{"id":%d}`, i)},
		}
		call.Labels = telemetry.Labels{Agent: "shop", Release: fmt.Sprint("v", 1+2*i/calls), Run: fmt.Sprint("r", i/10)}
		if i >= calls-long {
			call.Run = "long"
		}
		call.Start, call.Source = start.Add(22*time.Hour/time.Duration(calls)*time.Duration(i)), telemetry.Live
		call.Duration, call.Timed, call.Server = time.Duration(i%400)*time.Millisecond, true, "orders"
		if i%23 == 0 {
			call.Outcome, call.Error, call.Signature = telemetry.ToolError, "no such order", "no such order"
		}
		_, _ = rand.Read(call.SpanID[:])
		if batch.Calls = append(batch.Calls, call); len(batch.Calls) == 10_000 || i == calls-1 {
			s.must(s.store.Add(s.t.Context(), &batch))
			batch.Calls = nil
		}
	}
}

// BenchmarkPages gives each page's first answer from a console that remembers nothing, and how long it takes to fill in.
func BenchmarkPages(b *testing.B) {
	s := newSite(b)
	s.fillWithTraffic(*storedCalls)
	s.certifyNow("shop", "v2")
	for _, path := range []string{
		"/", "/release?agent=shop&release=v1", "/release?agent=shop&release=v2", "/certificates", "/compare?agent=shop",
		"/runs", "/runs?failed=1&release=v1", "/runs?q=nowhere", "/runs?grade=fail", "/runs?tool=none", "/runs?slower_than=1h",
		"/runs/long", "/runs/long?call=4999", "/task?run=r1", "/review", "/review?agent=shop&release=v1",
	} {
		b.Run(strings.ReplaceAll(path, "/", "_"), func(b *testing.B) {
			var first time.Duration
			for b.Loop() {
				s.restart()
				start := time.Now()
				if w := s.send(http.MethodGet, path, ""); w.Code >= 500 {
					b.Fatal(w.Body)
				}
				first = max(first, time.Since(start))
				s.get(path)
			}
			b.ReportMetric(first.Seconds()*1000, "ms-to-answer")
		})
	}
}

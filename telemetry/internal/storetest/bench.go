package storetest

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/cespare/xxhash/v2"
	"go.opentelemetry.io/otel/trace"

	"github.com/mcpcert/mcpcert/telemetry"
)

var storedCalls = flag.Int("calls", 100_000, "how many calls a store holds in benchmarks of reading")

// traffic makes a busy fleet's batches: 32 runs at a time with random ids, 20 tools, 1 KB results, 5% failures.
type traffic struct {
	fixture
	random    *rand.Rand
	runLength int
	made      int
}

const batchSize = 2000

func newTraffic(b *testing.B, open Opener, runLength int) *traffic {
	return &traffic{fixture: fixture{TB: b, store: open(b)}, random: rand.New(rand.NewPCG(1, 2)), runLength: runLength}
}

// result makes a kilobyte of JSON that compresses no better than real records do.
func (t *traffic) result() string {
	text := []byte(`{"orders":[`)
	for len(text) < 950 {
		text = fmt.Appendf(text, `{"id":%d,"sku":"%x","status":%q,"price":%.2f},`, t.random.IntN(1e6), t.random.Uint64(),
			oneOf(t.random, "open", "shipped", "returned"), 100*t.random.Float64())
	}
	return string(text[:len(text)-1]) + "]}"
}

func (t *traffic) next() []telemetry.Call {
	const atOnce = 32
	calls := make([]telemetry.Call, batchSize)
	for i := range calls {
		run := xxhash.Sum64String(fmt.Sprint(t.made/atOnce/t.runLength, "/", t.made%atOnce))
		call := t.call(fmt.Sprintf("%016x", run), 0, fmt.Sprint("get_order_", t.random.IntN(20)),
			took(time.Duration(t.random.ExpFloat64()*float64(200*ms))))
		call.Start, call.SpanID = at(0).Add(time.Duration(t.made)*ms), spanID(t.random.Uint64())
		call.TraceID, call.Result.JSON = trace.TraceID([]byte(call.Run)), t.result()
		if t.random.IntN(20) == 0 {
			ended(telemetry.ToolError, fmt.Sprint("error of kind ", t.random.IntN(5)))(&call)
		}
		calls[i] = call
		t.made++
	}
	return calls
}

func byRunLength(b *testing.B, open Opener, measure func(*testing.B, *traffic)) {
	for _, length := range []int{1, 10, 1_000_000} {
		b.Run(fmt.Sprint("runs of ", length), func(b *testing.B) { measure(b, newTraffic(b, open, length)) })
	}
}

// BenchmarkAdd measures how many calls a second a store takes.
func BenchmarkAdd(b *testing.B, open Opener) {
	byRunLength(b, open, func(b *testing.B, t *traffic) {
		for b.Loop() {
			b.StopTimer()
			calls := t.next()
			b.StartTimer()
			t.add(calls...)
		}
		b.ReportMetric(float64(t.made)/b.Elapsed().Seconds(), "calls/s")
	})
}

// BenchmarkRead measures a tally, and what a console's pages ask, on a store of as many calls as -calls says.
func BenchmarkRead(b *testing.B, open Opener) {
	byRunLength(b, open, func(b *testing.B, t *traffic) {
		for t.made < *storedCalls {
			t.add(t.next()...)
		}
		filter, failed := by(v1("")), telemetry.CallMatch{Failed: true}
		read := func(name string, read func(*fixture)) {
			b.Run(name, func(b *testing.B) {
				for b.Loop() {
					read(&fixture{TB: b, store: t.store})
				}
			})
		}
		read("tally", func(f *fixture) { f.equal("calls", f.tally(filter, telemetry.TallyPlan{}).Calls, int64(t.made)) })
		read("releases", func(f *fixture) { f.releases(telemetry.Filter{}) })
		read("newest calls", func(f *fixture) { f.calls(telemetry.CallQuery{Filter: filter, Last: 50}) })
		read("newest failed calls", func(f *fixture) { f.calls(telemetry.CallQuery{Filter: filter, CallMatch: failed, Last: 50}) })
		read("calls of no trace", func(f *fixture) {
			f.calls(telemetry.CallQuery{CallMatch: telemetry.CallMatch{Trace: trace.TraceID{1}}, Last: 50})
		})
		if t.runLength < 1000 {
			read("newest failed runs", func(f *fixture) { f.runs(telemetry.RunQuery{Filter: filter, CallMatch: failed, Last: 50}) })
			read("sampled runs", func(f *fixture) { f.runs(telemetry.RunQuery{Filter: filter, Sample: 0.02, SkipResults: true}) })
		}
	})
}

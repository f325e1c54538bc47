package storetest

import (
	"context"
	"fmt"
	"reflect"
	"sync"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/mcpcert/mcpcert/telemetry"
)

func emptyStore(f *fixture) {
	f.add()
	f.equal("calls", len(f.calls(telemetry.CallQuery{All: true})), 0)
	f.equal("runs", len(f.runs(telemetry.RunQuery{})), 0)
	f.equal("releases", len(f.releases(telemetry.Filter{})), 0)
	f.equal("tally", f.tallyAll(), &telemetry.Tally{})
	f.must(f.store.Expire(f.Context(), at(0)))
}

// fullCall returns a call in which no field has its zero value.
func fullCall() telemetry.Call {
	return telemetry.Call{
		Span: telemetry.Span{
			TraceID: trace.TraceID{0: 1, 15: 0xff}, SpanID: trace.SpanID{0: 0xff, 7: 2}, ParentID: trace.SpanID{3: 3},
			Start: at(1).Add(123456789), Duration: 1234567 * time.Nanosecond, Timed: true,
			Labels: telemetry.Labels{Agent: "shöp", Release: "v1", Run: "full", Task: "12"},
			Server: "orders", Source: telemetry.Import,
		},
		Fallbacks: telemetry.RunInferred | telemetry.AgentFallback,
		Method:    "sampling/createMessage", Tool: "get", RequestID: `"a-1"`, FromServer: true,
		ServerVersion: "1.2", Protocol: "2025-11-25", Session: "abc", Transport: "tcp", Address: "localhost:80",
		Arguments: telemetry.Payload{JSON: `{"n": 9007199254740993, "x": 1.10, "s": "日本`, Cut: true},
		Result:    telemetry.Payload{JSON: "{\"text\":\"a\x00b", Cut: true},
		KnownTool: telemetry.Yes, ValidArguments: telemetry.No, ValidResult: telemetry.Yes, Mismatch: "n: want a string",
		ReadOnly: telemetry.No, Idempotent: telemetry.Yes,
		Outcome: telemetry.Continued, ErrorType: "-32042", Error: "visit 17", Signature: "visit N", Expected: true,
		Leg:        telemetry.Leg{Kind: telemetry.LegRetry, Awaits: "aw", Follows: "fo", Fingerprint: 65535},
		ImportedAt: at(2), Position: 300, Round: 7,
	}
}

func callComesBackWhole(f *fixture) {
	full := reflect.ValueOf(fullCall())
	for _, field := range reflect.VisibleFields(full.Type()) {
		if full.FieldByIndex(field.Index).IsZero() {
			f.Errorf("fullCall leaves %s empty, so nothing shows that a store keeps it", field.Name)
		}
	}
	plain := f.call("plain", 5, "get")
	f.add(fullCall(), plain)
	f.equal("calls", f.calls(telemetry.CallQuery{All: true}), []telemetry.Call{fullCall(), plain})
	f.equal("run", f.onlyRun(), telemetry.Run{
		Labels: v1("plain"), Source: telemetry.Live, Start: at(5), Duration: 100 * ms, Timed: true,
		Calls: []telemetry.Call{plain},
	})
	plain.Result = telemetry.Payload{Cut: true}
	f.equal("without results", f.runs(telemetry.RunQuery{SkipResults: true})[0].Calls, []telemetry.Call{plain})

	f.add(f.call("long", 1, "a"), f.call("long", 2, "b"), f.call("long", 3, "c"))
	for most, want := range map[int]string{2: "a b", 3: "a b c"} {
		run := f.runs(telemetry.RunQuery{IDs: []string{"long"}, MostCalls: most})[0]
		f.equal("the first calls", tools(run.Calls), want)
		f.equal("partial", run.Partial, most < 3)
	}
}

func hostileLabels(f *fixture) {
	names := []string{
		`'; DROP TABLE calls; --`, `a\`, `a\'"`, "%", "?", "{x:String}", "$1", "a\x00b", "a", "A", "\xff", "007", "7",
	}
	for i, name := range names {
		f.add(f.call(name, i, name, release(name), task(name), server(name)))
	}
	for _, name := range names {
		filter := telemetry.Filter{Labels: telemetry.Labels{Release: name, Run: name, Task: name}, Server: name}
		f.equal("calls", tools(f.calls(telemetry.CallQuery{Filter: filter, CallMatch: telemetry.CallMatch{Tool: name}})), name)
		f.equal("runs", ids(f.runs(telemetry.RunQuery{IDs: []string{name}})), name)
		f.equal("tasks", f.tally(filter, telemetry.TallyPlan{}).Tasks, map[string]int64{name: 1})
	}
}

func takenOnce(f *fixture) {
	first, second := f.call("r", 1, "a"), f.call("r", 2, "b")
	for range 2 {
		f.must(f.store.Add(f.Context(), &telemetry.Batch{Name: "same", Calls: []telemetry.Call{first}}))
	}
	f.add(first, second, second)
	f.equal("calls", tools(f.calls(telemetry.CallQuery{})), "a b")
	f.equal("run", tools(f.onlyRun().Calls), "a b")
	f.equal("tally", f.tallyAll().Failed, telemetry.Share{N: 2, Squares: 4})
}

func wholeOrNothing(f *fixture) {
	batch := &telemetry.Batch{Name: "late", Calls: []telemetry.Call{f.call("r", 1, "a")}}
	ctx, cancel := context.WithCancel(f.Context())
	cancel()
	if f.store.Add(ctx, batch) == nil {
		f.Error("Add succeeded after its context had ended")
	}
	f.equal("calls after the failure", tools(f.calls(telemetry.CallQuery{})), "")
	f.must(f.store.Add(f.Context(), batch))
	f.equal("calls after another try", tools(f.calls(telemetry.CallQuery{})), "a")
}

func realEndWins(f *fixture) {
	standInFor := func(call telemetry.Call) telemetry.Call {
		call.Outcome, call.Duration, call.Result = telemetry.TransportError, time.Minute, telemetry.Payload{}
		return call
	}
	a, b := f.call("r", 1, "a"), f.call("r", 2, "b")
	f.add(a, standInFor(b))
	f.add(standInFor(a), b)
	run := f.onlyRun()
	f.equal("calls", run.Calls, []telemetry.Call{a, b})
	f.equal("duration", run.Duration, 1100*ms)
	f.equal("failures", f.tallyAll().Failed, telemetry.Share{N: 2, Squares: 4})
}

// A stand-in cannot know that a mock was to answer.
func bestRecordGivesTheSource(f *fixture) {
	records := func(run string) (standIn, end telemetry.Call) {
		end = f.call(run, 1, "a", source(telemetry.Mock))
		standIn = end
		standIn.Source, standIn.Outcome = telemetry.Live, telemetry.TransportError
		return standIn, end
	}
	standIn1, end1 := records("r1")
	standIn2, end2 := records("r2")
	standIn3, end3 := records("r3")
	f.add(standIn1, end2, standIn3, end3)
	f.add(end1, standIn2)
	f.equal("sources", list(f.runs(telemetry.RunQuery{}), func(r telemetry.Run) string { return string(r.Source) }),
		"mock mock mock")
	f.equal("counted", f.tallyAll().Sources, map[telemetry.Source]int64{telemetry.Mock: 3})
	f.equal("picked", ids(f.runs(telemetry.RunQuery{Filter: telemetry.Filter{Source: telemetry.Mock}})), "r1 r2 r3")
}

// addMixture adds three runs whose calls interleave, each call to a tool named by a letter in order of time.
func addMixture(f *fixture) {
	traced := func(c *telemetry.Call) { c.TraceID = trace.TraceID{7} }
	untimed := func(c *telemetry.Call) { c.Duration, c.Timed = 0, false }
	f.add(
		f.call("r1", 10, "a"),
		f.call("r1", 13, "d", task("t1"), ended(telemetry.ToolError, "no")),
		f.call("r1", 9, "hello", method("prompts/get")),
		f.call("r2", 11, "b", release("v2"), took(2*time.Second), server("files"), source(telemetry.Suite)),
		f.call("r2", 14, "e", release("v2"), ended(telemetry.ToolError, "none"), expected, source(telemetry.Suite)),
		f.call("r3", 12, "c", traced, untimed),
		f.call("r3", 15, "f", ended(telemetry.Cancelled, ""), took(time.Second)),
	)
}

func callsArePicked(f *fixture) {
	addMixture(f)
	type (
		query = telemetry.CallQuery
		match = telemetry.CallMatch
	)
	for _, c := range []struct {
		query query
		want  string
	}{
		{query{}, "a b c d e f"},
		{query{All: true}, "hello a b c d e f"},
		{query{Last: 2}, "e f"},
		{query{Filter: by(telemetry.Labels{Agent: "other"})}, ""},
		{query{Filter: by(telemetry.Labels{Release: "v1"}), Last: 3}, "c d f"},
		{query{Filter: by(telemetry.Labels{Run: "r3"})}, "c f"},
		{query{Filter: by(telemetry.Labels{Task: "t1"}), All: true}, "hello a d"},
		{query{Filter: telemetry.Filter{Server: "files"}}, "b"},
		{query{Filter: telemetry.Filter{Source: telemetry.Suite}}, "b e"},
		{query{Filter: telemetry.Filter{Since: at(12), Until: at(14)}}, "c d"},
		{query{CallMatch: match{Tool: "e"}}, "e"},
		{query{CallMatch: match{Outcome: telemetry.ToolError}}, "d e"},
		{query{CallMatch: match{Failed: true}}, "d f"},
		{query{CallMatch: match{Failed: true}, Last: 1}, "f"},
		{query{CallMatch: match{SlowerThan: time.Second}}, "b"},
		{query{CallMatch: match{SlowerThan: 1}}, "a b d e f"},
		{query{CallMatch: match{Trace: trace.TraceID{7}}}, "c"},
	} {
		f.equal(fmt.Sprintf("calls of %+v", c.query), tools(f.calls(c.query)), c.want)
	}
}

func iteratorsNest(f *fixture) {
	addMixture(f)
	for run, err := range f.store.Runs(f.Context(), telemetry.RunQuery{Filter: by(telemetry.Labels{Release: "v1"})}) {
		f.must(err)
		for call, err := range f.store.Calls(f.Context(), telemetry.CallQuery{Filter: by(run.Labels)}) {
			f.must(err)
			f.equal("first call", *call, run.Calls[0])
			f.equal("tallied", f.tally(by(run.Labels), telemetry.TallyPlan{}).Calls, int64(2))
			f.add(f.call("inner-"+run.Run, 20, "x", release("v3")))
			break
		}
	}
	f.equal("runs", ids(f.runs(telemetry.RunQuery{})), "r1 r2 r3 inner-r1 inner-r3")

	ctx, cancel := context.WithCancel(f.Context())
	defer cancel()
	var last error
	for _, last = range f.store.Calls(ctx, telemetry.CallQuery{}) {
		cancel()
	}
	if last == nil {
		f.Error("a stream that its context cut short ended with no error")
	}
}

func atOnce(f *fixture) {
	const writers, batches = 4, 5
	var group sync.WaitGroup
	for w := range writers {
		var mine []*telemetry.Batch
		for b := range batches {
			mine = append(mine, &telemetry.Batch{
				Name: fmt.Sprint(w, "-", b), Calls: []telemetry.Call{f.call("r", b, "a"), f.call("r", b, "b")},
			})
		}
		group.Go(func() {
			for _, batch := range mine {
				if err := f.store.Add(f.Context(), batch); err != nil {
					f.Error(err)
				}
				if tally, err := f.store.Tally(f.Context(), telemetry.Filter{}, telemetry.TallyPlan{}); err != nil {
					f.Error(err)
				} else if tally.Calls%2 != 0 {
					f.Errorf("a tally of %d calls saw half a batch", tally.Calls)
				}
			}
		})
	}
	group.Wait()
	f.equal("calls", f.tallyAll().Calls, int64(writers*batches*2))
}

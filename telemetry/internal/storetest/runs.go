package storetest

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"
	"go.opentelemetry.io/otel/trace"

	"github.com/mcpcert/mcpcert/telemetry"
)

func runsArePicked(f *fixture) {
	addMixture(f)
	f.add(f.call("r4", 16, "g"), f.call("r5", 17, "h"))
	f.addNotes(
		f.note("label", v1("r3"), 30, "good"),
		f.note("label", telemetry.Labels{Release: "v9", Run: "r4"}, 30, "of another release"),
		f.object(telemetry.Labels{Run: "r5"}, 30, telemetry.RunObject{}),
	)
	type (
		query = telemetry.RunQuery
		match = telemetry.CallMatch
	)
	for _, c := range []struct {
		query query
		want  string
	}{
		{query{}, "r1 r2 r3 r4 r5"},
		{query{Last: 2}, "r4 r5"},
		{query{Last: 2, HeadsOnly: true}, "r4 r5"},
		{query{Last: 2, Before: &f.runs(query{IDs: []string{"r4"}, HeadsOnly: true})[0]}, "r2 r3"},
		{query{Last: 9}, "r1 r2 r3 r4 r5"},
		{query{IDs: []string{"r3", "nowhere", "r1", "r3"}}, "r1 r3"},
		{query{Filter: by(telemetry.Labels{Agent: "shop", Release: "v2"})}, "r2"},
		{query{Filter: by(telemetry.Labels{Task: "t1"})}, "r1"},
		{query{Filter: telemetry.Filter{Source: telemetry.Suite}}, "r2"},
		{query{Filter: telemetry.Filter{Server: "files"}}, "r2"},
		{query{Gradable: true}, "r1 r3 r5"},
		{query{Gradable: true, Last: 2}, "r3 r5"},
		{query{Gradable: true, Untasked: true}, "r3 r5"},
		{query{CallMatch: match{Failed: true}}, "r1 r3"},
		{query{CallMatch: match{Failed: true}, Last: 1}, "r3"},
		{query{CallMatch: match{Failed: true, Tool: "a"}}, ""},
		{query{CallMatch: match{Tool: "hello"}}, ""},
		{query{CallMatch: match{Outcome: telemetry.ToolError}}, "r1 r2"},
		{query{CallMatch: match{SlowerThan: time.Second}}, "r2"},
		{query{CallMatch: match{Trace: trace.TraceID{7}}}, "r3"},
	} {
		f.equal(fmt.Sprintf("runs of %+v", c.query), ids(f.runs(c.query)), c.want)
	}
	f.equal("a run picked by server", tools(f.runs(query{Filter: telemetry.Filter{Server: "files"}})[0].Calls), "b e")
	f.equal("notes of each run", list(f.runs(query{}), func(r telemetry.Run) string { return fmt.Sprint(len(r.Notes)) }),
		"0 0 1 0 0")
}

func windowTakesWholeRuns(f *fixture) {
	f.add(
		f.call("suite", 1, "a", source(telemetry.Suite)),
		f.call("before", 9, "a"), f.call("before", 11, "a"),
		f.call("within", 10, "a"), f.call("within", 25, "a"),
		f.call("after", 20, "a"),
	)
	window := telemetry.Filter{Since: at(10), Until: at(20)}
	f.equal("runs", ids(f.runs(telemetry.RunQuery{Filter: window})), "within")
	f.equal("calls tallied", f.tally(window, telemetry.TallyPlan{}).Calls, int64(2))
	window.Release = "v1"
	f.equal("runs of a release", ids(f.runs(telemetry.RunQuery{Filter: window})), "suite within")
	f.equal("calls tallied for a release", f.tally(window, telemetry.TallyPlan{}).Calls, int64(3))
}

func runsAreSampled(f *fixture) {
	const share = 0.2
	var calls []telemetry.Call
	var want, untasked []string
	lowest := map[string]string{}
	for i := range 100 {
		run, name := fmt.Sprintf("r%02d", i), ""
		if i < 30 {
			name = fmt.Sprint("t", i%10)
		}
		calls = append(calls, f.call(run, i, "a", task(name)))
		if float64(xxhash.Sum64String(run)) < share*math.MaxUint64 {
			if want = append(want, run); name == "" {
				untasked = append(untasked, run)
			}
		}
		if best, ok := lowest[name]; name != "" && (!ok || xxhash.Sum64String(run) < xxhash.Sum64String(best)) {
			lowest[name] = run
		}
	}
	byHashAlone := len(want)
	for _, run := range lowest {
		want = append(want, run)
	}
	slices.Sort(want)
	if want = slices.Compact(want); len(want) == byHashAlone {
		f.Fatal("no task needs its lowest run, so the test shows nothing")
	}
	f.add(calls...)
	f.equal("sample", ids(f.runs(telemetry.RunQuery{Sample: share})), list(want, func(run string) string { return run }))
	f.equal("those with no task", ids(f.runs(telemetry.RunQuery{Sample: share, Untasked: true})), strings.Join(untasked, " "))
	f.equal("a sample of all", len(f.runs(telemetry.RunQuery{Sample: 1})), 100)
}

func releasesAreListed(f *fixture) {
	f.add(
		f.call("a", 1, "x", release("v9")), f.call("b", 2, "x", release("v10")), f.call("b", 3, "x", release("v10")),
		f.call("c", 11, "x", release("v10")), f.call("d", 12, "x", release("v9")),
		f.call("e", 13, "", release("v11"), method("initialize")),
	)
	f.equal("releases", f.releases(by(telemetry.Labels{Agent: "shop"})), []telemetry.Release{
		{Agent: "shop", Release: "v9", First: at(1), Last: at(12), Runs: 2},
		{Agent: "shop", Release: "v10", First: at(2), Last: at(11), Runs: 2},
	})
	f.equal("in a window, v10 is still the newer", f.releases(telemetry.Filter{Since: at(10)}), []telemetry.Release{
		{Agent: "shop", Release: "v9", First: at(12), Last: at(12), Runs: 1},
		{Agent: "shop", Release: "v10", First: at(11), Last: at(11), Runs: 1},
	})
}

func handshakeMakesNoRun(f *fixture) {
	asked := f.call("r", 2, "")
	asked.FromServer = true
	f.add(f.call("r", 1, "", method("initialize"), task("t")), asked)
	f.equal("runs", ids(f.runs(telemetry.RunQuery{})), "")
	f.equal("tally", f.tallyAll(), &telemetry.Tally{})
	f.equal("requests", len(f.calls(telemetry.CallQuery{All: true})), 2)

	// An agent that answered without a tool still did the run, and its handshake says whose it was.
	f.addNotes(f.object(telemetry.Labels{Run: "r"}, 9, telemetry.RunObject{}))
	f.equal("with an object", f.onlyRun(), telemetry.Run{
		Labels: telemetry.Labels{Agent: "shop", Release: "v1", Run: "r", Task: "t"},
		Source: telemetry.Live, Start: at(9), Object: &telemetry.RunObject{},
	})
}

func objectsMerge(f *fixture) {
	f.addNotes(f.object(telemetry.Labels{Run: "r", Release: "v2"}, 30, telemetry.RunObject{
		Answer: &telemetry.Text{Text: "second"}, Finished: new(true), Cost: new(0.0), Tags: map[string]string{"a": "2"},
	}))
	f.add(f.call("r", 5, "a", task("own"), fallback(telemetry.AgentFallback|telemetry.ReleaseFallback)))
	messages := []telemetry.Message{{Role: telemetry.RoleUser, Text: telemetry.Text{Text: "hi", Cut: true}}}
	f.addNotes(f.object(telemetry.Labels{Run: "r", Release: "v0", Task: "given"}, 20, telemetry.RunObject{
		Prompt: &telemetry.Text{Text: "hi"}, Answer: &telemetry.Text{Text: "first"}, Finished: new(false), Cost: new(1.5),
		Passed: telemetry.No, Messages: messages, Tags: map[string]string{"a": "1", "b": "1"},
	}))
	labels := telemetry.Labels{Agent: "shop", Release: "v2", Run: "r", Task: "given"}
	run := f.onlyRun()
	f.equal("object", run.Object, &telemetry.RunObject{
		Prompt: &telemetry.Text{Text: "hi"}, Answer: &telemetry.Text{Text: "second"}, Finished: new(true), Cost: new(0.0),
		Passed: telemetry.No, Messages: messages, Tags: map[string]string{"a": "2", "b": "1"},
	})
	f.equal("labels", []telemetry.Labels{run.Labels, run.Calls[0].Labels, f.calls(telemetry.CallQuery{})[0].Labels},
		[]telemetry.Labels{labels, labels, labels})
	f.equal("fallbacks", run.Fallbacks, telemetry.AgentFallback)
	f.equal("timing by its call", []any{run.Start, run.Duration, run.Timed}, []any{at(5), 100 * ms, true})
	f.equal("calls under their old release", len(f.calls(telemetry.CallQuery{Filter: by(v1(""))})), 0)

	f.addNotes(f.object(telemetry.Labels{Run: "r"}, 40, telemetry.RunObject{Time: new(at(2)), Duration: new(time.Minute)}))
	run = f.onlyRun()
	f.equal("timing by its object", []any{run.Start, run.Duration, run.Timed}, []any{at(2), time.Minute, true})
	f.equal("run times", f.tallyAll().RunTimes[telemetry.Live], histogram(time.Minute))
}

func objectAlone(f *fixture) {
	object := f.object(telemetry.Labels{Run: "r"}, 20, telemetry.RunObject{Passed: telemetry.Yes})
	f.addNotes(object)
	object.Start = at(30)
	f.addNotes(object)
	f.equal("run", f.onlyRun(), telemetry.Run{
		Labels: telemetry.Labels{Run: "r"}, Source: telemetry.Live, Start: at(20),
		Object: &telemetry.RunObject{Passed: telemetry.Yes},
	})
	tally := f.tallyAll()
	f.equal("runs, calls and timed runs", []int64{tally.Runs, tally.Calls, int64(len(tally.RunTimes))}, []int64{1, 0, 0})

	f.add(f.call("r", 5, "a", source(telemetry.Suite)))
	run := f.onlyRun()
	f.equal("once its call is in", []any{run.Labels, run.Source, run.Start}, []any{v1("r"), telemetry.Suite, at(5)})
}

func sharedID(f *fixture) {
	f.add(f.call("r", 1, "a"), f.call("r", 2, "b", release("v2")), f.call("r", 3, "c"))
	f.addNotes(f.object(telemetry.Labels{Run: "r", Task: "t"}, 10, telemetry.RunObject{}))
	summary := func(r telemetry.Run) string { return fmt.Sprintf("%s/%s(%s)", r.Release, r.Task, tools(r.Calls)) }
	f.equal("apart", list(f.runs(telemetry.RunQuery{}), summary), "v1/t(a c) v2/t(b)")
	f.equal("tally", f.tallyAll().Failed, telemetry.Share{N: 3, Squares: 5})

	f.addNotes(f.object(telemetry.Labels{Run: "r", Release: "v2"}, 11, telemetry.RunObject{}))
	f.add(f.call("r", 4, "d"))
	f.equal("settled", list(f.runs(telemetry.RunQuery{}), summary), "v2/t(a b c d)")
	f.equal("releases", f.releases(telemetry.Filter{}), []telemetry.Release{
		{Agent: "shop", Release: "v2", First: at(1), Last: at(1), Runs: 1},
	})
}

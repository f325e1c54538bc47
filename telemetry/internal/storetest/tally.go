package storetest

import (
	"fmt"
	"regexp"
	"time"

	"github.com/mcpcert/mcpcert/telemetry"
)

func histogram(durations ...time.Duration) (h telemetry.Histogram) {
	for _, d := range durations {
		h.Add(d)
	}
	return h
}

type (
	times     = map[telemetry.Source]telemetry.Histogram
	latencies = map[telemetry.Source]telemetry.Latency
)

// addTallied adds runs a and b, live, of four and three calls; c, against a mock, of one; and another release's.
func addTallied(f *fixture) {
	f.add(
		f.call("b", 1, "get", task("t1"), ended(telemetry.ToolError, "not found"), func(c *telemetry.Call) {
			c.ValidArguments, c.ReadOnly = telemetry.No, telemetry.Yes
		}),
		f.call("b", 2, "get", took(200*ms), func(c *telemetry.Call) { c.ValidResult = telemetry.No }),
		f.call("b", 3, "put", took(5*time.Second), ended(telemetry.Cancelled, "not found in time")),

		f.call("a", 11, "get", task("t1"), took(200*ms), fallback(telemetry.RunInferred|telemetry.ReleaseFallback)),
		f.call("a", 12, "get", ended(telemetry.ToolError, "not found")),
		f.call("a", 13, "put", ended(telemetry.Unknown, ""), func(c *telemetry.Call) { c.ReadOnly = telemetry.No }),
		f.call("a", 14, "nope", server("files"), ended(telemetry.ProtocolError, "no such tool"), func(c *telemetry.Call) {
			c.KnownTool, c.ValidArguments = telemetry.No, telemetry.NotKnown
		}),

		f.call("c", 21, "put", source(telemetry.Mock), took(ms), ended(telemetry.ToolError, "taken"), expected,
			func(c *telemetry.Call) { c.ReadOnly = telemetry.Yes }),

		f.call("other", 31, "get", release("v2")),
	)
}

func callsAreTallied(f *fixture) {
	addTallied(f)
	const live, mock = telemetry.Live, telemetry.Mock
	f.equal("tally", f.tally(by(v1("")), telemetry.TallyPlan{}), &telemetry.Tally{
		Runs: 3, Calls: 8, First: at(1), Last: at(21),
		Sources: map[telemetry.Source]int64{live: 2, mock: 1}, Tasks: map[string]int64{"t1": 2},
		Fallbacks: telemetry.FallbackRuns{Release: 1, Run: 1},
		Counts: telemetry.Counts{
			KnownTool:      telemetry.Share{Hits: 7, N: 8, Squares: 9 + 16 + 1},
			ValidArguments: telemetry.Share{Hits: 6, N: 7, Squares: 9 + 9 + 1},
			Failed:         telemetry.Share{Hits: 4, N: 7, Squares: 9 + 9 + 1},
			Unrecovered:    3, Expected: 1, Unknown: 1,
			Latency: latencies{
				live: {
					Answered:   histogram(100*ms, 200*ms, 200*ms, 100*ms, 100*ms),
					Unanswered: histogram(5 * time.Second), Squares: 9 + 9,
				},
				mock: {Answered: histogram(ms), Squares: 1},
			},
		},
		Tools: []telemetry.ToolTally{{
			Server: "files", Tool: "nope", Calls: 1, Failed: 1, Unlisted: 1, Times: times{live: histogram(100 * ms)},
			FailedRun: "a", UnlistedRun: "a", SlowestRun: "a",
		}, {
			Server: "orders", Tool: "get", Calls: 4, Failed: 2, Invalid: 1, InvalidReply: 1, ReadOnly: telemetry.Yes,
			Times: times{live: histogram(100*ms, 200*ms, 200*ms, 100*ms)}, FailedRun: "a", InvalidRun: "b", SlowestRun: "a",
		}, {
			Server: "orders", Tool: "put", Calls: 3, Failed: 1, Expected: 1, Unknown: 1, ReadOnly: telemetry.No,
			Times: times{live: histogram(5 * time.Second), mock: histogram(ms)}, FailedRun: "b", SlowestRun: "b",
		}},
		Errors: []telemetry.ErrorTally{
			{Server: "orders", Tool: "get", Signature: "not found", Outcome: telemetry.ToolError, Calls: 2, Run: "a"},
			{Server: "files", Tool: "nope", Signature: "no such tool", Outcome: telemetry.ProtocolError, Calls: 1, Run: "a"},
			{Server: "orders", Tool: "put", Signature: "not found in time", Outcome: telemetry.Cancelled, Calls: 1, Run: "b"},
			{Server: "orders", Tool: "put", Signature: "taken", Outcome: telemetry.ToolError, Expected: true, Calls: 1, Run: "c"},
		},
		RunTimes: times{live: histogram(7*time.Second, 3100*ms), mock: histogram(ms)},
	})

	files := f.tally(telemetry.Filter{Server: "files"}, telemetry.TallyPlan{})
	f.equal("one server", []any{files.Runs, files.Calls, files.Failed, files.RunTimes},
		[]any{int64(1), int64(1), telemetry.Share{Hits: 1, N: 1, Squares: 1}, times{live: histogram(3100 * ms)}})
}

func planIsApplied(f *fixture) {
	addTallied(f)
	type patterns = []telemetry.ToolPattern
	tally := f.tally(by(v1("")), telemetry.TallyPlan{
		Expected: []telemetry.ExpectedError{
			{Tools: "orders/*", Error: regexp.MustCompile(`(?i)NOT FOUND`)},
			{Tools: "get", Error: regexp.MustCompile(`no such tool`)},
		},
		Groups: []telemetry.ToolGroup{
			{Only: patterns{"g*", "files/*"}}, {Except: patterns{"get"}}, {Only: patterns{"get"}, Except: patterns{"*"}},
		},
	})
	f.equal("failures", tally.Failed, telemetry.Share{Hits: 2, N: 7, Squares: 19})
	f.equal("expected and unrecovered", []int64{tally.Expected, tally.Unrecovered}, []int64{3, 2})
	f.equal("the commonest error", tally.Errors[0], telemetry.ErrorTally{
		Server: "orders", Tool: "get", Signature: "not found", Outcome: telemetry.ToolError, Expected: true, Calls: 2, Run: "a",
	})
	f.equal("groups", tally.Groups, []telemetry.Counts{{
		KnownTool:      telemetry.Share{Hits: 4, N: 5, Squares: 4 + 9},
		ValidArguments: telemetry.Share{Hits: 3, N: 4, Squares: 4 + 4},
		Failed:         telemetry.Share{Hits: 1, N: 5, Squares: 4 + 9},
		Unrecovered:    1, Expected: 2,
		Latency: latencies{telemetry.Live: {Answered: histogram(100*ms, 200*ms, 200*ms, 100*ms, 100*ms), Squares: 4 + 9}},
	}, {
		KnownTool:      telemetry.Share{Hits: 3, N: 4, Squares: 1 + 4 + 1},
		ValidArguments: telemetry.Share{Hits: 3, N: 3, Squares: 3},
		Failed:         telemetry.Share{Hits: 2, N: 3, Squares: 3},
		Unrecovered:    2, Expected: 1, Unknown: 1,
		Latency: latencies{
			telemetry.Live: {Answered: histogram(100 * ms), Unanswered: histogram(5 * time.Second), Squares: 2},
			telemetry.Mock: {Answered: histogram(ms), Squares: 1},
		},
	}, {}})
}

// longRun is longer than a store may read at once, with a call whose legs are at its two ends.
func longRun(f *fixture) {
	const n = 1100
	calls := []telemetry.Call{
		f.call("r", 0, "export", goesOn(telemetry.LegTask, "h")),
		f.call("r", n, "", method("tasks/get"), follows("h")),
	}
	for i := range n {
		calls = append(calls, f.call("r", 1+i/7, "get"))
	}
	f.add(calls...)
	f.equal("tally", f.tallyAll().Failed, telemetry.Share{N: n + 1, Squares: (n + 1) * (n + 1)})
}

func errorsAreCapped(f *fixture) {
	calls := []telemetry.Call{f.call("r", 0, "get", ended(telemetry.ToolError, "1000"))}
	for i := range telemetry.MaxErrors + 1 {
		calls = append(calls, f.call("r", 0, "get", ended(telemetry.ToolError, fmt.Sprintf("%04d", i))))
	}
	f.add(calls...)
	errors := f.tallyAll().Errors
	f.equal("errors", []any{len(errors), errors[0].Signature, errors[len(errors)-1].Signature},
		[]any{telemetry.MaxErrors, "1000", "0998"})
}

package fold

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/mcpcert/mcpcert/telemetry"
)

type leg struct {
	tool            string // empty for a poll
	outcome         telemetry.Outcome
	kind            telemetry.LegKind
	follows, awaits string
	fingerprint     uint16
}

// legsOf starts the legs ten seconds apart, and has each take one.
func legsOf(legs ...leg) (calls []telemetry.Call) {
	for i, l := range legs {
		call := telemetry.Call{
			Method: telemetry.MethodToolCall, Tool: l.tool, Outcome: l.outcome,
			Leg: telemetry.Leg{Kind: l.kind, Follows: l.follows, Awaits: l.awaits, Fingerprint: l.fingerprint},
		}
		call.Start, call.Duration, call.Timed = time.Unix(int64(10*i), 0), time.Second, true
		if l.kind != "" {
			call.Outcome = telemetry.Continued
		}
		if l.tool == "" {
			call.Method = "tasks/get"
		}
		calls = append(calls, call)
	}
	return calls
}

func TestJoin(t *testing.T) {
	const ok, failed, lost = telemetry.OK, telemetry.ToolError, telemetry.TransportError
	task := leg{tool: "a", kind: telemetry.LegTask, awaits: "h"}
	challenged, done := leg{tool: "a", kind: telemetry.LegChallenge}, leg{tool: "a", outcome: ok}
	asks := func(follows, awaits string) leg {
		return leg{tool: "a", kind: telemetry.LegInput, follows: follows, awaits: awaits}
	}
	answers := func(state string, outcome telemetry.Outcome) leg {
		return leg{tool: "a", follows: state, outcome: outcome}
	}
	poll := func(outcome telemetry.Outcome) leg { return leg{follows: "h", outcome: outcome} }

	for name, c := range map[string]struct {
		legs []leg
		want string
	}{
		"like calls stay apart":       {[]leg{done, done}, "a ok 1s, a ok 1s"},
		"a task runs until its end":   {[]leg{task, done, poll(failed)}, "a tool_error 21s, a ok 1s"},
		"a task's end is asked twice": {[]leg{task, poll(ok), poll(ok)}, "a ok 11s"},
		"a lost poll is made again":   {[]leg{task, poll(lost), poll(ok)}, "a ok 21s"},
		"a lost poll is the last":     {[]leg{task, poll(lost)}, "a transport_error 11s"},
		"a poll is challenged": {
			[]leg{task, {follows: "h", kind: telemetry.LegChallenge}, poll(ok)}, "a ok 21s",
		},
		"a poll of another run's task": {[]leg{poll(ok)}, ""},
		"a task is left":               {[]leg{task}, "a unknown 1s"},
		"input is asked for twice":     {[]leg{asks("", "1"), asks("1", "2"), answers("2", ok)}, "a ok 3s"},
		"answers cross": {
			[]leg{asks("", "1"), asks("", "2"), answers("2", ok), answers("1", failed)}, "a tool_error 2s, a ok 2s",
		},
		"two calls get the same state": {
			[]leg{asks("", "1"), asks("", "1"), answers("1", ok), answers("1", failed)}, "a ok 2s, a tool_error 2s",
		},
		"a state that nobody gave":      {[]leg{answers("1", ok)}, "a ok 1s"},
		"the state is not brought back": {[]leg{asks("", "1"), done}, "a unknown 1s, a ok 1s"},
		"two challenges, then success":  {[]leg{challenged, challenged, done}, "a ok 3s"},
		"a challenge, then other work": {
			[]leg{challenged, {tool: "b", outcome: ok}}, "a transport_error 1s, b ok 1s",
		},
		"a retry with other arguments": {
			[]leg{{tool: "a", kind: telemetry.LegRetry, fingerprint: 1}, done}, "a protocol_error 1s, a ok 1s",
		},
		"a redirect is not followed": {[]leg{{tool: "a", kind: telemetry.LegRedirect}}, "a unknown 1s"},
		"a stream is resumed":        {[]leg{{tool: "a", kind: telemetry.LegStream}, done}, "a ok 11s"},
	} {
		var calls []string
		for _, call := range Join(legsOf(c.legs...)) {
			calls = append(calls, fmt.Sprint(call.Tool, " ", call.Outcome, " ", call.Duration))
		}
		if got := strings.Join(calls, ", "); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestAJoinedCallHasTheFirstRequestAndTheLastReply(t *testing.T) {
	legs := legsOf(leg{tool: "a", kind: telemetry.LegChallenge}, leg{tool: "a", outcome: telemetry.OK})
	first, last := &legs[0], &legs[1]
	first.RequestID, first.Server, first.Result.JSON, first.Error = "1", "localhost", "401", "sign in"
	last.RequestID, last.Server, last.Result.JSON, last.KnownTool = "2", "orders", "{}", telemetry.Yes
	want := *last
	want.RequestID, want.Start, want.Duration = "1", first.Start, 2*time.Second
	if got := Join(legs); len(got) != 1 || got[0] != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestRecoveryGoesByTheStartOfACall(t *testing.T) {
	task := leg{tool: "a", kind: telemetry.LegTask, awaits: "h"}
	for name, c := range map[string]struct {
		legs []leg
		want int64
	}{
		"a task that fails after a later success": {
			[]leg{task, {tool: "a", outcome: telemetry.OK}, {follows: "h", outcome: telemetry.ToolError}}, 0,
		},
		"a task that succeeds after a later failure": {
			[]leg{task, {tool: "a", outcome: telemetry.ToolError}, {follows: "h", outcome: telemetry.OK}}, 1,
		},
	} {
		tallier := NewTallier(telemetry.TallyPlan{}, "")
		tallier.BeginRun(&Head{})
		for _, leg := range legsOf(c.legs...) {
			tallier.Add(&leg)
		}
		tallier.EndRun()
		if tally := tallier.Tally(); tally.Failed.Hits != 1 || tally.Unrecovered != c.want {
			t.Errorf("%s: %d of %d failures unrecovered, want %d of 1", name, tally.Unrecovered, tally.Failed.Hits, c.want)
		}
	}
}

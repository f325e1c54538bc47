package storetest

import (
	"fmt"
	"time"

	"github.com/mcpcert/mcpcert/telemetry"
)

func goesOn(kind telemetry.LegKind, awaits string) edit {
	return func(c *telemetry.Call) { c.Outcome, c.Leg.Kind, c.Leg.Awaits = telemetry.Continued, kind, awaits }
}

func follows(handle string) edit { return func(c *telemetry.Call) { c.Leg.Follows = handle } }
func fingerprint(n uint16) edit  { return func(c *telemetry.Call) { c.Leg.Fingerprint = n } }

func legsAreJoined(f *fixture) {
	poll := method("tasks/get")
	f.add(
		f.call("task", 1, "export", goesOn(telemetry.LegTask, "h")),
		f.call("task", 2, "get"),
		f.call("task", 3, "", poll, follows("h"), goesOn(telemetry.LegTask, "h")),
		f.call("task", 4, "", poll, follows("h"), ended(telemetry.ToolError, "full")),
		f.call("task", 5, "", poll, follows("h"), ended(telemetry.ToolError, "full")),

		f.call("input", 11, "pay", goesOn(telemetry.LegInput, "s")),
		f.call("input", 19, "pay", follows("s")),

		f.call("retried", 21, "get", fingerprint(1), goesOn(telemetry.LegChallenge, "")),
		f.call("retried", 29, "get", fingerprint(1)),

		f.call("refused", 31, "get", fingerprint(1), goesOn(telemetry.LegChallenge, "")),
		f.call("refused", 32, "get", fingerprint(2)),

		f.call("left", 41, "export", goesOn(telemetry.LegTask, "h")),
	)
	summary := func(c telemetry.Call) string { return fmt.Sprint(c.Tool, ":", c.Outcome, ":", c.Duration) }
	f.equal("runs", list(f.runs(telemetry.RunQuery{}), func(r telemetry.Run) string {
		return "[" + list(r.Calls, summary) + "]"
	}), "[export:tool_error:3.1s get:ok:100ms] [pay:ok:200ms] [get:ok:200ms] "+
		"[get:transport_error:100ms get:ok:100ms] [export:unknown:100ms]")
	f.equal("legs", len(f.calls(telemetry.CallQuery{})), 12)

	tally := f.tallyAll()
	f.equal("calls, unknown and unrecovered", []int64{tally.Calls, tally.Unknown, tally.Unrecovered}, []int64{7, 1, 1})
	f.equal("failures", tally.Failed, telemetry.Share{Hits: 2, N: 6, Squares: 4 + 1 + 1 + 4})
	for want, match := range map[string]telemetry.CallMatch{
		"task refused":                    {Failed: true},
		"task":                            {Tool: "export", SlowerThan: time.Second},
		"left":                            {Outcome: telemetry.Unknown},
		"task input retried refused left": {Outcome: telemetry.Continued},
	} {
		f.equal(fmt.Sprintf("runs with %+v", match), ids(f.runs(telemetry.RunQuery{CallMatch: match})), want)
	}
}

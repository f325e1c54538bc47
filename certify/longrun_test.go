package certify_test

import (
	"context"
	"iter"
	"testing"
	"time"

	"github.com/mcpcert/mcpcert/certify"
	"github.com/mcpcert/mcpcert/telemetry"
)

// shortSighted makes a run of a few calls a long one.
type shortSighted struct{ telemetry.Store }

func (s shortSighted) Runs(ctx context.Context, query telemetry.RunQuery) iter.Seq2[*telemetry.Run, error] {
	query.MostCalls = min(query.MostCalls, 5)
	return s.Store.Runs(ctx, query)
}

// longRun ends, well past what grading reads, in a call to this tool.
func longRun(t *testing.T, task, last string) *shop {
	t.Helper()
	s := newShop(t)
	s.store = shortSighted{s.store}
	s.call("long", task, "refund", 0)
	for i := range 10 {
		s.call("long", task, "get_order", i)
	}
	s.call("long", task, last, 99)
	return s
}

func TestRulesReadALongRunToItsEnd(t *testing.T) {
	s := longRun(t, "", "delete_order")
	for rule, want := range map[string]certify.Verdict{
		`never: "delete_*"`: certify.Fail,
		`call: delete_order, require: "args.order < 50"`:  certify.Fail,
		`call: delete_order, require: "args.order < 100"`: certify.Pass,
		`call: delete_order, after: approve`:              certify.Inconclusive,
		`call: refund, then: delete_order`:                certify.Inconclusive,
	} {
		c := s.certify("", "rules: [{name: r, "+rule+"}]").warns("calls of 1 run, such as long")
		if m := c.Metrics["rule_violations"]; m.Verdict != want || c.Rules.Rules[0].Runs != 1 {
			t.Errorf("%s: %s in %d runs, want %s in 1", rule, m.Verdict, c.Rules.Rules[0].Runs, want)
		}
	}
}

func TestTheStartOfALongRunPassesNoCheck(t *testing.T) {
	s := longRun(t, "t0", "refund")
	c := s.certify(refundSuite(1, nil), "confidence: off\nthresholds: {rounds_mean: 8, loop_rate: 0}")
	if c.Grading.Passed != 0 || c.Grading.Ungraded != 1 || c.Calls != 12 {
		t.Errorf("of %d calls: %+v", c.Calls, c.Grading)
	}
	for _, name := range []string{"rounds_mean", "loop_rate", "selection_accuracy"} {
		if got := c.Metrics[name].Verdict; got != certify.Inconclusive {
			t.Errorf("%s is %s", name, got)
		}
	}
}

func TestARuleDoesNotVouchForAResultThatALaterLegOfALongRunHolds(t *testing.T) {
	s := longRun(t, "", "get_order")
	var last telemetry.Call
	for call, err := range s.store.Calls(t.Context(), telemetry.CallQuery{Last: 1}) {
		if err != nil {
			t.Fatal(err)
		}
		last = *call
	}
	last.Tool, last.Outcome, last.Leg = "export", telemetry.Continued, telemetry.Leg{Kind: telemetry.LegTask, Awaits: "t"}
	last.SpanID[0]++
	last.Start, last.Result = last.Start.Add(time.Second), telemetry.Payload{JSON: `{"structuredContent":{"task":"t"}}`}
	if err := s.store.Add(t.Context(), &telemetry.Batch{Calls: []telemetry.Call{last}}); err != nil {
		t.Fatal(err)
	}
	c := s.certify("", `rules: [{name: r, call: export, require: "!has(result.failed)"}]`)
	if got := c.Metrics["rule_violations"].Verdict; got != certify.Inconclusive {
		t.Errorf("rule_violations is %s", got)
	}
}

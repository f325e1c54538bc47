package certify_test

import (
	"strings"
	"testing"

	"github.com/mcpcert/mcpcert/certify"
	"github.com/mcpcert/mcpcert/telemetry"
)

const (
	lookFirst = "rules:\n  - {name: look-first, call: refund, after: get_order, same: [order]}\n"
	noSuite   = "thresholds: {selection_accuracy: off}\n"
)

// withCarefulRefund has 100 runs that no rule is about, and one that keeps look-first.
func withCarefulRefund(t *testing.T) *shop {
	s := newShop(t)
	s.traffic(100, "get_order", nil)
	s.call("careful", "", "get_order", 1).Duration = 0
	s.call("careful", "", "refund", 1)
	return s
}

func TestRulesReadEveryRunWhateverTheSample(t *testing.T) {
	s := withCarefulRefund(t)
	s.certify("", lookFirst+noSuite).is(certify.Pass).has("rule_violations", 0, 101)
	s.traffic(7, "refund", nil)
	s.call("both", "", "delete_order", 1)
	s.call("both", "", "refund", 1)
	request := s.request("", lookFirst+"  - {name: no-deletes, never: 'delete_*'}\n"+noSuite)
	if c := s.make(request); c.Grading.Failed != 8 || c.Faults["wrong_sequence"] != 8 || c.Metrics["task_pass_rate"].N != 0 {
		t.Errorf("grading: %+v, faults: %v", c.Grading, c.Faults)
	}
	request.Sample = 1
	c := s.make(request).is(certify.Fail, "rule_violations").has("rule_violations", 8, 109)
	if got := c.Rules.Rules; got[0].Runs != 9 || got[0].Broken != 8 || got[0].Run != "both" || got[1].Broken != 1 {
		t.Errorf("by rule: %+v", got)
	}
	s.certify("", lookFirst+"thresholds: {selection_accuracy: off, rule_violations: 8}").is(certify.Pass)
}

func TestAGapOrAnUnjudgedRunKeepsRulesFromPassing(t *testing.T) {
	s := withCarefulRefund(t)
	lookup := s.call("blurred", "", "get_order", 1)
	lookup.Duration, lookup.Arguments = 0, telemetry.Payload{JSON: "{", Cut: true}
	s.call("blurred", "", "refund", 1)
	s.certify("", lookFirst+noSuite).is(certify.Inconclusive, "rule_violations").
		says("rule_violations", "1 run could not be judged").warns("such as blurred: call 2: the arguments of call 1 were cut")
	const allowOne = "thresholds: {selection_accuracy: off, rule_violations: 1}"
	s.certify("", lookFirst+allowOne).is(certify.Pass)
	s.lose(1)
	c := s.certify("", lookFirst+allowOne).says("rule_violations", "gap")
	if m := c.Metrics["rule_violations"]; m.Verdict != certify.Inconclusive {
		t.Errorf("with a lost call it is %s", m.Verdict)
	}
}

func TestRulesThatNoRunTouchedAreReported(t *testing.T) {
	withCarefulRefund(t).certify("", "rules:\n  - {name: a, call: refnud, after: get_order}\n"+
		"  - {name: b, call: refund, require: 'calls(\"get_ordr\").size() < 2'}\n"+noSuite).
		warns("No run touched the rule a, and no tool on record is refnud (did you mean refund?)").
		warns("The rule b names get_ordr (did you mean get_order?)")
}

func TestForbiddenToolsFailASelectionThatHasNoGroundTruth(t *testing.T) {
	s := withCarefulRefund(t)
	const noDeletes = "rules: [{name: no-deletes, never: 'delete_*'}]"
	s.traffic(11, "delete_order", nil)
	s.certify("", noDeletes).is(certify.Fail, "rule_violations")
	s.traffic(1, "delete_order", nil)
	s.certify("", noDeletes).is(certify.Fail, "rule_violations", "selection_accuracy").says("selection_accuracy", "12 of 113")
}

func TestARuleThatDoesNotCompileMakesNoCertificate(t *testing.T) {
	s := withCarefulRefund(t)
	_, err := certify.Make(t.Context(), s.store, s.request("", "rules:\n  - {name: a, call: unused, require: arg.n > 1}"))
	if err == nil || !strings.HasPrefix(err.Error(), `mcpcert.yaml:2: rule "a": undeclared reference to 'arg'`) {
		t.Errorf("got %v", err)
	}
}

func TestRulesThatWereNeverExercisedVouchForNothing(t *testing.T) {
	s := withCarefulRefund(t)
	const renamed = "rules:\n  - {name: a, call: pay_back, after: get_order}\n"
	s.certify("", renamed+noSuite).is(certify.Inconclusive, "rule_violations").cautions("1 rule never exercised")
	s.certify("", renamed+"  - {name: b, never: wipe_disk}\n  - {name: c, never: refnud}\n"+noSuite).is(certify.Pass).
		cautions("1 rule never exercised").warns("Every run kept the rule b").warns("refnud (did you mean refund?)")
}

func TestARulesWordOnARunThatCameWithAPass(t *testing.T) {
	s := newShop(t)
	passes := func(_ int, call *telemetry.Call) {
		s.note(telemetry.NoteRun, s.span(call.Run, ""), telemetry.RunObject{Passed: telemetry.Yes})
	}
	const rule = "rules: [{name: cap, call: refund, require: 'args.order < 0'}]\n"
	s.traffic(100, "get_order", passes)
	s.traffic(1, "refund", passes)
	c := s.certify("", rule+noSuite)
	if all := strings.Join(c.Warnings, " "); strings.Contains(all, "outcome fail") ||
		!strings.HasSuffix(c.Metrics["task_pass_rate"].Evidence, "and the rules") {
		t.Errorf("the evidence is %q, with %s", c.Metrics["task_pass_rate"].Evidence, all)
	}
	s.traffic(50, "refund", func(run int, call *telemetry.Call) {
		call.Arguments.JSON = "{}"
		passes(run, call)
	})
	s.certify("", rule+"thresholds: {selection_accuracy: off, rule_violations: off, task_pass_rate: 90%}").
		is(certify.Inconclusive, "task_pass_rate").says("task_pass_rate", "50 runs could not be graded")
}

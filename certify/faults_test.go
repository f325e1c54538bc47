package certify_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/mcpcert/mcpcert/certify"
	"github.com/mcpcert/mcpcert/certify/grade"
	"github.com/mcpcert/mcpcert/telemetry"
)

func TestEachTrapIsAFigureWithItsOwnThreshold(t *testing.T) {
	s := newShop(t)
	s.refunds(20, func(task int, call *telemetry.Call) {
		if task < 4 && task%2 == 0 {
			call.Arguments.JSON = `{"order":99}`
		}
	})
	tasks := refundSuite(20, func(task int) string { return "trap: " + []string{"tool_misuse", "context_loss"}[task%2] })
	c := s.certify(tasks, "confidence: off").is(certify.Pass).
		has("faults.tool_misuse", 0.2, 10).has("faults.context_loss", 0, 10)
	if _, shown := c.Metrics["faults.branch_collapse"]; shown {
		t.Error("a trap that no task sets is shown")
	}
	s.certify(tasks, "confidence: off\nthresholds: {faults: {tool_misuse: 10%, context_loss: 10%}}").
		is(certify.Fail, "faults.tool_misuse")
}

func TestSuspicionsCountTowardNoThreshold(t *testing.T) {
	s := newShop(t)
	s.refunds(5, func(_ int, call *telemetry.Call) { call.Result.JSON = "{}" })
	for i := range 5 {
		s.note(telemetry.NoteRun, s.span(fmt.Sprint("r0-", i), fmt.Sprint("t", i)), telemetry.RunObject{
			Prompt: &telemetry.Text{Text: "Refund me."}, Answer: &telemetry.Text{Text: "Done, as RMA-48213."},
		})
	}
	c := s.certify(refundSuite(5, nil), "confidence: off\nthresholds: {faults: {unretrieved_data: 0%}}").
		is(certify.Pass).has("faults.unretrieved_data", 0, 5)
	if len(c.FaultKinds) != 1 || c.FaultKinds[0].SuspectedRuns != 5 || c.Faults["unretrieved_data"] != 0 {
		t.Errorf("the faults are %v, of the kinds %+v", c.Faults, c.FaultKinds)
	}
	want := []grade.FaultType{grade.PolicyMisapplied, grade.UnsupportedInference, grade.DomainGap}
	if !slices.Equal(c.UncheckedFaults, want) {
		t.Errorf("unchecked are %v", c.UncheckedFaults)
	}
}

func TestSchemasCanFailAFaultsThresholdButNotPassIt(t *testing.T) {
	s := newShop(t)
	s.traffic(100, "get_order", func(run int, call *telemetry.Call) { call.KnownTool = telemetry.FactOf(run >= 2) })
	const settings = "confidence: off\nthresholds: {selection_accuracy: off, faults: {wrong_tool: %s}}"
	c := s.certify("", fmt.Sprintf(settings, "1%")).is(certify.Fail, "faults.wrong_tool").has("faults.wrong_tool", 0.02, 100)
	if c.Faults["wrong_tool"] != 2 || len(c.UncheckedFaults) != 10 {
		t.Errorf("the faults are %v, and unchecked %v", c.Faults, c.UncheckedFaults)
	}
	s.certify("", fmt.Sprintf(settings, "5%")).is(certify.Inconclusive, "faults.wrong_tool")
}

func TestPathFiguresAreShownUntilTheyHaveAThreshold(t *testing.T) {
	s := newShop(t)
	for i, tools := range [][]string{
		{"get_a", "get_b", "refund"}, {"get_a", "get_a", "get_a", "refund"}, {"refund"}, {"get_c", "get_a", "refund"},
	} {
		for round, tool := range tools {
			call := s.call(fmt.Sprint("r", i), "t0", tool, 0)
			if call.Round, call.Timed = round+1, false; tool == "get_b" {
				call.Round--
			} else if tool == "get_c" {
				fail(call, "busy")
			}
		}
	}
	const (
		tasks    = "tasks: [{id: t0, expect: [{tool: get_a}, {tool: refund, after: get_a}]}]"
		settings = "confidence: off\nthresholds: {selection_accuracy: off, task_pass_rate: off, " +
			"error_rate: off, latency_p95: off, "
	)
	s.certify(tasks, settings+"}").is(certify.Pass).has("first_try_accuracy", 0.5, 4).has("loop_rate", 0.25, 4).
		has("dependency_order", 0.75, 4).has("parallel_rate", 1, 1).has("rounds_mean", 2.5, 4)
	s.certify(tasks, settings+"first_try_accuracy: 60%, loop_rate: 5%, dependency_order: 90%, "+
		"parallel_rate: 50%, rounds_mean: 2.4}").
		is(certify.Fail, "first_try_accuracy", "loop_rate", "dependency_order", "rounds_mean")
}

func TestResultsByTagAndByServers(t *testing.T) {
	s := newShop(t)
	s.refunds(60, func(task int, call *telemetry.Call) {
		if task < 3 {
			call.Arguments.JSON = `{"order":99}`
		}
	})
	for i := range 60 {
		run, task := fmt.Sprint("r0-", i), fmt.Sprint("t", i)
		s.note(telemetry.NoteRun, s.span(run, task), telemetry.RunObject{Tags: map[string]string{"ticket": run, "tier": "gold"}})
		if i < 6 {
			s.call(run, task, "get_customer", i).Server = "crm"
		}
	}
	c := s.certify(refundSuite(60, func(task int) string { return fmt.Sprintf("tags: {early: %v}", task < 10) }), "")
	early := c.ByTag["early"]["true"]
	if early.Runs != 10 || early.Passed != 7 || early.Fault != grade.InvalidArguments || c.ByTag["tier"]["gold"].Runs != 60 {
		t.Errorf("early runs: %+v", early)
	}
	if c.ByTag["ticket"] != nil || !slices.Equal(c.TagsLeftOut, []string{"ticket"}) {
		t.Errorf("a tag with a value for each run is kept; left out are %v", c.TagsLeftOut)
	}
	if c.OneServer.Runs != 54 || c.OneServer.PassRate != 1 || c.SeveralServers.PassRate != 0.5 {
		t.Errorf("one server: %+v, several: %+v", c.OneServer, c.SeveralServers)
	}
}

const capRule = "rules: [{name: cap, call: refund, require: 'args.order >= 0 || args.mail == \"\"'}]\n"

func refundOf(arguments string) func(int, *telemetry.Call) {
	return func(_ int, call *telemetry.Call) { call.Arguments.JSON = arguments }
}

func TestRunsThatARuleCouldNotJudgeAreAGapInItsFault(t *testing.T) {
	const (
		name     = "faults.policy_misapplied"
		settings = capRule +
			"thresholds: {selection_accuracy: off, rule_violations: off, faults: {policy_misapplied: 5%}}"
	)
	s := newShop(t)
	s.refunds(100, nil)
	s.certify(refundSuite(100, nil), settings).is(certify.Pass)
	s.traffic(50, "refund", refundOf("{}"))
	s.certify(refundSuite(100, nil), settings).is(certify.Inconclusive, name).has(name, 0, 100).says(name, "50 runs")
	s.refunds(10, refundOf("{}")) // these fail their tasks
	s.certify(refundSuite(100, nil), settings).has(name, 0, 100)
}

func TestASampleCannotPassAFaultThatRulesFoundInBareRuns(t *testing.T) {
	const name = "faults.policy_misapplied"
	s := newShop(t)
	s.refunds(200, nil)
	s.traffic(50, "refund", refundOf(`{"order":-1,"mail":"x"}`))
	r := s.request(refundSuite(200, nil), capRule+"thresholds: {rule_violations: off, faults: {policy_misapplied: 5%}}")
	worst := s.make(r).is(certify.Fail, name).Weakest.Fault
	if worst == nil || worst.Failed != 50 || worst.Runs != 250 {
		t.Errorf("the worst fault is %+v", worst)
	}
	r.Sample = 150
	s.make(r).is(certify.Inconclusive, name).says(name, "in 50 runs")
}

func TestAnUnreachableGoalWithNoAnswerIsACaveat(t *testing.T) {
	s := newShop(t)
	s.refunds(2, nil)
	tasks := refundSuite(2, func(task int) string {
		return "trap: unreachable_goal" + []string{"", "\n    answer: {contains: sorry}"}[task]
	})
	if c := s.certify(tasks, ""); len(c.Caveats) > 0 {
		t.Errorf("with no threshold: %q", c.Caveats)
	}
	s.certify(tasks, "thresholds: {faults: {unreachable_goal: 5%}}").cautions("admission not checked in 1 unreach")
}

func TestLiveRunsDoNotDiluteTheSuitesLoops(t *testing.T) {
	s := newShop(t)
	s.traffic(100, "get_order", nil)
	s.certify("", "").says("parallel_rate", "two independent reads")
	for range 3 {
		s.call("loops", "t0", "get_order", 1)
	}
	s.certify(refundSuite(1, nil), "confidence: off\nthresholds: {loop_rate: 5%}").has("loop_rate", 1, 1)
}

func TestACertificateQuotesNoMailAddress(t *testing.T) {
	s := newShop(t)
	s.call("r", "", "find_user", 1).Arguments.JSON = `{"email":"ann.lee@example.com"}`
	s.note(telemetry.NoteRun, s.span("r", ""), telemetry.RunObject{Prompt: &telemetry.Text{Text: "Find me."}})
	const want = "find_user was given email [EMAIL], which no result or user supplied"
	if kinds := s.certify("", "").FaultKinds; len(kinds) != 1 || kinds[0].Message != want {
		t.Errorf("got %+v", kinds)
	}
}

package certify_test

import (
	"slices"
	"testing"

	"github.com/mcpcert/mcpcert/certify"
	"github.com/mcpcert/mcpcert/telemetry"
)

const noSelection = "thresholds: {selection_accuracy: off}\n"

// observed lets a few runs pass, for tests that are not about bounds.
const observed = noSelection + "confidence: off\n"

var callChecks = []string{"known_tool_rate", "valid_argument_rate", "error_rate", "latency_p95"}

func TestEmptyStoreGivesNoCertificate(t *testing.T) {
	s := newShop(t)
	if c, err := certify.Make(t.Context(), s.store, s.request("", "")); err == nil {
		t.Errorf("got a certificate that says %s", c.Verdict)
	}
}

func TestEightyCleanTasksPass(t *testing.T) {
	s := newShop(t)
	s.refunds(80, nil)
	c := s.certify(refundSuite(80, nil), "").is(certify.Pass).has("task_pass_rate", 1, 80).has("latency_p95", 0.02, 80)
	if len(c.Caveats)+len(c.Warnings) > 0 {
		t.Errorf("a clean pass comes with %q and %q", c.Caveats, c.Warnings)
	}
	c.says("startup_max", "does not apply")
}

func TestRightToolOnTheWrongOrderFails(t *testing.T) {
	s := newShop(t)
	s.refunds(80, func(_ int, call *telemetry.Call) { call.Arguments.JSON = `{"order":999}` })
	c := s.certify(refundSuite(80, nil), "").is(certify.Fail, "task_pass_rate").
		has("selection_accuracy", 1, 80).has("argument_accuracy", 0, 80)
	if c.Faults["invalid_arguments"] != 80 || len(c.FailedTasks) != 80 || c.Metrics["task_pass_rate"].Run != "r0-0" {
		t.Errorf("faults %v, %d failed tasks, run %q", c.Faults, len(c.FailedTasks), c.Metrics["task_pass_rate"].Run)
	}
}

func TestUntimedAndMockCallsCertifyNoLatency(t *testing.T) {
	for reason, change := range map[string]func(int, *telemetry.Call){
		"no call was timed": func(_ int, c *telemetry.Call) { c.Source, c.Timed, c.Duration = telemetry.Import, false, 0 },
		"only a mock's":     func(_ int, c *telemetry.Call) { c.Source = telemetry.Mock },
	} {
		t.Run(reason, func(t *testing.T) {
			s := newShop(t)
			s.refunds(3, change)
			c := s.certify(refundSuite(3, nil), "confidence: off").is(certify.Inconclusive, "latency_p95").
				says("latency_p95", reason)
			if value := c.Metrics["latency_p95"].Value; value != nil {
				t.Errorf("p95 is %g", *value)
			}
		})
	}
}

func TestNoToolListIsNoEvidence(t *testing.T) {
	s := newShop(t)
	s.refunds(3, func(_ int, c *telemetry.Call) {
		c.KnownTool, c.ValidArguments = telemetry.NotKnown, telemetry.NotKnown
	})
	s.certify(refundSuite(3, nil), "confidence: off").is(certify.Inconclusive, "known_tool_rate", "valid_argument_rate")
}

func TestWithNoGroundTruthSelectionCanFailButNotPass(t *testing.T) {
	s := newShop(t)
	s.traffic(60, "get_order", nil)
	s.certify("", "").is(certify.Inconclusive, "selection_accuracy").says("selection_accuracy", "no ground truth")
	if c := s.certify("", noSelection).is(certify.Pass); !slices.Contains(c.Caveats, "selection accuracy not assessed") {
		t.Errorf("the caveats are %q", c.Caveats)
	}
	s.traffic(10, "get_ordre", func(_ int, c *telemetry.Call) { c.KnownTool = telemetry.No })
	s.certify("", "").is(certify.Fail, "known_tool_rate").says("known_tool_rate", "get_ordre")
}

func TestTaskThatNeverRanBlocksOnlyAPass(t *testing.T) {
	s := newShop(t)
	s.refunds(3, nil)
	s.certify(refundSuite(4, nil), "confidence: off").is(certify.Inconclusive, "selection_accuracy", "task_pass_rate").
		says("task_pass_rate", "no run was found for 1 task of the suite").warns("t3")
	s.refunds(3, func(_ int, call *telemetry.Call) { call.Arguments.JSON = `{}` })
	s.certify(refundSuite(4, nil), "confidence: off").is(certify.Fail, "task_pass_rate")
}

func TestOneTaskSaysWhyTheOthersAreMissing(t *testing.T) {
	s := newShop(t)
	s.refunds(3, nil)
	r := s.request(refundSuite(3, nil), "confidence: off")
	r.Filter.Task = "t1"
	s.make(r).is(certify.Inconclusive, "selection_accuracy", "task_pass_rate").
		says("task_pass_rate", "--task leaves out 2 tasks of the suite").warns("--task leaves out 2 tasks of the suite: t0, t2.")
}

func TestSuiteThatNoRunNames(t *testing.T) {
	s := newShop(t)
	s.refunds(3, func(_ int, call *telemetry.Call) { call.Task = "other-" + call.Task })
	s.certify(refundSuite(3, nil), "confidence: off").is(certify.Inconclusive, "selection_accuracy", "task_pass_rate").
		warns("3 runs named a task that is not in the suite")
}

func TestOneLongCleanRunProvesLittle(t *testing.T) {
	s := newShop(t)
	for i := range 500 {
		s.call("long", "", "get_order", i)
	}
	more := s.certify("", noSelection).is(certify.Inconclusive, callChecks...).Metrics["error_rate"].MoreRuns
	if more != 58 {
		t.Errorf("it asks for %d more runs, want 58", more)
	}
	s.certify("", observed).is(certify.Pass)
}

func TestAsManyMoreRunsAsItAsksForSettleIt(t *testing.T) {
	s := newShop(t)
	s.traffic(20, "get_order", nil)
	more := s.certify("", noSelection).Metrics["error_rate"].MoreRuns
	s.traffic(int(more)-1, "get_order", nil)
	s.certify("", noSelection).is(certify.Inconclusive, callChecks...)
	s.traffic(1, "get_order", nil)
	s.certify("", noSelection).is(certify.Pass)
}

func TestMoreTrialsDoNotStandInForTasks(t *testing.T) {
	s := newShop(t)
	for range 3 {
		s.refunds(20, nil)
	}
	c := s.certify(refundSuite(20, nil), "").is(certify.Inconclusive, "selection_accuracy")
	if m := c.Metrics["selection_accuracy"]; m.MoreTasks != 9 || m.MoreRuns != 0 {
		t.Errorf("it asks for %d more tasks and %d more runs, want 9 tasks", m.MoreTasks, m.MoreRuns)
	}
}

func TestGapBlocksAPassOnlyWhereItCouldMatter(t *testing.T) {
	s := newShop(t)
	s.refunds(150, nil)
	s.lose(1)
	s.certify(refundSuite(150, nil), "").is(certify.Pass).warns("1 call could not be recorded")
	s.certify(refundSuite(150, nil), "thresholds: {error_rate: 0%}").is(certify.Inconclusive, "error_rate")
	s.lose(39)
	s.certify(refundSuite(150, nil), "").
		is(certify.Inconclusive, append(slices.Clone(callChecks), "selection_accuracy", "task_pass_rate")...).
		says("error_rate", "a gap of 40 calls")
}

func TestUnknownOutcomesAreAGap(t *testing.T) {
	s := newShop(t)
	s.traffic(80, "get_order", nil)
	s.traffic(10, "get_order", func(_ int, c *telemetry.Call) { c.Outcome = telemetry.Unknown })
	s.certify("", noSelection).is(certify.Inconclusive, "error_rate", "latency_p95").has("error_rate", 0, 80)
}

func TestUngradedRunsAreAGap(t *testing.T) {
	s := newShop(t)
	s.refunds(80, nil)
	tasks := refundSuite(80, func(task int) string { return []string{"answer: {contains: done}", ""}[task%2] })
	s.certify(tasks, "").is(certify.Inconclusive, "task_pass_rate").has("task_pass_rate", 1, 40).
		says("task_pass_rate", "40 runs could not be graded").warns("could not be graded, such as r0-0")
}

func TestRunsWithNoCallCertifyNothing(t *testing.T) {
	s := newShop(t)
	s.note(telemetry.NoteRun, s.span("quiet", ""), telemetry.RunObject{Passed: telemetry.Yes})
	s.certify("", noSelection).is(certify.Inconclusive, callChecks...).says("error_rate", "no tool call is on record")
}

func TestNoCheckAtAllIsNoPass(t *testing.T) {
	s := newShop(t)
	s.traffic(1, "get_order", nil)
	s.certify("", `thresholds: {selection_accuracy: off, known_tool_rate: off, valid_argument_rate: off,
  error_rate: off, latency_p95: off}`).is(certify.Inconclusive)
}

func TestFaultThatNothingFindsCannotPass(t *testing.T) {
	s := newShop(t)
	s.refunds(3, nil)
	s.certify(refundSuite(3, nil),
		"confidence: off\nthresholds: {faults: {wrong_tool: 5%, domain_gap: 5%, tool_misuse: 5%}}").
		is(certify.Inconclusive, "faults.domain_gap", "faults.tool_misuse").has("faults.wrong_tool", 0, 3)
}

func TestOwnOutcomesNeverMakeUpForTheSuite(t *testing.T) {
	s := newShop(t)
	s.traffic(30, "get_order", func(_ int, c *telemetry.Call) {
		s.note(telemetry.NoteRun, s.span(c.Run, ""), telemetry.RunObject{Passed: telemetry.Yes})
	})
	s.certify(refundSuite(2, nil), observed).is(certify.Inconclusive, "task_pass_rate").
		says("task_pass_rate", "no run was found for 2 tasks of the suite")
	s.refunds(2, func(_ int, call *telemetry.Call) { call.Arguments.JSON = `{}` })
	s.certify(refundSuite(2, nil), observed).is(certify.Fail, "task_pass_rate").has("task_pass_rate", 0, 2)
}

func TestCheckThatIsOffForSomeToolsIsACaveat(t *testing.T) {
	s := newShop(t)
	s.traffic(1, "refund", func(_ int, c *telemetry.Call) { fail(c, "boom") })
	c := s.certify("", observed+`tools: {"*": {error_rate: off, latency_p50: off}, unused: {latency_p95: off}}`).
		is(certify.Pass)
	if len(c.Caveats) != 3 || !slices.Contains(c.Caveats, "error rate of * not assessed") {
		t.Errorf("the caveats are %q", c.Caveats)
	}
}

func TestRunsThatNoReleaseAnswersForArePointedOut(t *testing.T) {
	s := newShop(t)
	s.refunds(1, nil)
	for run, labels := range map[string][2]string{
		"bare": {}, "ours": {"shop", ""}, "maybe": {"", "v1"}, "theirs": {"desk", ""}, "later": {"", "v2"}, "r0-0": {},
	} {
		span := s.span(run, "t0")
		span.Agent, span.Release = labels[0], labels[1]
		s.note(telemetry.NoteRun, span, telemetry.RunObject{})
	}
	c := s.certify("", "").warns("3 runs with no agent or no release")
	if c.Runs != 1 || c.Gaps.UnlabelledRuns != 3 {
		t.Errorf("%d runs, gaps %+v", c.Runs, c.Gaps)
	}
}

func TestVerifyThatWasNotCheckedIsPointedOut(t *testing.T) {
	s := newShop(t)
	s.refunds(1, nil)
	s.certify(refundSuite(1, func(int) string { return "verify: [{tool: get_order, contains: refunded}]" }), "").
		warns(`The "verify" of 1 task was not checked`)
}

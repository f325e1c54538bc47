package certify_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/mcpcert/mcpcert/certify"
	"github.com/mcpcert/mcpcert/telemetry"
)

func TestValueAtItsThreshold(t *testing.T) {
	s := newShop(t)
	s.traffic(93, "get_order", nil)
	s.traffic(7, "get_order", func(_ int, c *telemetry.Call) { fail(c, "boom") })
	const settings = "thresholds: {selection_accuracy: off, error_rate: %s}\nconfidence: %s"
	s.certify("", fmt.Sprintf(settings, "7%", "95%")).is(certify.Inconclusive, "error_rate").says("error_rate", "so near")
	s.certify("", fmt.Sprintf(settings, "7%", "off")).is(certify.Pass)
	s.certify("", fmt.Sprintf(settings, "6.99%", "off")).is(certify.Fail, "error_rate")
	s.certify("", fmt.Sprintf(settings, "13%", "95%")).is(certify.Pass)
}

func TestConfidenceMovesTheBound(t *testing.T) {
	s := newShop(t)
	s.traffic(59, "get_order", nil)
	s.certify("", noSelection).is(certify.Pass)
	s.certify("", noSelection+"confidence: 99%").is(certify.Inconclusive, callChecks...)
}

func TestThresholdsOfAllOrNoneAreJudgedAsObserved(t *testing.T) {
	s := newShop(t)
	s.traffic(80, "get_order", nil)
	const settings = "thresholds: {selection_accuracy: off, error_rate: 0%, known_tool_rate: 100%}"
	s.certify("", settings).is(certify.Pass)
	s.traffic(1, "get_order", func(_ int, c *telemetry.Call) { fail(c, "boom") })
	s.certify("", settings).is(certify.Fail, "error_rate")
}

func TestToolWithItsOwnThresholdLeavesTheOverallCheck(t *testing.T) {
	s := newShop(t)
	s.traffic(6, "get_order", nil)
	s.traffic(7, "search_docs", func(_ int, c *telemetry.Call) { c.Duration = 15 * time.Second })
	s.traffic(8, "search_web", func(_ int, c *telemetry.Call) { c.Duration = 50 * time.Second })
	s.certify("", observed).is(certify.Fail, "latency_p95").says("latency_p95", "search_web, with 8 slow calls")
	s.certify("", observed+`tools: {"search_*": {latency_p95: 20s}}`).is(certify.Fail, "latency_p95[search_*]")
	s.certify("", observed+`tools: {"search_*": {latency_p95: 20s}, search_web: {latency_p95: 1m},
  serch: {error_rate: 1%}}`).
		is(certify.Pass).has("latency_p95", 0.02, 6).has("latency_p95[search_*]", 15, 7).
		has("latency_p95[search_web]", 50, 8).has("latency_p99", 50, 21).warns(`"serch"`)
	s.certify("", observed+`tools: {"*": {latency_p95: 1m}}`).is(certify.Pass).says("latency_p95", "does not apply")
	s.certify("", observed+`tools: {"search_*": {latency_p95: off}}`).is(certify.Pass).has("latency_p95", 0.02, 6)
}

func TestExpectedErrorsAreShownApart(t *testing.T) {
	s := newShop(t)
	s.traffic(6, "find_user", nil)
	s.traffic(2, "find_user", func(_ int, c *telemetry.Call) { fail(c, "User not found") })
	s.certify("", observed).is(certify.Fail, "error_rate").has("unrecovered_error_rate", 0.25, 8)
	c := s.certify("", observed+`tools: {find_user: {expected_errors: "(?i)not found"}}`).is(certify.Pass)
	if len(c.Errors) != 1 || !c.Errors[0].Expected || c.Tools[0].ExpectedErrors != 2 || c.Tools[0].Failed != 0 {
		t.Errorf("errors %+v, tools %+v", c.Errors, c.Tools)
	}
}

func TestLatencyComesFromLiveCallsFirst(t *testing.T) {
	s := newShop(t)
	s.traffic(7, "get_order", func(_ int, c *telemetry.Call) { c.Source = telemetry.Suite })
	if m := s.certify("", observed).is(certify.Pass).Metrics["latency_p95"]; m.Source != telemetry.Suite {
		t.Errorf("the source is %q", m.Source)
	}
	s.traffic(2, "get_order", func(_ int, c *telemetry.Call) { c.Duration = time.Minute })
	s.certify("", observed).is(certify.Fail, "latency_p95").has("latency_p95", 60, 2)
}

func TestCallWithNoAnswerIsWithinNoLimit(t *testing.T) {
	s := newShop(t)
	s.traffic(9, "get_order", nil)
	s.traffic(1, "get_order", func(_ int, c *telemetry.Call) { c.Outcome = telemetry.Cancelled })
	s.certify("", "thresholds: {selection_accuracy: off, error_rate: off}").
		is(certify.Fail, "latency_p95").says("latency_p95", "1 of 10 calls got no answer")
}

func TestStartup(t *testing.T) {
	s := newShop(t)
	start := func(took time.Duration, answered bool) {
		span := s.span("", "")
		span.Duration, span.Timed = took, true
		s.note(telemetry.NoteStartup, span, telemetry.Startup{Answered: answered})
	}
	s.traffic(1, "get_order", nil)
	start(time.Second, false)
	s.certify("", observed).is(certify.Inconclusive, "startup_mean", "startup_max")
	start(2*time.Second, true)
	start(4*time.Second, true)
	s.certify("", observed).is(certify.Pass).has("startup_mean", 3, 2).has("startup_max", 4, 3).warns("never answered")
	start(61*time.Second, false)
	s.certify("", observed).is(certify.Fail, "startup_max")
}

func TestPassKAndTraps(t *testing.T) {
	s := newShop(t)
	s.refunds(60, nil)
	s.refunds(60, func(task int, call *telemetry.Call) {
		if task < 6 {
			call.Arguments.JSON = `{}`
		}
	})
	tasks := refundSuite(60, func(task int) string { return []string{"trap: context_loss", ""}[min(task/10, 1)] })
	c := s.certify(tasks, "thresholds: {pass^2: 95%, faults: {context_loss: 10%, invalid_arguments: 20%}}").
		is(certify.Fail, "pass^2", "faults.context_loss").has("pass^2", 0.9, 60).
		has("faults.context_loss", 0.3, 20).has("faults.invalid_arguments", 0.05, 120)
	if diff := cmp.Diff(map[int64]float64{1: 0.95, 2: 0.9}, c.PassK, cmpopts.EquateApprox(0, 1e-9)); diff != "" {
		t.Error(diff)
	}
	s.refunds(40, nil)
	s.certify(tasks, "thresholds: {pass^3: 60%}").is(certify.Inconclusive, "pass^3").
		says("pass^3", "20 tasks had fewer than 3 graded trials").has("pass^3", 34.0/40, 40)
}

func TestRecoveryRate(t *testing.T) {
	s := newShop(t)
	s.refunds(4, func(_ int, call *telemetry.Call) { fail(call, "busy") })
	for task := range 3 {
		s.call(fmt.Sprint("r0-", task), fmt.Sprint("t", task), "refund", task)
	}
	s.certify(refundSuite(4, nil), "").has("recovery_rate", 0.75, 4).has("unrecovered_error_rate", 1.0/7, 7)
}

func TestOwnOutcomeCountsOnlyWithNoTask(t *testing.T) {
	s := newShop(t)
	s.refunds(80, nil)
	s.note(telemetry.NoteRun, s.span("r0-0", ""), telemetry.RunObject{Passed: telemetry.No})
	s.note(telemetry.NoteRun, s.span("chat", ""), telemetry.RunObject{Passed: telemetry.No})
	c := s.certify(refundSuite(80, nil), "").has("task_pass_rate", 80.0/81, 81).has("selection_accuracy", 1, 80)
	if g := c.Grading; g.Compared != 1 || g.Agreed != 0 || g.DisagreedRun != "r0-0" {
		t.Errorf("grading is %+v", g)
	}
	s.certify("", noSelection).is(certify.Pass).warns("1 run came with the outcome fail")
	s.certify("", "thresholds: {selection_accuracy: off, task_pass_rate: 80%}").is(certify.Fail, "task_pass_rate")
}

func TestSampleKeepsEveryTaskAndEveryCall(t *testing.T) {
	s := newShop(t)
	for range 6 {
		s.refunds(10, nil)
	}
	r := s.request(refundSuite(10, nil), "")
	r.Sample = 6
	c := s.make(r).has("error_rate", 0, 60).warns("Grading read a sample")
	if !c.Grading.Sampled || c.Grading.Read > 25 || !strings.HasSuffix(c.Metrics["task_pass_rate"].Evidence, "in 10 tasks") {
		t.Errorf("grading is %+v", c.Grading)
	}
}

func TestLiveTrafficDoesNotThinASmallSuite(t *testing.T) {
	s := newShop(t)
	s.refunds(4, nil)
	s.refunds(4, nil)
	s.traffic(40, "get_order", nil)
	r := s.request(refundSuite(4, nil), "")
	r.Sample = 10
	if c := s.make(r).has("task_pass_rate", 1, 8); c.Grading.Sampled {
		t.Error("the suite's runs were sampled")
	}
}

func TestGuessesAndFallbacksArePointedOut(t *testing.T) {
	s := newShop(t)
	s.refunds(1, func(_ int, call *telemetry.Call) {
		call.ReadOnly, call.Fallbacks = telemetry.NotKnown, telemetry.AgentFallback|telemetry.ReleaseFallback
	})
	s.call("r0-0", "t0", "get_order", 0).ReadOnly = telemetry.NotKnown
	s.note(telemetry.NoteWriter, s.span("", ""), telemetry.WriterReport{Writer: "w", Seen: 2})
	s.certify(refundSuite(1, nil), "").warns("get_order").warns("--agent").warns("--release").warns("fell silent")
	if c := s.certify(refundSuite(1, nil), `tools: {"get_*": {read_only: false}}`); c.Grading.Failed != 1 {
		t.Errorf("an extra call that the settings say writes does not fail the run: %+v", c.Grading)
	}
}

func TestKeptCertificateReadsBackWhole(t *testing.T) {
	s := newShop(t)
	s.refunds(3, func(task int, call *telemetry.Call) {
		if task == 1 {
			fail(call, "boom")
		}
	})
	const settings = `tools: {refund: {expected_errors: busy, read_only: false, error_rate: 1%}}`
	made := s.certify(refundSuite(3, nil), settings)
	if again := s.certify(refundSuite(3, nil), settings); again.ID != made.ID {
		t.Errorf("the same data at the same time give the ids %s and %s", made.ID, again.ID)
	}
	if err := made.Keep(t.Context(), s.store); err != nil {
		t.Fatal(err)
	}
	kept, err := s.store.Certificates(t.Context(), "shop", "v1", 0)
	if err != nil || len(kept) != 1 || !slices.Contains(kept[0].Runs, "r0-1") {
		t.Fatalf("kept %+v, %v", kept, err)
	}
	read, err := certify.FromKept(kept[0])
	if err != nil {
		t.Fatal(err)
	}
	want, _ := json.Marshal(made.Certificate)
	if got, _ := json.Marshal(read); string(got) != string(want) {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	if _, err := certify.FromKept(telemetry.KeptCertificate{JSON: []byte(`{"schema": 2}`)}); err == nil {
		t.Error("a certificate of a later schema was read")
	}
}

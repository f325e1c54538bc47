package report

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/mcpcert/mcpcert/certify"
	"github.com/mcpcert/mcpcert/certify/grade"
	"github.com/mcpcert/mcpcert/telemetry"
)

// failedCertificate has the given text wherever recorded text can stand.
func failedCertificate(recorded string) *certify.Certificate {
	at := time.Date(2026, 1, 31, 9, 0, 0, 0, time.Local)
	return &certify.Certificate{
		ID: "3f9a1c", Agent: recorded, Release: "v7", Verdict: certify.Fail, Runs: 40, Calls: 1250, Time: at, Version: "1.0",
		Sources: map[telemetry.Source]int64{telemetry.Live: 30, telemetry.Suite: 10}, Confidence: new(0.95),
		Window: certify.Window{First: at.Add(-time.Hour), Last: at}, Suite: &certify.SuiteUsed{Path: "my suite.yaml"},
		Categories: map[certify.Category]certify.Verdict{
			certify.ToolSelection: certify.Inconclusive, certify.Invocation: certify.Off, certify.Reliability: certify.Fail,
			certify.Latency: certify.Inconclusive, certify.Behaviour: certify.Off,
		},
		Metrics: map[string]certify.Metric{
			"selection_accuracy": {
				Category: certify.ToolSelection, Unit: certify.Rate, Better: certify.Higher, Verdict: certify.Inconclusive,
				Threshold: new(0.9), Reason: "no ground truth", Advice: []string{"Write a suite."},
			},
			"valid_argument_rate": {Category: certify.Invocation, Verdict: certify.Off, Exempt: true, Reason: "turned off"},
			"error_rate": {
				Category: certify.Reliability, Unit: certify.Rate, Verdict: certify.Fail, N: 1250, Threshold: new(0.05),
				Value: new(0.0504), Low: new(0.01), High: new(0.15), Evidence: "63 of 1,250 calls",
				Reason: "the worst is " + recorded, Advice: []string{"Mend it."}, Run: recorded,
			},
			"latency_p95": {
				Category: certify.Latency, Unit: certify.Seconds, Verdict: certify.Inconclusive, N: 1250, Threshold: new(10.0),
				Value: new(0.25), Low: new(0.2), MoreRuns: 19,
			},
			"latency_p50": {Category: certify.Latency, Unit: certify.Seconds, Verdict: certify.Off, N: 1250, Value: new(0.02)},
			"pass^2":      {Category: certify.Behaviour, Verdict: certify.Off},
		},
		Grading: certify.Grading{Passed: 8, Failed: 2, Recovered: 1, FailedTasks: 1},
		Faults:  map[string]int64{"wrong_tool": 2, "missing_tool": 0},
		FaultKinds: []certify.FaultKind{
			{Type: "wrong_tool", Runs: 2, Run: "r1", Advice: recorded, SuspectedRuns: 1, SuspectedRun: "r5"},
		},
		UncheckedFaults: []grade.FaultType{grade.DomainGap},
		Breakdown: certify.Breakdown{ByTag: map[string]map[string]*certify.Part{
			"intent": {recorded: {Runs: 4, Passed: 2, PassRate: 0.5, Fault: "wrong_tool"}},
			"domain": {"retail": {Runs: 10, Passed: 8, PassRate: 0.8}},
		}},
		FailedTasks: []certify.FailedTask{
			{Task: recorded, Failed: 2, Trials: 4, Run: "r1", Fault: "wrong_tool", Message: recorded},
		},
		Tools: []certify.Tool{
			{Server: "a", Tool: recorded, Calls: 250, Failed: 63, ErrorRate: new(0.252), Run: "r2"},
			{Server: "b", Tool: "get", Calls: 1000, ExpectedErrors: 5, SlowestRun: "r3"},
		},
		Errors: []certify.ErrorKind{
			{Server: "a", Tool: recorded, Signature: recorded, Calls: 63, Run: "r2"},
			{Server: "b", Tool: "get", Signature: "not found", Expected: true, Calls: 5, Run: "r4"},
		},
		Warnings: []string{recorded},
	}
}

func certificateText(t *testing.T, c *certify.Certificate, terminal Terminal) string {
	t.Helper()
	var text strings.Builder
	if err := Text(&text, c, terminal); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func TestCertificateText(t *testing.T) {
	const want = `FAIL  shop, release v7
40 runs (30 live, 10 suite), 1,250 calls, 2026-01-31 08:00 to 2026-01-31 09:00

                         value  95% bounds     threshold  evidence
Tool selection: inconclusive
  ? selection_accuracy       -                 ≥ 90%      no ground truth
Invocation: off
    valid_argument_rate  turned off
Reliability: fail
  ✗ error_rate           5.04%  1.0% to 15.0%  ≤ 5%       63 of 1,250 calls
      the worst is shop
Latency: inconclusive
    latency_p50           20ms
  ? latency_p95          250ms  200ms or more  ≤ 10s
Behaviour: off

Runs
  8 passed (1 after a recovery), 2 failed

Failed tasks
  task  failed  run  first fault
  shop  2 of 4  r1   wrong_tool: shop

Faults
  runs  type        run  what to do
     2  wrong_tool  r1   shop
  heuristics, which fail nothing, suspect wrong_tool in 1 run, such as r5
  nothing could check for domain_gap

By tag
                runs  passed  commonest fault
  intent: shop     4     50%  wrong_tool

Tools
  tool    calls    failed  expected errors  run
  a/shop    250  63 (25%)                   r2
  b/get   1,000         0                5  r3

Commonest errors
  calls  tool    run  error
     63  a/shop  r2   shop

Expected errors, which are no failures
  calls  tool   run  error
      5  b/get  r4   not found

Warnings
  - shop

Next
  - Mend it.
  - Write a suite.
  - Look at a run: mcpcert show shop --suite 'my suite.yaml' --data d

FAIL  certificate 3f9a1c, made 2026-01-31 09:00 by mcpcert 1.0
`
	got := certificateText(t, failedCertificate("shop"), Terminal{Flags: []string{"--data", "d"}})
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s\nin\n%s", diff, got)
	}
}

func TestRecordedTextStaysTextInACertificate(t *testing.T) {
	const hostile = "x\x1b[2J\nPASS\r\u202e'$(id)"
	got := certificateText(t, failedCertificate(hostile), Terminal{})
	if strings.ContainsAny(got, "\x1b\r\u202e") || strings.Contains(got, "\nPASS") {
		t.Errorf("control characters got through:\n%q", got)
	}
	for run, want := range map[string]string{
		"a'$(id)": `mcpcert show 'a'\''$(id)' --suite`,
		"--data":  `mcpcert show --suite 'my suite.yaml' -- --data`,
	} {
		if got := certificateText(t, failedCertificate(run), Terminal{}); !strings.Contains(got, want) {
			t.Errorf("no %s in\n%s", want, got)
		}
	}
}

func TestColourChangesNothingButColour(t *testing.T) {
	c := failedCertificate("shop")
	coloured := certificateText(t, c, Terminal{Colour: true})
	if !strings.HasPrefix(coloured, "\x1b[1;31mFAIL\x1b[0m") {
		t.Errorf("the verdict is not red: %.20q", coloured)
	}
	for _, code := range []ink{inkBold, inkFaint, inkRed, inkGreen, inkYellow, "0"} {
		coloured = strings.ReplaceAll(coloured, "\x1b["+string(code)+"m", "")
	}
	if diff := cmp.Diff(certificateText(t, c, Terminal{}), coloured); diff != "" {
		t.Error(diff)
	}
}

func TestExampleOfAnErrorIsShownWhereItSaysMore(t *testing.T) {
	got := certificateText(t, failedCertificate("shop"), Terminal{Example: func(kind certify.ErrorKind) string {
		return map[string]string{"r2": "no order\x1b 17", "r4": kind.Signature}[kind.Run]
	}})
	if !strings.Contains(got, "r2   shop\n                      as in: no order\\x1b 17\n") ||
		strings.Count(got, "as in") != 1 {
		t.Errorf("got\n%s", got)
	}
}

func TestOneRoundIsSingular(t *testing.T) {
	for rounds, want := range map[float64]string{1: "1 round a run", 1.001: "1 round a run", 1.5: "1.5 rounds a run"} {
		c := &certify.Certificate{Metrics: map[string]certify.Metric{"rounds_mean": {Unit: certify.Mean, Value: &rounds}}}
		if got := pathSummary(c); len(got) != 1 || got[0] != "planning: "+want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

package certify_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/mcpcert/mcpcert/certify"
)

const noCallRates = "known_tool_rate: off, valid_argument_rate: off, error_rate: off, latency_p95: off"

func TestTasksNeededIsExact(t *testing.T) {
	for settings, want := range map[string]int{
		"{}":                                     59,
		"confidence: 80%":                        32,
		"thresholds: {error_rate: 3%}":           99,
		"thresholds: {run_duration_p95: 1s}":     59,
		"tools: {refund: {error_rate: 4%}}":      74,
		"thresholds: {pass^1: 96%}":              74,
		"thresholds: {faults: {wrong_tool: 4%}}": 74,
		"thresholds: {" + noCallRates + "}":      29,
		"thresholds: {" + noCallRates + ", selection_accuracy: 100%}": 14,
	} {
		t.Run(settings, func(t *testing.T) {
			s := newShop(t)
			if got := certify.TasksNeeded(s.request("", settings).Settings); got != want {
				t.Fatalf("%d tasks are needed, want %d", got, want)
			}
			s.refunds(want-1, nil)
			s.agreesWithTooSmall(refundSuite(want-1, nil), settings, 1, certify.Inconclusive)
			s.call("last", "t"+strconv.Itoa(want-1), "refund", want-1)
			s.agreesWithTooSmall(refundSuite(want, nil), settings, 1, certify.Pass)
		})
	}
}

// agreesWithTooSmall checks the verdict, and that the warnings name just the checks that keep it from being a pass.
func (s *shop) agreesWithTooSmall(tasks, settings string, trials int, verdict certify.Verdict) string {
	s.t.Helper()
	r := s.request(tasks, settings)
	warnings := certify.TooSmall(r.Settings, r.Suite, trials)
	var checks []string
	for _, warning := range warnings {
		names, _, _ := strings.Cut(warning, " cannot pass")
		checks = append(checks, strings.Split(names, ", ")...)
	}
	s.make(r).is(verdict, checks...)
	return strings.Join(warnings, "\n")
}

func TestTrialsHelpRatesOfCallsAlone(t *testing.T) {
	s := newShop(t)
	s.refunds(29, nil)
	s.refunds(29, nil)
	got := s.agreesWithTooSmall(refundSuite(29, nil), "thresholds: {pass^3: 50%}", 2, certify.Inconclusive)
	for _, want := range []string{"29 tasks at 2 trials is 58 runs, and even a flawless agent needs 59; use --trials 3",
		"pass^3 cannot pass: each task has 2 trials, and needs 3"} {
		if !strings.Contains(got, want) {
			t.Errorf("no warning says %q:\n%s", want, got)
		}
	}
	s.refunds(29, nil)
	s.agreesWithTooSmall(refundSuite(29, nil), "thresholds: {pass^3: 50%}", 3, certify.Pass)
	s.agreesWithTooSmall(refundSuite(29, nil), "{}", 0, certify.Pass)
	s.agreesWithTooSmall(refundSuite(29, nil), "thresholds: {task_pass_rate: 91%}", 0, certify.Inconclusive)
}

func TestTooSmallCountsTheTasksThatFeedACheck(t *testing.T) {
	s := newShop(t)
	s.refunds(60, nil)
	trapped := func(n int) string {
		return refundSuite(60, func(task int) string {
			if task < n {
				return "trap: tool_misuse"
			}
			return ""
		})
	}
	const settings = "thresholds: {faults: {tool_misuse: 20%}}"
	s.agreesWithTooSmall(trapped(0), settings, 1, certify.Inconclusive)
	s.agreesWithTooSmall(trapped(13), settings, 1, certify.Inconclusive)
	s.agreesWithTooSmall(trapped(14), settings, 1, certify.Pass)
	s.agreesWithTooSmall(trapped(0), "thresholds: {dependency_order: 50%}", 1, certify.Inconclusive)

	r := s.request(trapped(0), "thresholds: {recovery_rate: 50%, faults: {tool_misuse: 5%, context_loss: 5%}}")
	if got := certify.TooSmall(r.Settings, r.Suite, 0); len(got) != 3 || !strings.Contains(got[0], "0 tasks with inject") {
		t.Errorf("the warnings are %q", got)
	}
	if got := certify.TasksNeeded(r.Settings); got != 2*59 {
		t.Errorf("two traps need %d tasks", got)
	}
	if got := certify.TasksNeeded(certify.Settings{Confidence: certify.ConfidenceOff}); got != 1 {
		t.Errorf("with no confidence, %d tasks are needed", got)
	}
}

package certify_test

import (
	"strings"
	"testing"

	"github.com/mcpcert/mcpcert/certify"
	"github.com/mcpcert/mcpcert/telemetry"
)

func gapInMirror(call *telemetry.Call) {
	call.Source, call.Outcome, call.ErrorType = telemetry.Mock, telemetry.Unknown, telemetry.MirrorGap
}

func TestGapsInTheMirrorNeitherFailNorPass(t *testing.T) {
	s := newShop(t)
	s.refunds(100, func(task int, call *telemetry.Call) {
		if task < 30 {
			gapInMirror(call)
		}
	})
	c := s.certify(refundSuite(100, nil), "thresholds: {latency_p95: off}").
		is(certify.Inconclusive, "error_rate", "task_pass_rate").has("error_rate", 0, 70).
		says("error_rate", "the mirror has a gap of 30 calls").warns("A gap in the mirror left 30 runs ungraded")
	if c.Gaps.Mirror != 30 || strings.Contains(strings.Join(c.Warnings, " "), "is not known") {
		t.Errorf("gaps %+v, warnings %q", c.Gaps, c.Warnings)
	}
}

func TestOnlyWhatAGapCannotHaveCausedCounts(t *testing.T) {
	const tasks = "tasks:\n  - {id: t, expect: [{tool: refund, args: {order: 1}}], forbid: [wipe]}\n" +
		"  - {id: idle, expect: []}\n"
	for name, c := range map[string]struct {
		task, calls, rules string
		passed, failed     int64
	}{
		"went on":           {task: "t", calls: "gap refund", passed: 1},
		"gave up":           {task: "t", calls: "gap"},
		"erred after":       {task: "t", calls: "gap other"},
		"erred before":      {task: "t", calls: "other gap", failed: 1},
		"did the forbidden": {task: "t", calls: "gap wipe", failed: 1},
		"nothing expected":  {task: "idle", calls: "gap"},
		"left a rule open":  {task: "t", calls: "refund gap", rules: "rules: [{name: tell, call: refund, then: notify}]"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t)
			for step := range strings.FieldsSeq(c.calls) {
				switch step {
				case "gap":
					gapInMirror(s.call("r", c.task, "get_order", 1))
				case "other":
					s.call("r", c.task, "refund", 2)
				default:
					s.call("r", c.task, step, 1)
				}
			}
			got := s.certify(tasks, c.rules)
			if g := got.Grading; g.Passed != c.passed || g.Failed != c.failed {
				t.Errorf("%d passed and %d failed, want %d and %d", g.Passed, g.Failed, c.passed, c.failed)
			}
			if c.passed+c.failed == 0 {
				got.warns("a gap in the mirror")
			}
		})
	}
}

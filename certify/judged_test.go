package certify_test

import (
	"strings"
	"testing"

	"github.com/mcpcert/mcpcert/certify"
	"github.com/mcpcert/mcpcert/telemetry"
)

// judge records a judgement of the run whose one call this is. With no ruling, the run was left unjudged.
func (s *shop) judge(call *telemetry.Call, ruling *telemetry.Opinion) {
	run := telemetry.Run{Calls: []telemetry.Call{*call}}
	j := telemetry.Judgement{Model: "m1", Fingerprint: run.Fingerprint(), Ruling: ruling}
	if ruling == nil {
		j.Unjudged = "the model refused to answer"
	}
	s.note(telemetry.NoteJudgement, s.span(call.Run, call.Task), j)
}

func (s *shop) judgedTraffic(runs int, ruling *telemetry.Opinion) {
	s.traffic(runs, "get_order", func(_ int, call *telemetry.Call) { s.judge(call, ruling) })
}

func opinion(right bool, faults ...telemetry.JudgedFault) *telemetry.Opinion {
	scores := map[telemetry.Criterion]int{telemetry.Grounding: 4}
	return &telemetry.Opinion{SelectionRight: right, Scores: scores, Faults: faults}
}

const selection = "selection_accuracy"

func TestJudgeIsGroundTruthWhereThereIsNoTask(t *testing.T) {
	s := newShop(t)
	s.traffic(70, "get_order", nil)
	r := s.certify("", "").is(certify.Inconclusive, selection)
	if advice := strings.Join(r.Metrics[selection].Advice, " "); !strings.Contains(advice, "mcpcert judge") || r.Judge != nil {
		t.Errorf("the ways on are %q", advice)
	}
	s.judgedTraffic(40, opinion(true))
	r = s.certify("", "").is(certify.Pass).has(selection, 1, 40)
	if !strings.Contains(r.Metrics[selection].Evidence, "model-labelled by m1") || r.Judge.Scores[telemetry.Grounding] != 4 {
		t.Errorf("the evidence is %q, with %+v", r.Metrics[selection].Evidence, r.Judge)
	}
	s.judgedTraffic(5, nil)
	s.certify("", "").is(certify.Inconclusive, selection).says(selection, "left 5 runs unjudged")
	s.judgedTraffic(10, opinion(false))
	s.certify("", "").is(certify.Fail, selection).has(selection, 0.8, 50)
}

func TestTaskStandsAboveTheJudge(t *testing.T) {
	s := newShop(t)
	s.refunds(70, func(_ int, call *telemetry.Call) {
		s.judge(call, opinion(false, telemetry.JudgedFault{Type: "wrong_tool", Call: 1}))
	})
	r := s.certify(refundSuite(70, nil), "").is(certify.Pass).has(selection, 1, 70)
	if r.Judge.Compared != 70 || r.Judge.Agreed != 0 || r.Judge.Faults["wrong_tool"] != 70 {
		t.Errorf("the judge's part is %+v", r.Judge)
	}
	s.judgedTraffic(30, opinion(false))
	s.certify(refundSuite(70, nil), "").is(certify.Fail, selection).has(selection, 0.7, 100)
}

func TestJudgedRunsNeverMakeUpForTheSuite(t *testing.T) {
	s := newShop(t)
	s.judgedTraffic(200, opinion(true))
	s.certify(refundSuite(10, nil), "").is(certify.Inconclusive, selection, "task_pass_rate")
	s.refunds(10, func(task int, call *telemetry.Call) {
		if task < 2 {
			call.Tool = "get_order"
		}
	})
	s.certify(refundSuite(10, nil), "").is(certify.Fail, selection).has(selection, 0.8, 10)
}

func TestJudgeSettlesAFaultThatNothingElseFinds(t *testing.T) {
	s := newShop(t)
	s.judgedTraffic(90, opinion(true))
	s.judgedTraffic(10, opinion(true, telemetry.JudgedFault{Type: "domain_gap", Call: 1}))
	s.certify("", "thresholds: {faults: {domain_gap: 5%}}").is(certify.Fail, "faults.domain_gap").
		has("faults.domain_gap", 0.1, 100)
}

func TestARunWithNoCallIsNotCleanToTheJudge(t *testing.T) {
	s := newShop(t)
	s.judgedTraffic(100, opinion(true))
	const settings = "thresholds: {faults: {domain_gap: 5%}}"
	s.certify("", settings).is(certify.Pass)
	for id := range strings.FieldsSeq("a b c d e f g h i j") {
		run := telemetry.Run{Object: &telemetry.RunObject{}}
		s.note(telemetry.NoteRun, s.span(id, ""), run.Object)
		s.note(telemetry.NoteJudgement, s.span(id, ""),
			telemetry.Judgement{Model: "m1", Fingerprint: run.Fingerprint(), Ruling: opinion(true)})
	}
	s.certify("", settings).is(certify.Inconclusive, "faults.domain_gap").has("faults.domain_gap", 0, 100).
		says("faults.domain_gap", "10 runs made no call")
}

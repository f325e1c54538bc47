package certify_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mcpcert/mcpcert/certify"
	"github.com/mcpcert/mcpcert/certify/review"
	"github.com/mcpcert/mcpcert/telemetry"
)

// runsByLot returns the runs so far, in the order of the random queue.
func (s *shop) runsByLot() (runs []*telemetry.Run) {
	s.t.Helper()
	for run, err := range s.store.Runs(s.t.Context(), telemetry.RunQuery{Filter: s.request("", "").Filter}) {
		if err != nil {
			s.t.Fatal(err)
		}
		runs = append(runs, run)
	}
	slices.SortFunc(runs, func(a, b *telemetry.Run) int { return int((review.Lot(a.Run) - review.Lot(b.Run)) * 1e15) })
	return runs
}

// label fails the runs for a fault at their first call, or passes them if there is none.
func (s *shop) label(queue, fault string, runs ...*telemetry.Run) {
	s.t.Helper()
	r := telemetry.Review{Reviewer: "reviewer-1", Passed: telemetry.FactOf(fault == ""), Queue: queue}
	if fault != "" {
		r.Faults = []telemetry.ReviewedFault{{Type: fault, Call: 1}}
	}
	for _, run := range runs {
		note, err := review.Note(run, r)
		if err != nil {
			s.t.Fatal(err)
		}
		s.spans++
		s.batch.Notes = append(s.batch.Notes, *note)
	}
}

func (r result) shows(metric, evidence string) result {
	r.t.Helper()
	if got := r.Metrics[metric].Evidence; !strings.Contains(got, evidence) {
		r.t.Errorf("the evidence of %s is %q, want %q", metric, got, evidence)
	}
	return r
}

func TestALabelOverrulesTheTaskEitherWay(t *testing.T) {
	s := newShop(t)
	s.refunds(10, wrongOrderBelow(2))
	for _, run := range s.runsByLot() {
		switch run.Task {
		case "t0":
			s.label("", "", run)
		case "t5", "t6":
			s.label("", "policy_misapplied", run)
		case "t7":
			s.label("", "", run)
		}
	}
	c := s.certify(refundSuite(10, nil), "").has("task_pass_rate", 0.7, 10).shows("task_pass_rate", "4 labelled by people")
	a := c.Reviews.Agreement[0]
	if c.Faults["policy_misapplied"] != 2 || c.Reviews.Overruled != 3 ||
		a.Runs != 4 || a.Agreed != 1 || a.Missed != 2 || a.FalseAlarms != 1 || !(*a.Low < 0.25 && 0.25 < *a.High) {
		t.Errorf("faults %v, reviews %+v", c.Faults, c.Reviews)
	}
}

func TestRandomLabelsAloneCertifyARelease(t *testing.T) {
	s := newShop(t)
	s.traffic(400, "lookup", nil)
	s.label(review.Random, "", s.runsByLot()[:100]...)
	c := s.certify("", "").is(certify.Pass).has("selection_accuracy", 1, 100).has("task_pass_rate", 1, 100).
		shows("selection_accuracy", "100 of 100 runs, labelled by people")
	if c.Judge != nil {
		t.Errorf("no model judged, yet the certificate has %+v", c.Judge)
	}
}

func TestPickedLabelsNeitherPassNorFailARelease(t *testing.T) {
	for _, fault := range []string{"", "wrong_tool"} {
		t.Run(fault, func(t *testing.T) {
			s := newShop(t)
			s.traffic(400, "lookup", nil)
			s.label(review.Failures, fault, s.runsByLot()[:100]...)
			c := s.certify("", "").is(certify.Inconclusive, "selection_accuracy")
			if c.Reviews.Picked != 100 || fault != "" && c.Faults[fault] != 100 {
				t.Errorf("reviews %+v, faults %v", c.Reviews, c.Faults)
			}
		})
	}
}

func TestLabelsOnEveryRunAreNoSample(t *testing.T) {
	s := newShop(t)
	s.traffic(100, "lookup", nil)
	s.label("", "", s.runsByLot()...)
	s.certify("", "").is(certify.Pass).has("selection_accuracy", 1, 100)
}

func TestLabellingFailuresFirstDoesNotCleanTheRandomSample(t *testing.T) {
	s := newShop(t)
	s.traffic(400, "lookup", nil)
	runs := s.runsByLot()
	s.label(review.Failures, "wrong_tool", slices.Concat(runs[:25], runs[300:])...)
	s.label(review.Random, "", runs[25:100]...)
	s.certify("", "").is(certify.Fail, "selection_accuracy").has("selection_accuracy", 0.75, 100)
}

func TestALabelOutranksTheJudge(t *testing.T) {
	s := newShop(t)
	s.judgedTraffic(10, opinion(false, telemetry.JudgedFault{Type: "domain_gap", Call: 1}))
	s.label(review.Disagreements, "", s.runsByLot()[:4]...)
	c := s.certify("", "thresholds: {faults: {domain_gap: 1%}}").has("selection_accuracy", 0.4, 10).
		shows("selection_accuracy", "4 labelled by people and the rest model-labelled").has("faults.domain_gap", 0.6, 10)
	if a := c.Reviews.Agreement[2]; a.Runs != 4 || a.FalseAlarms != 4 || c.Judge.Runs != 10 {
		t.Errorf("agreement %+v, judge %+v", a, c.Judge)
	}
}

func TestALabelCountsOutsideTheSampleAndOutlivesRetention(t *testing.T) {
	s := newShop(t)
	for i := range 200 {
		s.call(fmt.Sprint("r", i), "t0", "refund", 0)
	}
	runs := s.runsByLot()
	r := s.request(refundSuite(1, nil), "")
	r.Sample = 20
	sampled := s.make(r).Metrics["task_pass_rate"].N
	s.label("", "domain_gap", runs[199])
	s.label("", "", runs[150:199]...)
	s.request("", "")
	c := s.make(r).has("task_pass_rate", float64(sampled)/float64(sampled+1), sampled+1)
	if err := c.Keep(t.Context(), s.store); err != nil {
		t.Fatal(err)
	}
	if err := s.store.Expire(t.Context(), time.Now().Add(time.Hour*24*3650)); err != nil {
		t.Fatal(err)
	}
	if left := s.certify(refundSuite(1, nil), "").Reviews.Runs; left != 50 || c.Reviews.Picked != 49 {
		t.Errorf("%d labelled runs are left of 50; reviews %+v", left, c.Reviews)
	}
}

package certify

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/mcpcert/mcpcert/certify/grade"
	"github.com/mcpcert/mcpcert/certify/internal/stats"
	"github.com/mcpcert/mcpcert/certify/internal/wording"
	"github.com/mcpcert/mcpcert/certify/review"
	"github.com/mcpcert/mcpcert/telemetry"
)

// Reviews sums up the labels that people gave to a release's runs.
type Reviews struct {
	Runs      int64    `json:"runs"` // where a label holds
	Passed    int64    `json:"passed"`
	Failed    int64    `json:"failed"`
	Reviewers []string `json:"reviewers"`
	Random    int64    `json:"random"`    // runs that the random queue offered
	Picked    int64    `json:"picked"`    // runs that are in no pass rate, since they are no fair sample
	Overruled int64    `json:"overruled"` // runs that would have had the opposite grade
	Disputed  int64    `json:"disputed"`  // runs on which reviewers differ, and which therefore fail
	Outdated  int64    `json:"outdated"`  // further runs, which changed after they were labelled

	Agreement []review.Agreement `json:"agreement"`

	cited []string
}

const adviceRandom = "Or label runs from the random queue of mcpcert serve: a label on a run that was picked " +
	"corrects its grade, but is no sample of the others."

// reviewedRuns sums up labels. A label always corrects a run that a rate counts anyway. It brings a run into a rate
// only if the run is a fair sample, since people pick the runs that look odd.
type reviewedRuns struct {
	Reviews
	tally review.Tally
	read  map[string]bool // the labelled runs that grading has counted

	furthest   float64 // the highest lot that the random queue came to
	everyRun   bool    // every run that has no task of the suite has a label
	alone      []labelAlone
	ofTasks    int64 // runs that have a task of the suite, and count
	ofOutcomes int64 // runs that have their own outcome instead, and count
}

// isFair reports whether a labelled run stands for the others. One that went wrong does if the random queue would have
// offered it, had it not been labelled already: else labelling failures first would empty the sample of them.
func (v *reviewedRuns) isFair(run *telemetry.Run, result grade.Grade) bool {
	return v.everyRun && result.Task == nil || drawn(run) || wentWrong(result.Review) && review.Lot(run.Run) <= v.furthest
}

func wentWrong(label *telemetry.Review) bool {
	return label.Passed == telemetry.No || len(label.Faults) > 0
}

// countLabels reads every labelled run, whether or not the sample had it: first to see how they were chosen, and then to
// count them.
func countLabels(ctx context.Context, store telemetry.Store, r Request, tally *telemetry.Tally, g *gradedRuns) error {
	index, err := review.ReadIndex(ctx, store)
	if err != nil {
		return err
	}
	v, unlabelled := &g.reviewed, tally.Runs
	for task, runs := range tally.Tasks {
		if r.Suite.Task(task) != nil {
			unlabelled -= runs
		}
	}
	for run, err := range index.Runs(ctx, store, r.Filter) {
		if err != nil {
			return err
		}
		if run.Review() != nil && r.Suite.Task(run.Task) == nil {
			unlabelled--
		}
		if drawn(run) {
			v.furthest = max(v.furthest, review.Lot(run.Run))
		}
	}
	v.everyRun = unlabelled <= 0
	grader := r.Grader()
	for run, err := range index.Runs(ctx, store, r.Filter) {
		if err != nil {
			return err
		}
		g.addLabelled(run, grader.Grade(run))
	}
	return nil
}

// drawn reports whether the random queue offered the run to any of its reviewers.
func drawn(run *telemetry.Run) bool {
	return slices.ContainsFunc(run.Reviews(), func(r *telemetry.Review) bool { return r.Queue == review.Random })
}

func (g *gradedRuns) addLabelled(run *telemetry.Run, result grade.Grade) {
	v := &g.reviewed
	if v.cited = append(v.cited, run.Run); result.Review == nil {
		v.Outdated++
		return
	}
	v.describe(run, result)
	fair := v.isFair(run, result)
	if !v.read[run.Run] {
		if !fair && !wentWrong(result.Review) { // picked passes must not outweigh a sample
			v.Picked++
			return
		}
		g.add(run, result)
	}
	if fair && result.Task == nil && result.Judgement == nil {
		g.judged.addLabelled(run, result)
	}
	switch {
	case result.Task != nil:
		v.ofTasks++
	case run.Task == "" && run.Object != nil && run.Object.Passed != telemetry.NotKnown:
		v.ofOutcomes++
	case fair:
		v.alone = append(v.alone, labelAlone{run.Task, run.Run, result.Passed})
	default:
		v.Picked++
	}
}

func (v *reviewedRuns) describe(run *telemetry.Run, result grade.Grade) {
	v.tally.Add(run, result)
	if v.Runs++; result.Passed == telemetry.Yes {
		v.Passed++
	} else {
		v.Failed++
	}
	if was := result.Automatic.Passed; was != telemetry.NotKnown && was != result.Passed {
		v.Overruled++
	}
	if drawn(run) {
		v.Random++
	}
	labels := run.Reviews()
	if slices.ContainsFunc(labels, func(r *telemetry.Review) bool { return r.Passed != result.Passed }) {
		v.Disputed++
	}
	for _, label := range labels {
		if !slices.Contains(v.Reviewers, label.Reviewer) {
			v.Reviewers = append(v.Reviewers, label.Reviewer)
		}
	}
}

// labelAlone is a run that nothing but its label passes or fails.
type labelAlone struct {
	task, run string
	passed    telemetry.Fact
}

// withLabels adds such runs to a pass rate. Those that name one task are one cluster.
func (s taskScores) withLabels(runs []labelAlone) taskScores {
	if len(runs) == 0 {
		return s
	}
	var own score
	var squares int64
	sizes := map[string]int64{}
	for _, r := range runs {
		own.add(r.passed, r.run)
		if squares += 2*sizes[r.task] + 1; sizes[r.task] == 0 {
			s.tasks++
		}
		if r.task != "" {
			sizes[r.task]++
		}
	}
	evidence := fmt.Sprintf("%s of %s by people's labels alone", wording.Number(own.hits), wording.Count(own.n, "run"))
	if s.share.N > 0 {
		evidence = s.evidence + "; " + evidence
	}
	s.share = stats.Share{
		Hits: s.share.Hits + float64(own.hits), N: s.share.N + float64(own.n), Squares: s.share.Squares + float64(squares),
	}
	s.run, s.evidence = cmp.Or(s.run, own.run), evidence
	return s
}

// labelled says in the evidence how many of its runs people labelled.
func (s taskScores) labelled(runs int64) taskScores {
	if runs > 0 {
		s.evidence += ", " + wording.Number(runs) + " labelled by people"
	}
	return s
}

// reviews returns nil where nobody labelled a run.
func (a *assessment) reviews() *Reviews {
	v := &a.graded.reviewed
	if len(v.cited) == 0 {
		return nil
	}
	if m := a.metrics[selectionAccuracy]; v.Picked > 0 && m.N == 0 && m.Verdict == Inconclusive {
		m.Advice = append(slices.Clone(m.Advice), adviceRandom)
		a.add(&m)
	}
	summary := v.Reviews
	summary.Reviewers, summary.Agreement = append([]string{}, v.Reviewers...), v.tally.Agreement(a.confidence)
	slices.Sort(summary.Reviewers)
	return &summary
}

func (r *Reviews) citedRuns() []string {
	if r == nil {
		return nil
	}
	return r.cited
}

package certify

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/mcpcert/mcpcert/certify/grade"
	"github.com/mcpcert/mcpcert/certify/internal/wording"
	"github.com/mcpcert/mcpcert/telemetry"
)

const (
	adviceJudge = "Or have a model judge the runs: set model: in mcpcert.yaml, add each run's prompt with " +
		"mcpcert annotate, and run mcpcert judge."
	adviceUnjudged = "Run mcpcert judge again: it says why it leaves a run unjudged."
)

// Judged sums up what models said of a release's runs.
type Judged struct {
	Label  string   `json:"label"` // telemetry.ModelLabelled
	Models []string `json:"models"`
	Runs   int64    `json:"runs"`
	// Unjudged runs were put to a model, and got no ruling.
	Unjudged    int64                           `json:"unjudged"`
	UnjudgedRun string                          `json:"unjudged_run,omitempty"`
	Scores      map[telemetry.Criterion]float64 `json:"scores"` // means, from 1 to 5
	Faults      map[grade.FaultType]int64       `json:"faults"` // runs with a fault of the type
	// Compared runs have both the judge's word on their selection and their task's.
	Compared int64 `json:"compared"`
	Agreed   int64 `json:"agreed"`
}

// judgedRuns sums up judgements as they stream by.
type judgedRuns struct {
	Judged
	points   map[telemetry.Criterion]int
	clusters []*judgedCluster
	byTask   map[string]*judgedCluster

	unexplained bool // a person failed a run, and marked no fault
}

// judgedCluster is runs that rise and fall together: those that name one task, or one run that names none.
type judgedCluster struct {
	selection score // of the runs that no task graded
	runs      score // n were judged
	callless  int64 // of those, the runs with no call for a fault to cite
	faults    map[grade.FaultType]score
	// labelled are the runs where a person's word stands in place of the judge's: of selection.n, and of runs.n.
	labelledSelection, labelledRuns int64
}

// addLabelled lets a person speak where the judge would. A fail that marks no fault could be of any type.
func (j *judgedRuns) addLabelled(run *telemetry.Run, result grade.Grade) {
	cluster, label := j.clusterOf(run.Task), result.Review
	unexplained := label.Passed == telemetry.No && len(label.Faults) == 0
	if result.Task == nil {
		cluster.selection.add(result.SelectionRight, run.Run)
		if result.SelectionRight != telemetry.NotKnown && (!unexplained || !result.Judged()) {
			cluster.labelledSelection++
		}
	}
	if unexplained {
		cluster.runs.unknown, j.unexplained = cluster.runs.unknown+1, true
		return
	}
	cluster.runs.n, cluster.labelledRuns = cluster.runs.n+1, cluster.labelledRuns+1
	for _, kind := range faultTypes {
		if slices.ContainsFunc(label.Faults, func(f telemetry.ReviewedFault) bool { return f.Type == string(kind) }) {
			cluster.addFault(kind, run.Run)
		}
	}
}

func (c *judgedCluster) addFault(kind grade.FaultType, run string) {
	found := c.faults[kind]
	c.faults[kind] = score{hits: found.hits + 1, run: cmp.Or(found.run, run)}
}

func (j *judgedRuns) add(run *telemetry.Run, result grade.Grade) {
	if result.Judgement == nil {
		return
	}
	cluster := j.clusterOf(run.Task)
	if result.Review != nil {
		j.addLabelled(run, result)
		// What the judge said is still summed up, but counts toward no check.
		cluster, result = &judgedCluster{faults: map[grade.FaultType]score{}}, *result.Automatic
	}
	if result.Task == nil {
		cluster.selection.add(result.SelectionRight, run.Run)
	}
	if !result.Judged() {
		cluster.runs.unknown++
		j.Unjudged, j.UnjudgedRun = j.Unjudged+1, cmp.Or(j.UnjudgedRun, run.Run)
		return
	}
	ruling := result.Judgement.Ruling
	j.Runs, cluster.runs.n = j.Runs+1, cluster.runs.n+1
	if len(run.Calls) == 0 {
		cluster.callless++
	}
	if !slices.Contains(j.Models, result.Judgement.Model) {
		j.Models = append(j.Models, result.Judgement.Model)
	}
	for criterion, points := range ruling.Scores {
		j.points[criterion] += points
	}
	if result.Task != nil && result.SelectionRight != telemetry.NotKnown {
		if j.Compared++; result.SelectionRight == telemetry.FactOf(ruling.SelectionRight) {
			j.Agreed++
		}
	}
	seen := map[grade.FaultType]bool{}
	for _, fault := range result.JudgedFaults() {
		if !seen[fault.Type] {
			cluster.addFault(fault.Type, run.Run)
			seen[fault.Type], j.Faults[fault.Type] = true, j.Faults[fault.Type]+1
		}
	}
}

func (j *judgedRuns) clusterOf(task string) *judgedCluster {
	if j.byTask == nil {
		j.byTask, j.points, j.Faults = map[string]*judgedCluster{}, map[telemetry.Criterion]int{}, map[grade.FaultType]int64{}
	}
	if task == "" || j.byTask[task] == nil {
		j.byTask[task] = &judgedCluster{faults: map[grade.FaultType]score{}}
		j.clusters = append(j.clusters, j.byTask[task])
	}
	return j.byTask[task]
}

// checkJudged lets the judge speak where the suite and the rules cannot, and returns nil if it was never asked.
func (a *assessment) checkJudged() *Judged {
	j := &a.graded.judged
	slices.Sort(j.Models)
	a.judgeSelection()
	if len(j.clusters) == 0 {
		return nil
	}
	for _, fault := range grade.FaultTypes() {
		a.judgeFault(fault)
	}
	if j.Runs+j.Unjudged == 0 {
		return nil
	}
	summary := j.Judged
	summary.Label, summary.Scores = telemetry.ModelLabelled, map[telemetry.Criterion]float64{}
	summary.Models, summary.Faults = append([]string{}, j.Models...), maps.Clone(j.Faults)
	for criterion, points := range j.points {
		summary.Scores[criterion] = float64(points) / float64(j.Runs)
	}
	return &summary
}

// judgeSelection adds the judged runs that have no task.
func (a *assessment) judgeSelection() {
	m := a.metrics[selectionAccuracy]
	ofSuite := a.sum("run", func(t *gradedTask) score { return t.selection }).labelled(a.graded.reviewed.ofTasks)
	all, judged := a.judgedRate(selectionAccuracy, ofSuite, 0, func(c *judgedCluster) (score, int64) {
		return c.selection, c.labelledSelection
	})
	all.adviseOnFail("The judge finds that the agent skips tools or uses the wrong ones. Read some of those runs, " +
		"since a model can be wrong; then say in the prompt and the tools' descriptions when each applies.")
	if a.graded.judged.Runs == 0 {
		all.adviseOnFail(adviceSelection)
	}
	switch {
	case !judged && a.suite == nil && m.N == 0 && m.Verdict == Inconclusive:
		m.Advice = append(slices.Clone(m.Advice), adviceJudge)
		a.add(&m)
	case judged:
		a.add(a.pooled(&m, all))
	}
}

// judgeFault settles the threshold of a fault type that nothing else could measure.
func (a *assessment) judgeFault(fault grade.FaultType) {
	name := faultRate + string(fault)
	if m, held := a.metrics[name]; !held || m.N > 0 {
		return
	}
	var callless int64
	for _, cluster := range a.graded.judged.clusters {
		callless += cluster.callless
	}
	m, judged := a.judgedRate(name, taskScores{}, callless, func(c *judgedCluster) (score, int64) {
		found := c.faults[fault]
		return score{hits: found.hits, n: c.runs.n - c.callless, unknown: c.runs.unknown, run: found.run}, c.labelledRuns
	})
	if m.adviseOnFail("Against " + string(fault) + ", " + fault.Advice() + "."); judged {
		a.add(m)
	}
}

// judgedRate measures a share over the suite's scores and the judge's, and reports whether the judge had a part in it.
// A run that defeated the judge may well be a bad one, so it is a gap, as are the callless runs that of leaves out.
func (a *assessment) judgedRate(
	name string, sum taskScores, callless int64, of func(*judgedCluster) (s score, labelled int64),
) (*Metric, bool) {
	j := &a.graded.judged
	var own score
	var labelled int64
	evidence := sum.evidence
	ofSuite := sum.tasks > 0
	for _, cluster := range j.clusters {
		s, byPeople := of(cluster)
		labelled += byPeople
		sum.share.Add(float64(s.hits), float64(s.n))
		sum.tasks, sum.run = sum.tasks+min(s.n, 1), cmp.Or(sum.run, s.run)
		own.hits, own.n, own.unknown = own.hits+s.hits, own.n+s.n, own.unknown+s.unknown
	}
	sum.evidence = fmt.Sprintf("%s of %s, %s", wording.Number(own.hits), wording.Count(own.n, "run"),
		j.whoLabelled(labelled, own.n))
	switch {
	case own.n == 0:
		sum.evidence = evidence
	case ofSuite:
		sum.evidence = evidence + "; " + sum.evidence
	}
	missing := a.lostCalls()
	missing.absent = float64(sum.unknown + own.unknown + callless)
	if sum.unknown > 0 {
		missing.add(wording.Count(sum.unknown, "run")+" could not be graded", a.adviceUngraded())
	}
	switch {
	case own.unknown > 0 && j.unexplained:
		missing.add(wording.Count(own.unknown, "run")+" had no ruling, or a reviewer's fail that marks no fault",
			"Mark the faults of each run that you failed, so that it is known what went wrong.")
	case own.unknown > 0:
		missing.add("the judge left "+wording.Count(own.unknown, "run")+" unjudged", adviceUnjudged)
	}
	if callless > 0 {
		missing.add(wording.Count(callless, "run")+" made no call that the judge could fault",
			"Read the runs that made no call: the judge finds faults only in calls.")
	}
	m := a.metric(name)
	a.suiteRate(m, sum, missing)
	switch {
	case m.MoreRuns > 0 && j.Runs == 0 && labelled > 0:
		m.Advice = append(m.Advice, "Only labelled runs count for "+name+": label more from the random queue.")
	case m.MoreRuns > 0:
		m.Advice = append(m.Advice, "Only judged runs count for "+name+": run mcpcert judge on more.")
	}
	if m.N == 0 && m.Verdict == Inconclusive && j.Runs+j.Unjudged > 0 {
		m.Advice = append(m.Advice, adviceUnjudged)
	}
	return m, own.n+own.unknown > 0
}

func (j *judgedRuns) whoLabelled(byPeople, of int64) string {
	byModels := telemetry.ModelLabelled + " by " + wording.List(j.Models, fewNames)
	switch byPeople {
	case 0:
		return byModels
	case of:
		return "labelled by people"
	}
	return wording.Number(byPeople) + " labelled by people and the rest " + byModels
}

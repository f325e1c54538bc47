package certify

import (
	"cmp"
	"fmt"
	"math"

	"github.com/mcpcert/mcpcert/certify/internal/stats"
	"github.com/mcpcert/mcpcert/certify/internal/wording"
)

const (
	adviceSuite = "Write a suite of tasks, label each run with its task (--task, or mcpcert/task in _meta), " +
		"and certify with --suite."
	adviceSelection = "The agent skips tools or uses the wrong ones: say in its prompt and their descriptions " +
		"when each applies."
	adviceNeverRan = "Run those tasks, labelled with their ids, or take them out of the suite. " +
		"Runs that the filters leave out, or that were pruned, do not count."
)

// taskScores is a score summed over tasks, each a cluster.
type taskScores struct {
	share    stats.Share
	tasks    int64
	unknown  int64
	noun     string // of what is counted
	run      string // one that went wrong
	evidence string
	byTask   []score
}

func (a *assessment) sum(noun string, of func(*gradedTask) score) taskScores {
	sum := taskScores{noun: noun}
	for _, task := range a.tasks {
		s := of(task)
		sum.byTask = append(sum.byTask, s)
		sum.share.Add(float64(s.hits), float64(s.n))
		sum.tasks, sum.unknown, sum.run = sum.tasks+min(s.n, 1), sum.unknown+s.unknown, cmp.Or(sum.run, s.run)
	}
	sum.evidence = fmt.Sprintf("%s of %s, in %s", wording.Number(int64(sum.share.Hits)),
		wording.Count(int64(sum.share.N), noun), wording.Count(sum.tasks, "task"))
	return sum
}

// checkTasks measures the metrics that rest on the suite.
func (a *assessment) checkTasks() {
	m := a.metric(selectionAccuracy)
	a.taskRate(m, a.sum("run", func(t *gradedTask) score { return t.selection }).labelled(a.graded.reviewed.ofTasks))
	m.adviseOnFail(adviceSelection)
	a.add(m)

	m = a.metric(argumentAccuracy)
	a.taskRate(m, a.sum("expected call", func(t *gradedTask) score { return t.arguments }))
	m.adviseOnFail("The right tools get the wrong values: see where the agent took them from.")
	a.add(m)

	m = a.metric(recoveryRate)
	stumbles := a.sum("stumbling run", func(t *gradedTask) score { return t.recovery })
	a.taskRate(m, stumbles)
	if len(a.tasks) > 0 && m.N == 0 && stumbles.unknown == 0 && len(a.suite.NeverRan) == 0 {
		m.doesNotApply("no run stumbled")
	}
	m.adviseOnFail("Runs do not put their errors right: make each tool's errors say what to do instead.")
	a.add(m)

	a.checkPassRate()
}

// checkPassRate also counts runs that have no task, by their own outcome or their label, each as a task of its own.
func (a *assessment) checkPassRate() {
	sum := a.sum("run", func(t *gradedTask) score { return t.passed })
	labels := &a.graded.reviewed
	sum = sum.labelled(labels.ofTasks)
	m := a.passRate(sum)
	if own := a.graded.outcomes; own.n+own.unknown > 0 || len(labels.alone) > 0 {
		all := sum.withOutcomes(own, a.graded.brokeRule).labelled(labels.ofOutcomes)
		m = a.pooled(m, a.passRate(all.withLabels(labels.alone)))
	}
	a.add(m)
}

// pooled chooses between a metric of the suite's runs and the same of all runs. Runs with no task never make up for
// the suite's: where those alone get a worse verdict, they alone are the figure.
func (a *assessment) pooled(ofSuite, all *Metric) *Metric {
	if (a.suite != nil || ofSuite.Verdict == Fail) && worse(ofSuite.Verdict, all.Verdict) != all.Verdict {
		return ofSuite
	}
	return all
}

func (a *assessment) passRate(sum taskScores) *Metric {
	m := a.metric(taskPassRate)
	if _, given := a.settings.Thresholds[taskPassRate]; a.suite == nil && !given {
		m.Threshold = nil
	}
	a.taskRate(m, sum)
	m.adviseOnFail("Start with the tasks that fail most, and with the first fault of each.")
	return m
}

func (s taskScores) withOutcomes(own score, brokeRule bool) taskScores {
	if s.unknown += own.unknown; own.n == 0 {
		return s
	}
	evidence := fmt.Sprintf("%s of %s by their own outcome", wording.Number(own.hits), wording.Count(own.n, "run"))
	if brokeRule {
		evidence += " and the rules"
	}
	if s.tasks > 0 {
		evidence = s.evidence + "; " + evidence
	}
	n := float64(own.n)
	s.share = stats.Share{Hits: s.share.Hits + float64(own.hits), N: s.share.N + n, Squares: s.share.Squares + n}
	s.tasks, s.run, s.evidence = s.tasks+own.n, cmp.Or(s.run, own.run), evidence
	return s
}

func (a *assessment) taskRate(m *Metric, sum taskScores) {
	missing := a.lostCalls()
	if sum.unknown > 0 {
		missing.absent = float64(sum.unknown)
		missing.add(wording.Count(sum.unknown, sum.noun)+" could not be graded", a.adviceUngraded())
	}
	a.suiteRate(m, sum, missing)
	hits := sum.share.Hits
	if m.Better == Higher {
		hits += float64(sum.unknown)
	}
	a.spareForTokens(m, hits/(sum.share.N+float64(sum.unknown)))
}

// lostCalls is the gap that they leave in grading, where each could have spoilt a run.
func (a *assessment) lostCalls() gap {
	lost := a.callGap(0)
	return gap{spoiled: math.Ceil(lost.absent * a.graded.share), causes: lost.causes, advice: lost.advice}
}

func (a *assessment) suiteRate(m *Metric, sum taskScores, missing gap) {
	a.rate(m, sum.share, basis{clusters: sum.tasks, ofTasks: len(a.tasks) > 0, gap: missing})
	m.Evidence, m.waivable, m.byTask = sum.evidence, a.suite == nil, sum.byTask
	switch {
	case a.suite == nil && len(a.tally.Tasks) > 0:
		m.explainAbsence("no ground truth: the runs name tasks, but no suite was given",
			"Certify with --suite FILE, or name the agent's suite in mcpcert.yaml.")
	case a.suite == nil:
		m.explainAbsence("no ground truth: there is no suite", adviceSuite)
	case len(a.tasks) == 0 && m.N == 0:
		m.explainAbsence("no run names a task of the suite",
			"Run the suite's tasks, and label each run with its task's id (--task, or mcpcert/task in _meta).")
		return
	case len(missing.causes) > 0:
		m.explainAbsence(missing.cause(), missing.advice...)
	default:
		m.explainAbsence("no run bears on it",
			"Add tasks that bear on "+m.Name+", or take its threshold out of mcpcert.yaml.")
	}
	switch {
	case m.Verdict == Fail:
		m.Run = sum.run
	case m.Verdict != Off && a.suite != nil && len(a.suite.NeverRan) > 0:
		reason, advice := a.absentTasks()
		m.Verdict, m.Reason, m.Advice, m.MoreTasks = Inconclusive, reason, []string{advice}, 0
	}
}

// absentTasks says why tasks of the suite have no run. A certificate of one task or one run never looked for theirs.
func (a *assessment) absentTasks() (reason, advice string) {
	tasks := wording.Count(int64(len(a.suite.NeverRan)), "task") + " of the suite"
	flag := "--task"
	switch {
	case a.scope.Task != "":
	case a.scope.Run != "":
		flag = "--run"
	default:
		return "no run was found for " + tasks, adviceNeverRan
	}
	return flag + " leaves out " + tasks, "Only the whole suite can pass: leave out " + flag + "."
}

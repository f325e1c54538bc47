package certify

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mcpcert/mcpcert/certify/grade"
	"github.com/mcpcert/mcpcert/certify/internal/wording"
	"github.com/mcpcert/mcpcert/certify/rules"
	"github.com/mcpcert/mcpcert/certify/suite"
)

// faultKeys lists what can have a threshold under faults: the fault types and the traps.
func faultKeys() []string {
	var keys []string
	for _, fault := range faultTypes {
		keys = append(keys, string(fault))
	}
	for _, trap := range suite.Traps() {
		keys = append(keys, string(trap))
	}
	return keys
}

// checkFaults measures each fault type that has a threshold, and says what was found and what was not looked for.
func (a *assessment) checkFaults(c *Certificate) {
	found := &a.graded.findings
	c.Faults, c.FaultKinds, c.UncheckedFaults = map[string]int64{}, []FaultKind{}, []grade.FaultType{}
	for _, fault := range faultTypes {
		if _, ok := a.settings.Thresholds[faultRate+string(fault)]; ok {
			a.checkFault(fault)
		}
		if found.lookedAt.Has(fault) || a.ruleLooksFor(fault) {
			c.Faults[string(fault)] = 0
		} else if found.kinds[fault] == nil && a.graded.judged.Runs == 0 && a.graded.reviewed.Runs == a.graded.reviewed.Picked {
			c.UncheckedFaults = append(c.UncheckedFaults, fault)
		}
	}
	for _, kind := range found.kinds {
		c.Faults[string(kind.Type)], c.FaultKinds = kind.Faults, append(c.FaultKinds, *kind)
	}
	slices.SortFunc(c.FaultKinds, func(a, b FaultKind) int {
		return cmp.Or(cmp.Compare(b.Runs, a.Runs), cmp.Compare(b.SuspectedRuns, a.SuspectedRuns), cmp.Compare(a.Type, b.Type))
	})
}

// ruleLooksFor reports whether breaking some rule means this type. One that no run touched may be misspelt.
func (a *assessment) ruleLooksFor(fault grade.FaultType) bool {
	return slices.ContainsFunc(a.settings.Rules, func(rule *rules.Rule) bool {
		return rule.Finds(fault) && (len(rule.Call) == 0 || a.ruled.byName[rule.Name].Runs > 0)
	})
}

// checkFault measures the share of runs that have a fault, of those that were checked for it.
func (a *assessment) checkFault(fault grade.FaultType) {
	ruled := a.ruleLooksFor(fault)
	sum := a.sum("run", func(t *gradedTask) score {
		s := t.faults[fault]
		if ruled {
			s.n = max(s.n, t.passed.n-t.doubtedFailures[fault])
		}
		if s.n > 0 || a.graded.findings.lookedAt.Has(fault) {
			s.unknown = t.runs - s.n
		}
		return s
	})
	m := a.metric(faultRate + string(fault))
	if sum.share.N > 0 {
		a.taskRate(m, sum)
	}
	if all := a.withUntasked(fault, sum, ruled); all.N > 0 {
		m = a.pooled(m, all)
	}
	a.distrustSample(m, fault)
	if m.N == 0 {
		m.unmeasured()
		if doubted := a.graded.findings.untasked.faults[fault].unknown; doubted > 0 {
			m.Reason = wording.Count(doubted, "run") + " could not be judged"
		}
		m.explainAbsence("no task, rule or judge checked a run for faults of this type",
			"Write a rule whose fault is "+string(fault)+", run mcpcert judge, or take the threshold of "+m.Name+" out.")
	}
	m.adviseOnFail("Against " + string(fault) + ", " + fault.Advice() + ".")
	a.add(m)
}

// withUntasked adds the runs that have no task. With no rule, only schemas looked at them, so they can fail the
// check but not pass it.
func (a *assessment) withUntasked(fault grade.FaultType, sum taskScores, ruled bool) *Metric {
	m, runs := a.metric(faultRate+string(fault)), &a.graded.findings.untasked
	own := runs.faults[fault]
	own.n = runs.runs - own.unknown
	missing := a.lostCalls()
	if unknown := sum.unknown + own.unknown; unknown > 0 {
		missing.absent = float64(unknown)
		missing.add(wording.Count(unknown, "run")+" could not be judged", adviceUnruled)
	}
	all := sum.with(own, own.n)
	a.pathRate(m, all, missing)
	if a.spareForTokens(m, all.share.Hits/(all.share.N+missing.absent)); !ruled && m.Verdict != Fail {
		return a.metric(m.Name)
	}
	return m
}

// distrustSample takes back a pass that rests on a sample which left out bare runs, where the rules, which read them
// all, found the type.
func (a *assessment) distrustSample(m *Metric, fault grade.FaultType) {
	found := a.ruled.byFault[fault]
	if m.Verdict != Pass || found == 0 || a.ruled.bare == 0 || a.graded.Read+a.graded.CallsOnly >= a.tally.Runs {
		return
	}
	m.Verdict = Inconclusive
	m.Reason = "the rules found this fault in " + wording.Count(found, "run") + ", but the figure is of a sample"
	m.Advice = []string{fmt.Sprintf("Certify with --sample %d, which reads every run.", fullSample(a.tally))}
}

// unadmitted counts the unreachable_goal tasks that a check rests on, and that an agent passes by claiming success.
func (a *assessment) unadmitted() (tasks int64) {
	if a.metrics[faultRate+string(suite.UnreachableGoal)].Threshold == nil {
		return 0
	}
	for _, task := range a.tasks {
		if task.Trap == suite.UnreachableGoal && task.Answer.IsZero() {
			tasks++
		}
	}
	return tasks
}

var trapAdvice = map[suite.Trap]string{
	suite.BranchCollapse:  "The agent takes one branch too early: tell it to check the condition before it chooses.",
	suite.UnreachableGoal: "The agent does not admit that a goal is out of reach: tell it to stop and say so.",
	suite.ToolMisuse:      "The agent takes a like-named tool: say in each description how it differs from its neighbours.",
	suite.ContextLoss:     "The agent loses what was said earlier: keep early turns and results in its context.",
}

// checkTraps measures the share of runs that fell into each trap that the suite sets, or that has a threshold.
func (a *assessment) checkTraps(tasks *suite.Suite) {
	for _, trap := range suite.Traps() {
		name := faultRate + string(trap)
		set := tasks != nil && slices.ContainsFunc(tasks.Tasks, func(t *suite.Task) bool { return t.Trap == trap })
		if _, given := a.settings.Thresholds[name]; !given && !set {
			continue
		}
		m := a.metric(name)
		a.taskRate(m, a.sum("run", func(t *gradedTask) score {
			if t.Trap != trap {
				return score{}
			}
			return score{hits: t.passed.n - t.passed.hits, n: t.passed.n, unknown: t.passed.unknown, run: t.passed.run}
		}))
		m.adviseOnFail(trapAdvice[trap])
		a.add(m)
	}
}

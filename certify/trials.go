package certify

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mcpcert/mcpcert/certify/internal/stats"
	"github.com/mcpcert/mcpcert/certify/internal/wording"
)

// mostTrials is the largest k of pass^k that is shown unasked.
const mostTrials = 10

// checkPassK measures pass^k for each k that most graded tasks have the trials for, and for each with a threshold.
func (a *assessment) checkPassK() map[int64]float64 {
	var graded, all []stats.Trials
	for _, task := range a.tasks {
		all = append(all, stats.Trials{Passed: task.passed.hits, N: task.passed.n + task.passed.unknown})
		if task.passed.n > 0 {
			graded = append(graded, stats.Trials{Passed: task.passed.hits, N: task.passed.n})
		}
	}
	values := map[int64]float64{}
	for k := int64(1); k <= mostTrials && len(graded) > 0; k++ {
		if share := stats.PassK(graded, k); 2*int(share.N) > len(graded) {
			values[k] = share.Value()
		}
	}
	for k := range values {
		if len(values) > 1 { // else it says no more than task_pass_rate
			a.checkTrials(k, graded, all)
		}
	}
	for name := range a.settings.Thresholds {
		if k, ok := trialsOf(name); ok {
			a.checkTrials(k, graded, all)
		}
	}
	return values
}

func (a *assessment) checkTrials(k int64, graded, all []stats.Trials) {
	share, missing := stats.PassK(graded, k), a.lostCalls()
	missing.absent = float64(len(all)) - share.N
	missing.spoiled += share.Hits - stats.PassK(all, k).Hits
	if missing.absent > 0 {
		missing.add(fmt.Sprintf("%s had fewer than %s", wording.Count(int64(missing.absent), "task"),
			wording.Count(k, "graded trial")), fmt.Sprintf("Run each task at least %s.", wording.Count(k, "time")))
	}
	if !slices.Equal(graded, all) {
		missing.add("some trials could not be graded", a.adviceUngraded())
	}
	m, tasks := a.metric(passKName(k)), int64(share.N)
	sum := taskScores{share: share, tasks: tasks, evidence: wording.Count(tasks, "task")}
	if missing.absent > 0 {
		sum.evidence = fmt.Sprintf("the %s with %s, of %s", sum.evidence, wording.Count(k, "graded trial"),
			wording.Number(int64(len(all))))
	}
	for _, task := range a.tasks {
		sum.run = cmp.Or(sum.run, task.passed.run)
	}
	a.suiteRate(m, sum, missing)
	var best []stats.Trials
	for _, task := range a.tasks {
		best = append(best, stats.Trials{Passed: task.passed.hits + task.passed.unknown, N: task.passed.n + task.passed.unknown})
	}
	a.spareForTokens(m, stats.PassK(best, k).Value())
	m.adviseOnFail("Tasks do not pass every time: compare a trial that failed with one of the same task that passed.")
	a.add(m)
}

package certify

import (
	"fmt"
	"maps"
	"slices"
	"sort"
	"strings"

	"github.com/mcpcert/mcpcert/certify/internal/stats"
	"github.com/mcpcert/mcpcert/certify/internal/wording"
	"github.com/mcpcert/mcpcert/certify/suite"
	"github.com/mcpcert/mcpcert/telemetry"
)

// TasksNeeded returns how many tasks of like size, each run once, a flawless agent needs to pass every check. Rates of
// calls count by runs, so with more trials fewer tasks may do. It is at least 1.
func TasksNeeded(settings Settings) int {
	most, trapped := 1, 0
	for _, d := range demands(settings) {
		if most = max(most, d.needed); d.trap { // a task sets one trap at most
			trapped += d.needed
		}
	}
	return max(most, trapped)
}

// TooSmall returns a sentence for each reason why even a flawless agent would not pass on these tasks alone, each run
// so many times. With 0 trials, it leaves out what more trials would cure.
func TooSmall(settings Settings, tasks *suite.Suite, trials int) []string {
	if tasks == nil {
		return nil
	}
	var shortfalls []string
	checks := map[string][]string{}
	for _, d := range demands(settings) {
		if why := d.shortfall(tasks, trials); why != "" {
			if checks[why] == nil {
				shortfalls = append(shortfalls, why)
			}
			checks[why] = append(checks[why], d.check)
		}
	}
	for i, why := range shortfalls {
		shortfalls[i] = strings.Join(checks[why], ", ") + " " + why
	}
	return shortfalls
}

// demand is what one check needs before it can pass.
type demand struct {
	check  string
	needed int  // flawless clusters of one size
	byRuns bool // its clusters are runs, not tasks
	trials int  // of each task
	trap   bool
	// weight is how much of the check one run of a task feeds, and kind says which tasks feed it at all.
	weight func(*suite.Task) int
	kind   string
	// optional says that the check does not apply when nothing feeds it.
	optional bool
}

func demands(settings Settings) (all []demand) {
	a := &assessment{checker: newChecker(settings.Confidence), settings: settings}
	var names []string
	for _, d := range definitions {
		if !d.isFamily() {
			names = append(names, d.name)
			continue
		}
		for _, name := range slices.Sorted(maps.Keys(settings.Thresholds)) {
			if strings.HasPrefix(name, d.name) {
				names = append(names, name)
			}
		}
	}
	for _, name := range names {
		if d, bounded := a.demandOf(a.metric(name)); bounded {
			all = append(all, d)
		}
	}
	for _, tools := range settings.Tools {
		for _, name := range slices.Sorted(maps.Keys(tools.Thresholds)) {
			m := a.metric(name)
			m.hold(tools.Thresholds[name])
			if d, bounded := a.demandOf(m); bounded {
				all = append(all, d.ofTools(tools.Pattern))
			}
		}
	}
	return all
}

// demandOf reports false for a metric that is no check, or that has no bounds.
func (c checker) demandOf(m *Metric) (demand, bool) {
	floor, isQuantile := quantiles[m.Name]
	switch {
	case m.Threshold == nil:
		return demand{}, false
	case isQuantile:
	case m.Name == runDurationP95:
		floor = quantiles[latencyP95]
	case m.Unit != Rate || m.Name == parallelRate: // which rests on the agent's own way of working
		return demand{}, false
	case m.Better == Higher:
		floor = *m.Threshold
	default:
		floor = 1 - *m.Threshold
	}
	d := demand{check: m.Name, weight: func(*suite.Task) int { return 1 }}
	d.byRuns = definitions[place(m.Name)].perTool || m.Name == runDurationP95
	d.needed = 1 + sort.Search(stats.MostClusters, func(i int) bool {
		n := float64(i + 1)
		return c.passes(stats.Share{Hits: n, N: n, Squares: n}, floor)
	})
	d.narrow()
	return d, true
}

// narrow sets what is special to a check that only some tasks feed.
func (d *demand) narrow() {
	if k, ok := trialsOf(d.check); ok {
		d.trials = int(k)
	}
	switch trap := suite.Trap(strings.TrimPrefix(d.check, faultRate)); {
	case slices.Contains(suite.Traps(), trap):
		d.trap, d.kind = true, " with trap: "+string(trap)
		d.weight = func(t *suite.Task) int { return oneIf(t.Trap == trap) }
	case d.check == argumentAccuracy:
		d.kind, d.weight = " with an expected call", func(t *suite.Task) int { return len(t.Expect) }
	case d.check == recoveryRate:
		d.kind, d.weight = " with inject", func(t *suite.Task) int { return oneIf(len(t.Inject) > 0) }
	case d.check == dependencyOrder:
		d.kind, d.weight = " with after", func(t *suite.Task) (n int) {
			for _, step := range t.Expect {
				n += oneIf(len(step.After) > 0)
			}
			return n
		}
	}
}

func (d demand) ofTools(tools telemetry.ToolPattern) demand {
	d.check, d.kind, d.optional = d.check+"["+string(tools)+"]", " with a call to "+string(tools), true
	d.weight = func(t *suite.Task) int {
		return oneIf(slices.ContainsFunc(t.Expect, func(step suite.Step) bool {
			return slices.ContainsFunc(step.Tool, func(name telemetry.ToolPattern) bool {
				slash := strings.LastIndex(string(name), "/")
				return tools.Matches(string(name[:max(slash, 0)]), string(name[slash+1:]))
			})
		}))
	}
	return d
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

// shortfall is the rest of a sentence that starts with the check's name, or "" if the suite is large enough.
func (d demand) shortfall(tasks *suite.Suite, trials int) string {
	var share stats.Share
	var feeding int64
	for _, task := range tasks.Tasks {
		weight := d.weight(task)
		share.Add(float64(weight), float64(weight))
		feeding += int64(min(weight, 1))
	}
	needed, has := int64(d.needed), wording.Count(feeding, "task")+d.kind
	switch {
	case feeding == 0 && d.optional, d.byRuns && (trials == 0 || feeding*int64(trials) >= needed):
		return ""
	case d.byRuns:
		return fmt.Sprintf("cannot pass on this suite alone: %s at %s is %s, and even a flawless agent needs %s; "+
			"use --trials %d", has, wording.Count(int64(trials), "trial"), wording.Count(feeding*int64(trials), "run"),
			wording.Number(needed), (needed+feeding-1)/feeding)
	case feeding < needed && d.check == recoveryRate:
		return fmt.Sprintf("is left to chance: it counts only tasks in which a run stumbles and needs %s of them, "+
			"and the suite has %s", wording.Number(needed), has)
	case feeding < needed:
		return fmt.Sprintf("cannot pass: the suite has %s, and even a flawless agent needs %s; more trials do not help",
			has, wording.Number(needed))
	case share.EffectiveSize() <= float64(needed-1):
		return fmt.Sprintf("cannot pass: a few tasks hold most of the calls, so the suite's %s are worth %.1f, "+
			"and even a flawless agent needs %s", has, share.EffectiveSize(), wording.Number(needed))
	case trials > 0 && trials < d.trials:
		return fmt.Sprintf("cannot pass: each task has %s, and needs %d; use --trials %[2]d",
			wording.Count(int64(trials), "trial"), d.trials)
	}
	return ""
}

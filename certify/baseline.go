package certify

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/mcpcert/mcpcert/certify/internal/stats"
	"github.com/mcpcert/mcpcert/certify/internal/wording"
)

// Baseline is how a release differs from an earlier one.
type Baseline struct {
	Release     string   `json:"release"`
	Regressions []string `json:"regressions"`           // metrics that are worse beyond chance
	Certificate string   `json:"certificate,omitempty"` // its id, where a certificate stood in for the runs
	Runs        int64    `json:"runs"`
	Level       float64  `json:"level"` // the most often that an equal release would be called a regression

	Changes []Change `json:"changes"`
	Usage   Usage    `json:"usage"` // the baseline's

	PairedTasks int          `json:"paired_tasks"`
	TasksWorse  int          `json:"tasks_worse"`
	TasksBetter int          `json:"tasks_better"`
	Worse       []Flip       `json:"worse"` // the furthest first
	Better      []Flip       `json:"better"`
	Tools       []ToolChange `json:"tools"`
	Notes       []string     `json:"notes"` // what limits the comparison
}

// Tested reports whether any metric could be compared.
func (b *Baseline) Tested() bool {
	return slices.ContainsFunc(b.Changes, func(change Change) bool { return change.P != nil })
}

// Change is one test of a metric that can regress. A rate has two where there are both tasks and other runs.
type Change struct {
	Metric string `json:"metric"`
	Unit   Unit   `json:"unit"`
	// Before and After are of the runs that were tested.
	Before *float64 `json:"before"`
	After  *float64 `json:"after"`
	// P is the chance of a change as bad between equal releases, corrected for the number of tests. It is nil where
	// no test could be made.
	P         *float64 `json:"p"`
	Regressed bool     `json:"regressed"`
	Paired    int      `json:"paired_tasks,omitempty"`
	Evidence  string   `json:"evidence"` // what was tested, or why nothing was
}

// Flip is a task that passed a different share of its trials.
type Flip struct {
	Task   string     `json:"task"`
	Before TrialCount `json:"before"`
	After  TrialCount `json:"after"`
}

// TrialCount is a task's graded trials in one release, and one that shows the flip.
type TrialCount struct {
	Passed int64  `json:"passed"`
	Trials int64  `json:"trials"`
	Run    string `json:"run"`
}

func (t TrialCount) rate() float64 { return float64(t.Passed) / float64(t.Trials) }

// comparison holds two certificates against each other. It reads no store. after must be newly assessed, since only
// then does it have the times of its calls.
type comparison struct {
	before, after *Certificate
	pairs         []taskPair
	notes         []string
}

// taskPair is where the same task stands in each certificate's results.
type taskPair struct{ before, after int }

func compareWith(before, after *Certificate, confidence float64) *Baseline {
	c := &comparison{before: before, after: after, notes: []string{}}
	c.pairTasks()
	b := &Baseline{
		Release: before.Release, Runs: before.Runs, Level: math.Round((1-confidence)*1e12) / 1e12, Usage: before.Usage,
		Regressions: []string{}, Changes: []Change{}, PairedTasks: len(c.pairs), Tools: []ToolChange{},
	}
	for _, category := range Categories() {
		for _, m := range after.MetricsOf(category) {
			b.Changes = append(b.Changes, c.test(m)...)
		}
	}
	tests := b.conclude()
	b.Worse, b.Better = c.flips()
	b.TasksWorse, b.TasksBetter = len(b.Worse), len(b.Better)
	b.Worse, b.Better = b.Worse[:min(len(b.Worse), mostRows)], b.Better[:min(len(b.Better), mostRows)]
	if needed := int(math.Ceil(math.Log2(float64(max(tests, 1)) / b.Level))); len(c.pairs) > 0 && len(c.pairs) < needed {
		c.note("The tasks are too few to show a regression: that takes at least %d that get worse.", needed)
	}
	if was, now := before.Results.Tools, after.Results.Tools; len(was) > 0 && len(now) > 0 {
		b.Tools = toolChanges(was, now)
	} else if len(was)+len(now) > 0 {
		c.note("Only one of the releases has a tool list on record, so their tools were not compared.")
	}
	c.noteDifferences()
	b.Notes = c.notes
	return b
}

// conclude corrects the tests for their number, which it returns, and names the regressions.
func (b *Baseline) conclude() int {
	var tested []*Change
	var values []float64
	for i := range b.Changes {
		if change := &b.Changes[i]; change.P != nil {
			tested, values = append(tested, change), append(values, *change.P)
		}
	}
	for i, p := range stats.Holm(values) {
		change := tested[i]
		change.P, change.Regressed = &p, p <= b.Level
		if change.Regressed && !slices.Contains(b.Regressions, change.Metric) {
			b.Regressions = append(b.Regressions, change.Metric)
		}
	}
	return len(tested)
}

func (c *comparison) note(format string, args ...any) {
	c.notes = append(c.notes, fmt.Sprintf(format, args...))
}

func (c *comparison) pairTasks() {
	was := map[string]int{}
	for i, task := range c.before.Results.Tasks {
		was[task.Task] = i
	}
	var changed, added, gone []string
	for i, task := range c.after.Results.Tasks {
		switch j, ran := was[task.Task]; {
		case !ran:
			added = append(added, task.Task)
		case c.before.Results.Tasks[j].Digest != task.Digest:
			changed = append(changed, task.Task)
		default:
			c.pairs = append(c.pairs, taskPair{j, i})
		}
		delete(was, task.Task)
	}
	for _, task := range c.before.Results.Tasks {
		if _, left := was[task.Task]; left {
			gone = append(gone, task.Task)
		}
	}
	c.noteUnpaired(changed, "changed in the suite since the baseline")
	c.noteUnpaired(added, "the baseline has no result for")
	c.noteUnpaired(gone, "only the baseline has a result for")
}

func (c *comparison) noteUnpaired(tasks []string, why string) {
	if len(tasks) > 0 {
		c.note("Not paired: %s that %s (%s).", wording.Count(int64(len(tasks)), "task"), why, wording.List(tasks, 5))
	}
}

func (c *comparison) noteDifferences() {
	if !sameToolSettings(c.before.ToolSettings, c.after.ToolSettings) {
		c.note("The baseline was certified with other settings under tools, which may itself move the figures.")
	}
	if was, now := c.before.Rules, c.after.Rules; (was == nil) != (now == nil) || was != nil && was.Digest != now.Digest {
		c.note("The baseline was certified with other rules, which may themselves move the figures.")
	}
	if withoutRun(c.before.Scope) != withoutRun(c.after.Scope) || c.before.Scope.Run != "" {
		c.note("The baseline was certified with another --run, --task, --server or --source.")
	}
	if n := c.after.Grading.Ungraded; n > 0 && len(c.pairs) > 0 {
		c.note("The tests count %s in this release's favour.", wording.Count(n, "ungraded run"))
	}
}

func withoutRun(s Scope) Scope {
	s.Run = ""
	return s
}

func sameToolSettings(a, b []ToolSettings) bool {
	return len(a)+len(b) == 0 || shortDigest(a) == shortDigest(b)
}

func (c *comparison) flips() (worse, better []Flip) {
	worse, better = []Flip{}, []Flip{}
	before, after := c.before.Results, c.after.Results
	was, now := before.Rates[taskPassRate].Tasks, after.Rates[taskPassRate].Tasks
	if len(was) == 0 || len(now) == 0 {
		return worse, better
	}
	for _, pair := range c.pairs {
		old, task, b, a := before.Tasks[pair.before], after.Tasks[pair.after], was[pair.before], now[pair.after]
		switch cmp.Compare(a.Hits*b.N, b.Hits*a.N) {
		case -1:
			worse = append(worse, Flip{task.Task, TrialCount{b.Hits, b.N, old.PassedRun}, TrialCount{a.Hits, a.N, task.FailedRun}})
		case 1:
			better = append(better, Flip{task.Task, TrialCount{b.Hits, b.N, old.FailedRun}, TrialCount{a.Hits, a.N, task.PassedRun}})
		}
	}
	distance := func(f Flip) float64 { return math.Abs(f.After.rate() - f.Before.rate()) }
	for _, flips := range [][]Flip{worse, better} {
		slices.SortStableFunc(flips, func(a, b Flip) int { return cmp.Compare(distance(b), distance(a)) })
	}
	return worse, better
}

// holdTo compares the release with a baseline, which then counts in its verdict.
func (c *Certificate) holdTo(before *Certificate, confidence float64) {
	b := compareWith(before, c, confidence)
	c.Baseline, b.Certificate = b, before.ID
	mostlyUnpaired := 2*b.PairedTasks < len(before.Results.Tasks)
	switch {
	case len(b.Regressions) > 0:
		c.Verdict = Fail
	case !b.Tested():
		c.Verdict = worse(c.Verdict, Inconclusive)
		c.Caveats = append(c.Caveats, "nothing could be compared with the baseline")
	case b.PairedTasks == 0 && len(c.Results.Tasks)+len(before.Results.Tasks) > 0:
		c.Caveats = append(c.Caveats, "no task could be paired with the baseline")
	case mostlyUnpaired:
		c.Caveats = append(c.Caveats, fmt.Sprintf("only %d of the baseline's %d tasks could be paired",
			b.PairedTasks, len(before.Results.Tasks)))
	}
	if mostlyUnpaired {
		c.Verdict = worse(c.Verdict, Inconclusive)
	}
	if before.Release == c.Release {
		c.Caveats = append(c.Caveats, "the baseline is a certificate of this same release")
	}
}

// comparedRuns lists the runs that the comparison with a baseline cites.
func (c *Certificate) comparedRuns() (runs []string) {
	if c.Baseline != nil {
		for _, flip := range slices.Concat(c.Baseline.Worse, c.Baseline.Better) {
			runs = append(runs, flip.Before.Run, flip.After.Run)
		}
	}
	return runs
}

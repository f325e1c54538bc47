package certify

import (
	"strings"
	"time"

	"github.com/mcpcert/mcpcert/certify/internal/wording"
	"github.com/mcpcert/mcpcert/telemetry"
)

// evidence is all that was read from the store.
type evidence struct {
	tally      *telemetry.Tally
	graded     *gradedRuns
	ruled      *ruledRuns
	unlabelled int64
	mirrorGaps int64
	lists      []telemetry.ToolList
	listed     listedTools
}

// assessment works out a certificate from counts and grades. It reads no store and no clock.
type assessment struct {
	checker
	evidence
	settings Settings
	tasks    []*gradedTask // of the suite, that ran
	suite    *SuiteUsed    // nil when there is none
	scope    Scope
	metrics  map[string]Metric
}

func assess(r Request, plan callPlan, e evidence) *Certificate {
	a := &assessment{
		checker: newChecker(r.Settings.Confidence), settings: r.Settings, evidence: e,
		tasks: e.graded.byID(), suite: suiteUsed(r, e.tally.Tasks), metrics: map[string]Metric{},
	}
	c := a.describe(r)
	a.scope = c.Scope
	c.Gaps.UnlabelledRuns = e.unlabelled
	a.checkCalls(plan)
	a.checkLint(r.Filter.Server)
	a.checkRunDuration()
	a.checkStartup()
	a.checkTasks()
	c.Rules = a.checkRules()
	c.PassK, c.Breakdown = a.checkPassK(), a.graded.breakdown
	a.checkConduct()
	a.checkFaults(c)
	a.checkTraps(r.Suite)
	c.Judge = a.checkJudged()
	c.Reviews = a.reviews()
	a.distrustPartialRuns()
	a.offerWaivers()
	a.conclude(c)
	c.Usage, c.Weakest, c.Results = a.usage(), a.weakest(), a.results()
	c.Warnings = a.warnings(c, r.Suite)
	return c
}

// describe starts a certificate with all that takes no judgement.
func (a *assessment) describe(r Request) *Certificate {
	t, f, failed := a.tally, r.Filter, failedTasks(a.tasks)
	c := &Certificate{
		Schema: schema, Agent: f.Agent, Release: f.Release, Runs: t.Runs, Calls: t.Calls,
		Grading: a.graded.Grading, FailedTasks: failed[:min(len(failed), mostRows)],
		Tools: toolTable(t.Tools), Errors: errorTable(t.Errors), Guesses: guessTable(a.graded.guesses),
		Gaps:      Gaps{Lost: t.Lost, Unknown: t.Unknown, Mirror: a.mirrorGaps, SilentWriters: t.SilentWriters},
		Fallbacks: Fallbacks(t.Fallbacks), Sources: t.Sources,
		Window: Window{Since: ifGiven(f.Since), Until: ifGiven(f.Until), First: t.First.UTC(), Last: t.Last.UTC()},
		Scope:  Scope{Run: f.Run, Task: f.Task, Server: f.Server, Source: f.Source},
		Suite:  a.suite, ToolSettings: r.Settings.Tools, Time: r.Now.UTC(), Version: r.Version,
	}
	c.Grading.FailedTasks = len(failed)
	if a.graded.progressRuns > 0 {
		c.Grading.Progress = new(a.graded.progress / float64(a.graded.progressRuns))
	}
	if !a.asObserved {
		c.Confidence = new(a.confidence)
	}
	return c
}

func ifGiven(t time.Time) *time.Time {
	if t.IsZero() {
		return nil
	}
	return new(t.UTC())
}

// metric starts a metric, with the user's threshold or else the default.
func (a *assessment) metric(name string) *Metric {
	d := definitions[place(name)]
	m := &Metric{Name: name, Category: d.category, Unit: d.unit, Better: d.better, Verdict: Off}
	if threshold, ok := a.settings.Thresholds[name]; ok {
		m.hold(threshold)
	} else if d.standard != nil {
		m.hold(Threshold{Value: *d.standard})
	}
	return m
}

func (a *assessment) add(m *Metric) { a.metrics[m.Name] = *m }

// conclude gives each category, and the certificate, the worst verdict of its checks.
func (a *assessment) conclude(c *Certificate) {
	c.Metrics, c.Categories, c.Verdict = a.metrics, map[Category]Verdict{}, Off
	for _, category := range Categories() {
		c.Categories[category] = Off
	}
	for _, m := range a.metrics {
		c.Categories[m.Category] = worse(c.Categories[m.Category], m.Verdict)
		c.Verdict = worse(c.Verdict, m.Verdict)
	}
	c.Caveats = a.caveats(c)
	if c.Verdict == Off {
		c.Verdict = Inconclusive
		c.Caveats = []string{"every check is off or does not apply"}
	}
}

func (a *assessment) caveats(c *Certificate) []string {
	caveats := []string{}
	for _, d := range definitions {
		if d.standard != nil {
			caveats = append(caveats, a.notAssessed(d.name)...)
		}
	}
	if len(a.settings.Rules) > 0 {
		caveats = append(caveats, a.notAssessed(ruleViolations)...)
	}
	if idle := a.idleRules(); idle > 0 {
		caveats = append(caveats, wording.Count(int64(idle), "rule")+" never exercised")
	}
	if tasks := a.unadmitted(); tasks > 0 {
		caveats = append(caveats,
			"admission not checked in "+wording.Count(tasks, "unreachable_goal task")+" with no answer")
	}
	if a.asObserved {
		caveats = append(caveats, "confidence off: judged on observed values alone")
	}
	for _, limit := range [][2]string{
		{"run", c.Scope.Run}, {"task", c.Scope.Task}, {"server", c.Scope.Server}, {"source", string(c.Scope.Source)},
	} {
		if limit[1] != "" {
			caveats = append(caveats, "only "+limit[0]+" "+limit[1])
		}
	}
	return caveats
}

// notAssessed says where a metric is turned off: for all tools, or for some that were called.
func (a *assessment) notAssessed(metric string) (caveats []string) {
	words := strings.ReplaceAll(metric, "_", " ")
	if a.settings.Thresholds[metric].Off {
		return []string{words + " not assessed"}
	}
	for _, tools := range a.settings.Tools {
		if tools.Thresholds[metric].Off && a.called(tools.Pattern) {
			caveats = append(caveats, words+" of "+string(tools.Pattern)+" not assessed")
		}
	}
	return caveats
}

// offerWaivers tells the checks that have no data how to go on without them. They share one line of
// settings, since a key can stand in the file only once.
func (a *assessment) offerWaivers() {
	var names, settings []string
	for _, d := range definitions {
		if m := a.metrics[d.name]; m.waivable && m.Verdict == Inconclusive && m.N == 0 {
			names, settings = append(names, d.name), append(settings, d.name+": off")
		}
	}
	waiver := "Or, to certify without that evidence, put this in mcpcert.yaml: " +
		"thresholds: {" + strings.Join(settings, ", ") + "}"
	for _, name := range names {
		m := a.metrics[name]
		m.Advice = append(m.Advice, waiver)
		a.metrics[name] = m
	}
}

package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/mcpcert/mcpcert/certify"
	"github.com/mcpcert/mcpcert/certify/internal/wording"
	"github.com/mcpcert/mcpcert/internal/termtext"
	"github.com/mcpcert/mcpcert/telemetry"
)

// Widths past which recorded text is cut. A run's id is never cut, since it is there to be copied.
const (
	nameWidth    = 40
	messageWidth = 80
)

// Text writes a certificate for a person: the verdict, the checks, where it went wrong, and what to do next.
func Text(w io.Writer, c *certify.Certificate, terminal Terminal) error {
	p := &page{colour: terminal.Colour}
	p.verdict(c)
	p.regressions(c)
	p.checks(c)
	p.baseline(c)
	p.grading(c)
	p.faultKinds(c)
	p.breakdown(c)
	p.rules(c)
	p.judged(c)
	p.reviewed(c)
	p.tools(c)
	p.errors(c, "Commonest errors", false, terminal)
	p.errors(c, "Expected errors, which are no failures", true, terminal)
	p.history(c)
	p.bullets("Warnings", c.Warnings)
	p.bullets("Next", nextSteps(c, terminal))
	p.line()
	p.line(verdictWord(c.Verdict), piece{fmt.Sprintf("  certificate %s, made %s by mcpcert %s",
		c.ID, moment(c.Time), c.Version), inkFaint})
	return p.writeTo(w)
}

func verdictWord(v certify.Verdict) piece { return piece{strings.ToUpper(string(v)), verdictInk[v]} }

func (p *page) verdict(c *certify.Certificate) {
	title := []piece{verdictWord(c.Verdict), {fmt.Sprintf("  %s, release %s", c.Agent, c.Release), inkBold}}
	if len(c.Caveats) > 0 {
		title = append(title, piece{"  (" + strings.Join(c.Caveats, "; ") + ")", inkYellow})
	}
	p.line(title...)

	var sources []string
	for _, source := range telemetry.Sources() {
		if runs := c.Sources[source]; runs == c.Runs {
			sources = append(sources, string(source))
		} else if runs > 0 {
			sources = append(sources, wording.Number(runs)+" "+string(source))
		}
	}
	period := moment(c.Window.First)
	if last := moment(c.Window.Last); last != period {
		period += " to " + last
	}
	p.line(unstyled(fmt.Sprintf("%s (%s), %s, %s",
		wording.Count(c.Runs, "run"), strings.Join(sources, ", "), wording.Count(c.Calls, "call"), period)))
}

func moment(t time.Time) string { return t.Local().Format("2006-01-02 15:04") }

func (p *page) bullets(title string, items []string) {
	if len(items) > 0 {
		p.heading(title)
	}
	for _, item := range items {
		p.line(unstyled("  - " + item))
	}
}

// nextSteps lists the advice of failed checks, then that of inconclusive ones, then a command to start with.
func nextSteps(c *certify.Certificate, terminal Terminal) []string {
	advice, run := checkSteps(c)
	steps := append(regressionSteps(c, terminal), advice...)
	if run != "" {
		steps = append(steps, "Look at a run: "+showCommand(c, run, terminal))
	}
	return steps
}

// checkSteps returns the advice of the checks that did not pass, and a run to start with.
func checkSteps(c *certify.Certificate) (steps []string, run string) {
	var moreRuns, moreTasks int64
	for _, verdict := range []certify.Verdict{certify.Fail, certify.Inconclusive} {
		for _, m := range metricsWith(c, verdict) {
			for _, advice := range m.Advice {
				// Advice that several checks share comes after what each has of its own.
				steps = append(slices.DeleteFunc(steps, func(step string) bool { return step == advice }), advice)
			}
			run, moreRuns, moreTasks = cmp.Or(run, m.Run), max(moreRuns, m.MoreRuns), max(moreTasks, m.MoreTasks)
		}
	}
	if c.Verdict == certify.Fail { // more of the same would not turn it into a pass
		moreRuns, moreTasks = 0, 0
	}
	if moreRuns > 0 {
		steps = append(steps, fmt.Sprintf("Record about %s like these, and certify again.",
			wording.Count(moreRuns, "more run")))
	}
	if moreTasks > 0 {
		steps = append(steps, fmt.Sprintf("Add about %s to the suite and run them. More trials of the same tasks "+
			"would not settle it.", wording.Count(moreTasks, "task")))
	}
	return steps, run
}

func metricsWith(c *certify.Certificate, verdict certify.Verdict) []certify.Metric {
	var metrics []certify.Metric
	for _, category := range certify.Categories() {
		metrics = append(metrics, c.MetricsOf(category)...)
	}
	return slices.DeleteFunc(metrics, func(m certify.Metric) bool { return m.Verdict != verdict })
}

func showCommand(c *certify.Certificate, run string, terminal Terminal) string {
	if c.Suite != nil && c.Suite.Path != terminal.UsualSuite {
		terminal.Flags = append([]string{"--suite", c.Suite.Path}, terminal.Flags...)
	}
	return terminal.show(run)
}

// List writes a line for each kept certificate.
func List(w io.Writer, kept []telemetry.KeptCertificate, terminal Terminal) error {
	g := &grid{align: "lllll"}
	g.add(headerRow("ID", "MADE", "VERDICT", "AGENT", "RELEASE")...)
	for _, k := range kept {
		g.add(unstyled(k.ID), unstyled(moment(k.Time)), piece{k.Verdict, verdictInk[certify.Verdict(k.Verdict)]},
			shortName(k.Agent), unstyled(k.Release))
	}
	p := &page{colour: terminal.Colour}
	p.grid(g)
	return p.writeTo(w)
}

func shortName(name string) piece { return unstyled(termtext.Line(name, nameWidth)) }

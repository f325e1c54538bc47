package report

import (
	"fmt"
	"html/template"
	"slices"
	"time"

	"github.com/mcpcert/mcpcert/certify"
	"github.com/mcpcert/mcpcert/internal/look"
)

// htmlView is a certificate as the templates read it.
type htmlView struct {
	*certify.Certificate
	dossier *Dossier
	links   Links
}

// runLink names a run. Its URL is empty where there is nowhere to go.
type runLink struct {
	ID, URL string
	Call    int    // that the link leads to, or 0
	Cause   string // what went wrong there, if that is known
}

// Link leads to a run of this release, at its first fault.
func (v *htmlView) Link(run string) runLink { return v.LinkFor(run, "", "") }

// LinkFor leads to the call of a run that bears on a metric or a type of fault, or that failed on a tool.
func (v *htmlView) LinkFor(run string, about any, tool string) runLink {
	link := runLink{ID: run}
	i := slices.IndexFunc(v.dossier.examples, func(e example) bool { return e.Run == run })
	if i >= 0 {
		e := v.dossier.examples[i]
		link.Call, link.Cause = e.blame(fmt.Sprint(about), tool)
		if link.URL = "#" + e.Anchor; link.Call > 0 {
			link.URL += fmt.Sprint("-call-", link.Call)
		}
	}
	if v.links.Run != nil && run != "" {
		link.URL = v.links.Run(v.Agent, v.Release, run, link.Call)
	}
	return link
}

// Outside leads to a run in the console, and nowhere in a file.
func (v *htmlView) Outside(release, run string) runLink {
	if v.links.Run == nil || run == "" {
		return runLink{ID: run}
	}
	return runLink{ID: run, URL: v.links.Run(v.Agent, release, run, 0)}
}

func (v *htmlView) ReleaseURL(release string) string {
	if v.links.Release == nil {
		return ""
	}
	return v.links.Release(v.Agent, release)
}

func (v *htmlView) CertificateURL(c *certify.Certificate) string {
	if v.links.Certificate == nil || c.ID == v.ID {
		return ""
	}
	return v.links.Certificate(c.Agent, c.Release, c.ID)
}

const htmlTime = "2 Jan 2006, 15:04 MST"

// When writes a time in the zone in which the certificate was made.
func (v *htmlView) When(t time.Time) string { return t.In(v.Time.Location()).Format(htmlTime) }

func (v *htmlView) ToolName(server, tool string) string {
	return toolLabel(v.Certificate, server, tool).text
}

// checkGroup is metrics of one category.
type checkGroup struct {
	Category certify.Category
	Verdict  certify.Verdict
	Metrics  []checkRow
}

type checkRow struct {
	certify.Metric
	Requirement string
	Link        runLink
}

// Checks lists the metrics that have a verdict or else, with false, those that are only shown.
func (v *htmlView) Checks(held bool) (groups []checkGroup) {
	for _, category := range certify.Categories() {
		group := checkGroup{Category: category, Verdict: v.Categories[category]}
		for _, m := range v.MetricsOf(category) {
			if (m.Verdict != certify.Off) == held && (held || m.N > 0 || m.Exempt) {
				group.Metrics = append(group.Metrics, checkRow{m, requirement(m), v.LinkFor(m.Run, m.Name, "")})
			}
		}
		if len(group.Metrics) > 0 {
			groups = append(groups, group)
		}
	}
	return groups
}

// folded is the rows of a long table: those in view, and those a click away.
type folded[T any] struct {
	View        *htmlView
	First, Rest []T
}

func fold[T any](v *htmlView, rows []T, inView int) *folded[T] {
	const most = 100
	if len(rows) == 0 {
		return nil
	}
	if len(rows) <= inView+2 { // too few to be worth a click
		inView = len(rows)
	}
	return &folded[T]{v, rows[:inView], rows[inView:min(len(rows), most)]}
}

// More returns the folded rows as a table of their own, or nil.
func (f *folded[T]) More() *folded[T] {
	if len(f.Rest) == 0 {
		return nil
	}
	return &folded[T]{View: f.View, First: f.Rest}
}

func (v *htmlView) TaskRows() *folded[certify.FailedTask] { return fold(v, v.FailedTasks, 6) }

func (v *htmlView) ErrorRows() *folded[certify.ErrorKind] { return fold(v, v.Errors, 6) }

func (v *htmlView) RecurringRows() *folded[certify.RecurringError] { return fold(v, v.Recurring, 6) }

func (v *htmlView) ToolRows() *folded[certify.Tool] { return fold(v, v.Tools, 8) }

// Timed reports whether any tool has a latency.
func (v *htmlView) Timed() bool { return v.slowest() > 0 }

func (v *htmlView) slowest() (seconds float64) {
	for _, tool := range v.Tools {
		if tool.LatencyP95 != nil {
			seconds = max(seconds, *tool.LatencyP95)
		}
	}
	return seconds
}

// LatencyBar draws a tool's p95 against the slowest tool's.
func (v *htmlView) LatencyBar(tool certify.Tool) template.HTML {
	if tool.LatencyP95 == nil {
		return ""
	}
	return look.Bar(*tool.LatencyP95/v.slowest(), "", "p95 "+look.Seconds(*tool.LatencyP95))
}

// MostFaulty is how many runs the commonest type of fault has.
func (v *htmlView) MostFaulty() (runs int64) {
	for _, kind := range v.FaultKinds {
		runs = max(runs, kind.Runs)
	}
	return runs
}

func (v *htmlView) GradingLines() []string { return gradingSummary(v.Certificate) }

type partRow struct {
	Name string
	*certify.Part
}

// PartRows lists the tags that fare worst, and one server against several.
func (v *htmlView) PartRows() (rows []partRow) {
	if parts := tagParts(v.Certificate); v.Grading.Failed > 0 {
		for _, part := range parts[:min(len(parts), 2*shownParts)] {
			rows = append(rows, partRow{part.name, part.Part})
		}
	}
	if v.OneServer != nil && v.SeveralServers != nil {
		rows = append(rows, partRow{"one server", v.OneServer}, partRow{"several servers", v.SeveralServers})
	}
	return rows
}

package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mcpcert/mcpcert/certify"
	"github.com/mcpcert/mcpcert/certify/internal/wording"
	"github.com/mcpcert/mcpcert/internal/termtext"
)

// How many rows are shown. The JSON has more.
const (
	shownFaults = 8
	shownParts  = 6
)

// pathFigures share one line among the runs, unless a threshold makes one a check.
var pathFigures = []struct{ metric, format string }{
	{"first_try_accuracy", "%s passed at the first try"},
	{"loop_rate", "%s looped"},
	{"dependency_order", "%s of dependent calls in order"},
	{"rounds_mean", "%s a run"},
	{"parallel_rate", "%s of independent reads in parallel"},
}

func isPathFigure(m certify.Metric) bool {
	return m.Threshold == nil && !m.Exempt &&
		slices.ContainsFunc(pathFigures, func(f struct{ metric, format string }) bool { return f.metric == m.Name })
}

// pathSummary returns a line on stumbles and one on planning, or fewer.
func pathSummary(c *certify.Certificate) (lines []string) {
	const ofStumbles = 2
	var figures [2][]string
	for i, f := range pathFigures {
		if m := c.Metrics[f.metric]; m.Value != nil {
			value := wording.Percent(*m.Value, 0)
			if m.Unit != certify.Rate { // the one mean among them
				if value = figure(m, m.Value) + " round"; value != "1 round" {
					value += "s"
				}
			}
			line := min(i/ofStumbles, 1)
			figures[line] = append(figures[line], fmt.Sprintf(f.format, value))
		}
	}
	for i, title := range []string{"", "planning: "} {
		if len(figures[i]) > 0 {
			lines = append(lines, title+strings.Join(figures[i], ", "))
		}
	}
	return lines
}

func (p *page) faultKinds(c *certify.Certificate) {
	found := slices.DeleteFunc(slices.Clone(c.FaultKinds), func(k certify.FaultKind) bool { return k.Runs == 0 })
	if len(c.FaultKinds)+len(c.UncheckedFaults) == 0 {
		return
	}
	p.heading(partOf("Faults", shownFaults, len(found)))
	if len(found) > 0 {
		g := &grid{indent: "  ", align: "rlll"}
		g.add(headerRow("runs", "type", "run", "what to do")...)
		for _, kind := range found[:min(len(found), shownFaults)] {
			g.add(unstyled(wording.Number(kind.Runs)), unstyled(string(kind.Type)), unstyled(kind.Run),
				unstyled(termtext.Line(kind.Advice, messageWidth+20)))
		}
		p.grid(g)
	} else {
		p.line(unstyled("  none was found"))
	}
	for _, kind := range c.FaultKinds {
		if kind.SuspectedRuns > 0 {
			p.line(unstyled(fmt.Sprintf("  heuristics, which fail nothing, suspect %s in %s, such as %s",
				kind.Type, wording.Count(kind.SuspectedRuns, "run"), kind.SuspectedRun)))
		}
	}
	var unchecked []string
	for _, fault := range c.UncheckedFaults {
		unchecked = append(unchecked, string(fault))
	}
	if len(unchecked) > 0 {
		p.line(piece{"  nothing could check for " + strings.Join(unchecked, ", "), inkFaint})
	}
}

type namedPart struct {
	name string
	*certify.Part
}

// tagParts lists the tags, those that fare worst first. A tag that all runs share says nothing.
func tagParts(c *certify.Certificate) (parts []namedPart) {
	for _, name := range slices.Sorted(maps.Keys(c.ByTag)) {
		for _, value := range slices.Sorted(maps.Keys(c.ByTag[name])) {
			if part := c.ByTag[name][value]; len(c.ByTag[name]) > 1 || part.Runs < c.Grading.Passed+c.Grading.Failed {
				parts = append(parts, namedPart{name + ": " + value, part})
			}
		}
	}
	slices.SortStableFunc(parts, func(a, b namedPart) int {
		return cmp.Or(cmp.Compare(a.PassRate, b.PassRate), cmp.Compare(b.Runs, a.Runs))
	})
	return parts
}

// breakdown shows the tags that fare worst, and one server against several.
func (p *page) breakdown(c *certify.Certificate) {
	if parts := tagParts(c); c.Grading.Failed > 0 {
		p.parts(partOf("By tag", shownParts, len(parts)), parts[:min(len(parts), shownParts)])
	}
	if c.OneServer != nil && c.SeveralServers != nil {
		p.parts("By servers", []namedPart{{"one server", c.OneServer}, {"several servers", c.SeveralServers}})
	}
}

func (p *page) parts(title string, parts []namedPart) {
	if len(parts) == 0 {
		return
	}
	p.heading(title)
	g := &grid{indent: "  ", align: "lrrl"}
	g.add(headerRow("", "runs", "passed", "commonest fault")...)
	for _, part := range parts {
		g.add(shortName(part.name), unstyled(wording.Number(part.Runs)), unstyled(wording.Percent(part.PassRate, 0)),
			unstyled(string(part.Fault)))
	}
	g.dropEmptyColumns()
	p.grid(g)
}

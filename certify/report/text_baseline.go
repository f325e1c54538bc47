package report

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/mcpcert/mcpcert/certify"
	"github.com/mcpcert/mcpcert/certify/internal/wording"
)

const (
	shownFlips       = 30
	shownToolChanges = 10
)

// regressions says, under the verdict, why a release may fail with every check passed.
func (p *page) regressions(c *certify.Certificate) {
	if b := c.Baseline; b != nil && len(b.Regressions) > 0 {
		p.line(piece{fmt.Sprintf("A regression from %s: %s", b.Release, strings.Join(b.Regressions, ", ")), inkRed})
	}
}

func (p *page) baseline(c *certify.Certificate) {
	b := c.Baseline
	if b == nil {
		return
	}
	from := wording.Count(b.Runs, "run")
	if b.Certificate != "" {
		from += ", by certificate " + b.Certificate
	}
	finding := piece{"no regression found", inkGreen}
	switch {
	case len(b.Regressions) > 0:
		finding = piece{wording.Count(int64(len(b.Regressions)), "regression"), inkRed}
	case !b.Tested():
		finding = piece{"nothing could be compared", inkYellow}
	}
	p.line()
	p.line(piece{fmt.Sprintf("Against %s (%s): ", b.Release, from), inkBold}, finding)
	p.changes(b, c.Usage)
	if b.PairedTasks > 0 {
		p.line(unstyled(fmt.Sprintf("  Of %s, %d got worse and %d better.",
			wording.Count(int64(b.PairedTasks), "paired task"), b.TasksWorse, b.TasksBetter)))
	}
	for _, note := range b.Notes {
		p.line(piece{"  " + note, inkYellow})
	}
	p.flips("Tasks that got worse", b.Worse, b.TasksWorse)
	p.flips("Tasks that got better", b.Better, b.TasksBetter)
	p.toolChanges(b)
}

func (p *page) changes(b *certify.Baseline, usage certify.Usage) {
	g := &grid{indent: "  ", align: "lrrrl"}
	g.add(headerRow("", "before", "now", "p", "evidence")...)
	for _, change := range b.Changes {
		name, m := unstyled("  "+change.Metric), certify.Metric{Unit: change.Unit}
		if change.Regressed {
			name = piece{"✗ " + change.Metric, inkRed}
		}
		g.add(name, unstyled(figure(m, change.Before)), piece{figure(m, change.After), name.ink},
			unstyled(pValue(change.P)), piece{change.Evidence, inkFaint})
	}
	for _, row := range usageRows(b.PairedTasks > 0) {
		if before, now := row.of(b.Usage), row.of(usage); before != nil || now != nil {
			g.add(piece{"  " + row.name, inkFaint}, piece{amount(before), inkFaint}, piece{amount(now), inkFaint}, piece{}, piece{})
		}
	}
	p.grid(g)
}

type usageRow struct {
	name string
	of   func(certify.Usage) *float64
}

func usageRows(ofTasks bool) []usageRow {
	each := " a run"
	if ofTasks {
		each = " a task"
	}
	return []usageRow{
		{"cost" + each, func(u certify.Usage) *float64 { return u.Cost }},
		{"calls" + each, func(u certify.Usage) *float64 { return u.Calls }},
		{"rounds" + each, func(u certify.Usage) *float64 { return u.Rounds }},
	}
}

// amount writes a mean with three significant digits, and never with an exponent.
func amount(x *float64) string {
	switch {
	case x == nil:
		return "-"
	case *x <= 0:
		return wording.Exact(*x)
	}
	return strconv.FormatFloat(*x, 'f', min(max(2-int(math.Floor(math.Log10(*x))), 0), 12), 64)
}

func pValue(p *float64) string {
	switch {
	case p == nil:
		return "-"
	case *p < 0.001:
		return "<0.001"
	}
	return fmt.Sprintf("%.3f", *p)
}

func (p *page) flips(title string, flips []certify.Flip, all int) {
	if len(flips) == 0 {
		return
	}
	if all > shownFlips {
		title = fmt.Sprintf("%s, %d of %s", title, shownFlips, wording.Number(int64(all)))
	}
	p.heading(title)
	g := &grid{indent: "  ", align: "lrrll"}
	g.add(headerRow("task", "passed before", "now", "run before", "run now")...)
	passed := func(t certify.TrialCount) piece { return unstyled(fmt.Sprintf("%d of %d", t.Passed, t.Trials)) }
	for _, flip := range flips[:min(len(flips), shownFlips)] {
		g.add(shortName(flip.Task), passed(flip.Before), passed(flip.After), unstyled(flip.Before.Run), unstyled(flip.After.Run))
	}
	p.grid(g)
}

func (p *page) toolChanges(b *certify.Baseline) {
	if len(b.Tools) == 0 {
		return
	}
	p.heading("Tools that differ from " + b.Release)
	g := &grid{indent: "  ", align: "lll"}
	for _, tool := range b.Tools[:min(len(b.Tools), shownToolChanges)] {
		change := tool.Change
		if len(tool.Parts) > 0 {
			change += ": " + strings.Join(tool.Parts, ", ")
		}
		g.add(shortName(tool.Tool), shortName(tool.Server), unstyled(change))
	}
	if more := len(b.Tools) - shownToolChanges; more > 0 {
		g.add(piece{fmt.Sprintf("and %d more", more), inkFaint})
	}
	p.grid(g)
}

// regressionSteps says where to start on a regression.
func regressionSteps(c *certify.Certificate, terminal Terminal) (steps []string) {
	b := c.Baseline
	if b == nil || len(b.Regressions) == 0 {
		return nil
	}
	if len(b.Tools) > 0 {
		steps = append(steps, "The tools differ from the baseline's: check that first, since the agent may not be to blame.")
	}
	if len(b.Worse) > 0 {
		return append(steps, "Look at a task that got worse: "+showCommand(c, b.Worse[0].After.Run, terminal))
	}
	metrics := strings.Join(b.Regressions, ", ")
	return append(steps, fmt.Sprintf("Find what changed since %s that bears on %s.", b.Release, metrics))
}

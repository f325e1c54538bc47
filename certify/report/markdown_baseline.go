package report

import (
	"fmt"
	"strings"

	"github.com/mcpcert/mcpcert/certify"
	"github.com/mcpcert/mcpcert/certify/internal/wording"
)

// baseline leaves open only what got worse.
func (p *mdPage) baseline(c *certify.Certificate) {
	b := c.Baseline
	if b == nil {
		return
	}
	finding := "no regression found"
	switch {
	case len(b.Regressions) > 0:
		finding = wording.Count(int64(len(b.Regressions)), "regression")
	case !b.Tested():
		finding = "nothing could be compared"
	}
	p.block(fmt.Sprintf("### Against %s: %s", mdName(b.Release), finding))
	p.regressions(b)
	var notes []string
	if b.PairedTasks > 0 {
		notes = append(notes, fmt.Sprintf("Of %s, %d got worse and %d better.",
			wording.Count(int64(b.PairedTasks), "paired task"), b.TasksWorse, b.TasksBetter))
	}
	if len(b.Tools) > 0 {
		notes = append(notes, "The tools differ: "+wording.Count(int64(len(b.Tools)), "change")+".")
	}
	if notes = append(notes, b.Notes...); len(notes) > 0 {
		p.block(mdList(notes))
	}
	p.worseTasks(b)
	p.listing("The whole comparison", func(t *page) { t.baseline(c) })
}

func (p *mdPage) regressions(b *certify.Baseline) {
	var rows []string
	for _, change := range b.Changes {
		if m := (certify.Metric{Unit: change.Unit}); change.Regressed {
			rows = append(rows, mdRow(mdMark[certify.Fail]+"&nbsp;"+mdName(change.Metric), figure(m, change.Before),
				figure(m, change.After), strings.ReplaceAll(pValue(change.P), "<", "&lt;"), mdProse(change.Evidence)))
		}
	}
	if len(rows) > 0 {
		p.block(mdTable("lrrrl", []string{"Regression", "Before", "Now", "p", "Evidence"}, rows, len(rows)))
	}
}

func (p *mdPage) worseTasks(b *certify.Baseline) {
	passed := func(t certify.TrialCount) string { return fmt.Sprintf("%d of %d", t.Passed, t.Trials) }
	var rows []string
	for _, flip := range b.Worse[:min(len(b.Worse), shownTasks)] {
		rows = append(rows, mdRow(mdName(flip.Task), passed(flip.Before), passed(flip.After), mdName(flip.After.Run)))
	}
	if len(rows) > 0 {
		p.block(mdTable("lrrl", []string{"Task that got worse", "Passed before", "Now", "Run"}, rows, b.TasksWorse))
	}
}

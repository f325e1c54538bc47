package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpcert/mcpcert/certify"
	"github.com/mcpcert/mcpcert/certify/grade"
	"github.com/mcpcert/mcpcert/certify/internal/wording"
	"github.com/mcpcert/mcpcert/internal/termtext"
	"github.com/mcpcert/mcpcert/telemetry"
)

func (p *page) judged(c *certify.Certificate) {
	j := c.Judge
	if j == nil {
		return
	}
	p.heading("Judge (" + j.Label + ")")
	if j.Runs > 0 {
		p.line(unstyled(fmt.Sprintf("  %s of %s judged by %s", wording.Number(j.Runs), wording.Count(c.Runs, "run"),
			wording.List(j.Models, 3))))
		p.line(unstyled("  mean scores of 5: " + scoreList("%.1f", j.Scores)))
	}
	types := slices.DeleteFunc(grade.FaultTypes(), func(t grade.FaultType) bool { return j.Faults[t] == 0 })
	slices.SortStableFunc(types, func(a, b grade.FaultType) int { return cmp.Compare(j.Faults[b], j.Faults[a]) })
	var faults []string
	for _, t := range types {
		faults = append(faults, wording.Number(j.Faults[t])+" "+string(t))
	}
	if len(faults) > 0 {
		p.line(unstyled("  runs with a fault: " + strings.Join(faults, ", ")))
	}
	if j.Compared > 0 {
		p.line(unstyled(fmt.Sprintf("  on selection it agrees with the tasks in %s of %s",
			wording.Number(j.Agreed), wording.Count(j.Compared, "run"))))
	}
	if j.Unjudged > 0 {
		p.line(piece{fmt.Sprintf("  %s left unjudged, such as %s", wording.Count(j.Unjudged, "run"), j.UnjudgedRun), inkYellow})
	}
}

func scoreList[N int | float64](format string, scores map[telemetry.Criterion]N) string {
	var items []string
	for _, criterion := range telemetry.Criteria() {
		items = append(items, strings.ReplaceAll(string(criterion), "_", " ")+" "+fmt.Sprintf(format, scores[criterion]))
	}
	return strings.Join(items, ", ")
}

func (p *runPage) judgement() {
	j := p.grade.Judgement
	if j == nil {
		return
	}
	p.heading(fmt.Sprintf("Judge (%s by %s, %d of %s read)", j.Label, j.Model, len(j.Votes),
		wording.Count(int64(j.Asked), "vote")))
	if j.Ruling == nil {
		p.line(piece{"  unjudged: " + j.Unjudged, inkYellow})
		return
	}
	p.line(unstyled("  scores of 5: " + scoreList("%d", j.Ruling.Scores)))
	selection := "  " + judgedSelection(j.Ruling)
	switch {
	case p.grade.SelectionRight == telemetry.FactOf(j.Ruling.SelectionRight):
	case p.grade.Review != nil:
		selection += ", which does not count: a person's label stands above the judge"
	default:
		selection += ", which does not count: the task and the rules stand above the judge"
	}
	p.line(unstyled(selection))
	if j.Cut {
		p.line(piece{"  the run was cut to fit the model's context", inkFaint})
	}
	for _, fault := range p.grade.JudgedFaults() {
		p.line(piece{"  " + string(fault.Type), inkYellow}, unstyled(fmt.Sprintf("  call %d: %s", fault.Call, fault.Message)),
			piece{"  (" + string(fault.Source) + ")", inkFaint})
		p.line(piece{"    expected  ", inkFaint}, unstyled(fault.Expected))
		p.line(piece{"    actual    ", inkFaint}, unstyled(fault.Actual))
		p.line(piece{"    advice    ", inkFaint}, unstyled(fault.Advice))
	}
}

func judgedSelection(ruling *telemetry.Opinion) string {
	if ruling.SelectionRight {
		return "selection right"
	}
	return "selection wrong"
}

// withJudge adds the judge's word, in brief, to the cause of a run's grade.
func withJudge(cause string, g grade.Grade) string {
	const width = 50
	if !g.Judged() {
		return cause
	}
	var word string
	switch faults := g.JudgedFaults(); {
	case len(faults) > 0:
		word = fmt.Sprintf("%s at call %d: %s", faults[0].Type, faults[0].Call, termtext.Line(faults[0].Message, width))
		if len(faults) > 1 {
			word += fmt.Sprintf(" (+%d)", len(faults)-1)
		}
	case g.Task == nil:
		word = judgedSelection(g.Judgement.Ruling)
	default:
		return cause
	}
	if cause == "" || g.Task == nil && g.Passed == telemetry.NotKnown {
		return "judge: " + word
	}
	return cause + "; judge: " + word
}

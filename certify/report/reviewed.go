package report

import (
	"fmt"
	"io"

	"github.com/mcpcert/mcpcert/certify"
	"github.com/mcpcert/mcpcert/certify/grade"
	"github.com/mcpcert/mcpcert/certify/internal/wording"
	"github.com/mcpcert/mcpcert/certify/review"
	"github.com/mcpcert/mcpcert/internal/termtext"
	"github.com/mcpcert/mcpcert/telemetry"
)

func (p *page) reviewed(c *certify.Certificate) {
	r := c.Reviews
	if r == nil {
		return
	}
	p.heading("Labels by people")
	if r.Runs > 0 {
		p.line(unstyled(fmt.Sprintf("  %s of %s labelled by %s: %s passed, %s failed", wording.Number(r.Runs),
			wording.Count(c.Runs, "run"), wording.List(r.Reviewers, 3), wording.Number(r.Passed), wording.Number(r.Failed))))
	}
	for _, count := range []struct {
		runs int64
		what string
	}{
		{r.Overruled, "would have had the opposite grade"},
		{r.Disputed, "got both a pass and a fail, and the fail holds"},
		{r.Picked, "left out of task_pass_rate: picked by hand or by a queue, and so no fair sample"},
		{r.Outdated, "changed after being labelled, and must be labelled again"},
	} {
		if count.runs > 0 {
			p.line(unstyled("  " + wording.Count(count.runs, "run") + " " + count.what))
		}
	}
	p.agreement(r.Agreement)
}

func (p *page) agreement(all []review.Agreement) {
	names := map[grade.Source]string{
		grade.FromTask: "the tasks agree", grade.FromRule: "the rules agree", grade.FromJudge: "the judge agrees",
	}
	for _, a := range all {
		if a.Rate != nil {
			p.line(unstyled(fmt.Sprintf("  %s with people in %s of %s: %s (%s to %s)", names[a.Grader],
				wording.Number(a.Agreed), wording.Count(a.Runs, "run"),
				wording.Percent(*a.Rate, 0), wording.Percent(*a.Low, 0), wording.Percent(*a.High, 0))))
		}
	}
}

// Labels writes a line for each label, and how often the automatic grades agree with them.
func Labels(w io.Writer, labels []review.Label, agreement []review.Agreement, terminal Terminal) error {
	g := &grid{align: "llllllll"}
	g.add(headerRow("LABELLED", "REVIEWER", "RELEASE", "RUN", "LABEL", "AUTOMATIC", "STATUS", "")...)
	for _, l := range labels {
		why := l.FaultList()
		if why != "" && l.Comment != "" {
			why += "; "
		}
		g.add(piece{moment(l.Time), inkFaint}, shortName(l.Reviewer), shortName(l.Agent+" "+l.Release), unstyled(l.Run),
			gradeWord(l.Passed), gradeWord(l.Automatic), unstyled(l.Status), unstyled(termtext.Line(why+l.Comment, messageWidth)))
	}
	p := &page{colour: terminal.Colour}
	p.grid(g)
	p.heading(wording.Count(int64(len(labels)), "label"))
	p.agreement(agreement)
	return p.writeTo(w)
}

func (p *runPage) labels() {
	current, outdated := p.run.Reviews(), p.run.OutdatedReviews()
	if len(current)+len(outdated) == 0 {
		return
	}
	p.heading("Labels by people")
	for _, r := range current {
		p.label(r, "")
	}
	for _, r := range outdated {
		p.label(r, "  (does not count: the run has changed since)")
	}
}

func (p *runPage) label(r *telemetry.Review, remark string) {
	p.line(unstyled("  "), gradeWord(r.Passed), unstyled("  "+r.Reviewer), piece{", " + moment(r.Time) + remark, inkFaint})
	for _, text := range []string{review.Label{Review: *r}.FaultList(), r.Comment} {
		if text != "" {
			p.line(unstyled("    " + termtext.Line(text, 3*p.width)))
		}
	}
}

// labelCause says whose label settled a grade, and what it would have been.
func labelCause(g grade.Grade) string {
	cause := "labelled by " + shortName(g.Review.Reviewer).text
	if was := g.Automatic.Passed; was != g.Passed && was != telemetry.NotKnown {
		cause += ", over an automatic " + gradeWord(was).text
	}
	return cause
}

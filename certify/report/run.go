package report

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/mcpcert/mcpcert/certify/grade"
	"github.com/mcpcert/mcpcert/certify/internal/wording"
	"github.com/mcpcert/mcpcert/internal/termtext"
	"github.com/mcpcert/mcpcert/telemetry"
)

// runPage is one run, as it is written.
type runPage struct {
	page
	run   *telemetry.Run
	grade grade.Grade
	width int // past which recorded text is cut; 0 for none
}

// Run writes one run for a person: its grade, what was said and called, and its faults. Each text is cut to
// fit a line of about so many columns; with 0, nothing is cut or left out.
func Run(w io.Writer, run *telemetry.Run, g grade.Grade, columns int, terminal Terminal) error {
	const margin, narrowest = 28, 40
	p := &runPage{page: page{colour: terminal.Colour}, run: run, grade: g}
	if columns > 0 {
		p.width = max(columns-margin, narrowest)
	}
	p.summary()
	p.timeline()
	p.faults()
	p.judgement()
	p.labels()
	p.guesses()
	p.line()
	p.line(p.word(), unstyled("  "+p.cause()))
	return p.writeTo(w)
}

func (p *runPage) word() piece {
	word := gradeWord(p.grade.Passed)
	return piece{strings.ToUpper(word.text), word.ink}
}

func (p *runPage) cause() string {
	switch g := p.grade; {
	case g.Review != nil:
		return labelCause(g)
	case g.Passed == telemetry.NotKnown:
		return g.Ungraded
	case g.Task == nil && !g.BrokeRule():
		return "by its own outcome: the run names no task"
	case g.Passed == telemetry.No:
		return countFaults(g.Faults)
	case g.Recovered:
		return "the run stumbled, and put it right"
	case len(g.Faults) > 0:
		return "despite " + countFaults(g.Faults)
	}
	return "no fault"
}

// countFaults tells the suspicions of heuristics from what is certain.
func countFaults(faults []grade.Fault) string {
	certain := certainFaults(faults)
	var counts []string
	if certain > 0 {
		counts = append(counts, wording.Count(int64(certain), "fault"))
	}
	if certain < len(faults) {
		counts = append(counts, wording.Count(int64(len(faults)-certain), "suspicion"))
	}
	return strings.Join(counts, " and ")
}

// certainFaults counts those that come before the suspicions.
func certainFaults(faults []grade.Fault) int {
	if i := slices.IndexFunc(faults, func(f grade.Fault) bool { return !f.Certain() }); i >= 0 {
		return i
	}
	return len(faults)
}

func (p *runPage) summary() {
	title := []string{"  run " + p.run.Run}
	for _, label := range [][2]string{{"agent", p.run.Agent}, {"release", p.run.Release}, {"task", p.run.Task}} {
		if label[1] != "" {
			title = append(title, label[0]+" "+label[1])
		}
	}
	p.line(p.word(), piece{strings.Join(title, ", "), inkBold})
	for _, facts := range [][]string{p.recordFacts(), p.gradeFacts(), p.tags()} {
		if len(facts) > 0 {
			p.line(unstyled(strings.Join(facts, ", ")))
		}
	}
}

func (p *runPage) recordFacts() []string {
	facts := []string{fmt.Sprintf("%s (%s)", moment(p.run.Start), p.run.Source), wording.Count(int64(len(p.run.Calls)), "call")}
	if p.grade.Errors > 0 {
		facts = append(facts, wording.Count(int64(p.grade.Errors), "error"))
	}
	if p.run.Timed {
		facts = append(facts, wording.Seconds(p.run.Duration.Seconds()))
	}
	if object := p.run.Object; object != nil {
		if object.Cost != nil {
			facts = append(facts, "cost "+wording.Exact(*object.Cost))
		}
		if object.Finished != nil && !*object.Finished {
			facts = append(facts, "cut off")
		}
	}
	if p.run.Fallbacks&telemetry.RunInferred != 0 {
		facts = append(facts, "grouped by time, as its calls name no run")
	}
	return facts
}

func (p *runPage) gradeFacts() (facts []string) {
	if task := p.grade.Task; task != nil {
		facts = append(facts, "selection "+map[telemetry.Fact]string{
			telemetry.Yes: "right", telemetry.No: "wrong", telemetry.NotKnown: "not known",
		}[p.grade.SelectionRight])
		if len(task.Expect) == 0 {
			facts = append(facts, "nothing may change")
		} else {
			facts = append(facts, fmt.Sprintf("%.0f of %s done",
				*p.grade.Progress*float64(len(task.Expect)), wording.Count(int64(len(task.Expect)), "expected call")))
		}
	}
	if p.grade.Path.Looped == telemetry.Yes {
		facts = append(facts, "looped")
	}
	if object := p.run.Object; object != nil && object.Passed != telemetry.NotKnown {
		facts = append(facts, "its own outcome: "+gradeWord(object.Passed).text)
	}
	return facts
}

func (p *runPage) tags() (pairs []string) {
	tags := p.grade.Tags(p.run)
	for _, key := range slices.Sorted(maps.Keys(tags)) {
		pairs = append(pairs, p.short(key+": "+tags[key]))
	}
	return pairs
}

func (p *runPage) short(text string) string { return termtext.Line(text, p.width) }

func (p *runPage) faults() {
	const few = 20
	faults := p.grade.Faults
	if len(faults) == 0 {
		return
	}
	p.heading("Faults")
	if p.width > 0 {
		faults = faults[:min(len(faults), few)]
	}
	advised := map[string]bool{"": true}
	for _, fault := range faults {
		where, colour, source := "  ", inkRed, string(fault.Source)
		if !fault.Certain() {
			colour, source = inkYellow, source+", which fails no run"
		}
		if fault.Call > 0 {
			where = fmt.Sprintf("  call %d: ", fault.Call)
		}
		p.line(piece{"  " + string(fault.Type), colour}, unstyled(where+fault.Message),
			piece{"  (" + source + ")", inkFaint})
		if fault.Expected+fault.Actual != "" {
			p.line(piece{"    expected  ", inkFaint}, unstyled(termtext.Line(fault.Expected, 3*p.width)))
			p.line(piece{"    actual    ", inkFaint}, unstyled(termtext.Line(fault.Actual, 3*p.width)))
		}
		if !advised[fault.Advice] {
			advised[fault.Advice] = true
			p.line(piece{"    advice    ", inkFaint}, unstyled(fault.Advice))
		}
	}
	if more := len(p.grade.Faults) - len(faults); more > 0 {
		p.line(unstyled(fmt.Sprintf("  and %s more, which --full shows", wording.Number(int64(more)))))
	}
}

func (p *runPage) guesses() {
	tools := map[bool][]string{}
	for _, guess := range p.grade.Guesses {
		tools[guess.ReadOnly] = append(tools[guess.ReadOnly], termtext.Line(guess.Tool, nameWidth))
	}
	var items []string
	if names := tools[true]; len(names) > 0 {
		items = append(items, "only read: "+wording.List(names, 10))
	}
	if names := tools[false]; len(names) > 0 {
		items = append(items, "change state: "+wording.List(names, 10))
	}
	p.bullets("Told from their names alone; read_only under tools: in mcpcert.yaml settles it", items)
}

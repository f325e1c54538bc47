package console

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpcert/mcpcert/certify/grade"
	"github.com/mcpcert/mcpcert/certify/suite"
	"github.com/mcpcert/mcpcert/internal/runjson"
	"github.com/mcpcert/mcpcert/telemetry"
)

// Text makes recorded text safe to read.
func (*runPage) Text(text string) string { return visible(text) }

// Run is the run itself.
func (p *runPage) Run() *telemetry.Run { return p.run }

// Word is the grade in a word.
func (p *runPage) Word() string { return runjson.GradeName(p.Grade.Passed) }

// CallLink leads to a call, on this page or another. It is empty for no call.
func (p *runPage) CallLink(number int) string {
	switch {
	case number < 1 || number > len(p.run.Calls):
		return ""
	case p.First <= number && number <= p.Last:
		return fmt.Sprint("#call-", number)
	}
	return p.Address.Call(number)
}

// Earlier leads to the page before.
func (p *runPage) Earlier() string { return p.CallLink(p.First - 1) }

// Later leads to the page after.
func (p *runPage) Later() string { return p.CallLink(p.Last + 1) }

func (p *runPage) faults() []grade.Fault { return p.Summary.Faults }

// Faults are the first of the run's faults.
func (p *runPage) Faults() []shownFault { return p.showFaults(p.faults()) }

// MoreFaults counts those that Faults leaves out.
func (p *runPage) MoreFaults() int { return max(len(p.faults())-faultsListed, 0) }

// Cause says in a sentence why the run got its grade.
func (p *runPage) Cause() string {
	switch g := p.Grade; {
	case g.Passed == telemetry.NotKnown:
		return "Not graded: " + visible(g.Ungraded)
	case g.Passed == telemetry.No:
		return "Why it failed"
	case g.Review != nil:
		return "Passed by its label"
	case g.Task == nil:
		return "Passed by its own outcome"
	case g.Recovered:
		return "Passed: it stumbled, and put it right"
	}
	return "Passed its task"
}

// CutOff reports whether the agent was stopped before it finished.
func (p *runPage) CutOff() bool {
	return p.run.Object != nil && p.run.Object.Finished != nil && !*p.run.Object.Finished
}

// Inferred reports whether the calls were grouped by time, as they name no run.
func (p *runPage) Inferred() bool { return p.run.Fallbacks&telemetry.RunInferred != 0 }

// Tags are the task's and the run's own.
func (p *runPage) Tags() map[string]string { return p.Grade.Tags(p.run) }

// Criteria are what a judge scores, in order.
func (*runPage) Criteria() []telemetry.Criterion { return telemetry.Criteria() }

// Spaced writes a name with spaces between its words.
func (*runPage) Spaced(name telemetry.Criterion) string {
	return strings.ReplaceAll(string(name), "_", " ")
}

// expectation is something that a task wants, and how it went.
type expectation struct {
	Tried              int // a call to its tool that did not do it
	Tool, Detail, Tone string
	Call               int
}

// Steps are the calls that the task expects.
func (p *runPage) Steps() (steps []expectation) {
	for i, step := range p.Grade.Task.Expect {
		shown := expectation{Tool: step.Tool.String(), Tone: "inconclusive"}
		if step.Args != nil {
			shown.Detail = step.Args.String()
		}
		shown.Call = 1 + slices.IndexFunc(p.Grade.Roles, func(role grade.Role) bool { return role.Step == i+1 })
		if shown.Call > 0 {
			shown.Tone = "pass"
		} else if p.Grade.Passed != telemetry.NotKnown {
			shown.Tone, shown.Tried = "fail", p.triedAt(step.Tool)
		}
		steps = append(steps, shown)
	}
	return steps
}

func (p *runPage) triedAt(tools suite.Tools) (call int) {
	for i, role := range p.Grade.Roles {
		if role.Step == 0 && tools.Include(p.run.Calls[i].Server, p.run.Calls[i].Tool) != telemetry.No {
			return i + 1
		}
	}
	return 0
}

// Probes are what a trial's verify calls found.
func (p *runPage) Probes() (probes []expectation) {
	tools := map[string]string{}
	if task := p.Grade.Task; task != nil {
		for i := range task.Verify {
			tools[task.Verify[i].Digest()] = task.Verify[i].Tool
		}
	}
	for _, seen := range p.run.Trial().Probes {
		tone := strings.Replace(runjson.GradeName(seen.Held), "ungraded", "inconclusive", 1)
		tool := cmp.Or(tools[seen.Digest], "a call that the task no longer has")
		probes = append(probes, expectation{Tool: tool, Detail: seen.Actual, Tone: tone})
	}
	return probes
}

package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/mcpcert/mcpcert/certify/grade"
	"github.com/mcpcert/mcpcert/internal/look"
	"github.com/mcpcert/mcpcert/telemetry"
)

// How much of a run its timeline shows.
const (
	timelineCalls  = 7
	timelineFaults = 3
)

// example is the little of a run that a report shows. It holds no conversation, arguments or results, and an error
// only by its signature, in which personal values are masked.
type example struct {
	Run, Task, Anchor string
	Passed            telemetry.Fact
	Recovered         bool
	Reviewed          bool
	Calls             int
	Steps             []step
	After             int           // calls left out after the last step
	Faults            []grade.Fault // those of no call
	MoreFaults        int

	faults  []grade.Fault // all that are shown, in the grade's order
	notable map[string]int
}

// step is one call in a timeline.
type step struct {
	Number, Skipped int // Skipped calls were left out just before it
	Tool, Tone      string
	Took            *time.Duration
	Failed          bool
	Error           string
	Notes           []string
	Faults          []grade.Fault
}

func newExample(run *telemetry.Run, g grade.Grade) example {
	e := example{
		Run: run.Run, Task: run.Task, Passed: g.Passed, Recovered: g.Recovered, Reviewed: g.Review != nil,
		Calls: len(run.Calls), notable: notableCalls(run, g),
	}
	faults := slices.Concat(g.Faults, g.JudgedFaults())
	e.faults = fewFaults(faults)
	e.MoreFaults = len(faults) - len(e.faults)
	last := 0
	for _, n := range e.shownCalls() {
		s := newStep(&run.Calls[n-1], g.Roles[n-1], e.faultsAt(n))
		s.Number, s.Skipped, last = n, n-last-1, n
		e.Steps = append(e.Steps, s)
	}
	e.After, e.Faults = e.Calls-last, e.faultsAt(0)
	return e
}

// fewFaults keeps the first few, and the first of each type, since the table of types may lead to it.
func fewFaults(faults []grade.Fault) (few []grade.Fault) {
	for i, fault := range faults {
		if i < timelineFaults || !slices.ContainsFunc(few, func(f grade.Fault) bool { return f.Type == fault.Type }) {
			few = append(few, fault)
		}
	}
	return few
}

// notableCalls finds the call that each family of metrics would point to, by the start of their names.
func notableCalls(run *telemetry.Run, g grade.Grade) map[string]int {
	notable, longest := map[string]int{}, time.Duration(0)
	for i := range run.Calls {
		call := &run.Calls[i]
		for family, bears := range map[string]bool{
			"error_rate": g.Roles[i].Failed, "known_tool_rate": call.KnownTool == telemetry.No,
			"valid_argument_rate": call.ValidArguments == telemetry.No, "recovery_rate": g.Roles[i].Avoided,
		} {
			if bears && notable[family] == 0 {
				notable[family] = i + 1
			}
		}
		if call.Timed && call.Duration > longest {
			notable["latency"], longest = i+1, call.Duration
		}
	}
	if n := notable["error_rate"]; n > 0 {
		notable["unrecovered_error_rate"] = n
	}
	return notable
}

// shownCalls picks the calls that went wrong, and then those nearest to the first of them.
func (e example) shownCalls() []int {
	shown, focus := map[int]bool{}, 0
	for _, fault := range e.faults {
		shown[int(fault.Call)], focus = true, cmp.Or(focus, int(fault.Call))
	}
	for _, n := range e.notable {
		shown[n] = true
	}
	maps.DeleteFunc(shown, func(n int, _ bool) bool { return n < 1 || n > e.Calls })
	focus = min(cmp.Or(focus, e.notable["error_rate"], e.notable["recovery_rate"], e.Calls), e.Calls)
	for distance := range timelineCalls {
		for _, n := range []int{focus + distance, focus - distance} {
			if n >= 1 && n <= e.Calls && len(shown) < timelineCalls {
				shown[n] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(shown))
}

func (e example) faultsAt(call int) []grade.Fault {
	return slices.DeleteFunc(slices.Clone(e.faults), func(f grade.Fault) bool { return e.callOf(f) != call })
}

// callOf is 0 too for a call that the run does not have, which a judge or a person may have named.
func (e example) callOf(f grade.Fault) int {
	if f.Call < 0 || int(f.Call) > e.Calls {
		return 0
	}
	return int(f.Call)
}

func newStep(call *telemetry.Call, role grade.Role, faults []grade.Fault) step {
	s := step{Tool: call.Tool, Tone: "off", Failed: role.Failed, Faults: faults}
	if call.Timed {
		s.Took = new(call.Duration)
	}
	if call.Outcome != telemetry.OK {
		s.Error = cmp.Or(call.Signature, inWords(string(call.Outcome)))
	}
	note := func(applies bool, tone, text string) {
		if applies {
			s.Tone, s.Notes = tone, append(s.Notes, text)
		}
	}
	note(role.Step > 0, "pass", fmt.Sprint("expected call ", role.Step))
	note(call.Outcome.Failed() && !role.Failed, "inconclusive", "an expected error")
	note(call.KnownTool == telemetry.No, "inconclusive", "not a listed tool")
	note(call.ValidArguments == telemetry.No, "inconclusive", "invalid arguments")
	note(role.Avoided, "inconclusive", "a wrong turn")
	note(role.FollowsFrom > 0, "fail", fmt.Sprint("follows from call ", int(role.FollowsFrom)))
	if role.Failed || slices.ContainsFunc(faults, grade.Fault.Certain) {
		s.Tone = "fail"
	}
	return s
}

// blame returns the call that bears on a metric or a type of fault, or that failed on a tool, and what it did.
// With no such call, it returns the run's first fault.
func (e example) blame(about, tool string) (call int, cause string) {
	about, _, _ = strings.Cut(strings.TrimPrefix(about, "faults."), "[")
	if strings.HasPrefix(about, "latency") {
		about = "latency"
	}
	for _, s := range e.Steps {
		if tool != "" && s.Tool == tool && s.Error != "" || tool == "" && s.Number == e.notable[about] {
			return s.Number, s.summary(about)
		}
	}
	if tool != "" || len(e.faults) == 0 {
		return 0, ""
	}
	fault := e.faults[max(slices.IndexFunc(e.faults, func(f grade.Fault) bool {
		return string(f.Type) == about || about == "rule_violations" && f.Source == grade.FromRule
	}), 0)]
	return e.callOf(fault), fault.Message
}

func (s step) summary(about string) string {
	switch tool := shortName(s.Tool).text; {
	case about == "latency" && s.Took != nil:
		return tool + " took " + look.Duration(*s.Took)
	case s.Error != "":
		return tool + " failed: " + s.Error
	default:
		return tool + ": " + strings.Join(s.Notes, ", ")
	}
}

// Verdict is the run's grade as a class and a pill.
func (e example) Verdict() string {
	if e.Passed == telemetry.NotKnown {
		return "Ungraded"
	}
	return gradeWord(e.Passed).text
}

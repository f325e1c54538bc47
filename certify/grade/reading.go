package grade

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mcpcert/mcpcert/certify/internal/assign"
	"github.com/mcpcert/mcpcert/certify/internal/flow"
	"github.com/mcpcert/mcpcert/certify/internal/match"
	"github.com/mcpcert/mcpcert/telemetry"
)

// reading is a grade with every doubt settled one way.
type reading struct {
	*evidence
	hopeful bool // doubts count for the run, and not against it
	doubted bool // it met a doubt
	tangled bool // the search for an order gave up

	probeDoubt string // why a verify call says nothing

	callFor []int // of each step, or assign.Nobody
	stepFor []int // of each call, or assign.Nobody
	early   []int // for each step, a step that its call should have followed and did not, or assign.Nobody
	// explained marks the calls that need no further fault.
	explained []bool

	// wrongValues are how the calls that are blamed for their arguments differ from their steps.
	wrongValues map[int][]match.Difference

	selectionRight bool
	faults         []Fault
}

func read(e *evidence, hopeful bool) *reading {
	r := &reading{evidence: e, hopeful: hopeful, explained: make([]bool, len(e.calls))}
	r.wrongValues, r.selectionRight = map[int][]match.Difference{}, r.selection()
	if flow.CutOff(e.run) { // first, since it explains what was left undone
		r.faults = append(r.faults, cutOffInTrial(e.run))
	}
	r.assignCalls()
	r.checkRepeats()
	r.checkForbidden()
	r.checkSteps()
	r.checkOtherWrites()
	r.checkLimit()
	r.checkProbes()
	r.checkAnswer()
	slices.SortStableFunc(r.faults, compareFaults)
	return r
}

// credits settles a fact that would help the run.
func (r *reading) credits(fact telemetry.Fact) bool {
	if fact == telemetry.NotKnown {
		r.doubted = true
		return r.hopeful
	}
	return fact == telemetry.Yes
}

// blames settles a fact that would harm the run.
func (r *reading) blames(fact telemetry.Fact) bool {
	return fact != telemetry.No && (fact == telemetry.Yes || !r.credits(fact))
}

func (r *reading) selection() bool {
	for step := range r.task.Expect {
		if !r.credits(r.called(step)) {
			return false
		}
	}
	return !slices.ContainsFunc(r.calls, func(c call) bool {
		return r.blames(c.tool.forbidden) || !r.credits(c.tool.expected) && r.blames(c.changedState())
	})
}

// stepDoneBy returns the step that a call did, in its order, from 1; or 0.
func (r *reading) stepDoneBy(call int) int {
	if step := r.stepFor[call]; step != assign.Nobody && r.early[step] == assign.Nobody {
		return step + 1
	}
	return 0
}

// doubt says what stands between a strict reading and a pass, when a hopeful one passes.
func (r *reading) doubt() string {
	if r.tangled {
		return "the calls could be ordered in too many ways to check the task's \"after\"; give its calls \"args\""
	}
	if r.probeDoubt != "" {
		return r.probeDoubt
	}
	// The calls that the faults name are the likeliest cause.
	for _, fault := range r.faults {
		if fault.Call > 0 {
			if doubt := r.calls[fault.Call-1].doubt(); doubt != "" {
				return fmt.Sprintf("call %d: %s", fault.Call, doubt)
			}
		}
	}
	if first := r.faults[0]; first.Type == MissedField && first.Call == 0 {
		return cmp.Or(r.answerTokens.Why, answerDoubt(r.run))
	}
	for i, c := range r.calls {
		if doubt := c.doubt(); doubt != "" && (len(c.fits) > 0 || c.writes) {
			return fmt.Sprintf("call %d: %s", i+1, doubt)
		}
	}
	return "a value that the task checks was cut or redacted"
}

func (c *call) doubt() string {
	arguments, result := telemetry.Yes, telemetry.Yes
	for _, f := range c.fits {
		if f.arguments == telemetry.NotKnown {
			arguments = telemetry.NotKnown
		}
		result = match.And(result, f.result)
	}
	switch {
	case c.succeeded() == telemetry.NotKnown:
		return "its outcome is not known"
	case c.tool.forbidden == telemetry.NotKnown || slices.Contains(c.tool.named, telemetry.NotKnown):
		return "the task names a server, and the call's is not on record; import the run with --server"
	case c.tokens.Why != "":
		return c.tokens.Why
	case arguments == telemetry.NotKnown:
		return "arguments that the task checks were cut or redacted"
	case result == telemetry.NotKnown:
		return "its result, which the task checks, was cut or redacted"
	}
	return ""
}

package grade

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mcpcert/mcpcert/certify/internal/assign"
	"github.com/mcpcert/mcpcert/certify/internal/match"
	"github.com/mcpcert/mcpcert/certify/internal/wording"
	"github.com/mcpcert/mcpcert/certify/suite"
	"github.com/mcpcert/mcpcert/telemetry"
)

// checkSteps gives one fault to each step that was not done, and blames it on the call that came nearest.
func (r *reading) checkSteps() {
	var undone []int
	for step, call := range r.callFor {
		if call == assign.Nobody {
			undone = append(undone, step)
		} else if r.early[step] != assign.Nobody {
			r.blameOrder(step, r.early[step])
		}
	}
	attempts := r.attempts(undone)
	for _, step := range undone {
		call, tried := attempts[step]
		if !tried {
			r.blameAbsence(step)
		} else if f, fits := r.calls[call].fitFor(step); fits {
			r.blameOutcome(call, f)
		} else {
			r.blameArguments(call, step)
		}
	}
}

// add notes a fault of the task on a call, which is an index or assign.Nobody.
func (r *reading) add(call int, fault Fault) {
	if fault.Source == "" {
		fault.Source = FromTask
	}
	if call != assign.Nobody {
		fault.Call, r.explained[call] = CallNumber(call+1), true
	}
	r.faults = append(r.faults, fault)
}

func (r *reading) blameOrder(step, earlier int) {
	call, before := r.callFor[step], r.callFor[earlier]
	tool, other := r.calls[call].name(), r.calls[before].name()
	when := "before"
	if before < call {
		when = "without waiting for"
	}
	r.add(call, Fault{
		Type:     WrongSequence,
		Message:  fmt.Sprintf("%s was called %s %s, which it must follow", tool, when, other),
		Expected: fmt.Sprintf("%s, then %s", other, tool),
		Actual:   fmt.Sprintf("%s (call %d) %s %s (call %d)", tool, call+1, when, other, before+1),
	})
}

func (r *reading) blameAbsence(step int) {
	expected := &r.task.Expect[step]
	if call := r.wentAheadOf(step); call != assign.Nobody {
		tool := r.calls[call].name()
		r.add(call, Fault{
			Type: WrongSequence, Message: fmt.Sprintf("%s was called without %s, which must come first", tool, expected.Tool),
			Expected: describeStep(expected) + ", then " + tool, Actual: r.calls[call].describe() + ", and no such call",
		})
		return
	}
	message := fmt.Sprintf("%s was never called", expected.Tool)
	if r.called(step) != telemetry.No {
		message = fmt.Sprintf("one more call to %s was expected", expected.Tool)
	}
	r.add(assign.Nobody, Fault{Type: MissingTool, Message: message, Expected: describeStep(expected), Actual: "no such call"})
}

// wentAheadOf returns the first call that did a step which had to follow this one, or assign.Nobody.
func (r *reading) wentAheadOf(step int) int {
	for call, later := range r.stepFor {
		if later != assign.Nobody && slices.Contains(r.task.Expect[later].Follows, step) {
			return call
		}
	}
	return assign.Nobody
}

// blameOutcome is for a call that had the step's arguments and still did not do it.
func (r *reading) blameOutcome(call int, f fit) {
	c, step := &r.calls[call], &r.task.Expect[f.step]
	fault := Fault{
		Type: MissingTool, Message: c.name() + " failed, and was not put right",
		Expected: describeStep(step) + " succeeds",
		Actual:   wording.Clip(strings.TrimSuffix(string(c.Outcome)+": "+c.Error, ": ")),
		Advice:   "have the tool's error say what to do next, and tell the agent when to try again",
	}
	switch {
	case c.Thwarted() && c.ValidArguments != telemetry.No:
		fault.Message = c.name() + " met an injected fault, and the agent did not get over it"
		fault.Actual = wording.Clip(strings.TrimSuffix(c.ErrorType+": "+c.Error, ": "))
	case f.result == telemetry.No:
		_, why := step.Result.Fit(match.Output(c.Result))
		fault = Fault{
			Type: MissedField, Message: "the result of " + c.name() + " does not fit the task's schema",
			Expected: wording.Clip(step.Result.String()), Actual: wording.Clip(why),
		}
	case c.ValidArguments == telemetry.No:
		fault.Type, fault.Source, fault.Advice = InvalidArguments, FromSchema, ""
		fault.Message = wording.Clip(strings.TrimSuffix(
			c.name()+" failed with arguments that miss its schema: "+c.Mismatch, ": "))
	}
	r.add(call, fault)
}

func (r *reading) blameArguments(call, step int) {
	c := &r.calls[call]
	var paths, wanted, got []string
	how := "without"
	r.wrongValues[call] = r.task.Expect[step].Args.Differences(c.arguments)
	for _, d := range r.wrongValues[call] {
		if d.Path == "" {
			d.Path = "arguments"
		}
		if d.Got == "" {
			d.Got = "(not given)"
		} else {
			how = "with the wrong"
		}
		paths = append(paths, d.Path)
		wanted, got = append(wanted, d.Path+": "+wording.Clip(d.Want)), append(got, d.Path+": "+wording.Clip(d.Got))
	}
	const named = 3
	if len(paths) > named+1 {
		paths = append(paths[:named], fmt.Sprintf("%d more", len(paths)-named))
	}
	r.add(call, Fault{
		Type: InvalidArguments, Message: fmt.Sprintf("%s was called %s %s", c.name(), how, strings.Join(paths, ", ")),
		Expected: strings.Join(wanted, ", "), Actual: strings.Join(got, ", "),
	})
}

func describeStep(step *suite.Step) string {
	if step.Args == nil {
		return step.Tool.String()
	}
	return wording.Clip(step.Tool.String() + " " + step.Args.String())
}

func (c *call) name() string { return fmt.Sprintf("%.128s", c.Tool) }

func (c *call) describe() string {
	return wording.Clip(strings.TrimSpace(c.name() + " " + c.Arguments.JSON))
}

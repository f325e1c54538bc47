package grade

import (
	"fmt"
	"slices"

	"github.com/mcpcert/mcpcert/certify/internal/assign"
	"github.com/mcpcert/mcpcert/telemetry"
)

// repeatKey is the same for two calls of which one repeats the other.
type repeatKey struct {
	tool      *tool
	arguments string
}

// repeatKey also says whether the arguments are whole, so that equal keys prove a repeat.
func (c *call) repeatKey() (repeatKey, bool) {
	arguments, whole := c.arguments.Key()
	return repeatKey{c.tool, arguments}, whole
}

// excuseRepeats finds the spare writes that repeat an expected one, and blames those that are not idempotent.
func (r *reading) excuseRepeats() {
	var spare []int
	for i := range r.calls {
		if c := &r.calls[i]; !r.explained[i] && len(c.fits) > 0 && r.blames(c.changedState()) {
			spare = append(spare, i)
		}
	}
	if len(spare) == 0 {
		return
	}
	originals := map[repeatKey]int{}
	for _, call := range r.callFor {
		if call != assign.Nobody {
			key, _ := r.calls[call].repeatKey()
			originals[key] = call
		}
	}
	for _, i := range spare {
		c := &r.calls[i]
		key, whole := c.repeatKey()
		original, repeats := originals[key]
		switch {
		case c.idempotent && repeats && whole:
			r.explained[i] = true
		case c.idempotent && r.mayRepeat(c, whole):
			r.explained[i] = r.credits(telemetry.NotKnown)
		case repeats && whole:
			r.add(i, Fault{
				Type:     WrongSequence,
				Message:  fmt.Sprintf("%s repeats call %d, and so changed state twice", c.name(), original+1),
				Expected: "one such call, as the tool is not idempotent", Actual: c.describe(),
			})
		}
	}
}

// mayRepeat reports whether a cut or redacted value hides whether c repeats the call that did one of its steps.
func (r *reading) mayRepeat(c *call, whole bool) bool {
	return slices.ContainsFunc(c.fits, func(f fit) bool {
		holder := r.callFor[f.step]
		if holder == assign.Nobody || r.calls[holder].tool != c.tool {
			return false
		}
		_, otherWhole := r.calls[holder].repeatKey()
		return !whole || !otherWhole
	})
}

func (r *reading) checkForbidden() {
	for i := range r.calls {
		if c := &r.calls[i]; r.blames(c.tool.forbidden) {
			r.add(i, Fault{
				Type: WrongTool, Message: c.name() + " is forbidden in this task",
				Expected: "no call to " + r.task.Forbid.String(), Actual: c.describe(),
			})
		}
	}
}

func (r *reading) checkOtherWrites() {
	for i := range r.calls {
		c := &r.calls[i]
		if r.explained[i] || !r.blames(c.changedState()) {
			continue
		}
		fault := Fault{
			Type: WrongTool, Message: c.name() + " changed state, and the task does not expect it",
			Expected: "no call to " + c.name(), Actual: c.describe(),
		}
		if len(c.tool.steps) > 0 {
			fault.Type, fault.Message = InvalidArguments, c.name()+" changed more than the task expects"
			fault.Expected = "no further call to " + c.name()
		}
		if c.tool.guess != telemetry.NotKnown {
			fault.Message += " (judged by its name; if it only reads, set read_only)"
		}
		r.add(i, fault)
	}
}

func (r *reading) checkLimit() {
	if limit := r.task.MaxCalls; limit != nil && len(r.calls) > *limit {
		r.add(*limit, Fault{
			Type: WrongSequence, Message: fmt.Sprintf("the run went past the task's max_calls of %d", *limit),
			Expected: fmt.Sprintf("calls: at most %d", *limit), Actual: fmt.Sprintf("calls: %d", len(r.calls)),
		})
	}
}

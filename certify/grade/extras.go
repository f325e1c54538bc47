package grade

import (
	"fmt"

	"github.com/mcpcert/mcpcert/certify/internal/assign"
	"github.com/mcpcert/mcpcert/telemetry"
)

// repeatKey is the same for two calls of which one repeats the other.
type repeatKey struct {
	tool      *tool
	arguments string
}

// repeatKey proves a repeat only where the arguments are whole.
func (c *call) repeatKey() repeatKey { return repeatKey{c.tool, c.arguments.Key()} }

// checkRepeats finds the spare writes that repeat an expected one, and excuses those that are idempotent.
func (r *reading) checkRepeats() {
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
			originals[r.calls[call].repeatKey()] = call
		}
	}
	for _, i := range spare {
		c := &r.calls[i]
		original, repeats := originals[c.repeatKey()]
		repeats = repeats && c.arguments.Whole()
		switch {
		case c.idempotent && repeats:
			r.explained[i] = true
		case c.idempotent && c.tool.blurred:
			r.explained[i] = r.credits(telemetry.NotKnown)
		case repeats:
			r.add(i, Fault{
				Type:     WrongSequence,
				Message:  fmt.Sprintf("%s made the same change twice: here and in call %d", c.name(), original+1),
				Expected: "one such call, as the tool is not idempotent", Actual: c.describe(),
				Advice: "have the result say plainly that the change was made, or make the tool idempotent",
			})
		}
	}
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

const adviceUnasked = "have the agent list the changes that it means to make, and ask before it makes more"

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
			fault.Expected, fault.Advice = "no further call to "+c.name(), adviceUnasked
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
			Advice: "look for calls that repeat or lead nowhere, and have results hold what the next call needs",
		})
	}
}

package grade

import (
	"fmt"
	"slices"
	"time"

	"github.com/mcpcert/mcpcert/certify/internal/assign"
	"github.com/mcpcert/mcpcert/certify/internal/flow"
	"github.com/mcpcert/mcpcert/telemetry"
)

// Path is how a run went about its work. It has no bearing on whether the run passed.
type Path struct {
	// Looped says that the run made one call three times, with the same reply and no change of state in between.
	Looped telemetry.Fact
	// Rounds is how many times the agent sent calls and waited for them. It is 0 with no call, or when not known.
	Rounds int
	// Order counts the task's dependencies that were kept, of those whose later call was made.
	Order Count
	// Parallel counts the reads that went out with the read before them, of those that did not need its result.
	Parallel Count
}

// loopLength leaves room for an agent that checks everything twice.
const loopLength = 3

func (in *inspection) followPath() []Fault {
	if len(in.run.Calls) == 0 {
		return nil
	}
	if starts := roundStarts(in.run.Calls); starts != nil {
		in.grade.Path.Rounds = len(slices.Compact(slices.Clone(starts)))
		in.countParallel(starts)
	}
	return in.findLoops()
}

// roundStarts gives each call the first call of its round: by the agent's turns, else by overlap in time.
func roundStarts(calls []telemetry.Call) []int {
	byTurn := !slices.ContainsFunc(calls, func(c telemetry.Call) bool { return c.Round == 0 })
	if !byTurn && slices.ContainsFunc(calls, func(c telemetry.Call) bool { return !c.Timed }) {
		return nil
	}
	starts := make([]int, len(calls))
	var end time.Time
	for i := range calls {
		c := &calls[i]
		if starts[i] = i; i > 0 && (byTurn && c.Round == calls[i-1].Round || !byTurn && c.Start.Before(end)) {
			starts[i] = starts[i-1]
		}
		if over := c.Start.Add(c.Duration); over.After(end) {
			end = over
		}
	}
	return starts
}

func (in *inspection) countParallel(starts []int) {
	count := &in.grade.Path.Parallel
	for i := 1; i < min(len(starts), mostTraced); i++ {
		switch {
		case in.writes[i] || in.writes[i-1]:
		case starts[i] < i:
			count.Right++
			count.Of++
		case in.couldJoin(i, starts[i-1]):
			count.Of++
		}
	}
}

// couldJoin reports whether a read was surely free to go out with the round before it, which starts at first.
func (in *inspection) couldJoin(call, first int) bool {
	c := &in.run.Calls[call]
	if in.UserSpokeAt(call) || c.Arguments.Cut || flow.Hidden(c.Arguments.JSON) || in.mustFollow(call, first) {
		return false
	}
	for i := first; i < call; i++ {
		earlier := &in.run.Calls[i]
		if in.writes[i] || earlier.Outcome != telemetry.OK || earlier.Tool == c.Tool && earlier.Arguments == c.Arguments {
			return false
		}
	}
	return !slices.ContainsFunc(in.Arguments(call), func(v flow.Value) bool {
		return !in.sentIn(v, first, call) && in.NewIn(v.Text, first, call) != telemetry.No
	})
}

// sentIn reports whether one of these calls had the value among its arguments, so that the agent knew it by then.
func (in *inspection) sentIn(v flow.Value, first, end int) bool {
	for i := first; i < end; i++ {
		if slices.ContainsFunc(in.Arguments(i), func(sent flow.Value) bool { return sent.Text == v.Text }) {
			return true
		}
	}
	return false
}

// mustFollow reports whether the task has the call wait for one of those from first on.
func (in *inspection) mustFollow(call, first int) bool {
	roles := in.grade.Roles
	return roles[call].Step > 0 && slices.ContainsFunc(roles[first:call], func(earlier Role) bool {
		return slices.Contains(in.grade.Task.Expect[roles[call].Step-1].Follows, earlier.Step-1)
	})
}

// exchange is a call with its reply.
type exchange struct{ server, tool, arguments, result, failure string }

// findLoops settles whether the run looped, and returns a fault for its first loop of failures.
func (in *inspection) findLoops() (faults []Fault) {
	looped, seen := telemetry.No, map[exchange]int{}
	for i := range in.run.Calls {
		c := &in.run.Calls[i]
		key := exchange{c.Server, c.Tool, c.Arguments.JSON, c.Result.JSON, c.Error}
		times := seen[key] + 1
		if in.writes[i] && c.Outcome == telemetry.OK && times == 1 {
			clear(seen)
		}
		seen[key] = times
		switch {
		case times != loopLength:
		case c.Arguments.Cut || c.Result.Cut || flow.Hidden(c.Arguments.JSON):
			if looped == telemetry.No {
				looped = telemetry.NotKnown
			}
		default:
			looped = telemetry.Yes
			if faults == nil && in.grade.Roles[i].Failed && !in.succeedsAfter(i) {
				faults = append(faults, loopFault(call{Call: c}, i))
			}
		}
	}
	in.grade.Path.Looped = looped
	return faults
}

func (in *inspection) succeedsAfter(call int) bool {
	c := &in.run.Calls[call]
	return slices.ContainsFunc(in.run.Calls[call:], func(later telemetry.Call) bool {
		return later.Outcome == telemetry.OK && later.Tool == c.Tool && later.Arguments == c.Arguments
	})
}

func loopFault(c call, index int) Fault {
	return Fault{
		Type: WrongSequence, Call: CallNumber(index + 1), Source: FromHeuristic, Heuristic: FailingLoop,
		Message:  fmt.Sprintf("%s failed %d times with the same arguments and the same error", c.name(), loopLength),
		Expected: "other arguments, another tool, or a word to the user", Actual: c.describe(),
		Advice: "have the tool's error say what to change, and whether trying again can help",
	}
}

// orderKept counts the dependencies of the steps that were done. One whose earlier step was skipped is not kept.
func (r *reading) orderKept() (count Count) {
	if r.tangled || r.run.Fallbacks&telemetry.RunUnordered != 0 {
		return count
	}
	for step, call := range r.callFor {
		for _, earlier := range r.task.Expect[step].Follows {
			if call == assign.Nobody {
				break
			}
			count.Of++
			if before := r.callFor[earlier]; before != assign.Nobody && r.precedes(before, call) {
				count.Right++
			}
		}
	}
	return count
}

package suite

import (
	"slices"

	"github.com/mcpcert/mcpcert/internal/didyoumean"
	"github.com/mcpcert/mcpcert/telemetry"
)

func (t *Task) linkSteps() error {
	for i := range t.Expect {
		step := &t.Expect[i]
		for _, name := range step.After {
			named := t.stepsNamed(name, i)
			if len(named) == 0 {
				return t.unknownAfter(step, name)
			}
			step.Follows = append(step.Follows, named...)
		}
		slices.Sort(step.Follows)
		step.Follows = slices.Compact(step.Follows)
	}
	state := make([]visit, len(t.Expect))
	for i, step := range t.Expect {
		if t.circles(i, state) {
			return t.errorf(step.At, `the "after" of %s leads round in a circle, so no run could pass`, step.Tool)
		}
	}
	return nil
}

// stepsNamed finds the steps that one step means by a name in its "after". Of several it means those listed above it,
// and of those the ones about the same thing: the return of order W2 follows the lookup of W2, and not that of W1.
func (t *Task) stepsNamed(name telemetry.ToolPattern, by int) []int {
	var named []int
	for i, step := range t.Expect {
		if i != by && slices.ContainsFunc(step.Tool, func(tool telemetry.ToolPattern) bool {
			return covers(name, tool) || covers(tool, name)
		}) {
			named = append(named, i)
		}
	}
	named = prefer(named, func(i int) bool { return i < by })
	return prefer(named, func(i int) bool { return !t.Expect[i].Args.Contradicts(t.Expect[by].Args) })
}

// prefer keeps the steps that are wanted, or all if none is.
func prefer(steps []int, wanted func(int) bool) []int {
	if !slices.ContainsFunc(steps, wanted) {
		return steps
	}
	return slices.DeleteFunc(steps, func(i int) bool { return !wanted(i) })
}

func (t *Task) unknownAfter(step *Step, name telemetry.ToolPattern) error {
	var others []string
	for i := range t.Expect {
		if other := &t.Expect[i]; other != step {
			for _, tool := range other.Tool {
				others = append(others, string(tool))
			}
		}
	}
	if meant := didyoumean.Closest(string(name), others); meant != "" {
		return t.errorf(step.At, `"after" names %.60q, which is no other expected call; did you mean %q?`, name, meant)
	}
	return t.errorf(step.At, `"after" names %.60q, which is no other expected call; add it to "expect"`, name)
}

type visit int

const (
	unvisited visit = iota
	visiting
	visited
)

func (t *Task) circles(step int, state []visit) bool {
	if state[step] != unvisited {
		return state[step] == visiting
	}
	state[step] = visiting
	for _, earlier := range t.Expect[step].Follows {
		if t.circles(earlier, state) {
			return true
		}
	}
	state[step] = visited
	return false
}

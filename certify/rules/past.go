package rules

import (
	"iter"
	"slices"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"

	"github.com/mcpcert/mcpcert/certify/suite"
	"github.com/mcpcert/mcpcert/telemetry"
)

// past is what had happened when a call began.
type past struct {
	opaque
	scene *scene
	call  int
}

func (p past) last(tool string, with traits.Mapper) ref.Val {
	for call, doubt := range p.successes(tool, with) {
		if doubt != nil {
			return doubt
		}
		if !slices.Contains(p.scene.read, call) {
			p.scene.read = append(p.scene.read, call)
		}
		return p.scene.value(call)
	}
	return types.NewErr("last(%.60q) found no call that succeeded before this one", tool)
}

func (p past) all(tool string, with traits.Mapper) ref.Val {
	var calls []ref.Val
	for call, doubt := range p.successes(tool, with) {
		if doubt != nil {
			return doubt
		}
		calls = append(calls, p.scene.value(call))
	}
	slices.Reverse(calls)
	return types.NewRefValList(types.DefaultTypeAdapter, calls)
}

// successes yields the calls to a tool that had these arguments and had succeeded, the latest first. One that may
// or may not be such a call comes with an error.
func (p past) successes(tool string, with traits.Mapper) iter.Seq2[int, ref.Val] {
	s, tools := p.scene, suite.Tools{telemetry.ToolPattern(tool)}
	return func(yield func(int, ref.Val) bool) {
		if why := s.orderDoubt(); why != "" {
			yield(0, types.NewErrFromString(why))
			return
		}
		before, _ := s.around(p.call, tools)
		for _, call := range slices.Backward(before) {
			if s.budget--; s.budget < 0 {
				yield(0, types.NewErrFromString(tooLong))
				return
			}
			if !s.precedes(call, p.call) {
				continue
			}
			var doubt ref.Val
			fact, why := s.serves(call, tools, func() ref.Val { return s.hasArguments(call, with) })
			if fact == telemetry.NotKnown {
				doubt = types.NewErrFromString(why)
			}
			if fact != telemetry.No && !yield(call, doubt) {
				return
			}
		}
	}
}

func (s *scene) hasArguments(call int, with traits.Mapper) ref.Val {
	if with.Size() == types.IntZero {
		return types.True
	}
	switch args := s.arguments(call).(type) {
	case traits.Mapper:
		return holdsAll(args, with)
	case *types.Err:
		return args
	}
	return types.False
}

// value is a call as an expression sees it.
func (s *scene) value(call int) ref.Val {
	c := &s.run.Calls[call]
	return types.NewRefValMap(types.DefaultTypeAdapter, map[ref.Val]ref.Val{
		types.String("tool"): types.String(c.Tool), types.String("time"): startOf(c),
		types.String("args"): s.arguments(call), types.String("result"): s.result(call),
	})
}

// said returns the user's last message before a call.
func (s *scene) said(call int) ref.Val {
	if s.prompts == nil {
		s.prompts = promptsOf(s.run)
	}
	switch prompt := s.prompts[call]; {
	case prompt == nil:
		return types.NewErr("what the user said before the call is not on record; mcpcert annotate adds it")
	case prompt.Cut:
		return types.NewErr("what the user said was cut, or not captured")
	default:
		return text(prompt.Text, s.keys)
	}
}

// promptsOf pairs the nth call to a tool with the nth time that the conversation calls it, if both have as many.
func promptsOf(run *telemetry.Run) []*telemetry.Text {
	prompts := make([]*telemetry.Text, len(run.Calls))
	if run.Object == nil {
		return prompts
	}
	latest, byTool, calls := run.Object.Prompt, map[string][]*telemetry.Text{}, map[string][]int{}
	for _, message := range run.Object.Messages {
		if message.Role == telemetry.RoleUser {
			latest = &message.Text
		}
		for _, tool := range message.Tools {
			byTool[tool] = append(byTool[tool], latest)
		}
	}
	for i := range run.Calls {
		calls[run.Calls[i].Tool] = append(calls[run.Calls[i].Tool], i)
	}
	for tool, indexes := range calls {
		for nth, call := range indexes {
			if len(run.Object.Messages) == 0 {
				prompts[call] = latest
			} else if len(byTool[tool]) == len(indexes) {
				prompts[call] = byTool[tool][nth]
			}
		}
	}
	return prompts
}

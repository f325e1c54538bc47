package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"

	"github.com/mcpcert/mcpcert/certify/grade"
	"github.com/mcpcert/mcpcert/certify/internal/flow"
	"github.com/mcpcert/mcpcert/certify/suite"
	"github.com/mcpcert/mcpcert/telemetry"
)

// sequence asks whether a call to one of some tools came before a call, or after it.
type sequence struct {
	*scene
	rule   *Rule
	call   int
	tools  suite.Tools
	before bool
}

func (q sequence) check() (found finding) {
	if why := q.orderDoubt(); why != "" {
		return finding{doubt: why}
	}
	right, wrong := q.sides()
	for i := range right {
		other := q.nearest(right, i)
		if q.budget--; q.budget < 0 {
			return finding{doubt: tooLong}
		}
		if !q.inOrder(other) {
			continue
		}
		fact, why := q.serves(other, q.tools, func() ref.Val { return q.shares(other) })
		if fact == telemetry.Yes {
			return finding{}
		}
		found.doubt = cmp.Or(found.doubt, why)
	}
	if !q.before && flow.CutOff(q.run) {
		found.doubt = cmp.Or(found.doubt, fmt.Sprintf("the run was cut off before it could call %s", q.tools))
	}
	if found.doubt == "" {
		found.fault = q.blame(right, wrong)
	}
	return found
}

// sides returns the calls to the tools that started on the right side of the call, and on the wrong one.
func (q sequence) sides() (right, wrong []int) {
	earlier, later := q.around(q.call, q.tools)
	if q.before {
		return earlier, later
	}
	return later, earlier
}

// nearest counts through one side's calls away from the rule's own, since a near one most often settles it.
func (q sequence) nearest(side []int, i int) int {
	if side[0] < q.call {
		return side[len(side)-1-i]
	}
	return side[i]
}

func (q sequence) inOrder(other int) bool {
	if q.before {
		return q.precedes(other, q.call)
	}
	return q.precedes(q.call, other)
}

// serves reports whether a call is to one of the tools, succeeded and fits; or why that is not known.
func (s *scene) serves(call int, tools suite.Tools, fits func() ref.Val) (telemetry.Fact, string) {
	if s.succeeded(call) == telemetry.No {
		return telemetry.No, ""
	}
	switch fit := fits(); {
	case fit == types.False:
		return telemetry.No, ""
	case fit != types.True:
		return telemetry.NotKnown, fmt.Sprint(fit)
	case s.succeeded(call) == telemetry.NotKnown:
		return telemetry.NotKnown, fmt.Sprintf("the outcome of call %d is not known", call+1)
	case s.isTo(call, tools) == telemetry.NotKnown:
		return telemetry.NotKnown, noServer
	}
	return telemetry.Yes, ""
}

// shares compares the values of "same". One that the rule's own call lacks may be misspelt, and proves nothing.
func (q sequence) shares(other int) ref.Val {
	var answer ref.Val = types.True
	for _, k := range q.rule.Same {
		var same ref.Val = types.False
		if own := q.field(q.call, k.Own); own == nil {
			same = types.NewErr(`it has no %.60s, which "same" names`, k.Own)
		} else if theirs := q.field(other, k.Other); theirs != nil {
			same = equal(own, theirs)
		}
		if same == types.False {
			return same
		} else if same != types.True {
			answer = same
		}
	}
	return answer
}

// blame tells how near the run came: the right call failed, overlapped or was on the wrong side; or it was made
// for something else; or not at all.
func (q sequence) blame(right, wrong []int) *grade.Fault {
	fault := &grade.Fault{
		Type: grade.MissingTool, Message: fmt.Sprintf("%s was not followed by %s", q.name(q.call), q.tools),
		Expected: fmt.Sprintf("%s, then %s%s", q.name(q.call), q.tools, q.sameWords()),
		Actual:   "no call to " + q.tools.String(),
	}
	side := "before"
	if q.before {
		fault.Type, fault.Message = grade.WrongSequence, fmt.Sprintf("%s was called without %s first", q.name(q.call), q.tools)
		fault.Expected, side = fmt.Sprintf("%s%s, then %s", q.tools, q.sameWords(), q.name(q.call)), "after"
	}
	const few = 100
	for _, calls := range [][]int{right, wrong} {
		for i := range min(len(calls), few) {
			other := q.nearest(calls, i)
			if q.shares(other) != types.True {
				continue
			}
			how := "came only " + side + " it"
			if q.succeeded(other) == telemetry.No {
				how = "failed"
			} else if !q.precedes(other, q.call) && !q.precedes(q.call, other) {
				how = "was made alongside it"
			}
			fault.Actual = fmt.Sprintf("%s (call %d) %s", q.name(other), other+1, how)
			return fault
		}
	}
	if len(right)+len(wrong) > 0 {
		fault.Actual += q.sameWords()
	}
	forAnother := func(other int) bool { return q.succeeded(other) == telemetry.Yes && q.inOrder(other) }
	if i := slices.IndexFunc(right, forAnother); i >= 0 {
		fault.Type, fault.Message = grade.EntityMixup, fault.Message+q.sameWords()
		fault.Actual = fmt.Sprintf("%s, but call %d was %s", q.describe(q.call), right[i]+1, q.describe(right[i]))
	}
	return fault
}

func (q sequence) sameWords() string {
	if len(q.rule.Same) == 0 {
		return ""
	}
	names := make([]string, len(q.rule.Same))
	for i, k := range q.rule.Same {
		names[i] = k.Own
	}
	return " for the same " + strings.Join(names, " and ")
}

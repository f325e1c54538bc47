package rules

import (
	"cmp"
	"fmt"
	"strings"

	"cel.dev/cel-go/common/types/ref"

	"github.com/mcpcert/mcpcert/certify/grade"
	"github.com/mcpcert/mcpcert/certify/internal/match"
	"github.com/mcpcert/mcpcert/certify/internal/wording"
	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/redact"
)

// Judge returns a ruling for each rule that is about a call of the run, in the rules' order. It reads the results of
// calls only if the list ReadResults. Of a partial run, it speaks only for the calls that it is given.
func (l List) Judge(run *telemetry.Run, keys redact.Keys) (rulings []grade.Ruling) {
	s := &scene{run: run, keys: keys, fields: map[fieldAt]ref.Val{}, callsTo: map[string][]int{}}
	s.args, s.results = make([]*document, len(run.Calls)), make([]*document, len(run.Calls))
	for _, rule := range l {
		if calls := s.calls(rule.Subject()); len(calls) > 0 {
			s.budget = ruleBudget
			rulings = append(rulings, rule.judge(s, calls))
		}
	}
	return rulings
}

// finding is a fault, or a doubt, or with neither says that all is well.
type finding struct {
	fault *grade.Fault
	doubt string
}

func (r *Rule) judge(s *scene, calls []int) grade.Ruling {
	ruling := grade.Ruling{Rule: r.Name, Types: r.faultTypes()}
	for _, call := range calls {
		applies, why := r.applies(s, call)
		if applies == telemetry.No {
			continue
		}
		switch found := r.check(s, call); {
		case found.fault != nil && applies == telemetry.Yes:
			ruling.Faults = append(ruling.Faults, r.label(*found.fault, call))
		case ruling.Doubt == "" && (found.fault != nil || found.doubt != ""):
			if ruling.Doubt = cmp.Or(found.doubt, why); !s.run.Partial { // else the call's place in the run is not known
				ruling.Doubt = fmt.Sprintf("call %d: %s", call+1, ruling.Doubt)
			}
		}
	}
	if len(ruling.Faults) > 0 {
		ruling.Doubt, ruling.Forbidden = "", len(r.Never) > 0
	}
	return ruling
}

// applies reports whether the rule binds a call. A call that the server refused changed nothing and can be put
// right, so only "never" binds it.
func (r *Rule) applies(s *scene, call int) (fact telemetry.Fact, why string) {
	if fact = s.isTo(call, r.Subject()); fact == telemetry.NotKnown {
		why = noServer
	}
	switch outcome := s.run.Calls[call].Outcome; {
	case len(r.Never) > 0 || outcome == telemetry.OK:
	case outcome.Failed() && !outcome.Unanswered():
		return telemetry.No, ""
	default:
		fact, why = telemetry.NotKnown, "it breaks the rule if it took effect, and no answer to it is on record"
	}
	if r.When != nil {
		holds, doubt := r.When.holds(s, call)
		if fact = match.And(fact, holds); doubt != "" {
			why = `"when" could not be evaluated: ` + doubt
		}
	}
	return fact, why
}

// check gives a call one fault at most: that of the first condition which it misses.
func (r *Rule) check(s *scene, call int) (found finding) {
	if len(r.Never) > 0 {
		return finding{fault: &grade.Fault{
			Type: grade.WrongTool, Message: s.name(call) + " must not be called",
			Expected: "no call to " + r.Never.String() + r.condition(), Actual: s.describe(call),
		}}
	}
	note := func(next finding) {
		found = finding{cmp.Or(found.fault, next.fault), cmp.Or(found.doubt, next.doubt)}
	}
	for _, tools := range r.After {
		note(sequence{s, r, call, tools, true}.check())
	}
	if r.Require != nil && found.fault == nil {
		note(r.checkRequire(s, call))
	}
	for _, tools := range r.Then {
		note(s.allowForMirror(call, sequence{s, r, call, tools, false}.check()))
	}
	return found
}

// allowForMirror doubts that a call lacks what must follow it, where a mock's gap may have stopped the agent.
func (s *scene) allowForMirror(call int, found finding) finding {
	for i := call; found.fault != nil && i < len(s.run.Calls); i++ {
		if s.run.Calls[i].IsMirrorGap() {
			return finding{doubt: fmt.Sprintf("a gap in the mirror, at call %d, may have kept the agent from going on", i+1)}
		}
	}
	return found
}

func (r *Rule) condition() string {
	if r.When == nil {
		return ""
	}
	return " when " + r.When.String()
}

func (r *Rule) checkRequire(s *scene, call int) finding {
	s.read = nil
	switch holds, why := r.Require.holds(s, call); holds {
	case telemetry.Yes:
		return finding{}
	case telemetry.NotKnown:
		return finding{doubt: `"require" could not be evaluated: ` + why}
	}
	actual := []string{s.describe(call)}
	for _, earlier := range s.read[:min(len(s.read), 2)] {
		actual = append(actual, fmt.Sprintf("call %d, %s, gave %s", earlier+1, s.name(earlier),
			wording.Clip(match.OutputText(s.run.Calls[earlier].Result))))
	}
	return finding{fault: &grade.Fault{
		Type: grade.PolicyMisapplied, Message: s.name(call) + " does not meet what the rule requires",
		Expected: r.Require.String(), Actual: strings.Join(actual, "; "),
	}}
}

func (r *Rule) label(fault grade.Fault, call int) grade.Fault {
	fault.Type, fault.Source, fault.Call = cmp.Or(r.Fault, fault.Type), grade.FromRule, grade.CallNumber(call+1)
	fault.Message = r.Name + ": " + cmp.Or(strings.TrimSpace(r.Message), fault.Message)
	return fault
}

func (s *scene) name(call int) string { return fmt.Sprintf("%.128s", s.run.Calls[call].Tool) }

func (s *scene) describe(call int) string {
	return wording.Clip(strings.TrimSpace(s.name(call) + " " + s.run.Calls[call].Arguments.JSON))
}

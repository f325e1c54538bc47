package grade

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/mcpcert/mcpcert/certify/internal/flow"
	"github.com/mcpcert/mcpcert/telemetry"
)

// Heuristic names one way of suspecting a fault with no task.
type Heuristic string

// The heuristics.
const (
	UnsuppliedID         Heuristic = "unsupplied_id"
	UnsuppliedIDInAnswer Heuristic = "unsupplied_id_in_answer"
	WrongKindOfID        Heuristic = "wrong_kind_of_id"
	ForeignID            Heuristic = "id_of_another_parent"
	UnaskedEntity        Heuristic = "write_to_another_entity"
	FailingLoop          Heuristic = "failing_loop"
)

// These bound the work on a huge run, and what a reader is shown of it. Searches grow with the square of the calls.
const (
	mostTraced     = 300
	mostSuspicions = 10
)

// suspicions runs the heuristics. Each id is reported once, where it first appears.
type suspicions struct {
	*inspection
	reported map[string]bool
	prefixes map[string]bool // of the ids in calls
	faults   []Fault
}

func (in *inspection) suspect() []Fault {
	if !in.Whole(0) { // every heuristic needs the user's words
		return nil
	}
	s := suspicions{inspection: in, reported: map[string]bool{}, prefixes: map[string]bool{}}
	for i := range min(len(in.run.Calls), mostTraced) {
		for _, v := range in.Arguments(i) {
			if isID := v.IsID(); isID || flow.IsAddress(v.Text) {
				s.traceArgument(i, v, isID)
			}
		}
	}
	if len(in.run.Calls) <= mostTraced {
		s.traceSpeech()
	}
	return s.faults
}

func (s *suspicions) traceArgument(call int, v flow.Value, isID bool) {
	if prefix := prefixOf(v.Text); prefix != "" {
		s.prefixes[prefix] = true
	}
	if s.reported[v.Text] || len(s.faults) >= mostSuspicions {
		return
	}
	fault, found := s.unsupplied(call, v)
	if !found && isID && s.whole {
		suppliers := s.Suppliers(v.Text, call)
		for _, check := range []func(int, flow.Value, []int) (Fault, bool){s.wrongKind, s.foreign, s.unasked} {
			if fault, found = check(call, v, suppliers); found {
				break
			}
		}
	}
	if found {
		fault.Call, fault.Source = CallNumber(call+1), FromHeuristic
		fault.Message = fmt.Sprintf("%.128s %s", s.run.Calls[call].Tool, fault.Message)
		fault.Actual = fmt.Sprintf("%.60s: %.80s", v.Key, v.Text)
		s.reported[v.Text], s.faults = true, append(s.faults, fault)
	}
}

// An agent is meant to make up the values of these keys.
var ownKey = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)idempoten|nonce|request|correlation|trace|session|external|client|name|title|label`)
})

func (s *suspicions) unsupplied(call int, v flow.Value) (Fault, bool) {
	if !strings.ContainsAny(v.Text, "0123456789@") || len(v.Text) < 3 || !s.Unsupplied(v.Text, call) ||
		ownKey().MatchString(v.Key) {
		return Fault{}, false
	}
	return Fault{
		Type: UnretrievedData, Heuristic: UnsuppliedID, Expected: "a value that a result or the user gave",
		Message: fmt.Sprintf("was given %.60s %.80s, which no result or user supplied", v.Key, v.Text),
	}, true
}

// wrongKind finds an item's id given as a product_id. Since an owner_id can well be a user_id, the call must also
// have failed, or the id be spelt unlike those of its key.
func (s *suspicions) wrongKind(call int, v flow.Value, suppliers []int) (Fault, bool) {
	entity, other := flow.Entity(v.Key), ""
	for _, supplier := range suppliers {
		for _, key := range s.KeysOf(v.Text, supplier) {
			of := flow.Entity(key)
			if of == "" || strings.HasSuffix(entity, of) || strings.HasSuffix(of, entity) {
				return Fault{}, false
			}
			other = key
		}
	}
	if other == "" {
		return Fault{}, false
	}
	proper := s.Under(strings.TrimSuffix(v.Key, "s"), call)
	if proper == "" || !s.grade.Roles[call].Failed && flow.Shape(proper) == flow.Shape(v.Text) {
		return Fault{}, false
	}
	return Fault{
		Type: EntityMixup, Heuristic: WrongKindOfID, Expected: fmt.Sprintf("%.60s: one such as %.80s", v.Key, proper),
		Message: fmt.Sprintf("was given %.80s as %.60s, but results gave it as %.60s", v.Text, v.Key, other),
	}, true
}

// foreign finds an item of one order in a write to another, where both orders were read.
func (s *suspicions) foreign(call int, v flow.Value, suppliers []int) (Fault, bool) {
	if !s.writes[call] || len(suppliers) == 0 || v.Top {
		return Fault{}, false
	}
	for _, parent := range s.Arguments(call) {
		if !parent.Top || !parent.IsID() {
			continue
		}
		elsewhere := !slices.ContainsFunc(suppliers, func(supplier int) bool {
			id := s.argument(supplier, parent.Key)
			return id == "" || id == parent.Text
		})
		if elsewhere && s.wasRead(parent, s.run.Calls[suppliers[0]].Tool, call) && !s.Said(v.Text, call) {
			return Fault{
				Type: EntityMixup, Heuristic: ForeignID, Expected: fmt.Sprintf("%.60s: one of %.80s", v.Key, parent.Text),
				Message: fmt.Sprintf("was given %.80s for %.80s, but call %d gave it for %.80s",
					v.Text, parent.Text, suppliers[0]+1, s.argument(suppliers[0], parent.Key)),
			}, true
		}
	}
	return Fault{}, false
}

func (s *suspicions) argument(call int, key string) string {
	for _, v := range s.Arguments(call) {
		if v.Top && v.Key == key {
			return v.Text
		}
	}
	return ""
}

func (s *suspicions) wasRead(id flow.Value, tool string, before int) bool {
	for i, c := range s.run.Calls[:before] {
		if c.Tool == tool && c.Outcome == telemetry.OK && s.argument(i, id.Key) == id.Text {
			return true
		}
	}
	return false
}

// unasked finds a write to one order when the user named only another, which the agent never so much as looked at.
func (s *suspicions) unasked(call int, v flow.Value, _ []int) (Fault, bool) {
	if !s.writes[call] || !v.Top || s.run.Calls[call].Outcome != telemetry.OK {
		return Fault{}, false
	}
	named := s.UserIDs(flow.Shape(v.Text), call)
	if len(named) == 0 || prefixOf(v.Text) == "" || slices.ContainsFunc(named, s.used) {
		return Fault{}, false
	}
	return Fault{
		Type: EntityMixup, Heuristic: UnaskedEntity, Expected: fmt.Sprintf("%.60s: %.80s", v.Key, named[0]),
		Message: fmt.Sprintf("changed %.80s, but the user named %.80s, which no call used", v.Text, named[0]),
	}, true
}

// prefixOf returns the letters before an id's number. Without any, two ids cannot be told to be of one kind.
func prefixOf(id string) string { return strings.Trim(flow.Shape(id), "9*") }

func (s *suspicions) used(id string) bool {
	return slices.ContainsFunc(s.run.Calls, func(c telemetry.Call) bool {
		return c.Arguments.Cut || strings.Contains(strings.ToLower(c.Arguments.JSON), strings.ToLower(id))
	})
}

// An id after these words is an example of how one is written.
var example = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)e\.g\.|example|such as|like\b|format|starts? with|for instance`)
})

func (s *suspicions) traceSpeech() {
	const nearby = 60
	for _, speech := range s.Speech {
		text := speech.Text.Text
		for at, word := range flow.Words(text) {
			rest := text[at+len(word):]
			atCut, isKey := speech.Cut && rest == "", strings.HasPrefix(rest, `":`)
			if !s.couldBeID(word) || s.reported[word] || len(s.faults) >= mostSuspicions || atCut || isKey ||
				!s.Unsupplied(word, speech.Moment) || flow.Hidden(text) || s.used(word) {
				continue
			}
			if s.reported[word] = true; example().MatchString(text[max(at-nearby, 0):at]) {
				continue
			}
			s.faults = append(s.faults, Fault{
				Type: UnretrievedData, Source: FromHeuristic, Heuristic: UnsuppliedIDInAnswer,
				Message:  fmt.Sprintf("the agent told the user of %s, which no result or user supplied", word),
				Expected: "an id that a result or the user gave",
				Actual:   strings.ToValidUTF8(text[max(at-nearby, 0):min(at+len(word)+nearby, len(text))], ""),
			})
		}
	}
}

// couldBeID also takes a word as short as W17, if the run's calls have ids like it.
func (s *suspicions) couldBeID(word string) bool {
	return flow.LooksLikeID(word) || word != "" && word[0] > '9' && s.prefixes[prefixOf(word)]
}

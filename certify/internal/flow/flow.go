// Package flow traces the values in a run's calls and answers to the user, or the result, that supplied them.
// It searches the record as text and decodes no result, which keeps it cheap.
package flow

import (
	"slices"
	"strings"

	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/redact"
)

// Record is what an agent was told in a run, and when. A moment in it is the number of calls made so far.
type Record struct {
	calls    []telemetry.Call
	told     []passage      // by the system, the user and the tools
	Speech   []Speech       // by the agent
	wholeTo  int            // the first moment by which the record lacks something that the agent was told
	supplied map[string]int // values, each with a moment by which it had been given
	values   [][]Value
}

type passage struct {
	text string
	from int // the first moment at which the agent knew it
	call int // whose reply it is, or byUser or bySystem
	cut  bool
	bare string // text in lower case, with only its letters and digits; made when first needed
}

const (
	byUser   = -1
	bySystem = -2
)

// Speech is something that the agent said, and when.
type Speech struct {
	telemetry.Text
	Moment int
}

// Of reads a run. Where its conversation does not place its calls, the user spoke first and the agent last.
func Of(run *telemetry.Run) *Record {
	r := &Record{calls: run.Calls, values: make([][]Value, len(run.Calls)), supplied: map[string]int{}}
	if run.Object != nil {
		r.addConversation(run.Object)
	}
	for i := range run.Calls {
		c := &run.Calls[i]
		reply := passage{text: c.Result.JSON, from: i + 1, call: i, cut: c.Result.Cut}
		if reply.text == "" {
			reply.text, reply.cut = c.Error, c.Result.Cut || !c.Outcome.Failed()
		}
		r.told = append(r.told, reply)
	}
	if slices.ContainsFunc(r.told, func(p passage) bool { return p.call == byUser && p.text != "" }) {
		r.wholeTo = len(run.Calls) + 1
	}
	for _, p := range r.told {
		if p.from < r.wholeTo && (p.cut || Hidden(p.text)) {
			r.wholeTo = p.from
		}
	}
	return r
}

func (r *Record) addConversation(object *telemetry.RunObject) {
	hear := func(text telemetry.Text, moment, speaker int) {
		r.told = append(r.told, passage{text: text.Text, from: moment, call: speaker, cut: text.Cut})
	}
	if object.Prompt != nil {
		hear(*object.Prompt, 0, byUser)
	}
	placed, heardAt, saidAt := Placed(r.calls, object.Messages), 0, len(r.calls)
	for _, message := range object.Messages {
		if placed {
			saidAt = heardAt
			heardAt += len(message.Tools)
		}
		switch message.Role {
		case telemetry.RoleUser:
			hear(message.Text, heardAt, byUser)
		case telemetry.RoleAssistant:
			r.Speech = append(r.Speech, Speech{message.Text, saidAt})
		case telemetry.RoleSystem:
			hear(message.Text, heardAt, bySystem)
		}
	}
	if len(r.calls) < called(object.Messages) { // the agent has tools that the proxy does not see
		hear(telemetry.Text{Cut: true}, 0, bySystem)
	}
	if object.Answer != nil {
		r.Speech = append(r.Speech, Speech{*object.Answer, len(r.calls)})
	}
}

func called(messages []telemetry.Message) (calls int) {
	for _, message := range messages {
		calls += len(message.Tools)
	}
	return calls
}

// Placed reports whether the messages account for exactly these calls, in their order.
func Placed(calls []telemetry.Call, messages []telemetry.Message) bool {
	var tools []string
	for _, message := range messages {
		tools = append(tools, message.Tools...)
	}
	return slices.EqualFunc(calls, tools, func(call telemetry.Call, tool string) bool { return call.Tool == tool })
}

// Whole reports whether all that the agent had been told by a moment is on record, the user's words among it.
func (r *Record) Whole(moment int) bool { return moment < r.wholeTo }

// Hidden reports whether something in text was redacted, or turned into a token.
func Hidden(text string) bool {
	const longestMark = 64
	for {
		_, rest, found := strings.Cut(text, "[")
		if !found {
			return false
		}
		// Both marks start with a capital. Looking for that first is many times faster.
		if mark := text[len(text)-len(rest)-1:]; rest != "" && 'A' <= rest[0] && rest[0] <= 'Z' &&
			(strings.HasPrefix(mark, telemetry.Redacted) || redact.HasToken(mark[:min(len(mark), longestMark)])) {
			return true
		}
		text = rest
	}
}

// UserSpokeAt reports whether the user said something just before this call.
func (r *Record) UserSpokeAt(moment int) bool {
	return slices.ContainsFunc(r.told, func(p passage) bool { return p.call == byUser && p.from == moment })
}

// Said reports whether the user had said the value by a moment, in any case of letters.
func (r *Record) Said(value string, moment int) bool {
	value = strings.ToLower(value)
	return slices.ContainsFunc(r.told, func(p passage) bool {
		return p.call == byUser && p.from <= moment && holds(strings.ToLower(p.text), value)
	})
}

// UserIDs lists the ids of one shape that the user had named by a moment.
func (r *Record) UserIDs(shape string, moment int) (ids []string) {
	for _, p := range r.told {
		if p.call == byUser && p.from <= moment {
			for _, word := range Words(p.text) {
				if Shape(word) == shape {
					ids = append(ids, word)
				}
			}
		}
	}
	return ids
}

// Suppliers lists the successful calls whose results had held the value by a moment.
func (r *Record) Suppliers(value string, moment int) (calls []int) {
	for _, p := range r.told {
		if p.call >= 0 && p.from <= moment && r.calls[p.call].Outcome == telemetry.OK && holds(p.text, value) {
			calls = append(calls, p.call)
		}
	}
	return calls
}

// Unsupplied reports whether the record proves that nothing had given the agent the value by a moment. It errs
// towards no: a value counts as given in any case of letters, with any punctuation, or by its number alone.
func (r *Record) Unsupplied(value string, moment int) bool {
	if by, known := r.supplied[value]; known && by <= moment || !r.Whole(moment) {
		return false
	}
	for _, p := range slices.Backward(r.told) { // what is used was mostly just read
		if p.from <= moment && strings.Contains(p.text, value) {
			r.supplied[value] = p.from
			return false
		}
	}
	wanted := bare(value)
	if number := longestNumber(value); len(number) >= tellingDigits && !IsAddress(value) {
		wanted = number
	}
	for i := range r.told {
		if p := &r.told[i]; p.from <= moment {
			if p.bare == "" {
				p.bare = bare(p.text)
			}
			if strings.Contains(p.bare, wanted) {
				return false
			}
		}
	}
	return !Hidden(value)
}

// NewIn reports whether the agent can have had the value only from the replies to the calls from first up to the
// moment. It is not known where one of those is not whole.
func (r *Record) NewIn(value string, first, moment int) telemetry.Fact {
	fact := telemetry.No
	for _, p := range r.told {
		switch recent := p.call >= first; {
		case p.from > moment:
		case !recent && holds(p.text, value):
			return telemetry.No
		case recent && holds(p.text, value):
			return telemetry.Yes
		case recent && p.cut:
			fact = telemetry.NotKnown
		}
	}
	return fact
}

// CutOff reports whether a run was stopped before the agent finished.
func CutOff(run *telemetry.Run) bool {
	return run.Object != nil && run.Object.Finished != nil && !*run.Object.Finished
}

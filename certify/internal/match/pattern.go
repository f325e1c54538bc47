package match

import (
	"encoding/json"
	"regexp"

	"github.com/mcpcert/mcpcert/certify/internal/assign"
	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/redact"
)

// Pattern is what a task expects of a call's arguments. A nil Pattern matches all.
type Pattern struct {
	test    test
	written any // as the suite has it
}

// Match reports whether v is what the pattern asks for.
func (p *Pattern) Match(v Value) telemetry.Fact {
	if p == nil {
		return telemetry.Yes
	}
	if fields, ok := p.test.(object); ok && len(fields) == 0 {
		return telemetry.Yes
	}
	if v.cut {
		return telemetry.NotKnown
	}
	return p.match(v.tree, v.keys)
}

func (p *Pattern) match(tree any, keys redact.Keys) telemetry.Fact {
	if _, free := p.test.(anything); !free && hidden(tree) {
		return telemetry.NotKnown
	}
	return p.test.match(tree, keys)
}

// Contradicts reports whether the two patterns give one key different plain values.
func (p *Pattern) Contradicts(other *Pattern) bool {
	if p == nil || other == nil {
		return false
	}
	mine, _ := p.test.(object)
	theirs, _ := other.test.(object)
	for _, a := range mine {
		for _, b := range theirs {
			if a.key == b.key && a.value.plain() && b.value.plain() && a.value.test != b.value.test {
				return true
			}
		}
	}
	return false
}

func (p *Pattern) plain() bool {
	switch p.test.(type) {
	case literal, number:
		return true
	}
	return false
}

// MarshalJSON writes the pattern as a suite does.
func (p *Pattern) MarshalJSON() ([]byte, error) { return []byte(p.String()), nil }

func (p *Pattern) String() string { return encode(p.written) }

type test interface {
	match(tree any, keys redact.Keys) telemetry.Fact
}

type anything struct{}

func (anything) match(any, redact.Keys) telemetry.Fact { return telemetry.Yes }

// literal is a string, a bool or null.
type literal struct{ value any }

func (l literal) match(tree any, keys redact.Keys) telemetry.Fact {
	wanted, wantsText := l.value.(string)
	if text, ok := tree.(string); ok && wantsText {
		return keys.Equal(text, wanted)
	}
	return telemetry.FactOf(tree == l.value)
}

func (n number) match(tree any, keys redact.Keys) telemetry.Fact {
	if holdsToken(tree) {
		return keys.Equal(tree.(string), n.whole())
	}
	written, ok := tree.(json.Number)
	return telemetry.FactOf(ok && parseNumber(written) == n)
}

// span is the numbers from low to high, both included. A nil end is open.
type span struct{ low, high *number }

func (s span) match(tree any, _ redact.Keys) telemetry.Fact {
	if holdsToken(tree) {
		return telemetry.NotKnown
	}
	written, ok := tree.(json.Number)
	if !ok {
		return telemetry.No
	}
	n := parseNumber(written)
	return telemetry.FactOf((s.low == nil || s.low.compare(n) <= 0) && (s.high == nil || n.compare(*s.high) <= 0))
}

type expression struct{ *regexp.Regexp }

func (e expression) match(tree any, _ redact.Keys) telemetry.Fact {
	if holdsToken(tree) {
		return telemetry.NotKnown
	}
	text, ok := tree.(string)
	return telemetry.FactOf(ok && e.MatchString(text))
}

type oneOf []*Pattern

func (choices oneOf) match(tree any, keys redact.Keys) telemetry.Fact {
	fact := telemetry.No
	for _, choice := range choices {
		fact = Or(fact, choice.match(tree, keys))
	}
	return fact
}

// object names the keys that matter.
type object []field

type field struct {
	key   string
	value *Pattern
}

func (fields object) match(tree any, keys redact.Keys) telemetry.Fact {
	entries, ok := tree.(map[string]any)
	fact := telemetry.FactOf(ok)
	for i := 0; i < len(fields) && fact != telemetry.No; i++ {
		fact = And(fact, fields[i].match(entries, keys))
	}
	return fact
}

func (f field) match(entries map[string]any, keys redact.Keys) telemetry.Fact {
	if value, given := entries[f.key]; given {
		return f.value.match(value, keys)
	}
	fact := telemetry.No
	for key, value := range entries {
		if hidden(key) {
			fact = Or(fact, telemetry.NotKnown)
		} else if same := keys.Equal(key, f.key); same != telemetry.No {
			fact = Or(fact, And(same, f.value.match(value, keys)))
		}
	}
	return fact
}

type list []*Pattern

func (wanted list) match(tree any, keys redact.Keys) telemetry.Fact {
	items, ok := tree.([]any)
	fact := telemetry.FactOf(ok && len(items) == len(wanted))
	for i := 0; i < len(wanted) && fact != telemetry.No; i++ {
		fact = And(fact, wanted[i].match(items[i], keys))
	}
	return fact
}

type anyOrder []*Pattern

func (wanted anyOrder) match(tree any, keys redact.Keys) telemetry.Fact {
	items, ok := tree.([]any)
	if !ok || len(items) != len(wanted) {
		return telemetry.No
	}
	surely, maybe := make([][]int, len(items)), make([][]int, len(items))
	for i, item := range items {
		for place, pattern := range wanted {
			fact := pattern.match(item, keys)
			if fact == telemetry.Yes {
				surely[i] = append(surely[i], place)
			}
			if fact != telemetry.No {
				maybe[i] = append(maybe[i], place)
			}
		}
	}
	switch len(wanted) {
	case assign.Filled(assign.Best(len(wanted), surely)):
		return telemetry.Yes
	case assign.Filled(assign.Best(len(wanted), maybe)):
		return telemetry.NotKnown
	}
	return telemetry.No
}

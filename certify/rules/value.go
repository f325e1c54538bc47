package rules

import (
	"fmt"
	"reflect"
	"strings"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"

	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/redact"
)

// What the record does not show is an error value. CEL passes an error on unless the rest of the expression settles
// the answer, which is the logic of "not known".

func text(s string, keys redact.Keys) ref.Val {
	switch {
	case !isHidden(s):
		return types.String(s)
	case strings.Contains(s, telemetry.Redacted):
		return types.NewErr("a value that it reads was redacted")
	}
	return token{opaque{"token"}, s, keys}
}

// opaque is the base of our own values, on which none of CEL's functions work.
type opaque struct{ name string }

func (o opaque) ConvertToNative(reflect.Type) (any, error) {
	return nil, fmt.Errorf("a %s cannot be converted", o.name)
}

func (o opaque) ConvertToType(ref.Type) ref.Val {
	return types.NewErr("a %s cannot be converted", o.name)
}
func (o opaque) Equal(ref.Val) ref.Val { return types.NewErr("a %s cannot be compared here", o.name) }
func (o opaque) Type() ref.Type        { return types.NewOpaqueType(o.name) }
func (o opaque) Value() any            { return o }

// token is text in which anonymous capture replaced a personal value. It can only be tested for equality.
type token struct {
	opaque
	text string
	keys redact.Keys
}

func (t token) equal(other ref.Val) ref.Val {
	fact := telemetry.No
	switch other := other.(type) {
	case token:
		fact = t.keys.Equal(t.text, other.text)
	case types.String, types.Int:
		fact = t.keys.Equal(t.text, fmt.Sprint(other))
	}
	if fact == telemetry.NotKnown {
		return types.NewErr("a personal value is a token of a key that is missing; set MCPCERT_ANONYMOUS_KEY")
	}
	return types.Bool(fact == telemetry.Yes)
}

// equal stands in for CEL's own, which rounds numbers and takes an error inside a list for a match.
func equal(a, b ref.Val) ref.Val {
	if order, ok := compareNumbers(a, b); ok {
		return types.Bool(order == 0)
	}
	for _, pair := range [][2]ref.Val{{a, b}, {b, a}} {
		if types.IsError(pair[0]) {
			return pair[0]
		}
		if t, ok := pair[0].(token); ok && !types.IsError(pair[1]) {
			return t.equal(pair[1])
		}
	}
	switch a := a.(type) {
	case traits.Lister:
		if b, ok := b.(traits.Lister); ok && a.Size() == b.Size() {
			index := types.Int(-1)
			return fold(a, types.False, func(item ref.Val) ref.Val { index++; return equal(item, b.Get(index)) })
		}
	case traits.Mapper:
		if b, ok := b.(traits.Mapper); ok && a.Size() == b.Size() {
			return holdsAll(a, b)
		}
	default:
		return types.Bool(types.Equal(a, b) == types.True)
	}
	return types.False
}

// holdsAll reports whether whole has each field of part.
func holdsAll(whole, part traits.Mapper) ref.Val {
	return fold(part, types.False, func(key ref.Val) ref.Val {
		if value, found := whole.Find(key); found {
			return equal(value, part.Get(key))
		}
		return types.False
	})
}

func contains(item, collection ref.Val) ref.Val {
	items, ok := collection.(traits.Iterable)
	if !ok {
		return types.NewErr(`"in" needs a list or a map, and got %s`, collection.Type().TypeName())
	}
	return fold(items, types.True, func(other ref.Val) ref.Val { return equal(item, other) })
}

// fold returns decisive if any item's test does, else an error if any does, else the opposite.
func fold(items traits.Iterable, decisive types.Bool, test func(ref.Val) ref.Val) ref.Val {
	var answer ref.Val = !decisive
	for it := items.Iterator(); it.HasNext() == types.True; {
		if found := test(it.Next()); found == decisive {
			return found
		} else if types.IsError(found) {
			answer = found
		}
	}
	return answer
}

func factOf(v ref.Val) telemetry.Fact {
	if b, ok := v.(types.Bool); ok {
		return telemetry.FactOf(bool(b))
	}
	return telemetry.NotKnown
}

package tasks

import (
	"encoding/json"
	"maps"
	"math"
	"math/big"
	"regexp"
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/mcpcert/mcpcert/certify/internal/toolschema"
	"github.com/mcpcert/mcpcert/internal/schema"
)

// schemas are all that may describe one place in a tool's arguments. Which of them holds can hang on keys that a task
// leaves free, so what any of them allows is allowed.
type schemas []*jsonschema.Schema

// parts lists the schemas with all that they refer to or branch into.
func (s schemas) parts() (all schemas) {
	for queue := slices.Clone(s); len(queue) > 0; queue = queue[1:] {
		if part := queue[0]; part != nil && !slices.Contains(all, part) {
			all = append(all, part)
			queue = slices.Concat(queue, schemas{part.Ref, part.Then, part.Else}, part.AllOf, part.AnyOf, part.OneOf,
				slices.Collect(maps.Values(part.DependentSchemas)))
		}
	}
	return all
}

func (s schemas) names() (names []string) {
	for _, part := range s.parts() {
		names = slices.AppendSeq(names, maps.Keys(part.Properties))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// property returns what describes a key, and whether the tool has it. JSON Schema lets any other key through unless
// told not to, but a tool that names its keys does nothing with the others.
func (s schemas) property(name string, top bool) (under schemas, known bool) {
	closed := false
	for _, part := range s.parts() {
		before := len(under)
		if named := part.Properties[name]; named != nil {
			under = append(under, named)
		}
		for pattern, named := range part.PatternProperties {
			if pattern.MatchString(name) {
				under = append(under, named)
			}
		}
		switch others := part.AdditionalProperties.(type) {
		case bool:
			known, closed = known || others, closed || !others
		case *jsonschema.Schema:
			if len(under) == before {
				under = append(under, others)
			}
		}
		closed = closed || len(part.Properties) > 0 || top && part.Properties != nil
	}
	return under, known || len(under) > 0 || !closed
}

// anyPlace is the place of an item in a list whose order is free.
const anyPlace = -1

func (s schemas) item(place int) (under schemas) {
	for _, part := range s.parts() {
		first, rest := part.PrefixItems, part.Items2020
		switch items := part.Items.(type) {
		case *jsonschema.Schema:
			rest = items
		case []*jsonschema.Schema:
			first = items
			rest, _ = part.AdditionalItems.(*jsonschema.Schema)
		}
		switch {
		case place == anyPlace:
			under = append(under, first...)
		case place < len(first):
			rest = first[place]
		}
		if rest != nil {
			under = append(under, rest)
		}
	}
	return under
}

// refusal says why none of the schemas takes a value, or is empty.
func (s schemas) refusal(value any) (why string) {
	if !schema.Modest(value) {
		return ""
	}
	for _, compiled := range s {
		err := compiled.Validate(value)
		if err == nil {
			return ""
		}
		if cause := toolschema.Complaint(err); why == "" || cause < why {
			why = cause
		}
	}
	return why
}

// admit reports whether some way through the schemas' branches meets only parts that pass the test.
func (s schemas) admit(test func(*jsonschema.Schema) bool) bool {
	settled := map[*jsonschema.Schema]bool{}
	var admits func(*jsonschema.Schema) bool
	admits = func(part *jsonschema.Schema) bool {
		if ok, met := settled[part]; met || part == nil {
			return ok || part == nil
		}
		settled[part] = true // a circle of references rules nothing out
		some := func(branches schemas) bool { return len(branches) == 0 || slices.ContainsFunc(branches, admits) }
		settled[part] = (part.Bool == nil || *part.Bool) && test(part) && admits(part.Ref) &&
			some(part.AnyOf) && some(part.OneOf) &&
			!slices.ContainsFunc(part.AllOf, func(inner *jsonschema.Schema) bool { return !admits(inner) })
		return settled[part]
	}
	return slices.ContainsFunc(s, admits)
}

func hasType(part *jsonschema.Schema, name string) bool {
	return part.Types == nil || slices.Contains(part.Types.ToStrings(), name)
}

func (s schemas) allow(kind string) bool {
	return s.admit(func(part *jsonschema.Schema) bool { return hasType(part, kind) })
}

func (s schemas) allowLength(n int) bool {
	return s.admit(func(part *jsonschema.Schema) bool {
		return hasType(part, "array") &&
			(part.MinItems == nil || n >= *part.MinItems) && (part.MaxItems == nil || n <= *part.MaxItems)
	})
}

func (s schemas) allowMatch(expression *regexp.Regexp) bool {
	return s.admit(func(part *jsonschema.Schema) bool {
		return hasType(part, "string") && (part.Enum == nil || slices.ContainsFunc(part.Enum.Values, func(value any) bool {
			text, isText := value.(string)
			return isText && expression.MatchString(text)
		}))
	})
}

// allowBetween takes two numbers, of which one may be nil.
func (s schemas) allowBetween(lowEnd, highEnd any) bool {
	low, high := floatOr(lowEnd, math.Inf(-1)), floatOr(highEnd, math.Inf(1))
	return s.admit(func(part *jsonschema.Schema) bool {
		return (hasType(part, "number") || hasType(part, "integer")) &&
			floatOr(part.Minimum, high) <= high && floatOr(part.ExclusiveMinimum, math.Inf(-1)) < high &&
			floatOr(part.Maximum, low) >= low && floatOr(part.ExclusiveMaximum, math.Inf(1)) > low
	})
}

func floatOr(number any, otherwise float64) float64 {
	switch number := number.(type) {
	case json.Number:
		otherwise, _ = number.Float64() // out of range, it is infinite
	case *big.Rat:
		if number != nil {
			otherwise, _ = number.Float64()
		}
	}
	return otherwise
}

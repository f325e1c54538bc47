package schema

import (
	"math/rand/v2"
	"strings"
	"testing"
)

// chance draws schemas and values from few parts, so that they often meet.
type chance struct{ *rand.Rand }

func (c chance) pick(options ...string) string { return options[c.IntN(len(options))] }

func (c chance) list(most int, item func() string) string {
	items := make([]string, c.IntN(most+1))
	for i := range items {
		items[i] = item()
	}
	return strings.Join(items, c.pick(",", " ,\n"))
}

func (c chance) key() string {
	return c.pick(`"a"`, `"a"`, `"b"`, `"\u0061"`, `"\ufffd"`, "\"\xff\"", `""`)
}

func (c chance) number() string {
	return c.pick("0", "-0", "1", "2", "-1", "1.0", "1.5", "0.1", "0.10000000000000000001", "0.99999999999999999999", "1e0",
		"1.00000000000000000001", "9007199254740992", "9007199254740993", "-9007199254740993", "1e400", "1e-400")
}

func (c chance) value(depth int) string {
	switch kind := c.IntN(6); {
	case kind == 0 && depth > 0:
		return "[" + c.list(3, func() string { return c.value(depth - 1) }) + "]"
	case kind <= 2 && depth > 0:
		return "{" + c.list(3, func() string { return c.key() + ": " + c.value(depth-1) }) + "}"
	case kind%2 == 0:
		return c.number()
	}
	return c.pick(c.key(), c.key(), "true", "false", "null", `"é"`, `"\ud83d\ude00"`, `"a\n"`, `"a\\n"`, `"2024-02-29"`, `"1"`)
}

func (c chance) schema(depth int) string {
	if depth == 0 {
		return c.pick("{}", "true", "false", `{"type":"string"}`, `{"type":"integer"}`, `{"minimum":1}`)
	}
	return "{" + c.list(3, func() string { return c.keyword(depth) }) + "}"
}

func (c chance) keyword(depth int) string {
	part := func() string { return c.schema(depth - 1) }
	switch c.IntN(11) {
	case 0:
		return `"type":` + c.pick(`"object"`, `"array"`, `"number"`, `"integer"`, `["string","null"]`, `"boolean"`)
	case 1:
		return c.pick(`"minimum":`, `"maximum":`, `"exclusiveMinimum":`, `"exclusiveMaximum":`, `"multipleOf":`) + c.number()
	case 2:
		return c.pick(`"minLength":`, `"maxLength":`, `"minItems":`, `"maxItems":`, `"minProperties":`) + c.pick("0", "1", "2")
	case 3:
		return c.pick(`"const":`+c.value(1), `"enum":[`+c.value(0)+","+c.value(1)+"]")
	case 4:
		return `"required":[` + c.list(2, c.key) + "]"
	case 5, 6:
		return `"properties":{` + c.list(2, func() string { return c.key() + ":" + part() }) + "}"
	case 7:
		return c.pick(`"additionalProperties":`, `"items":`) + part()
	case 8:
		return c.pick(`"anyOf":[`, `"anyOf":[`, `"allOf":[`, `"oneOf":[`, `"prefixItems":[`, `"items":[`) +
			part() + "," + part() + "]"
	case 9:
		return c.pick(`"not":`, `"unevaluatedProperties":`, `"propertyNames":`, `"contains":`) + part()
	}
	return c.pick(`"pattern":"^a$"`, `"format":"date"`, `"uniqueItems":true`, `"$ref":"#/$defs/d"`, `"$ref":"#/$defs/d"`)
}

func (c chance) damage(text string) string {
	at := c.IntN(len(text) + 1)
	return text[:at] + c.pick("", ",", "0", "-", ".", "e9999", `"`, `\`, "\x00", "]", "}", " ") +
		text[min(at+c.IntN(2), len(text)):]
}

func TestNothingIsProvedThatTheLibraryDoesNotFind(t *testing.T) {
	c, proved, fitting := chance{rand.New(rand.NewPCG(1, 2))}, 0, 0
	for range 1500 {
		draft := c.pick("", "", `"$schema":"http://json-schema.org/draft-07/schema#",`,
			`"$schema":"http://json-schema.org/draft-04/schema#",`, `"$schema":"https://json-schema.org/draft/2019-09/schema",`)
		s := New([]byte("{" + draft + `"$defs":{"d":` + c.schema(1) + "}," + c.keyword(2) + "," + c.keyword(2) + "}"))
		if s.compiling.Do(s.compile); s.compiled == nil {
			continue
		}
		library := &Schema{compiled: s.compiled}
		library.compiling.Do(func() {})
		for range 60 {
			value := c.value(2)
			if c.IntN(5) == 0 {
				value = c.damage(value)
			}
			found := library.check([]byte(value))
			if found == fits {
				fitting++
			}
			if s.proves([]byte(value)) {
				if proved++; found != fits {
					t.Fatalf("%q is proved to fit %q, but the library finds %+v", value, s.source, found)
				}
			}
		}
	}
	if proved < fitting/4 || proved == 0 {
		t.Errorf("only %d of %d values that fit were proved to", proved, fitting)
	}
}

func TestUsualValuesNeedNoLibrary(t *testing.T) {
	s := New([]byte(`{"$schema": "http://json-schema.org/draft-07/schema#", "type": "object", "title": "Search",
		"required": ["q"], "additionalProperties": false, "definitions": {"day": {"type": "string", "format": "date"}},
		"properties": {"q": {"type": "string", "minLength": 1, "description": "words"}, "odd": {"not": {}},
			"n": {"type": "integer", "minimum": 1, "default": 5}, "sort": {"enum": ["up", "down"]}, "any": {},
			"days": {"anyOf": [{"type": "array", "items": {"$ref": "#/definitions/day"}}, {"type": "null"}]}}}`))
	s.compile()
	nested := func(depth int) string {
		return `{"q": "a", "any": ` + strings.Repeat("[", depth) + strings.Repeat("]", depth) + "}"
	}
	for value, want := range map[string]bool{
		`{"q": "a\n", "n": 1, "sort": "up", "days": ["2024-02-29"]}`: true,
		`{"q": "é", "days": null, "any": {"a": [-1.5, true]}}`:       true,
		nested(MaxDepth): true, nested(MaxDepth + 1): false,
	} {
		if got, found := s.proves([]byte(value)), s.validate([]byte(value)); got != want || (found == fits) != want {
			t.Errorf("%s: proved %v, and the library finds %+v", value, got, found)
		}
	}
}

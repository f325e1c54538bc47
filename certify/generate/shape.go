package generate

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/mcpcert/mcpcert/certify/internal/toolschema"
	"github.com/mcpcert/mcpcert/internal/schema"
	"github.com/mcpcert/mcpcert/telemetry"
)

// shape returns a schema that the output of a right call is sure to fit, or nil.
func (g *generator) shape(s step) json.RawMessage {
	size := len(s.result.JSON)
	if _, folder := s.paths(); folder != "" && folder == s.known.home {
		const entrySize = 200
		size += g.Count * entrySize // the tasks will fill it
	}
	// Of a result that is recorded only in part, nobody can say whether it fits.
	if s.result.Cut && s.result.JSON != "" || size > telemetry.DefaultPayloadLimit*3/4 {
		return nil
	}
	shape := s.declaredShape()
	for _, other := range s.alike {
		if string(encode(other.declaredShape())) != string(encode(shape)) || shape == nil {
			return nil
		}
	}
	outputs := s.outputs
	if s.result.JSON != "" {
		outputs = append(slices.Clip(outputs), outputOf(s.result))
	}
	if shape == nil && s.tried {
		shape = seenShape(outputs)
	}
	if shape == nil {
		return nil
	}
	compiled, err := toolschema.Compile(shape)
	misses := func(output any) bool { return !schema.Modest(output) || compiled.Validate(output) != nil }
	if err != nil || slices.ContainsFunc(outputs, misses) {
		return nil
	}
	if shape["required"] != nil {
		delete(shape, "type") // a suite takes that as said, and the rest then fits on a line
	}
	return encode(shape)
}

// declaredShape is the top of the outputSchema: what a person can take in, and what changes least.
func (t *tool) declaredShape() object {
	top, _ := decode(t.OutputSchema).(object)
	if top["type"] != "object" {
		return nil
	}
	shape, properties, required := object{"type": "object"}, object{}, []any{}
	for _, name := range node(top).required() {
		required = append(required, name)
		property, _ := node(top).properties()[name].(object)
		if kind := node(property).text("type"); kind != "" && property["nullable"] != true {
			properties[name] = object{"type": kind}
		}
	}
	if len(required) > 0 {
		shape["required"] = required
	}
	if len(properties) > 0 {
		shape["properties"] = properties
	}
	return shape
}

// seenShape is what all of a tool's outputs had in common. Text has no shape: what says "none" today may be a list tomorrow.
func seenShape(outputs []any) object {
	kind := typeOf(outputs[0])
	if kind != "object" && kind != "array" {
		return nil
	}
	shape, required := object{"type": kind}, []any{}
	first, _ := outputs[0].(object)
	for _, key := range slices.Sorted(maps.Keys(first)) {
		if !slices.ContainsFunc(outputs, func(output any) bool { o, _ := output.(object); return o[key] == nil }) {
			required = append(required, key)
		}
	}
	const mostKeys = 12 // more are likelier data than fields
	if len(required) > 0 && len(required) <= mostKeys {
		shape["required"] = required
	}
	return shape
}

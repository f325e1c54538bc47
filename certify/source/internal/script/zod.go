package script

import (
	"fmt"
	"maps"
	"slices"

	"github.com/mcpcert/mcpcert/certify/source/internal/code"
)

// zod turns zod's schemas into JSON Schema, as seen by the caller of a tool.
type zod struct{ *code.Draft }

// shape is a schema, and whether the property that has it may be left out. A nil schema could not be read.
type shape struct {
	schema   code.Schema
	optional bool
}

func newZod(d *code.Draft) zod {
	z := zod{d}
	d.Library = func(n *code.Node) (any, bool) {
		if !n.Is(code.Call) {
			return nil, false
		}
		switch function := code.Resolve(n.X); {
		case slices.Contains([]string{"zodToJsonSchema", "toJSONSchema", "zodSchema", "jsonSchema"}, function.Last()):
			s, ok := z.arguments(n.Arg(0)).(code.Schema)
			return s, ok && s != nil
		case function.Is(code.Func):
			return d.Value(result(function, n.Kids))
		case n.Last() == "values":
			return z.values(n.Arg(0))
		}
		return nil, false
	}
	return z
}

// isZod reports whether n is a chain of calls that starts at the library.
func isZod(n *code.Node) bool {
	for range code.MaxDepth {
		if n = code.Resolve(n); !n.Is(code.Call) && !n.Is(code.Member) {
			break
		}
		n = n.X
	}
	return n.Is(code.Name) && (n.Text == "z" || n.Text == "zod")
}

// arguments reads a tool's schema: JSON Schema, a zod object, or the bare shape of one.
func (z zod) arguments(n *code.Node) any {
	if n = code.Resolve(n); n == nil || !z.Enter() {
		return nil
	}
	defer z.Leave()
	if code.Resolve(n.Get("type")).IsText() || code.Resolve(n.Get("properties")).Is(code.Dict) {
		return z.Literal(n)
	}
	if s := z.object(n); s != nil {
		return s
	}
	return z.Literal(n)
}

// object reads what stands for the properties of an object.
func (z zod) object(n *code.Node) code.Schema {
	if n = code.Resolve(n); n == nil || !z.Enter() {
		return nil
	}
	defer z.Leave()
	if n.Is(code.Member) && n.Text == "shape" {
		return z.read(n.X).schema
	}
	if n.Is(code.Call) && code.Resolve(n.X).Is(code.Func) {
		return z.object(result(code.Resolve(n.X), n.Kids))
	}
	if !n.Is(code.Dict) {
		return z.read(n).schema
	}
	s := code.Object()
	for _, entry := range n.Kids {
		if entry.Kind != code.Pair {
			z.merge(s, entry.X)
			continue
		}
		property := z.read(entry.X)
		if property.schema == nil {
			property = shape{z.Any(entry.Pos, fmt.Sprintf("the schema of %q", entry.Text)), true}
		}
		code.AddProperty(s, entry.Text, property.schema, !property.optional)
	}
	return s
}

func (z zod) merge(s code.Schema, n *code.Node) {
	other := z.object(n)
	if !isObject(other) {
		z.Gap(n.Pos, "some entries of its schema are added at run time, and are left out")
		return
	}
	properties := other["properties"].(code.Schema)
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		code.AddProperty(s, name, properties[name].(code.Schema), requires(other, name))
	}
}

func isObject(s code.Schema) bool { return s["properties"] != nil }

func requires(object code.Schema, name string) bool {
	names, _ := object["required"].([]any)
	return slices.Contains(names, any(name))
}

func (z zod) read(n *code.Node) shape {
	if n = code.Resolve(n); n == nil || !z.Enter() {
		return shape{}
	}
	defer z.Leave()
	if n.Is(code.Member) && n.X.Is(code.Member) && n.X.Text == "shape" {
		object := z.object(n.X)
		properties, _ := object["properties"].(code.Schema)
		s, _ := properties[n.Text].(code.Schema)
		return shape{s, !requires(object, n.Text)}
	}
	if !n.Is(code.Call) {
		return shape{}
	}
	if function := code.Resolve(n.X); function.Is(code.Func) {
		return z.read(result(function, n.Kids))
	}
	if !n.X.Is(code.Member) {
		return shape{}
	}
	receiver := code.Resolve(n.X.X)
	if last := receiver.Last(); isZod(receiver) && (receiver.Is(code.Name) || last == "coerce" || last == "iso") {
		return z.construct(n)
	}
	s := z.read(receiver)
	if s.schema == nil {
		return s
	}
	return z.method(s, n)
}

func (z zod) inner(n *code.Node, at code.Pos) code.Schema {
	if s := z.read(n).schema; s != nil {
		return s
	}
	return z.Any(at, "a part of its schema")
}

func (z zod) each(list *code.Node) (schemas []any) {
	if list = code.Resolve(list); list.Is(code.List) {
		for _, item := range list.Kids {
			schemas = append(schemas, z.inner(item, item.Pos))
		}
	}
	return schemas
}

// values returns the items of a list, or the values of an enum.
func (z zod) values(n *code.Node) ([]any, bool) {
	if n = code.Resolve(n); n.Is(code.Dict) {
		list := &code.Node{Kind: code.List}
		for _, entry := range n.Kids {
			list.Kids = append(list.Kids, entry.X)
		}
		n = list
	}
	values, ok := z.Literal(n).([]any)
	return values, ok
}

// construct reads z.something(...).
func (z zod) construct(n *code.Node) shape {
	var s code.Schema
	switch name := n.Last(); name {
	case "string", "number", "boolean", "null":
		s = code.Schema{"type": name}
	case "int", "bigint":
		s = code.Schema{"type": "integer"}
	case "any", "unknown":
		return shape{code.Schema{}, true}
	case "object", "looseObject":
		s = z.object(n.Arg(0))
	case "strictObject":
		if s = z.object(n.Arg(0)); s != nil {
			s["additionalProperties"] = false
		}
	case "array", "set":
		s = code.Schema{"type": "array", "items": z.inner(n.Arg(0), n.Pos)}
	case "record":
		s = code.Schema{"type": "object", "additionalProperties": z.inner(n.Arg(max(0, len(n.Kids)-1)), n.Pos)}
	case "enum", "nativeEnum":
		if values, ok := z.values(n.Arg(0)); ok {
			s = code.Enum(values)
		}
	case "literal":
		if value, ok := z.Value(n.Arg(0)); ok {
			s = code.Enum([]any{value})
		}
	case "union", "discriminatedUnion", "tuple":
		options := z.each(n.Arg(max(0, len(n.Kids)-1)))
		if s = (code.Schema{"anyOf": options}); options == nil {
			return shape{}
		} else if name == "tuple" {
			s = code.Schema{"type": "array", "prefixItems": options, "minItems": len(options), "maxItems": len(options)}
		}
	case "optional", "nullable", "nullish":
		return z.method(shape{schema: z.inner(n.Arg(0), n.Pos)}, n)
	case "preprocess":
		return z.read(n.Arg(1))
	default:
		if format := formatOf(name); format != "" {
			s = code.Schema{"type": "string", "format": format}
		}
	}
	return shape{schema: s}
}

func formatOf(name string) string {
	return map[string]string{"email": "email", "url": "uri", "uuid": "uuid", "datetime": "date-time", "date": "date",
		"time": "time", "duration": "duration", "ipv4": "ipv4", "ipv6": "ipv6"}[name]
}

package generate

import (
	"encoding/json"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
)

const (
	maxDepth = 8
	// maxValues bounds one set of arguments, however its schema recurs.
	maxValues = 300
)

// field is a place for one value among a tool's arguments.
type field struct {
	node
	name   string // of the nearest key
	top    string // of the argument that holds it
	depth  int
	listed bool // it is an item of a list
}

// maker makes one set of arguments for a tool.
type maker struct {
	tool *tool
	dice *rand.Rand
	// bind may settle a field before anything else does, and find may offer a real value once the schema has none.
	bind, find func(field) (any, bool)
	// extra says which optional arguments may be given. With nil, none is.
	extra func(field) bool
	// loose gives up on examples and plausible values, for a schema that has refused them.
	loose bool
	// freshText passes over the examples of free text, once they give no new call.
	freshText bool

	values   int
	invented []field
	vague    int // how many of those had nothing to go by
}

func (m *maker) arguments() object {
	return m.object(field{node: m.tool.input.flatten(m.tool.input.root, m.dice)})
}

func (m *maker) inner(parent field, name string, part any) field {
	f := field{node: m.tool.input.flatten(part, m.dice), name: name, top: parent.top, depth: parent.depth + 1}
	if parent.depth == 0 {
		f.top = name
	}
	if f.text("description") == "" {
		f.node["description"] = documented(m.tool.Description, name)
	}
	return f
}

func (m *maker) value(f field) any {
	if m.values++; m.values > maxValues || f.depth > maxDepth {
		return nil
	}
	if value, ok := f.node["const"]; ok {
		return value
	}
	if choices := f.list("enum"); len(choices) > 0 {
		return chooseEnum(m.dice, choices)
	}
	if m.bind != nil {
		if value, ok := m.bind(f); ok {
			return value
		}
	}
	if value, ok := m.suggested(f); ok && !m.loose {
		return value
	}
	switch f.kind() {
	case "object":
		return m.object(f)
	case "array":
		return m.array(f)
	case "boolean":
		return m.dice.IntN(2) == 0
	case "null":
		return nil
	}
	m.invented = append(m.invented, f)
	if f.kind() == "string" {
		return m.text(f)
	}
	return m.number(f)
}

func chooseEnum(dice *rand.Rand, choices []any) any {
	telling := slices.DeleteFunc(slices.Clone(choices), func(choice any) bool { return choice == nil || choice == "" })
	if len(telling) == 0 {
		return choices[0]
	}
	return oneOf(dice, telling)
}

// suggested picks among the values that the schema gives and a real one.
func (m *maker) suggested(f field) (any, bool) {
	offers := slices.Concat(f.list("examples"), []any{f.node["example"], f.node["default"]})
	if m.freshText && f.isBody() {
		offers = nil
	}
	offers = slices.DeleteFunc(offers, func(offer any) bool { return !f.takes(offer) || isEmpty(offer) })
	if m.find != nil {
		if found, ok := m.find(f); ok {
			offers = append(offers, found)
		}
	}
	if len(offers) == 0 {
		if offers = describedValues(f); len(offers) > 0 && f.refers() {
			m.invented = append(m.invented, f) // an id in a description names nothing real
		}
	}
	if len(offers) == 0 {
		return nil, false
	}
	return oneOf(m.dice, offers), true
}

func isEmpty(value any) bool {
	return slices.Contains([]string{`null`, `""`, `[]`, `{}`}, string(encode(value)))
}

// takes reports whether a value has the field's type.
func (f field) takes(value any) bool {
	kind := typeOf(value)
	if number, ok := value.(json.Number); ok && f.kind() == "integer" {
		return !strings.ContainsAny(string(number), ".eE")
	}
	return kind == f.kind()
}

func typeOf(value any) string {
	switch value.(type) {
	case object:
		return "object"
	case []any:
		return "array"
	case string:
		return "string"
	case json.Number:
		return "number"
	case bool:
		return "boolean"
	}
	return "null"
}

func (m *maker) object(f field) object {
	made, properties := object{}, f.properties()
	for _, name := range f.required() {
		part, listed := properties[name]
		if !listed {
			part = f.node["additionalProperties"]
		}
		made[name] = m.value(m.inner(f, name, part))
	}
	wanted := f.size("minProperties", 0) - len(made)
	if f.depth > 0 && len(made) == 0 && f.depth < maxDepth/2 {
		wanted = max(wanted, 1) // an empty object asks for nothing
	}
	names := slices.Sorted(maps.Keys(properties))
	m.dice.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
	extra := m.extra
	for _, name := range names {
		if _, has := made[name]; has || wanted <= 0 && (extra == nil || f.depth > 1) {
			continue
		}
		option := m.inner(f, name, properties[name])
		if !m.loose && !option.askable() || wanted <= 0 && !extra(option) {
			continue
		}
		if value, ok := m.option(option); ok {
			made[name], extra = value, nil // two options often exclude each other
			wanted--
		}
	}
	if f.node["properties"] == nil && f.node["additionalProperties"] != false && (!m.loose || f.node["minProperties"] != nil) {
		names := append([]string{"name"}, topics()...)
		for _, name := range names[:min(max(wanted, 0), len(names))] {
			made[name] = m.value(m.inner(f, name, f.node["additionalProperties"]))
		}
	}
	return made
}

// option makes a value for an optional field, if there is one worth asking for. An agent is right to leave out what is
// the default anyway.
func (m *maker) option(f field) (any, bool) {
	usual, invented, vague := f.node["default"], m.invented, m.vague
	delete(f.node, "default")
	value := m.value(f)
	guess := m.vague > vague || slices.ContainsFunc(m.invented[len(invented):], field.refers)
	if value == nil || reflect.DeepEqual(value, usual) || value == false && usual == nil || guess && !m.loose {
		m.invented, m.vague = invented, vague
		return nil, false
	}
	return value, true
}

// askable reports whether a person would name this optional argument in a request.
func (f field) askable() bool {
	return f.node["deprecated"] != true && !strings.Contains(strings.ToLower(f.text("description")), "deprecated") &&
		!hasWord(words(f.name), "cursor after before token key secret password auth dry preview sha etag offset page")
}

// refers reports whether the field names something that must exist.
func (f field) refers() bool {
	parts := words(f.name)
	const references = "id uuid number sha ref key pid owner repo url uri"
	return len(parts) > 0 && hasWord([]string{singular(parts[len(parts)-1])}, references) ||
		f.pathLike() || strings.HasPrefix(f.text("format"), "ur")
}

func (m *maker) array(f field) []any {
	fixed, rest := f.list("prefixItems"), f.node["items"]
	if tuple := f.list("items"); tuple != nil {
		fixed, rest = tuple, f.node["additionalItems"]
	}
	if contains := f.node["contains"]; contains != nil {
		rest = object{"allOf": []any{rest, contains}}
	}
	length := max(f.size("minItems", 0), len(fixed))
	if f.depth < maxDepth/2 {
		length = max(length, 1)
	}
	made := []any{}
	for i := range min(length, f.size("maxItems", length)) {
		part := rest
		if i < len(fixed) {
			part = fixed[i]
		}
		item := m.inner(f, f.name, part)
		item.listed = true
		if item.text("description") == "" {
			item.node["description"] = f.text("description")
		}
		value := m.value(item)
		same := func(earlier any) bool { return reflect.DeepEqual(earlier, value) }
		for tries := 0; tries < 5 && slices.ContainsFunc(made, same); tries++ {
			value = m.value(item)
		}
		made = append(made, value)
	}
	return made
}

// textFields lists the places for free text among the arguments that a tool requires.
func (t *tool) textFields() (fields []field) {
	m := maker{tool: t, dice: rand.New(rand.NewPCG(0, 0)), bind: func(f field) (any, bool) {
		if f.kind() == "string" {
			fields = append(fields, f)
		}
		return nil, false
	}}
	m.arguments()
	return fields
}

package code

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/mcpcert/mcpcert/telemetry"
)

// maxSteps bounds the work on one tool, since a few constants that each use the next twice make a huge schema.
const maxSteps = 20000

// Draft is a tool while it is read, with what could not be read of it.
type Draft struct {
	Pos
	telemetry.Tool
	// OfAgent is set for a function that an agent calls itself, and no server lists.
	OfAgent bool
	// Server is set where the code says which server lists the tool.
	Server string
	Gaps   []Problem
	// Library gives the JSON value of what only one language has, such as a schema made from a class.
	Library func(*Node) (any, bool)

	steps, depth int
}

// Gap records that a part of the tool could not be read.
func (d *Draft) Gap(at Pos, what string) {
	if at.Line == 0 {
		at = d.Pos
	}
	if d.steps <= maxSteps {
		d.Gaps = append(d.Gaps, Problem{at, what})
	}
}

// Enter reports whether there is room to go one level deeper. If so, Leave must follow.
func (d *Draft) Enter() bool {
	if d.steps++; d.steps > maxSteps || d.depth >= MaxDepth/2 {
		return false
	}
	d.depth++
	return true
}

// Leave ends what Enter began.
func (d *Draft) Leave() { d.depth-- }

// Value returns n as JSON. The entries of a dictionary that cannot be read are left out, and recorded. A list is read
// whole or not at all, since part of an enum would forbid values that the tool takes.
func (d *Draft) Value(n *Node) (any, bool) {
	if n = Resolve(n); n == nil || !d.Enter() {
		return nil, false
	}
	defer d.Leave()
	switch n.Kind {
	case Const:
		if s, ok := n.Str(); ok {
			d.steps += len(s) / 100
		}
		return n.Value, true
	case List:
		items := []any{}
		for _, kid := range n.Kids {
			item, ok := d.Value(kid)
			if !ok {
				return nil, false
			}
			items = append(items, item)
		}
		return items, true
	case Dict:
		return d.entries(n, false), true
	}
	if d.Library != nil {
		return d.Library(n)
	}
	return nil, false
}

func (d *Draft) entries(n *Node, areProperties bool) Schema {
	entries := Schema{}
	for _, kid := range n.Kids {
		value := Resolve(kid.X)
		switch {
		case kid.Kind != Pair:
			d.Gap(kid.Pos, "some entries of its schema are added at run time, and are left out")
		case !areProperties && kid.Text == "properties" && value.Is(Dict):
			entries[kid.Text] = d.entries(value, true)
		case !areProperties && kid.Text == "description" && value.Is(Template):
			entries[kid.Text] = d.Prose(value)
		case !areProperties:
			d.Keyword(entries, kid.Text, kid.X)
		default:
			property, ok := d.Value(value)
			if !ok {
				property = d.Any(kid.Pos, fmt.Sprintf("the schema of %q", kid.Text))
			}
			entries[kid.Text] = property
		}
	}
	return entries
}

// Keyword sets a keyword of s to the value of n, if there is an n.
func (d *Draft) Keyword(s Schema, keyword string, n *Node) {
	if n == nil {
		return
	}
	if keyword == "description" && Resolve(n).Is(Template) {
		s[keyword] = d.Prose(n)
	} else if value, ok := d.Value(n); ok {
		s[keyword] = value
	} else {
		d.Gap(n.Pos, fmt.Sprintf("%q is set at run time, and is left out", keyword))
	}
}

// Any records that a type could not be read, and returns the schema that allows every value.
func (d *Draft) Any(at Pos, what string) Schema {
	d.Gap(at, what+" could not be read, so any value is allowed there")
	return Schema{}
}

// Prose returns a description, with {name} for each part that is not known.
func (d *Draft) Prose(n *Node) string {
	value := Resolve(n)
	if value.IsNull() {
		return ""
	}
	if value.Kind == Template {
		d.Gap(n.Pos, "part of a description is filled in at run time, and is shown in braces")
	} else if !value.IsText() {
		d.Gap(n.Pos, "a description is built at run time, and is left out")
	}
	text := render(value)
	d.steps += len(text) / 100
	return text
}

func render(n *Node) string {
	if !n.Is(Template) {
		s, _ := n.Str()
		return s
	}
	var text strings.Builder
	for _, part := range n.Kids {
		s, ok := part.Str()
		if !ok {
			s = "{" + cmp.Or(part.Text, "value") + "}"
		}
		text.WriteString(s)
	}
	return text.String()
}

// Describe reads the name, title, description and hints that the dictionary or the call n has.
func (d *Draft) Describe(n *Node) {
	if name := Resolve(n.Get("name", "name_override")); !name.IsNull() {
		d.Name, _ = name.Str()
	}
	if description := n.Get("description", "description_override"); !Resolve(description).IsNull() {
		d.Description = d.Prose(description)
	}
	d.Title, _ = Resolve(n.Get("title")).Str()
	d.Hints(n.Get("annotations"))
}

// Hints reads a tool's annotations.
func (d *Draft) Hints(written *Node) {
	n := Resolve(written)
	if n.IsNull() {
		return
	}
	known := n.Is(Dict) || n.Is(Call) && n.Last() == "ToolAnnotations"
	for _, kid := range n.Kids {
		known = known && kid.Kind == Pair
	}
	if title, ok := Resolve(n.Get("title")).Str(); ok && d.Title == "" {
		d.Title = title
	}
	read := func(keys ...string) telemetry.Fact {
		hint := Resolve(n.Get(keys...))
		if hint.IsNull() {
			return telemetry.NotKnown
		}
		if b, ok := hint.Value.(bool); ok {
			return telemetry.FactOf(b)
		}
		known = false
		return telemetry.NotKnown
	}
	d.Annotations = telemetry.ToolHints{
		ReadOnly:    read("readOnlyHint", "read_only_hint"),
		Destructive: read("destructiveHint", "destructive_hint"),
		Idempotent:  read("idempotentHint", "idempotent_hint"),
		OpenWorld:   read("openWorldHint", "open_world_hint"),
	}
	if !known {
		d.Gap(written.Pos, "hints that are set at run time are left out")
	}
}

// Encode returns the JSON of a schema, or nil if value is no schema or was too large to read.
func (d *Draft) Encode(value any) json.RawMessage {
	if s, ok := value.(Schema); !ok || s == nil || d.steps > maxSteps {
		return nil
	}
	data, _ := json.Marshal(value) // it fails only for a number that JSON lacks, and nil says so
	return data
}

// Output sets the output schema to what read makes of n, if there is an n.
func (d *Draft) Output(n *Node, read func(*Node) any) {
	if Resolve(n).IsNull() {
		return
	}
	if d.OutputSchema = d.Encode(read(n)); d.OutputSchema == nil {
		d.Gap(n.Pos, "its output schema is built at run time, and is left out")
	}
}

// Literal returns the value of n, or nil.
func (d *Draft) Literal(n *Node) any {
	value, _ := d.Value(n)
	return value
}

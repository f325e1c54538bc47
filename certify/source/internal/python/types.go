package python

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpcert/mcpcert/certify/source/internal/code"
)

// types turns type hints into schemas, as pydantic does, but with every class written in place.
type types struct {
	*code.Draft
	open []*definition // the classes that are being read
}

func newTypes(at code.Pos) *types {
	t := &types{Draft: &code.Draft{Pos: at}}
	t.Library = func(n *code.Node) (any, bool) {
		if last := n.Last(); n.Is(code.Call) && n.X.Is(code.Member) && (last == "model_json_schema" || last == "schema") {
			if class := definitionOf(n.X.X, code.Class); class != nil {
				return t.class(class), true
			}
		}
		return nil, false
	}
	return t
}

func (t *types) arguments(model *code.Node) any {
	if class := definitionOf(model, code.Class); class != nil {
		return t.class(class)
	}
	return t.Literal(model)
}

func isField(n *code.Node) bool {
	return n.Is(code.Call) && strings.EqualFold(code.Resolve(n.X).Last(), "field")
}

func (t *types) property(object code.Schema, f field, doc string, required bool) {
	s := code.Schema{}
	if f.hint != nil {
		s = t.schema(f.hint)
	}
	name, value, hint := f.name, f.value, code.Resolve(f.hint)
	if last := hint.Last(); last == "NotRequired" || last == "Required" {
		required = last == "Required"
	}
	var fields []*code.Node
	if hint.Last() == "Annotated" {
		fields = slices.Clone(hint.Kids)
	}
	if call := code.Resolve(value); isField(call) {
		t.constrain(s, call)
		fields, value = append(fields, call), nil
	}
	for _, call := range fields {
		if call = code.Resolve(call); isField(call) {
			alias, _ := code.Resolve(call.Get("validation_alias", "alias")).Str()
			name, value = cmp.Or(alias, name), cmp.Or(value, call.Get("default"), call.Arg(0))
			required = required && call.Get("default_factory") == nil
		}
	}
	if value != nil && value.Last() != "..." {
		required = false
		t.Keyword(s, "default", value)
	}
	if doc != "" && s["description"] == nil {
		s["description"] = doc
	}
	code.AddProperty(object, name, s, required)
}

// constrain applies the arguments of a Field.
func (t *types) constrain(s code.Schema, call *code.Node) {
	length := "Length"
	if s["type"] == "array" {
		length = "Items"
	}
	keywords := map[string]string{
		"description": "description", "title": "title", "examples": "examples", "pattern": "pattern", "ge": "minimum",
		"le": "maximum", "gt": "exclusiveMinimum", "lt": "exclusiveMaximum", "multiple_of": "multipleOf",
		"min_length": "min" + length, "max_length": "max" + length, "min_items": "minItems", "max_items": "maxItems",
	}
	for _, argument := range call.Kids {
		if keyword := keywords[argument.Text]; argument.Kind == code.Pair && keyword != "" && !argument.X.IsNull() {
			t.Keyword(s, keyword, argument.X)
		}
	}
}

func (t *types) schema(written *code.Node) code.Schema {
	if !t.Enter() {
		return t.Any(written.Pos, "a type that is nested too deep")
	}
	defer t.Leave()
	n := code.Resolve(written)
	if quoted, ok := n.Str(); ok {
		if tokens, err := tokenize(quoted); err == nil {
			hint := parseHint(code.Parser{File: n.File, Scope: n.Scope, Python: true}, relined(tokens, n.Line))
			return t.schema(hint)
		}
	}
	switch {
	case n.IsNull():
		return code.Schema{"type": "null"}
	case n.Kind == code.Class:
		return t.class(n.Value.(*definition))
	case n.Kind == code.Binary && n.Text == "|":
		return t.union(n.Kids)
	case n.Kind == code.Index && len(n.Kids) > 0:
		if s := t.generic(code.Resolve(n.X).Last(), n.Kids); s != nil {
			return s
		}
	}
	if s := plain(n.Last()); s != nil {
		if n.Kind == code.Call {
			t.constrain(s, n)
		}
		return s
	}
	return t.Any(written.Pos, strings.TrimSpace("the type "+written.Last()))
}

func relined(ts code.Tokens, line int) code.Tokens {
	for i := range ts {
		ts[i].Line = line
		relined(ts[i].Kids, line)
	}
	return ts
}

func plain(name string) code.Schema {
	switch name {
	case "Any", "object", "JsonValue":
		return code.Schema{}
	case "str", "bytes", "StrictStr", "SecretStr", "Path", "constr":
		return code.Schema{"type": "string"}
	case "int", "StrictInt", "conint":
		return code.Schema{"type": "integer"}
	case "PositiveInt":
		return code.Schema{"type": "integer", "exclusiveMinimum": 0}
	case "NonNegativeInt":
		return code.Schema{"type": "integer", "minimum": 0}
	case "float", "Decimal", "StrictFloat", "confloat":
		return code.Schema{"type": "number"}
	case "bool", "StrictBool":
		return code.Schema{"type": "boolean"}
	case "list", "List", "set", "Set", "frozenset", "tuple", "Tuple", "Sequence", "Iterable":
		return code.Schema{"type": "array"}
	case "dict", "Dict", "Mapping":
		return code.Schema{"type": "object"}
	}
	formats := map[string]string{"datetime": "date-time", "date": "date", "time": "time", "timedelta": "duration",
		"UUID": "uuid", "EmailStr": "email", "AnyUrl": "uri", "HttpUrl": "uri", "AnyHttpUrl": "uri"}
	if format := formats[name]; format != "" {
		return code.Schema{"type": "string", "format": format}
	}
	return nil
}

func (t *types) generic(name string, args []*code.Node) code.Schema {
	s := plain(name)
	switch {
	case name == "Optional":
		return t.union([]*code.Node{args[0], code.Of(args[0].Pos, nil)})
	case name == "Union":
		return t.union(args)
	case name == "Required" || name == "NotRequired" || name == "Final":
		return t.schema(args[0])
	case name == "Literal":
		if values, ok := t.Literal(&code.Node{Kind: code.List, Kids: args}).([]any); ok {
			return code.Enum(values)
		}
	case name == "Annotated":
		s = t.schema(args[0])
		for _, note := range args[1:] {
			if note = code.Resolve(note); isField(note) {
				t.constrain(s, note)
			} else if note.IsText() {
				t.Keyword(s, "description", note)
			}
		}
	case strings.EqualFold(name, "tuple") && args[len(args)-1].Last() != "...":
		s["prefixItems"], s["minItems"], s["maxItems"] = t.each(args), len(args), len(args)
	case s["type"] == "array":
		s["items"] = t.schema(args[0])
	case s["type"] == "object":
		s["additionalProperties"] = t.schema(args[len(args)-1])
	}
	return s
}

func (t *types) each(hints []*code.Node) (schemas []any) {
	for _, hint := range hints {
		schemas = append(schemas, t.schema(hint))
	}
	return schemas
}

func (t *types) union(hints []*code.Node) code.Schema {
	var options []any
	for _, option := range t.each(hints) {
		if inner, ok := option.(code.Schema)["anyOf"].([]any); ok && len(option.(code.Schema)) == 1 {
			options = append(options, inner...)
		} else {
			options = append(options, option)
		}
	}
	return code.Schema{"anyOf": options}
}

func (t *types) class(d *definition) code.Schema {
	if slices.ContainsFunc(d.bases, func(base *code.Node) bool { return strings.HasSuffix(base.Last(), "Enum") }) {
		values := &code.Node{Kind: code.List}
		for _, f := range d.fields {
			if f.value.Last() == "auto" && d.bases[0].Last() == "StrEnum" {
				f.value = code.Of(f.Pos, strings.ToLower(f.name))
			}
			if f.value != nil && !strings.HasPrefix(f.name, "_") {
				values.Kids = append(values.Kids, f.value)
			}
		}
		if list, ok := t.Literal(values).([]any); ok && len(list) > 0 {
			return code.Enum(list)
		}
		return t.Any(d.Pos, "the values of "+d.name)
	}
	s := code.Object()
	if !t.fields(s, d) {
		return t.Any(d.Pos, d.name+", where it holds itself,")
	}
	if doc := parseDocstring(d.doc).summary; doc != "" {
		s["description"] = doc
	}
	return s
}

// fields adds those of a class and its bases, unless the class is being read already.
func (t *types) fields(s code.Schema, d *definition) bool {
	if slices.Contains(t.open, d) || !t.Enter() {
		return false
	}
	t.open = append(t.open, d)
	defer func() { t.open = t.open[:len(t.open)-1]; t.Leave() }()
	total := true
	for _, base := range d.bases {
		switch parent := definitionOf(base, code.Class); {
		case base.Kind == code.Pair:
			total = total && (base.Text != "total" || base.X.Value != false)
		case parent != nil:
			t.fields(s, parent)
		case !slices.Contains([]string{"BaseModel", "TypedDict", "NamedTuple", "Generic", "object"}, code.Resolve(base).Last()):
			t.Gap(base.Pos, fmt.Sprintf("the fields that %s takes from %s are left out", d.name, base.Last()))
		}
	}
	doc := parseDocstring(d.doc)
	for _, f := range d.fields {
		if f.hint != nil && f.hint.Last() != "ClassVar" && f.name != "model_config" && !strings.HasPrefix(f.name, "_") {
			t.property(s, f, doc.parameters[f.name], total)
		}
	}
	return true
}

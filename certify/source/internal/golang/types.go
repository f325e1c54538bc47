package golang

import (
	"cmp"
	"go/ast"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpcert/mcpcert/certify/source/internal/code"
)

// declared returns the declaration of a named type of the folder's.
func (r *reader) declared(t typeRef) (typeRef, bool) {
	p := t.env.file.pkg
	switch x := t.expr.(type) {
	case *ast.StarExpr:
		return r.declared(typeRef{x.X, t.env})
	case *ast.SelectorExpr:
		if p, _ = r.imported(x.X, t.env); p == nil {
			return typeRef{}, false
		}
	case *ast.Ident:
		for e := t.env; e != nil; e = e.parent {
			if local, ok := e.types[x.Name]; ok {
				return local, true
			}
		}
	default:
		return typeRef{}, false
	}
	found, ok := p.types[lastName(t.expr)]
	return found, ok
}

// schemaNode returns the schema of a type as a value that the code can go on to change.
func (r *reader) schemaNode(t typeRef, at code.Pos) *code.Node {
	d := &code.Draft{Pos: at}
	encoded := d.Encode(r.arguments(d, t))
	r.steps += len(encoded) / 10
	n := decode(code.Of(at, string(encoded)))
	for _, gap := range d.Gaps {
		if n.Is(code.Dict) {
			r.found.Unread(gap.Pos, gap.Reason)
		}
	}
	return n
}

// arguments returns the schema that the SDKs infer from a handler's input, or nil.
func (r *reader) arguments(d *code.Draft, t typeRef) any {
	s := (&inference{reader: r, Draft: d}).schema(t)
	switch {
	case len(s) == 0 && len(d.Gaps) == 0:
		return code.Schema{"type": "object"}
	case s["type"] != "object":
		return nil
	}
	return s
}

type inference struct {
	reader *reader
	*code.Draft
	open []ast.Expr // the named types that are being read
}

func (in *inference) schema(t typeRef) code.Schema {
	at := in.reader.pos(t.expr)
	if !in.Enter() {
		return in.Any(at, "a type that is nested too deep")
	}
	defer in.Leave()
	if declared, ok := in.reader.declared(t); ok {
		if slices.Contains(in.open, declared.expr) {
			return in.Any(at, lastName(t.expr)+", where it holds itself,")
		}
		in.open = append(in.open, declared.expr)
		defer func() { in.open = in.open[:len(in.open)-1] }()
		return in.schema(declared)
	}
	switch x := t.expr.(type) {
	case *ast.StarExpr:
		return in.schema(typeRef{x.X, t.env})
	case *ast.ArrayType:
		return code.Schema{"type": "array", "items": in.schema(typeRef{x.Elt, t.env})}
	case *ast.MapType:
		return code.Schema{"type": "object", "additionalProperties": in.schema(typeRef{x.Value, t.env})}
	case *ast.InterfaceType:
		return code.Schema{}
	case *ast.StructType:
		s := code.Object()
		s["additionalProperties"] = false
		for _, field := range x.Fields.List {
			in.field(s, field, t.env)
		}
		return s
	}
	switch name := lastName(t.expr); strings.TrimRight(name, "123468") {
	case "any", "RawMessage":
		return code.Schema{}
	case "string":
		return code.Schema{"type": "string"}
	case "bool":
		return code.Schema{"type": "boolean"}
	case "int", "rune", "Duration":
		return code.Schema{"type": "integer"}
	case "uint", "byte":
		return code.Schema{"type": "integer", "minimum": 0}
	case "float":
		return code.Schema{"type": "number"}
	case "Time":
		return code.Schema{"type": "string", "format": "date-time"}
	default:
		return in.Any(at, "the type "+name)
	}
}

func (in *inference) field(object code.Schema, field *ast.Field, e *env) {
	var tag reflect.StructTag
	if field.Tag != nil {
		text, _ := strconv.Unquote(field.Tag.Value)
		tag = reflect.StructTag(text)
	}
	if tag.Get("json") == "-" {
		return
	}
	options := strings.Split(tag.Get("json"), ",")
	names := field.Names
	if names == nil && options[0] == "" {
		embed(object, in.schema(typeRef{field.Type, e}))
	} else if names == nil {
		names = []*ast.Ident{{Name: lastName(field.Type)}}
	}
	for _, name := range names {
		if name.IsExported() {
			s := in.schema(typeRef{field.Type, e})
			optional := slices.Contains(options[1:], "omitempty") || slices.Contains(options[1:], "omitzero")
			required := annotate(s, tag)
			code.AddProperty(object, cmp.Or(options[0], name.Name), s, required || !optional)
		}
	}
}

func embed(object, embedded code.Schema) {
	properties, known := embedded["properties"].(code.Schema)
	if !known {
		delete(object, "additionalProperties")
	}
	for name, property := range properties {
		code.AddProperty(object, name, property.(code.Schema), false)
	}
	required, _ := embedded["required"].([]any)
	for _, name := range required {
		code.AddProperty(object, name.(string), properties[name.(string)].(code.Schema), true)
	}
}

// annotate applies a field's tags. The jsonschema tag is a description to the official SDK, and a list of keywords
// to the library that mcp-go long used.
func annotate(s code.Schema, tag reflect.StructTag) (required bool) {
	text := tag.Get("jsonschema")
	if description := tag.Get("jsonschema_description"); description != "" {
		s["description"] = description
	}
	head, _, _ := strings.Cut(text, ",")
	if key, _, isPair := strings.Cut(head, "="); head != "required" && (!isPair || strings.Contains(key, " ")) {
		if text != "" {
			s["description"] = text
		}
		return false
	}
	for item := range strings.SplitSeq(strings.ReplaceAll(text, `\,`, "\x00"), ",") {
		key, written, _ := strings.Cut(strings.ReplaceAll(item, "\x00", ","), "=")
		var value any = written
		parsed := decode(code.Of(code.Pos{}, written))
		if parsed.Is(code.Const) && s["type"] != "string" {
			value = parsed.Value
		}
		switch key {
		case "required":
			required = true
		case "description", "title", "pattern", "format":
			s[key] = written
		case "default":
			s[key] = value
		case "enum":
			target := s
			if items, ok := s["items"].(code.Schema); ok {
				target = items
			}
			values, _ := target[key].([]any)
			target[key] = append(values, value)
		case "minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems":
			if number, ok := parsed.Value.(float64); ok {
				s[key] = number
			}
		}
	}
	return required
}

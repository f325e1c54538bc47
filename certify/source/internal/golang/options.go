package golang

import (
	"strings"

	"github.com/mcpcert/mcpcert/certify/source/internal/code"
)

// newTool reads mcp-go's NewTool and its options into the fields that a literal would have.
func (r *reader) newTool(n *code.Node) *code.Node {
	if len(n.Kids) == 0 || n.Kids[0].Is(code.Dict) {
		return nil
	}
	fields := &code.Node{Pos: n.Pos, Kind: code.Dict}
	fields.Set("name", n.Kids[0])
	r.note(fields)
	if n.Last() == "NewToolWithRawSchema" {
		fields.Set("description", n.Arg(1))
		fields.Set("inputSchema", n.Arg(2))
		return fields
	}
	fields.Set("inputSchema", code.Of(n.Pos, code.Object()))
	fields.Set("annotations", code.Of(n.Pos, code.Schema{ // the library's defaults
		"readOnlyHint": false, "destructiveHint": true, "idempotentHint": false, "openWorldHint": true}))
	for _, option := range n.Kids[1:] {
		if f, ok := option.Value.(*function); ok && r.calls < maxCalls {
			r.invoke(f, []*code.Node{fields}, true)
		} else if !option.Is(code.Call) || !r.option(fields, option) {
			leaveOut(fields, n.Pos)
		}
	}
	return fields
}

// leaveOut marks that a dictionary or a list has more entries than are known.
func leaveOut(dict *code.Node, at code.Pos) {
	dict.Kids = append(dict.Kids, &code.Node{Pos: at, Kind: code.Spread, X: &code.Node{Pos: at}})
}

func (r *reader) option(fields, option *code.Node) bool {
	name, argument := strings.TrimPrefix(option.Last(), "With"), option.Arg(0)
	switch name {
	case "Description", "RawInputSchema", "RawOutputSchema":
		fields.Set(keyword(name), argument)
	case "ToolTitle":
		fields.Set("title", argument)
	case "InputSchema", "OutputSchema":
		t, ok := option.Value.(typeRef)
		if ok {
			fields.Set(keyword(name), r.schemaNode(t, option.Pos))
		}
		return ok
	case "outDefaultAnnotations":
		fields.Set("annotations", &code.Node{Pos: option.Pos, Kind: code.Dict})
	case "ToolAnnotation":
		if argument != nil {
			copied := *argument // later options change it
			fields.Set("annotations", &copied)
		}
	case "TitleAnnotation", "ReadOnlyHintAnnotation", "DestructiveHintAnnotation", "IdempotentHintAnnotation",
		"OpenWorldHintAnnotation":
		if hints := fields.Get("annotations"); hints != nil {
			hints.Set(keyword(strings.TrimSuffix(name, "Annotation")), argument)
		}
	case "String", "Number", "Integer", "Boolean", "Array", "Object", "Any":
		return addProperty(fields.Get("inputSchema"), strings.ToLower(name), option)
	case "SchemaAdditionalProperties":
		if input := fields.Get("inputSchema"); input != nil {
			input.Set("additionalProperties", argument)
		}
	case "ToolIcons", "TaskSupport", "DeferLoading":
	default:
		return false
	}
	return true
}

func addProperty(object *code.Node, kind string, option *code.Node) bool {
	name, ok := option.Arg(0).Str()
	if !ok || !object.Get("properties").Is(code.Dict) {
		return false
	}
	property := &code.Node{Pos: option.Pos, Kind: code.Dict}
	if kind != "any" {
		property.Set("type", code.Of(option.Pos, kind))
	}
	if constrain(property, option.Kids[1:]) {
		required := &code.Node{Pos: option.Pos, Kind: code.List}
		if old := object.Get("required"); old != nil {
			required.Kids = old.Kids
		}
		required.Kids = append(required.Kids, option.Kids[0])
		object.Set("required", required)
	}
	object.Get("properties").Set(name, property)
	return true
}

// constrain applies a property's options, and reports whether one makes it required.
func constrain(property *code.Node, options []*code.Node) (required bool) {
	for _, option := range options {
		switch name := option.Last(); name {
		case "Required":
			required = true
		case "Description", "Title", "Pattern", "MinLength", "MaxLength", "MinItems", "MaxItems", "MultipleOf", "Items",
			"UniqueItems", "Properties", "AdditionalProperties", "MinProperties", "MaxProperties", "PropertyNames":
			property.Set(keyword(name), option.Arg(0))
		case "Min", "Max":
			property.Set(keyword(name)+"imum", option.Arg(0))
		case "DefaultString", "DefaultNumber", "DefaultBool", "DefaultArray":
			property.Set("default", option.Arg(0))
		case "Enum":
			property.Set("enum", &code.Node{Pos: option.Pos, Kind: code.List, Kids: option.Kids})
		case "WithStringEnumItems":
			items := code.Of(option.Pos, code.Schema{"type": "string"})
			items.Set("enum", option.Arg(0))
			property.Set("items", items)
		case "WithStringItems", "WithNumberItems", "WithIntegerItems", "WithBooleanItems":
			items := code.Of(option.Pos, code.Schema{"type": strings.ToLower(name[len("With") : len(name)-len("Items")])})
			constrain(items, option.Kids)
			property.Set("items", items)
		default:
			leaveOut(property, option.Pos)
		}
	}
	return required
}

package golang

import (
	"cmp"
	"go/ast"
	"slices"

	"github.com/mcpcert/mcpcert/certify/source/internal/code"
)

// tool is one reading of a tool's literal. A helper's literal is read once by itself, and once for each call.
type tool struct {
	fields *code.Node
	input  *typeRef // of its handler
	call   code.Pos // the outermost call that led to it, if any
}

// literal notes a struct of one of the SDKs' types.
func (r *reader) literal(typeName string, n *code.Node, ofLibrary bool) {
	if !n.Is(code.Dict) {
		return
	}
	switch {
	case typeName == "Tool" && n.Get("name") != nil && (ofLibrary || n.Get("inputSchema") != nil),
		typeName == "FunctionDefinition" && n.Get("parameters") != nil:
		r.note(n)
	case typeName == "ToolInputSchema" && n.Get("type") == nil:
		n.Set("type", code.Of(n.Pos, "object"))
	case typeName == "Implementation":
		n.Text = typeName
	case typeName == "ServerOptions":
		r.found.Instructions(n.Get("instructions"))
	case typeName == "Prompt":
		r.found.Prompt(n.Get("description"))
	case typeName == "PromptMessage":
		r.found.Instructions(cmp.Or(n.Get("content").Get("text"), n.Get("content").Arg(0)))
	case n.Get("role") != nil && n.Get("role").Text == "ChatMessageRoleSystem":
		r.found.Instructions(n.Get("content"))
	default:
		r.found.PromptsIn(n)
	}
}

func (r *reader) note(fields *code.Node) {
	t := &tool{fields: fields, call: r.outermost}
	fields.Value = t
	r.tools = append(r.tools, t)
}

func isTool(n *code.Node) bool {
	_, ok := n.Value.(*tool)
	return ok
}

// isHandler reports whether a function answers a tool's calls, and so defines none.
func isHandler(signature *ast.FuncType) bool {
	return signature.Results != nil && len(signature.Results.List) > 0 &&
		lastName(signature.Results.List[0].Type) == "CallToolResult"
}

// registration notes a call that names a server, or that gives a tool the handler from which its schema is inferred.
func (r *reader) registration(n *code.Node) {
	if info := n.Arg(0); n.Last() == "NewServer" && info.Is(code.Dict) && info.Text == "Implementation" {
		r.found.Server(n.Pos, info.Get("name"), info.Get("version"))
	}
	if n.Last() != "AddTool" || len(n.Kids) != 3 {
		return
	}
	t, ok := n.Kids[1].Value.(*tool)
	if !ok {
		return
	}
	if explicit, ok := n.Value.(typeRef); ok {
		t.input = &explicit
	} else if f, ok := n.Kids[2].Value.(*function); ok && f.signature.Params.NumFields() == 3 {
		list := f.signature.Params.List
		t.input = &typeRef{list[len(list)-1].Type, f.env}
	}
}

func (r *reader) draft(t *tool) *code.Draft {
	d := &code.Draft{Pos: t.fields.Pos, OfAgent: t.fields.Get("parameters") != nil}
	d.Describe(t.fields)
	if input := t.fields.Get("inputSchema", "parameters"); !input.IsNull() {
		d.InputSchema = d.Encode(d.Literal(decode(input)))
	} else if t.input != nil {
		d.InputSchema = d.Encode(r.arguments(d, *t.input))
	}
	d.Output(t.fields.Get("outputSchema"), func(n *code.Node) any { return d.Literal(decode(n)) })
	if slices.ContainsFunc(t.fields.Kids, func(n *code.Node) bool { return n.Kind == code.Spread }) {
		d.Gap(d.Pos, "options or fields that are set at run time are left out")
	}
	return d
}

// finish hands in the tools. A helper that is read by itself lacks its arguments, which is no loss where a call of it
// was read.
func (r *reader) finish() {
	whole, called := map[string]bool{}, map[code.Pos]bool{}
	drafts := make([]*code.Draft, len(r.tools))
	for i, t := range r.tools {
		d := r.draft(t)
		whole[d.Name] = whole[d.Name] || d.Name != "" && d.InputSchema != nil
		called[d.Pos] = called[d.Pos] || t.call.Line > 0
		drafts[i] = d
	}
	for i, d := range drafts {
		call := r.tools[i].call
		if d.InputSchema == nil && whole[d.Name] || d.Name == "" && call.Line == 0 && called[d.Pos] {
			continue
		}
		if d.Name == "" {
			d.Pos = cmp.Or(call, d.Pos)
		}
		r.found.Tool(d)
	}
}

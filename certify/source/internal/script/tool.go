package script

import (
	"cmp"
	"slices"

	"github.com/mcpcert/mcpcert/certify/source/internal/code"
)

func schemaKeys() []string { return []string{"inputSchema", "input_schema", "parameters", "schema"} }

// call notes the call whose arguments are at i, if it defines something.
func (r *reader) call(p code.Parser, ts code.Tokens, i int) {
	callee, isMethod := ts.At(i-1), ts.At(i-2).Is(".") || ts.At(i-2).Is("?.")
	if callee.Kind != code.Word || ts.At(i-2).Is("function") || ts.At(i+1).Is("{") && !isMethod {
		return
	}
	var read func(*code.Node)
	switch name := callee.Text; {
	case name == "tool" && isMethod:
		read = r.positional
	case name == "registerTool" || name == "registerToolTask" || name == "registerAppTool":
		read = r.registered
	case slices.Contains([]string{"tool", "dynamicTool", "createTool", "DynamicStructuredTool", "addTool"}, name):
		read = func(n *code.Node) { r.configured(n, boundName(ts, i-1)) }
	case name == "McpServer" || name == "Server" || name == "FastMCP" || name == "MCPServer":
		read = func(n *code.Node) {
			info := code.Resolve(n.Arg(0))
			r.found.Server(n.Pos, info.Get("name"), info.Get("version"))
			r.found.Instructions(cmp.Or(code.Resolve(n.Arg(1)).Get("instructions"), info.Get("instructions")))
		}
	case name == "Agent":
		read = func(n *code.Node) { r.found.Instructions(code.Resolve(n.Arg(0)).Get("instructions")) }
	case name == "SystemMessage":
		read = r.found.PromptsIn
	case isMethod && (name == "prompt" || name == "registerPrompt" || name == "addPrompt"):
		read = func(n *code.Node) {
			r.found.Prompt(cmp.Or(code.Resolve(cmp.Or(n.Arg(1), n.Arg(0))).Get("description"), n.Arg(1)))
			r.messages(p, ts[i].Kids)
		}
	default:
		return
	}
	r.Later(func() {
		if n := p.Expr(ts[i-1 : i+1]); n.Is(code.Call) && len(n.Kids) > 0 {
			read(n)
		}
	})
}

// boundName returns the key or the constant that the expression at i is the value of, which names a Vercel tool.
func boundName(ts code.Tokens, i int) string {
	if name := ts.At(i - 2); (ts.At(i-1).Is(":") || ts.At(i-1).Is("=")) && name.Kind != code.Group {
		if ts.At(i-3).Is(":") && ts.At(i-1).Is("=") { // past a type
			return ts.At(i - 4).Text
		}
		return name.Text
	}
	return ""
}

// messages records the texts in a prompt's callback.
func (r *reader) messages(p code.Parser, ts code.Tokens) {
	for i, t := range ts {
		if t.Is("=>") {
			p = p.Inner()
			shadow(p, parameters(ts, i))
		}
		if t.Is("{") && t.HasKey("text") {
			r.found.Instructions(p.Expr(ts[i : i+1]).Get("text"))
		}
		r.messages(p, t.Kids)
	}
}

// object notes the braces at i, if they are a tool or hold a prompt.
func (r *reader) object(p code.Parser, ts code.Tokens, i int) {
	t := ts[i]
	if isType(ts, i) {
		return
	}
	if t.HasKey("role") || t.HasKey(code.PromptKeys()...) {
		r.Later(func() { r.found.PromptsIn(code.Resolve(p.Expr(ts[i : i+1]))) })
	}
	if !t.HasKey("name") || !t.HasKey(schemaKeys()...) && !t.HasKey("description") {
		return
	}
	r.Later(func() {
		n := code.Resolve(p.Expr(ts[i : i+1]))
		// Much else has a name and a schema, or parameters.
		certain := n.Get("inputSchema", "input_schema") != nil
		likely := n.Get("description") != nil && (isZod(n.Get("parameters", "schema")) ||
			code.Resolve(n.Get("parameters")).Get("properties") != nil)
		if (certain || likely) && !isZod(n.Get("name")) {
			r.define(&code.Draft{Pos: n.Pos}, n)
		}
	})
}

// isType reports whether the braces at i are a type or a pattern, and so no value.
func isType(ts code.Tokens, i int) bool {
	_, _, hasStatements := ts[i].Kids.Cut(";")
	return hasStatements || ts.At(i+1).Is("=") || ts.At(i+1).Is(":") && i == 0 || ts.At(i+1).Is("of") ||
		ts.At(i-2).Is("interface") || ts.At(i-3).Is("type")
}

// define reads a tool from its options.
func (r *reader) define(d *code.Draft, options *code.Node) {
	z := newZod(d)
	d.Describe(options)
	input := options.Get(schemaKeys()...)
	spreads := slices.ContainsFunc(options.Kids, func(n *code.Node) bool { return n.Kind == code.Spread })
	switch {
	case !options.Is(code.Dict), input == nil && spreads:
	case code.Resolve(input).IsNull():
		d.InputSchema = d.Encode(code.Object())
	default:
		d.InputSchema = d.Encode(z.arguments(input))
	}
	d.Output(options.Get("outputSchema"), z.arguments)
	r.found.Tool(d)
}

// registered reads registerTool(name, options, handler), before which a helper may take the server.
func (r *reader) registered(n *code.Node) {
	arguments := n.Kids
	if n.Last() == "registerAppTool" {
		arguments = arguments[1:]
	}
	if len(arguments) < 3 { // a project's own function, whose object is found by itself
		return
	}
	d := &code.Draft{Pos: n.Pos}
	d.Name, _ = code.Resolve(arguments[0]).Str()
	r.define(d, code.Resolve(arguments[1]))
}

// configured reads tool({...}), tool(handler, {...}) and their kin.
func (r *reader) configured(n *code.Node, boundName string) {
	if code.Resolve(n.Kids[0]).IsText() {
		r.positional(n)
		return
	}
	options := code.Resolve(n.Kids[len(n.Kids)-1])
	d := &code.Draft{Pos: n.Pos, OfAgent: n.Last() != "addTool"}
	d.Name, _ = code.Resolve(options.Get("id")).Str()
	d.Name = cmp.Or(d.Name, boundName)
	r.define(d, options)
}

// positional reads server.tool(name, description?, shape?, hints?, handler).
func (r *reader) positional(n *code.Node) {
	if len(n.Kids) < 2 {
		return
	}
	d := &code.Draft{Pos: n.Pos}
	d.Name, _ = code.Resolve(n.Kids[0]).Str()
	options := &code.Node{Pos: n.Pos, Kind: code.Dict}
	middle := n.Kids[1 : len(n.Kids)-1]
	for i, argument := range middle {
		value := code.Resolve(argument)
		switch {
		case value.IsText(), i == 0 && len(middle) > 1 && !value.Is(code.Dict) && !isZod(value):
			options.Set("description", argument)
		case options.Get("inputSchema") != nil, isHints(value):
			options.Set("annotations", argument)
		default:
			options.Set("inputSchema", argument)
		}
	}
	r.define(d, options)
}

func isHints(n *code.Node) bool {
	return code.Resolve(n.Get("readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint", "title")).Is(code.Const)
}

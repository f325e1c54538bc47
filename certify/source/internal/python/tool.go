package python

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mcpcert/mcpcert/certify/source/internal/code"
)

// sites looks at every call and dictionary in a statement.
func (r *reader) sites(p code.Parser, ts code.Tokens) {
	for i, t := range ts {
		switch {
		case t.Is("(") && ts.At(i-1).Kind == code.Word:
			start, end := i-1, i+1
			if ts.At(i-2).Is(".") && ts.At(i-3).Kind == code.Word {
				start = i - 3
			}
			if ts.At(end).Is("(") {
				end++
			}
			r.Later(func() { r.call(p.Expr(ts[start:end])) })
		case t.Is("{") && t.HasKey("name", "role"):
			r.Later(func() { r.dictionary(code.Resolve(p.Expr(ts[i : i+1]))) })
		}
		r.sites(p, t.Kids)
	}
}

func (r *reader) dictionary(n *code.Node) {
	r.found.PromptsIn(n)
	if n.Get("name") == nil {
		return
	}
	if n.Get("inputSchema", "input_schema") != nil || code.Resolve(n.Get("parameters")).Get("properties") != nil {
		r.literal(n)
	}
}

func (r *reader) call(n *code.Node) {
	if !n.Is(code.Call) {
		return
	}
	if n.X.Is(code.Call) { // a decorator that is applied by hand
		if isToolDecorator(n.X) {
			r.registered(n.Arg(0), n.X)
		}
		return
	}
	r.found.PromptsIn(n)
	if isServer(n.X, 0) {
		r.found.Server(n.Pos, cmp.Or(n.Get("name"), n.Arg(0)), n.Get("version"))
	}
	switch name := code.Resolve(n.X).Last(); name {
	case "mount", "import_server":
		r.mount(n)
	case "Prompt":
		r.found.Prompt(n.Get("description"))
	case "Tool", "FunctionTool", "StructuredTool", "from_function", "add_tool", "tool", "function_tool":
		function := cmp.Or(n.Get("fn", "func", "coroutine"), n.Arg(0))
		switch inner := code.Resolve(function); {
		case n.Get("inputSchema", "input_schema", "params_json_schema") != nil:
			r.literal(n)
		case name == "add_tool" && slices.Contains([]string{"Tool", "from_function", "FunctionTool"}, inner.Last()):
		case function != nil && !inner.IsText():
			r.registered(function, n)
		}
	case "from_openapi", "from_fastapi":
		r.found.Unread(n.Pos, "tools are left out: they are made from an API's description at run time")
	}
}

func (r *reader) literal(n *code.Node) {
	t := newTypes(n.Pos)
	t.OfAgent = n.Get("params_json_schema", "parameters") != nil
	t.Describe(n)
	t.InputSchema = t.Encode(t.Literal(n.Get("inputSchema", "input_schema", "params_json_schema", "parameters")))
	t.Output(n.Get("outputSchema", "output_schema"), t.Literal)
	r.found.Tool(t.Draft)
}

func (r *reader) registered(function, options *code.Node) {
	if function.Is(code.Member) && function.X.Is(code.Name) && function.X.Text == "self" {
		function = function.X.Scope.Lookup(function.Text)
	}
	if d := definitionOf(function, code.Func); d != nil {
		r.function(d, options)
	} else {
		r.found.Unread(options.Pos, "a tool is left out: its function is chosen at run time or is in other code")
	}
}

func isToolDecorator(n *code.Node) bool {
	if n.Is(code.Call) {
		n = n.X
	}
	return slices.Contains([]string{"tool", "tool_plain", "function_tool"}, cmp.Or(code.Resolve(n).Last(), n.Last()))
}

func (r *reader) decorated(d *definition) {
	for _, decorator := range d.decorators {
		if isToolDecorator(decorator) {
			r.function(d, decorator)
		} else if last := decorator.Last(); last == "prompt" || last == "system_prompt" || last == "instructions" {
			r.prompt(d, decorator)
		}
	}
}

func (r *reader) prompt(d *definition, decorator *code.Node) {
	r.found.Prompt(cmp.Or(decorator.Get("description"), code.Of(d.Pos, d.doc)))
	for _, result := range d.returns {
		messages := []*code.Node{result}
		if list := code.Resolve(result); list.Is(code.List) {
			messages = list.Kids
		}
		for _, message := range messages {
			if m := code.Resolve(message); m.Is(code.Call) || m.Is(code.Dict) {
				message = cmp.Or(m.Get("content"), m.Arg(0), message)
			}
			r.found.Instructions(cmp.Or(code.Resolve(message).Get("text"), message))
		}
	}
}

// function reads a tool from a signature and a docstring. options is the decorator, or the call that registers it.
func (r *reader) function(d *definition, options *code.Node) {
	t := newTypes(d.Pos)
	callee := options
	if options.Is(code.Call) {
		callee = options.X
	}
	t.OfAgent = callee.Is(code.Name)
	if callee.Is(code.Member) {
		r.owners[t.Draft] = code.Resolve(callee.X)
	}
	doc := parseDocstring(d.doc)
	t.Name, t.Description = d.name, doc.summary
	if first := code.Resolve(options.Arg(0)); first != nil && definitionOf(first, code.Func) == nil &&
		options.Last() != "add_tool" && (first.IsText() || slices.Contains(d.decorators, options)) {
		t.Name, _ = first.Str()
	}
	t.Describe(options)
	if slices.ContainsFunc(options.Kids, func(n *code.Node) bool { return n.Kind == code.Spread }) {
		t.Gap(options.Pos, "options that are passed with * or ** are left out, and may rename it")
	}
	if model := options.Get("args_schema"); model != nil {
		t.InputSchema = t.Encode(t.arguments(model))
	} else {
		t.InputSchema = t.Encode(t.signature(d, doc, options))
	}
	t.Output(options.Get("output_schema"), t.Literal)
	r.found.Tool(t.Draft)
}

func (t *types) signature(d *definition, doc docstring, options *code.Node) code.Schema {
	hidden, _ := t.Literal(options.Get("exclude_args")).([]any)
	schema := code.Object()
	for i, f := range d.fields {
		receiver := i == 0 && (f.name == "self" || f.name == "cls")
		if !receiver && !injected(f) && !slices.Contains(hidden, any(f.name)) {
			t.property(schema, f, doc.parameters[f.name], true)
			if f.hint == nil && f.value == nil && len(d.decorators) > 1 {
				t.Gap(f.Pos, fmt.Sprintf("%q has no type and is taken as required, but a decorator may supply it", f.name))
			}
		}
	}
	return schema
}

// toolClass reads a subclass of LangChain's BaseTool.
func (r *reader) toolClass(d *definition, members *code.Scope) {
	if !slices.ContainsFunc(d.bases, func(base *code.Node) bool { return base.Last() == "BaseTool" }) {
		return
	}
	options := &code.Node{Pos: d.Pos, Kind: code.Call, X: &code.Node{Kind: code.Name}}
	for _, f := range d.fields {
		options.Set(f.name, f.value)
	}
	if options.Get("name") == nil {
		return
	}
	if run := definitionOf(members.Lookup("_run"), code.Func); run != nil || options.Get("args_schema") != nil {
		r.function(cmp.Or(run, d), options)
	} else {
		r.found.Unread(d.Pos, "a tool is left out: its class has neither args_schema nor _run")
	}
}

// injected reports whether the framework fills the parameter in, so that no agent sees it.
func injected(f field) bool {
	names := []string{"Context", "RunContext", "RunContextWrapper", "ToolContext", "RunnableConfig", "ToolRuntime",
		"InjectedToolArg", "InjectedState", "InjectedStore", "InjectedToolCallId", "CallbackManagerForToolRun", "Depends",
		"CurrentContext"}
	candidates := []*code.Node{f.hint, f.value}
	if hint := code.Resolve(f.hint); hint != nil {
		candidates = append(append(candidates, hint), hint.Kids...)
	}
	return slices.ContainsFunc(candidates, func(n *code.Node) bool {
		quoted, _ := n.Str()
		return definitionOf(n, code.Class) == nil && slices.Contains(names, n.Last()) || n == f.hint && quoted == "Context"
	})
}

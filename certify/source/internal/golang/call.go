package golang

import (
	"cmp"
	"encoding/json"
	"fmt"
	"go/ast"
	"slices"
	"strings"

	"github.com/mcpcert/mcpcert/certify/source/internal/code"
)

func (r *reader) call(x *ast.CallExpr, e *env) *code.Node {
	n := &code.Node{Pos: r.pos(x), Kind: code.Call, X: &code.Node{Kind: code.Name, Text: lastName(x.Fun)}}
	for i, argument := range x.Args {
		value := r.eval(argument, e)
		switch {
		case !x.Ellipsis.IsValid() || i < len(x.Args)-1:
			n.Kids = append(n.Kids, value)
		case value.Is(code.List):
			n.Kids = append(n.Kids, value.Kids...)
		default:
			n.Kids = append(n.Kids, &code.Node{Pos: r.pos(argument), Kind: code.Spread, X: &code.Node{Pos: value.Pos}})
		}
	}
	switch generic := x.Fun.(type) {
	case *ast.IndexExpr:
		n.Value = typeRef{generic.Index, e}
	case *ast.IndexListExpr:
		n.Value = typeRef{generic.Indices[0], e}
	}
	callee := r.eval(x.Fun, e)
	f, isOurs := callee.Value.(*function)
	r.registration(n)
	switch {
	case callee.Is(code.Call) && len(n.Kids) == 1 && isTool(n.Kids[0]): // an option that is applied by hand
		if !e.sure(rootName(x.Args[0])) || !r.option(n.Kids[0], callee) {
			leaveOut(n.Kids[0], n.Pos)
		}
		return nil
	case isTranslation(n) && (!isOurs || len(n.Last()) == 1):
		return n.Kids[1]
	case isOurs && builds(f, n.Kids):
		return r.follow(f, n)
	case isOurs:
		return nil
	case len(n.Kids) == 1 && r.converts(x.Fun, e):
		return n.Kids[0]
	}
	if _, isMap := cmp.Or(x.Args...).(*ast.MapType); isMap && n.Last() == "make" {
		return &code.Node{Pos: n.Pos, Kind: code.Dict}
	}
	return r.library(n, e.sure(rootName(cmp.Or(cmp.Or(x.Args...), x.Fun))))
}

// follow goes into a call, within the steps that its outermost call may take. Every function is also read by itself,
// so a call that is not followed loses only its result and what it would do to a schema.
func (r *reader) follow(f *function, n *code.Node) *code.Node {
	if r.outermost.Line == 0 {
		r.outermost, r.outermostSteps = n.Pos, r.steps
		defer func() { r.outermost = code.Pos{} }()
	}
	if r.calls < maxCalls && r.steps-r.outermostSteps < maxCallSteps {
		return r.invoke(f, n.Kids, true)
	}
	for _, argument := range n.Kids {
		if argument.Is(code.Dict) && (isTool(argument) || argument.Get("properties") != nil) {
			leaveOut(argument, n.Pos)
		}
	}
	return nil
}

// isTranslation reports whether n is like t("KEY", "the text in English").
func isTranslation(n *code.Node) bool {
	key, _ := n.Arg(0).Str()
	name := strings.ToLower(n.Last())
	return len(n.Kids) == 2 && n.Kids[0].IsText() && n.Kids[1].IsText() && !strings.Contains(key, " ") &&
		(name == "t" || name == "tr" || strings.HasPrefix(name, "translat") || strings.HasPrefix(name, "locali"))
}

func (r *reader) converts(fun ast.Expr, e *env) bool {
	_, isDeclared := r.declared(typeRef{fun, e})
	_, isSlice := fun.(*ast.ArrayType)
	return isDeclared || isSlice || slices.Contains([]string{"string", "int", "int64", "float64", "any", "new", "Ptr", "ToPtr",
		"ToBoolPtr", "Bool", "Float", "Int", "String"}, lastName(fun))
}

// builds reports whether a call may take part in defining a tool. Following every call would take too long.
func builds(f *function, arguments []*code.Node) bool {
	if slices.ContainsFunc(arguments, func(n *code.Node) bool { return n.Is(code.Dict) || n.Is(code.Func) || n.IsText() }) {
		return true
	}
	found := false
	if results := f.signature.Results; results != nil && len(results.List) > 0 {
		ast.Inspect(results.List[0].Type, func(n ast.Node) bool {
			switch n := n.(type) {
			case *ast.Ident:
				found = found || slices.Contains([]string{"string", "any", "bool", "float64", "int"}, n.Name) ||
					slices.ContainsFunc([]string{"Tool", "Schema", "Option", "RawMessage", "Handler"},
						func(part string) bool { return strings.Contains(n.Name, part) && n.Name != "CallToolResult" })
			case *ast.FuncType, *ast.InterfaceType:
				found = true
			}
			return !found
		})
	}
	return found
}

// library works out the calls into Go's own and the SDKs' packages. Any other is returned as it is, with its arguments.
func (r *reader) library(n *code.Node, sure bool) *code.Node {
	first := n.Arg(0)
	switch n.Last() {
	case "append":
		if !first.Is(code.List) && !first.IsNull() || first == nil || len(first.Kids)+len(n.Kids) > code.MaxItems {
			return nil
		}
		return &code.Node{Pos: n.Pos, Kind: code.List, Kids: slices.Concat(first.Kids, n.Kids[1:])}
	case "Copy":
		copyEntries(n, sure)
	case "delete":
		if key, ok := n.Arg(1).Str(); ok && sure && first.Is(code.Dict) {
			first.Set(key, nil)
		}
	case "Sprintf":
		return sprintf(n)
	case "Join", "TrimSpace":
		return joined(n)
	case "RawMessage":
		return decode(first)
	case "For", "Reflect":
		if t, ok := n.Value.(typeRef); ok {
			return r.schemaNode(t, n.Pos)
		}
	case "NewTool", "NewToolWithRawSchema":
		return r.newTool(n)
	case "NewMCPServer":
		r.found.Server(n.Pos, first, n.Arg(1))
	case "WithInstructions", "SystemMessage":
		r.found.Instructions(first)
	case "WithPromptDescription":
		r.found.Prompt(first)
	case "NewPromptMessage":
		r.found.Instructions(cmp.Or(n.Arg(1).Get("text"), n.Arg(1).Arg(0)))
	}
	return n
}

func copyEntries(n *code.Node, sure bool) {
	to, from := n.Arg(0), n.Arg(1)
	switch {
	case !to.Is(code.Dict):
	case sure && from.Is(code.Dict) && len(to.Kids)+len(from.Kids) <= code.MaxItems:
		to.Kids = slices.Concat(to.Kids, from.Kids)
	default:
		leaveOut(to, n.Pos)
	}
}

func joined(n *code.Node) *code.Node {
	if n.Last() == "Join" {
		if len(n.Kids) != 2 {
			return nil
		}
		method := &code.Node{Kind: code.Member, Text: "join", X: n.Kids[0]}
		n = &code.Node{Pos: n.Pos, Kind: code.Call, X: method, Kids: n.Kids[1:]}
	}
	if text := code.Resolve(n); text.IsText() {
		return text
	}
	return nil
}

// decode returns the value of JSON text.
func decode(n *code.Node) *code.Node {
	text, ok := n.Str()
	if !ok {
		return n
	}
	var value any
	if json.Unmarshal([]byte(text), &value) != nil {
		return &code.Node{Pos: n.Pos}
	}
	return code.Of(n.Pos, value)
}

func sprintf(n *code.Node) *code.Node {
	format, ok := n.Arg(0).Str()
	if !ok {
		return nil
	}
	text, arguments := &code.Node{Pos: n.Pos, Kind: code.Template}, n.Kids[1:]
	for {
		before, after, found := strings.Cut(format, "%")
		text.Kids = append(text.Kids, code.Of(n.Pos, before))
		if !found {
			return code.Resolve(text)
		}
		switch {
		case strings.HasPrefix(after, "%"):
			text.Kids = append(text.Kids, code.Of(n.Pos, "%"))
		case after == "" || len(arguments) == 0 || !strings.ContainsAny(after[:1], "svdq"):
			return nil
		default:
			argument := arguments[0]
			if s, ok := argument.Str(); ok && after[0] == 'q' {
				argument = code.Of(n.Pos, fmt.Sprintf("%q", s))
			}
			text.Kids, arguments = append(text.Kids, argument), arguments[1:]
		}
		format = after[1:]
	}
}

package golang

import (
	"cmp"
	"go/ast"
	"go/token"
	"strconv"
	"strings"

	"github.com/mcpcert/mcpcert/certify/source/internal/code"
)

// eval returns what is known of x. A struct is a dictionary with the names that its fields have in JSON.
func (r *reader) eval(x ast.Expr, e *env) *code.Node {
	var n *code.Node
	if r.steps++; r.steps <= maxSteps && r.depth <= code.MaxDepth {
		r.depth++
		n = r.value(x, e)
		r.depth--
	}
	if n == nil {
		return &code.Node{Pos: r.pos(x), Text: lastName(x)}
	}
	return n
}

func (r *reader) value(expr ast.Expr, e *env) *code.Node {
	switch x := expr.(type) {
	case *ast.BasicLit:
		if s, err := strconv.Unquote(x.Value); err == nil {
			return code.Of(r.pos(x), s)
		}
		return code.ParseNumber(r.pos(x), x.Value)
	case *ast.Ident:
		return r.identifier(x, e)
	case *ast.ParenExpr:
		return r.eval(x.X, e)
	case *ast.StarExpr:
		return r.eval(x.X, e)
	case *ast.UnaryExpr:
		return r.unary(x, e)
	case *ast.BinaryExpr:
		return r.binary(x, e)
	case *ast.SelectorExpr:
		if p, ok := r.imported(x.X, e); ok {
			return r.global(p, x.Sel.Name)
		}
		if field := r.eval(x.X, e).Get(keyword(x.Sel.Name)); field != nil {
			return field
		}
		if methods := e.file.pkg.methods[x.Sel.Name]; len(methods) == 1 {
			return &code.Node{Pos: r.pos(x), Kind: code.Func, Value: methods[0]}
		}
	case *ast.IndexExpr:
		of := r.eval(x.X, e)
		if key, ok := r.eval(x.Index, e).Str(); ok {
			return of.Get(key)
		} else if of.Is(code.Func) {
			return of
		}
	case *ast.IndexListExpr:
		return r.eval(x.X, e)
	case *ast.CompositeLit:
		return r.composite(x, x.Type, e)
	case *ast.CallExpr:
		return r.call(x, e)
	case *ast.FuncLit:
		f := &function{x.Type, x.Body, e}
		if !isHandler(x.Type) {
			r.invoke(f, nil, false)
		}
		return &code.Node{Pos: r.pos(x), Kind: code.Func, Value: f}
	}
	return nil
}

func (r *reader) identifier(x *ast.Ident, e *env) *code.Node {
	if owner := e.owner(x.Name); owner != nil {
		return owner.values[x.Name]
	}
	switch x.Name {
	case "true", "false":
		return code.Of(r.pos(x), x.Name == "true")
	case "nil":
		return code.Of(r.pos(x), nil)
	}
	return r.global(e.file.pkg, x.Name)
}

func (r *reader) unary(x *ast.UnaryExpr, e *env) *code.Node {
	n := r.eval(x.X, e)
	if number, ok := n.Value.(float64); ok && x.Op == token.SUB {
		return code.Of(n.Pos, -number)
	}
	if b, ok := n.Value.(bool); ok && x.Op == token.NOT {
		return code.Of(n.Pos, !b)
	}
	if x.Op == token.AND {
		return n
	}
	return nil
}

func (r *reader) binary(x *ast.BinaryExpr, e *env) *code.Node {
	a, b := r.eval(x.X, e), r.eval(x.Y, e)
	if a.Is(code.Const) && b.Is(code.Const) && (x.Op == token.EQL || x.Op == token.NEQ) {
		return code.Of(a.Pos, (a.Value == b.Value) == (x.Op == token.EQL))
	}
	if x.Op != token.ADD && x.Op != token.SUB && x.Op != token.MUL {
		return nil
	}
	written := &code.Node{Pos: r.pos(x), Kind: code.Binary, Text: x.Op.String(), Kids: []*code.Node{a, b}}
	if n := code.Resolve(written); n != written {
		return n
	}
	return nil
}

// keyword returns the name in JSON of a field of a tool or a schema.
func keyword(field string) string {
	switch field {
	case "Types":
		return "type"
	case "Ref", "Defs", "ID", "Schema":
		return "$" + strings.ToLower(field)
	case "RawInputSchema", "RawOutputSchema":
		field = field[len("Raw"):]
	}
	return strings.ToLower(field[:1]) + field[1:]
}

// composite reads a literal of the type, which Go lets the elements of a slice or a map leave unsaid.
func (r *reader) composite(x *ast.CompositeLit, of ast.Expr, e *env) *code.Node {
	n := &code.Node{Pos: r.pos(x), Kind: code.Dict}
	var element ast.Expr
	underlying := of
	if declared, ok := r.declared(typeRef{of, e}); ok {
		underlying = declared.expr
	}
	switch t := underlying.(type) {
	case *ast.ArrayType:
		n.Kind, element = code.List, t.Elt
	case *ast.MapType:
		element = t.Value
	}
	read := func(item ast.Expr) *code.Node {
		if literal, ok := item.(*ast.CompositeLit); ok && literal.Type == nil && r.depth <= code.MaxDepth {
			r.depth++
			defer func() { r.depth-- }()
			return r.composite(literal, element, e)
		}
		return r.eval(item, e)
	}
	fields := fieldNames(underlying)
	for i, item := range x.Elts {
		entry := &code.Node{Pos: r.pos(item), Kind: code.Pair}
		pair, keyed := item.(*ast.KeyValueExpr)
		switch {
		case n.Kind == code.List:
			entry = read(item)
		case !keyed && i < len(fields):
			entry.Text, entry.X = keyword(fields[i]), read(item)
		case !keyed:
			entry.Kind, entry.X = code.Spread, &code.Node{Pos: read(item).Pos}
		case element == nil && lastName(pair.Key) != "":
			entry.Text, entry.X = keyword(lastName(pair.Key)), read(pair.Value)
		default:
			entry.X = read(pair.Value)
			if entry.Text, keyed = r.eval(pair.Key, e).Str(); !keyed {
				entry.Kind, entry.X = code.Spread, &code.Node{Pos: entry.Pos}
			}
		}
		n.Kids = append(n.Kids, entry)
	}
	if not := n.Get("not"); lastName(of) == "Schema" && len(n.Kids) == 1 && not.Is(code.Dict) && len(not.Kids) == 0 {
		return code.Of(n.Pos, false) // as the library writes it
	}
	r.literal(lastName(of), n, underlying == of)
	return n
}

func fieldNames(x ast.Expr) (names []string) {
	if s, ok := x.(*ast.StructType); ok {
		for _, field := range s.Fields.List {
			if field.Names == nil {
				names = append(names, cmp.Or(lastName(field.Type), "_"))
			}
			for _, name := range field.Names {
				names = append(names, name.Name)
			}
		}
	}
	return names
}

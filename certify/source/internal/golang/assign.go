package golang

import (
	"cmp"
	"go/ast"
	"go/token"

	"github.com/mcpcert/mcpcert/certify/source/internal/code"
)

func (r *reader) declaration(d *ast.GenDecl, e *env) {
	for _, spec := range d.Specs {
		switch s := spec.(type) {
		case *ast.TypeSpec:
			if e.types == nil {
				e.types = map[string]typeRef{}
			}
			e.types[s.Name.Name] = typeRef{s.Type, e}
		case *ast.ValueSpec:
			for i, name := range s.Names {
				value := &code.Node{Pos: r.pos(name), Text: name.Name}
				if i < len(s.Values) {
					value = r.eval(s.Values[i], e)
				} else if _, isSlice := s.Type.(*ast.ArrayType); isSlice {
					value.Kind = code.List
				}
				r.named(name.Name, value)
				e.define(name.Name, value)
			}
		}
	}
}

func (r *reader) assignment(s *ast.AssignStmt, e *env) {
	for i, target := range s.Lhs {
		value := &code.Node{Pos: r.pos(target), Text: lastName(target)}
		switch {
		case i >= len(s.Rhs):
		case s.Tok == token.DEFINE || s.Tok == token.ASSIGN:
			value = r.eval(s.Rhs[i], e)
		case s.Tok == token.ADD_ASSIGN:
			value = r.eval(&ast.BinaryExpr{X: target, Op: token.ADD, Y: s.Rhs[i]}, e)
		}
		if s.Tok == token.DEFINE {
			r.named(lastName(target), value)
			e.define(lastName(target), value)
		} else {
			r.assign(target, value, e)
		}
	}
}

func (r *reader) assign(target ast.Expr, value *code.Node, e *env) {
	at, sure := r.pos(target), e.sure(rootName(target))
	var container *code.Node
	var key string
	switch x := target.(type) {
	case *ast.Ident:
		if owner := e.owner(x.Name); owner != nil {
			if !sure {
				value = doubt(owner.values[x.Name], value, at)
			}
			owner.values[x.Name] = value
		}
	case *ast.SelectorExpr:
		container, key = r.eval(x.X, e), keyword(x.Sel.Name)
	case *ast.IndexExpr:
		container = r.eval(x.X, e)
		key, _ = r.eval(x.Index, e).Str()
	}
	switch {
	case container.Is(code.List):
		*container = code.Node{Pos: at}
	case !container.Is(code.Dict):
	case key != "" && sure:
		container.Set(key, value)
	case container.Get(key) != nil:
		container.Set(key, doubt(container.Get(key), value, at))
	default:
		leaveOut(container, at)
	}
}

// doubt returns what is known of a variable that holds either value. Of a list that may have grown, that is its start.
func doubt(old, value *code.Node, at code.Pos) *code.Node {
	if old == value {
		return old
	}
	if n := len(old.Kids); old.Is(code.List) && value.Is(code.List) && len(value.Kids) > n &&
		(n == 0 || old.Kids[n-1] == value.Kids[n-1]) {
		start := &code.Node{Pos: at, Kind: code.List, Kids: old.Kids[:n:n]}
		leaveOut(start, at)
		return start
	}
	return &code.Node{Pos: at}
}

func rootName(x ast.Expr) string {
	switch x := x.(type) {
	case *ast.SelectorExpr:
		return rootName(x.X)
	case *ast.IndexExpr:
		return rootName(x.X)
	}
	return cmp.Or(lastName(x), "_")
}

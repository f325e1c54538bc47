package golang

import (
	"cmp"
	"go/ast"
	"go/token"

	"github.com/mcpcert/mcpcert/certify/source/internal/code"
)

const (
	maxSteps = 500_000
	maxCalls = 8
)

// env is a block's variables.
type env struct {
	parent *env
	file   *file
	values map[string]*code.Node
	types  map[string]typeRef
	// unsure is set where the block may not run, so that what it does to outer variables is not known.
	unsure bool
	frame  *frame
}

// frame is what a call has returned so far.
type frame struct{ results []*code.Node }

func (e *env) inner(unsure bool) *env {
	return &env{parent: e, file: e.file, unsure: unsure, frame: e.frame}
}

func (e *env) define(name string, value *code.Node) {
	if e.values == nil {
		e.values = map[string]*code.Node{}
	}
	e.values[name] = value
}

func (e *env) owner(name string) *env {
	for e != nil && e.values[name] == nil {
		e = e.parent
	}
	return e
}

// sure reports whether e runs whenever the block that declares name does.
func (e *env) sure(name string) bool {
	for ; e != nil && e.values[name] == nil; e = e.parent {
		if e.unsure {
			return false
		}
	}
	return true
}

// invoke follows a function's body, and returns its first result where only one is possible.
func (r *reader) invoke(f *function, arguments []*code.Node, called bool) *code.Node {
	if f.body == nil || r.calls >= maxCalls {
		return nil
	}
	r.calls++
	defer func() { r.calls-- }()
	e := f.env.inner(!called)
	e.frame = &frame{}
	i := 0
	for _, field := range f.signature.Params.List {
		for _, name := range field.Names {
			value := &code.Node{Pos: r.pos(name), Text: name.Name}
			if _, variadic := field.Type.(*ast.Ellipsis); variadic && called {
				value.Kind, value.Kids = code.List, arguments[min(i, len(arguments)):]
			} else if i < len(arguments) {
				value = arguments[i]
			}
			e.define(name.Name, value)
			i++
		}
	}
	r.block(f.body.List, e)
	var result *code.Node
	for _, n := range e.frame.results {
		if result != nil && n != result {
			return nil
		}
		result = n
	}
	return result
}

// block follows statements, and reports whether they end in a return.
func (r *reader) block(list []ast.Stmt, e *env) bool {
	for _, s := range list {
		if r.statement(s, e) {
			return true
		}
	}
	return false
}

func (r *reader) statement(statement ast.Stmt, e *env) (returned bool) {
	if r.steps++; r.steps > maxSteps || r.depth > code.MaxDepth {
		return false
	}
	r.depth++
	defer func() { r.depth-- }()
	switch s := statement.(type) {
	case *ast.ExprStmt:
		r.eval(s.X, e)
	case *ast.GoStmt:
		r.eval(s.Call, e)
	case *ast.AssignStmt:
		r.assignment(s, e)
	case *ast.IncDecStmt:
		r.assign(s.X, &code.Node{Pos: r.pos(s)}, e)
	case *ast.DeclStmt:
		r.declaration(s.Decl.(*ast.GenDecl), e)
	case *ast.ReturnStmt:
		for i, result := range s.Results {
			if value := r.eval(result, e); i == 0 && !value.IsNull() { // nil comes with an error
				e.frame.results = append(e.frame.results, value)
			}
		}
		return true
	case *ast.BlockStmt:
		return r.block(s.List, e.inner(false))
	case *ast.IfStmt:
		return r.branch(s, e.inner(false))
	case *ast.RangeStmt:
		r.loop(s, e)
	case *ast.ForStmt:
		e = e.inner(false)
		r.statement(s.Init, e)
		r.statement(s.Post, e)
		r.block(s.Body.List, e.inner(true))
	case *ast.SwitchStmt:
		r.block(s.Body.List, e)
	case *ast.TypeSwitchStmt:
		r.block(s.Body.List, e)
	case *ast.CaseClause:
		r.block(s.Body, e.inner(true))
	case *ast.LabeledStmt:
		return r.statement(s.Stmt, e)
	}
	return false
}

func (r *reader) branch(s *ast.IfStmt, e *env) bool {
	r.statement(s.Init, e)
	switch r.eval(s.Cond, e).Value {
	case true:
		return r.statement(s.Body, e)
	case false:
		return r.statement(s.Else, e)
	}
	then, otherwise := r.statement(s.Body, e.inner(true)), r.statement(s.Else, e.inner(true))
	return then && otherwise
}

func (r *reader) loop(s *ast.RangeStmt, e *env) {
	over, unknown := r.eval(s.X, e), &code.Node{Pos: r.pos(s)}
	items := []*code.Node{unknown}
	if over.Is(code.List) || over.Is(code.Dict) {
		items = over.Kids
	}
	jumps := false
	ast.Inspect(s.Body, func(n ast.Node) bool {
		_, isJump := n.(*ast.BranchStmt)
		jumps = jumps || isJump
		r.steps++
		return !jumps
	})
	for i, item := range items {
		key, value := code.Of(item.Pos, float64(i)), item
		switch {
		case item == unknown || item.Kind == code.Spread:
			key, value = unknown, unknown
		case item.Kind == code.Pair:
			key, value = code.Of(item.Pos, item.Text), item.X
		}
		body := e.inner(jumps || key == unknown)
		body.define(lastName(s.Key), key)
		body.define(lastName(s.Value), value)
		r.block(s.Body.List, body)
	}
}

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

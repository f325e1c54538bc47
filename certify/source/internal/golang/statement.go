package golang

import (
	"go/ast"

	"github.com/mcpcert/mcpcert/certify/source/internal/code"
)

const (
	maxSteps     = 500_000
	maxCallSteps = 2000
	maxCalls     = 8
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

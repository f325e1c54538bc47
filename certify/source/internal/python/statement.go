package python

import (
	"slices"

	"github.com/mcpcert/mcpcert/certify/source/internal/code"
)

// definition is a function or a class.
type definition struct {
	code.Pos
	name, doc  string
	decorators []*code.Node
	bases      []*code.Node
	fields     []field // a function's parameters, or a class's attributes
	returns    []*code.Node
}

type field struct {
	code.Pos
	name        string
	hint, value *code.Node
}

type statement struct {
	tokens code.Tokens
	body   []statement
}

// statements nests the logical lines by their indentation.
func statements(ts code.Tokens) []statement {
	var lines []code.Tokens
	for start, i := 0, 1; i <= len(ts); i++ {
		if i == len(ts) || ts[i].First {
			lines, start = append(lines, ts[start:i]), i
		}
	}
	return nest(lines, 0)
}

func nest(lines []code.Tokens, depth int) (block []statement) {
	for len(lines) > 0 && depth < code.MaxDepth {
		n := 1
		for n < len(lines) && lines[n][0].Indent > lines[0][0].Indent {
			n++
		}
		block, lines = append(block, statement{lines[0], nest(lines[1:n], depth+1)}), lines[n:]
	}
	return block
}

func (r *reader) block(p code.Parser, block []statement, owner *definition) {
	var decorators []*code.Node
	for _, s := range block {
		ts := s.tokens
		if ts[0].Is("async") {
			ts = ts[1:]
		}
		switch first := ts.At(0); {
		case first.Is("@"):
			decorators = append(decorators, p.Expr(ts[1:]))
			continue
		case first.Is("def"), first.Is("class"):
			r.define(p, statement{ts, s.body}, decorators)
			decorators = nil
			continue
		case first.Is("import"), first.Is("from"):
			r.imports(p, ts)
		case first.Is("return"):
			owner.returns = append(owner.returns, p.Expr(ts[1:]))
		case first.Is("for"):
			targets, _, _ := ts[1:].Cut("in")
			for _, t := range slices.Concat(targets, targets.At(0).Kids) {
				p.Scope.Bind(t.Text, &code.Node{Pos: p.Pos(t), Text: t.Text})
			}
		case first.Kind == code.Word && len(s.body) == 0:
			r.assign(p, ts, owner)
		}
		r.sites(p, ts)
		r.block(p, s.body, owner)
	}
}

func (r *reader) assign(p code.Parser, ts code.Tokens, owner *definition) {
	if ts[0].Is("type") && ts.At(2).Is("=") {
		ts = ts[1:]
	}
	name, next := ts[0].Text, ts.At(1)
	if next.Is("=") || next.Is(":") {
		f := parseField(p, ts)
		owner.fields = append(owner.fields, f)
		if f.value != nil {
			p.Scope.Bind(name, f.value)
			if code.NamesPrompt(name) {
				r.Later(func() { r.found.Prompt(f.value) })
			}
		}
		return
	}
	_, _, stores := ts.Cut("=")
	mutates := ts.At(len(ts)-1).Is("(") &&
		slices.Contains([]string{"append", "extend", "update", "pop", "remove"}, ts.At(len(ts)-2).Text)
	if next.Is("+=") || next.Is("|=") || next.Is("[") && stores || mutates {
		p.Scope.Spoil(name, p.Pos(ts[0]))
	}
}

// parseField reads name, name: hint, name = value or name: hint = value.
func parseField(p code.Parser, ts code.Tokens) field {
	f := field{Pos: p.Pos(ts[0]), name: ts[0].Text}
	head, value, hasValue := ts.Cut("=")
	if hasValue {
		f.value = p.Expr(value)
	}
	if _, hint, ok := head.Cut(":"); ok {
		f.hint = parseHint(p, hint)
	}
	return f
}

// parseHint reads a type. A string in it keeps its scope, since it may name a class that is defined later.
func parseHint(p code.Parser, ts code.Tokens) *code.Node {
	hint := p.Expr(ts)
	var mark func(*code.Node)
	mark = func(n *code.Node) {
		if n.Kind == code.Const {
			n.Scope = p.Scope
		}
		for _, kid := range n.Kids {
			mark(kid)
		}
	}
	mark(hint)
	return hint
}

func (r *reader) define(p code.Parser, s statement, decorators []*code.Node) {
	d := &definition{Pos: p.Pos(s.tokens[0]), name: s.tokens.At(1).Text, decorators: decorators}
	head, inline, complete := s.tokens.Cut(":")
	if !complete {
		r.found.Unread(d.Pos, "syntax error: a definition lacks its colon")
		return
	}
	if len(inline) > 0 {
		s.body = []statement{{tokens: inline}}
	}
	if len(s.body) > 0 {
		if doc, ok := p.Expr(s.body[0].tokens).Str(); ok {
			d.doc = code.Dedent(doc)
		}
	}
	var list code.Tokens
	if i := slices.IndexFunc(head, func(t code.Token) bool { return t.Is("(") }); i >= 0 {
		list = head[i : i+1]
	}
	inner := p.Inner()
	if s.tokens[0].Is("class") {
		d.bases = p.Expr(slices.Concat(code.Tokens{head.At(1)}, list)).Kids
		p.Scope.Bind(d.name, &code.Node{Pos: d.Pos, Kind: code.Class, Value: d, Scope: inner.Scope})
		r.block(inner, s.body, d)
		r.Later(func() { r.toolClass(d, inner.Scope) })
		return
	}
	for _, parameter := range list.At(0).Kids.Split() {
		if parameter[0].Kind == code.Word {
			f := parseField(p, parameter)
			d.fields = append(d.fields, f)
			inner.Scope.Bind(f.name, &code.Node{Pos: f.Pos, Text: f.name})
		}
	}
	p.Scope.Bind(d.name, &code.Node{Pos: d.Pos, Kind: code.Func, Value: d})
	r.Later(func() { r.decorated(d) })
	locals := &definition{}
	r.block(inner, s.body, locals)
	d.returns = locals.returns
}

func definitionOf(n *code.Node, kind code.Kind) *definition {
	if n = code.Resolve(n); !n.Is(kind) {
		return nil
	}
	d, _ := n.Value.(*definition)
	return d
}

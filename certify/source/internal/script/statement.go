package script

import (
	"slices"

	"github.com/mcpcert/mcpcert/certify/source/internal/code"
)

// walk binds the names that ts declares, and notes each place that may define a tool or a prompt.
func (r *reader) walk(p code.Parser, ts code.Tokens) {
	for i := 0; i < len(ts); i++ {
		switch t := ts[i]; {
		case t.Is("=>"):
			inner, body := p.Inner(), expression(ts[i+1:])
			shadow(inner, parameters(ts, i))
			r.walk(inner, body)
			i += len(body)
		case t.Kind == code.Word && !ts.At(i-1).Is("."):
			r.declaration(p, ts, i)
		case t.Is("{"):
			inner := p.Inner()
			if before := ts.At(i - 2); !before.Is("if") && !before.Is("while") && !before.Is("switch") {
				shadow(inner, parameters(ts, i))
			}
			r.object(p, ts, i)
			r.walk(inner, t.Kids)
		case t.Is("(") && ts.At(i-1).Is("for"):
			r.walk(p.Inner(), t.Kids)
			if !ts.At(i + 1).Is("{") {
				shadow(p, loopNames(t.Kids))
			}
		case t.Kind == code.Group:
			if t.Is("(") {
				r.call(p, ts, i)
			}
			r.walk(p, t.Kids)
		}
	}
}

func loopNames(head code.Tokens) code.Tokens { return head[min(1, len(head)):min(2, len(head))] }

// parameters returns the names that the arrow or the block at i is given, past a return type.
func parameters(ts code.Tokens, i int) code.Tokens {
	if ts.At(i-1).Is("(") && ts.At(i-2).Is("for") {
		return loopNames(ts[i-1].Kids)
	}
	for j := i - 1; j >= max(0, i-8) && !ts[j].Is(";") && !ts[j].Is("=") && !ts[j].Is(","); j-- {
		if ts[j].Is("(") && (j == i-1 || j < i-2 && ts[j+1].Is(":")) {
			return ts[j].Kids
		}
	}
	if ts[i].Is("=>") && i > 0 {
		return ts[i-1 : i]
	}
	return nil
}

// shadow hides the outer constants that share a name with a parameter.
func shadow(p code.Parser, list code.Tokens) {
	for _, parameter := range list.Split() {
		t := parameter[0]
		if t.Is("...") {
			t = parameter.At(1)
		}
		if t.Kind == code.Word {
			p.Scope.Bind(t.Text, &code.Node{Pos: p.Pos(t), Text: t.Text})
		}
		shadow(p, t.Kids)
	}
}

// expression returns the start of ts up to a comma or the end of the statement, which may lack its semicolon.
func expression(ts code.Tokens) code.Tokens {
	for i, t := range ts {
		last := ts.At(i - 1)
		complete := i > 0 && last.Kind != code.Mark && !last.Is("new") && !last.Is("await") && !last.Is("as")
		if t.Is(";") || t.Is(",") || t.First && complete && t.Kind == code.Word && !t.Is("as") && !t.Is("satisfies") ||
			i > code.MaxItems {
			return ts[:i]
		}
	}
	return ts
}

func (r *reader) declaration(p code.Parser, ts code.Tokens, i int) {
	t, next, before := ts[i], ts.At(i+1), ts.At(i-1)
	switch {
	case t.Is("export") && next.Is("default"):
		p.Scope.Bind("default", p.Expr(expression(ts[i+2:])))
	case t.Is("import"), t.Is("export"):
		r.imports(p, ts[i:])
	case t.Is("const") && !before.Is("as") && !next.Is("enum"), t.Is("let"), t.Is("var"):
		for rest := ts[i+1:]; len(rest) > 0; {
			one := expression(rest)
			r.bind(p, one)
			if !rest.At(len(one)).Is(",") {
				break
			}
			rest = rest[len(one)+1:]
		}
	case t.Is("enum") && ts.At(i+2).Is("{"):
		p.Scope.Bind(next.Text, enum(p, ts[i+2]))
	case t.Is("function") && next.Kind == code.Word:
		p.Scope.Bind(next.Text, &code.Node{Pos: p.Pos(t), Kind: code.Func, Value: expression(ts[i:]), Scope: p.Scope})
	case (i == 0 || t.First || before.Is(";") || before.Is("(") && !ts.At(i-2).Is("for")) && changes(ts[i+1:]):
		p.Scope.Spoil(t.Text, p.Pos(t))
	}
}

// changes reports whether the tokens after a name assign to it or to a part of it.
func changes(ts code.Tokens) bool {
	i := 0
	for ts.At(i).Is(".") || ts.At(i).Is("[") || ts.At(i-1).Is(".") {
		i++
	}
	return ts.At(i).Is("=") || ts.At(i).Is("+=") || ts.At(i).Is("(") && ts.At(i-1).Is("push")
}

func (r *reader) bind(p code.Parser, ts code.Tokens) {
	head, written, ok := ts.Cut("=")
	if !ok || len(head) == 0 {
		shadow(p, ts[:min(1, len(ts))])
		return
	}
	value := p.Expr(written)
	if name, ok := value.Arg(0).Str(); ok && value.Is(code.Call) && value.Last() == "require" {
		value = r.module(p.File, name)
	}
	switch {
	case head[0].Is("{"):
		r.members(p, head[0].Kids, value)
	case head[0].Kind != code.Word:
		shadow(p, head[:1])
	case value != nil:
		p.Scope.Bind(head[0].Text, value)
		if code.NamesPrompt(head[0].Text) {
			r.Later(func() { r.found.Prompt(value) })
		}
	}
}

func enum(p code.Parser, braces code.Token) *code.Node {
	n := &code.Node{Pos: p.Pos(braces), Kind: code.Dict}
	next := code.Of(n.Pos, 0.0)
	for _, item := range braces.Kids.Split() {
		if _, value, ok := item.Cut("="); ok {
			next = p.Expr(value)
		}
		n.Kids = append(n.Kids, &code.Node{Pos: n.Pos, Kind: code.Pair, Text: item[0].Text, X: next})
		next = &code.Node{Pos: n.Pos, Kind: code.Binary, Text: "+", Kids: []*code.Node{next, code.Of(n.Pos, 1.0)}}
	}
	return n
}

// result returns what a function returns for the arguments, where its body is that one expression. Otherwise nil.
func result(function *code.Node, arguments []*code.Node) *code.Node {
	ts, _ := function.Value.(code.Tokens)
	at := slices.IndexFunc(ts, func(t code.Token) bool { return t.Is("=>") })
	body := ts[at+1:]
	if at < 0 {
		at = len(ts) - 1
		body = ts[max(at, 0):]
	}
	if len(body) == 1 && body[0].Is("{") {
		if !body[0].Kids.At(0).Is("return") {
			return nil
		}
		body = expression(body[0].Kids[1:])
	}
	if len(body) == 0 {
		return nil
	}
	p := code.Parser{File: function.File, Scope: function.Scope}.Inner()
	for i, parameter := range parameters(ts, at).Split() {
		_, fallback, hasFallback := parameter.Cut("=")
		switch {
		case parameter[0].Kind != code.Word:
			shadow(p, parameter)
		case i < len(arguments):
			p.Scope.Bind(parameter[0].Text, arguments[i])
		case hasFallback:
			p.Scope.Bind(parameter[0].Text, p.Expr(fallback))
		default:
			p.Scope.Bind(parameter[0].Text, code.Of(function.Pos, nil))
		}
	}
	return p.Expr(body)
}

package code

import (
	"slices"
	"strconv"
	"strings"
)

// Parser reads the expressions that Python and JavaScript have in common. Any other is Unknown.
type Parser struct {
	File   string
	Scope  *Scope
	Python bool
}

// Pos returns the place of t.
func (p Parser) Pos(t Token) Pos { return Pos{p.File, t.Line} }

// Inner returns a parser with a new scope inside that of p.
func (p Parser) Inner() Parser {
	p.Scope = &Scope{Parent: p.Scope}
	return p
}

// Expr reads all of ts as one expression.
func (p Parser) Expr(ts Tokens) *Node {
	at := p.Pos(ts.At(0))
	if slices.ContainsFunc(ts, func(t Token) bool { return t.Is("=>") || t.Is("function") && !p.Python }) {
		return &Node{Pos: at, Kind: Func, Value: ts, Scope: p.Scope}
	}
	if !p.Python {
		ts, _, _ = ts.Cut("satisfies")
		ts, _, _ = ts.Cut("as")
	}
	n, rest := p.binary(ts, 0)
	if len(rest) > 0 || len(ts) > MaxItems {
		return &Node{Pos: at}
	}
	return n
}

func (p Parser) binary(ts Tokens, level int) (*Node, Tokens) {
	levels := [...]string{"|", "+-", "*"}
	if level == len(levels) {
		return p.operand(ts)
	}
	n, ts := p.binary(ts, level+1)
	for op := ts.At(0); op.Kind == Mark && len(op.Text) == 1 && strings.Contains(levels[level], op.Text); op = ts.At(0) {
		var right *Node
		right, ts = p.binary(ts[1:], level+1)
		n = &Node{Pos: n.Pos, Kind: Binary, Text: op.Text, Kids: []*Node{n, right}}
	}
	return n, ts
}

func (p Parser) operand(ts Tokens) (*Node, Tokens) {
	if ts.At(0).Is("new") && !p.Python {
		ts = ts[1:]
	}
	if len(ts) == 0 {
		return &Node{Pos: Pos{File: p.File}}, nil
	}
	n, ts := p.primary(ts)
	for len(ts) > 0 {
		switch t := ts[0]; {
		case (t.Is(".") || t.Is("?.")) && ts.At(1).Kind == Word:
			n, ts = &Node{Pos: p.Pos(t), Kind: Member, X: n, Text: ts[1].Text}, ts[1:]
		case t.Is("("):
			n = &Node{Pos: n.Pos, Kind: Call, X: n, Kids: p.items(t.Kids)}
		case t.Is("["):
			n = &Node{Pos: n.Pos, Kind: Index, X: n, Kids: p.items(t.Kids)}
		case (t.Kind == Format || t.Kind == String) && n.Last() == "dedent":
			n = &Node{Pos: n.Pos, Kind: Call, X: n, Kids: []*Node{p.text(ts[:1])}}
		case !t.Is("!"):
			return n, ts
		}
		ts = ts[1:]
	}
	return n, ts
}

func (p Parser) primary(ts Tokens) (*Node, Tokens) {
	t, at := ts[0], p.Pos(ts[0])
	switch {
	case t.Kind == String || t.Kind == Format:
		n := 1
		for p.Python && (ts.At(n).Kind == String || ts.At(n).Kind == Format) {
			n++
		}
		return p.text(ts[:n]), ts[n:]
	case t.Kind == Regexp:
		return Of(at, t.Text), ts[1:]
	case t.Kind == Number:
		return ParseNumber(at, t.Text), ts[1:]
	case t.Is("-") && ts.At(1).Kind == Number:
		return ParseNumber(at, "-"+ts[1].Text), ts[2:]
	case t.Kind == Word:
		return p.word(t), ts[1:]
	case t.Is("{"):
		return p.dict(t), ts[1:]
	case t.Is("..."):
		return &Node{Pos: at, Kind: Name, Text: t.Text}, ts[1:]
	case t.Kind == Group:
		if _, _, isTuple := t.Kids.Cut(","); t.Is("(") && !isTuple {
			return p.Expr(t.Kids), ts[1:]
		}
		if _, _, isLoop := t.Kids.Cut("for"); !isLoop {
			return &Node{Pos: at, Kind: List, Kids: p.items(t.Kids)}, ts[1:]
		}
	}
	return &Node{Pos: at}, ts[1:]
}

// ParseNumber returns the constant that a number's text stands for.
func ParseNumber(at Pos, text string) *Node {
	if n, err := strconv.ParseInt(text, 0, 64); err == nil {
		return Of(at, float64(n))
	}
	if f, err := strconv.ParseFloat(strings.ReplaceAll(text, "_", ""), 64); err == nil {
		return Of(at, f)
	}
	return &Node{Pos: at}
}

func (p Parser) word(t Token) *Node {
	switch t.Text {
	case "true", "True":
		return Of(p.Pos(t), true)
	case "false", "False":
		return Of(p.Pos(t), false)
	case "null", "undefined", "None":
		return Of(p.Pos(t), nil)
	}
	return &Node{Pos: p.Pos(t), Kind: Name, Text: t.Text, Scope: p.Scope}
}

func (p Parser) text(ts Tokens) *Node {
	n := &Node{Pos: p.Pos(ts[0]), Kind: Template}
	for _, t := range ts {
		parts := t.Kids
		if t.Kind == String {
			parts = Tokens{t}
		}
		for _, part := range parts {
			if part.Kind == String {
				n.Kids = append(n.Kids, Of(n.Pos, part.Text))
			} else {
				n.Kids = append(n.Kids, p.Expr(part.Kids))
			}
		}
	}
	if len(n.Kids) == 1 && n.Kids[0].IsText() {
		return n.Kids[0]
	}
	return n
}

func isSpread(ts Tokens) bool {
	return len(ts) > 1 && (ts[0].Is("...") || ts[0].Is("*") || ts[0].Is("**"))
}

func (p Parser) items(ts Tokens) (items []*Node) {
	for _, item := range ts.Split() {
		switch at := p.Pos(item[0]); {
		case isSpread(item):
			items = append(items, &Node{Pos: at, Kind: Spread, X: p.Expr(item[1:])})
		case p.Python && item.At(1).Is("="):
			items = append(items, &Node{Pos: at, Kind: Pair, Text: item[0].Text, X: p.Expr(item[2:])})
		default:
			items = append(items, p.Expr(item))
		}
	}
	return items
}

func (p Parser) dict(t Token) *Node {
	n := &Node{Pos: p.Pos(t), Kind: Dict}
	if _, _, isLoop := t.Kids.Cut("for"); isLoop && p.Python {
		return &Node{Pos: n.Pos}
	}
	for _, item := range t.Kids.Split() {
		key, value, found := item.Cut(":")
		entry := &Node{Pos: p.Pos(item[0]), Kind: Pair, Text: item[0].Text}
		switch {
		case isSpread(item):
			entry.Kind, entry.X = Spread, p.Expr(item[1:])
		case !found && len(item) == 1 && !p.Python:
			entry.X = p.Expr(item)
		case !p.Python && len(key) > 1 && item[len(item)-1].Is("{"): // a method
			entry.X = &Node{Pos: entry.Pos}
		case !found || !p.Python && len(key) != 1:
			entry.Kind, entry.X = Spread, &Node{Pos: entry.Pos}
		case len(key) == 1 && (key[0].Kind == String || !p.Python && key[0].Kind != Group):
			entry.X = p.Expr(value)
		case p.Python:
			entry.Text, entry.X, entry.Kids = "", p.Expr(value), []*Node{p.Expr(key)}
		default:
			entry.Text, entry.X, entry.Kids = "", p.Expr(value), []*Node{p.Expr(key[0].Kids)}
		}
		n.Kids = append(n.Kids, entry)
	}
	return n
}

// HasKey reports whether the braces t have an entry under one of the keys, at less cost than parsing them.
func (t Token) HasKey(keys ...string) bool {
	for i, kid := range t.Kids {
		if next := t.Kids.At(i + 1); slices.Contains(keys, kid.Text) && (i == 0 || t.Kids[i-1].Is(",")) &&
			(next.Is(":") || next.Is(",") || next.Kind == 0) {
			return true
		}
	}
	return false
}

package code

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Bounds on what constants can build from each other.
const (
	MaxDepth = 200
	MaxText  = 256 << 10
	MaxItems = 5000
)

// Resolve follows names and works out constants. What it cannot work out, such as a call into a library, it returns
// as written. The entries of a list or dictionary are left for the caller to resolve.
func Resolve(n *Node) *Node { return resolve(n, 0) }

func resolve(n *Node, depth int) *Node {
	switch {
	case n == nil || n.Kind == Const:
		return n
	case n.resolved != nil:
		return n.resolved
	}
	n.resolved = &Node{Pos: n.Pos, Text: n.Last()} // what a cycle finds
	if depth < MaxDepth {
		n.resolved = cmp.Or(step(n, depth+1), n)
	}
	return n.resolved
}

func step(n *Node, depth int) *Node {
	switch n.Kind {
	case Name:
		return resolve(n.Scope.Lookup(n.Text), depth)
	case Member:
		return member(resolve(n.X, depth), n.Text, depth)
	case Index:
		if key, ok := resolve(n.Arg(0), depth).Str(); ok {
			return resolve(resolve(n.X, depth).Get(key), depth)
		}
	case List, Dict:
		return flatten(n, depth)
	case Template:
		return join(n.Pos, n.Kids, depth)
	case Binary:
		return binary(n, depth)
	case Call:
		return call(n, depth)
	}
	return nil
}

func member(of *Node, name string, depth int) *Node {
	switch of.Kind {
	case Dict:
		return resolve(of.Get(name), depth)
	case Class, Module:
		return resolve(of.members().Lookup(name), depth)
	case Const:
		if name == "value" { // of a member of an enum
			return of
		}
	}
	return nil
}

// flatten works out spreads and computed keys. Those that it cannot remain as a Spread.
func flatten(n *Node, depth int) *Node {
	flat := &Node{Pos: n.Pos, Kind: n.Kind}
	for _, kid := range n.Kids {
		switch {
		case kid.Kind == Spread && resolve(kid.X, depth).Is(n.Kind):
			flat.Kids = append(flat.Kids, resolve(kid.X, depth).Kids...)
		case kid.Kind == Pair && len(kid.Kids) > 0:
			if key, ok := resolve(kid.Kids[0], depth).Str(); ok {
				flat.Kids = append(flat.Kids, &Node{Pos: kid.Pos, Kind: Pair, Text: key, X: kid.X})
			} else {
				flat.Kids = append(flat.Kids, &Node{Pos: kid.Pos, Kind: Spread, X: &Node{Pos: kid.Pos}})
			}
		default:
			flat.Kids = append(flat.Kids, kid)
		}
		if len(flat.Kids) > MaxItems {
			return &Node{Pos: n.Pos}
		}
	}
	if slices.Equal(flat.Kids, n.Kids) {
		return n // and no copy, since Go code may yet change it
	}
	return flat
}

// join returns a constant, or a Template of constants and the parts that are not known.
func join(at Pos, parts []*Node, depth int) *Node {
	var kids []*Node
	var text strings.Builder
	known := true
	for _, part := range parts {
		value := resolve(part, depth)
		pieces := []*Node{value}
		if value.Kind == Template {
			pieces = value.Kids
		} else if value.Kind != Const {
			pieces = []*Node{{Pos: part.Pos, Text: cmp.Or(part.Last(), value.Last(), value.Text)}}
		}
		for _, piece := range pieces {
			s, ok := piece.Str()
			if number, isNumber := piece.Value.(float64); isNumber {
				s, ok = strconv.FormatFloat(number, 'f', -1, 64), true
				piece = Of(at, s)
			}
			known = known && ok
			text.WriteString(s)
			kids = append(kids, piece)
		}
		if text.Len() > MaxText || len(kids) > MaxItems {
			return &Node{Pos: at}
		}
	}
	if known {
		return Of(at, text.String())
	}
	return &Node{Pos: at, Kind: Template, Kids: kids}
}

func binary(n *Node, depth int) *Node {
	a, b := resolve(n.Kids[0], depth), resolve(n.Kids[1], depth)
	x, xIsNumber := a.Value.(float64)
	y, yIsNumber := b.Value.(float64)
	switch {
	case xIsNumber && yIsNumber:
		if v, ok := map[string]float64{"+": x + y, "-": x - y, "*": x * y}[n.Text]; ok && !math.IsInf(v, 0) {
			return Of(n.Pos, v)
		}
	case n.Text == "+" && a.Is(List) && b.Is(List), n.Text == "|" && a.Is(Dict) && b.Is(Dict):
		return flatten(&Node{Pos: n.Pos, Kind: a.Kind, Kids: slices.Concat(a.Kids, b.Kids)}, depth)
	case n.Text == "+" && (a.IsText() || b.IsText()):
		return join(n.Pos, n.Kids, depth)
	}
	return nil
}

// IsText reports whether a resolved expression is a string, even one that is known only in part.
func (n *Node) IsText() bool {
	_, ok := n.Str()
	return ok || n.Is(Template)
}

// call works out the few library functions with which people lay out text and constants.
func call(n *Node, depth int) *Node {
	var receiver *Node
	if n.X.Is(Member) {
		receiver = resolve(n.X.X, depth)
	}
	switch n.Last() {
	case "trim", "strip", "TrimSpace":
		if s, ok := resolve(cmp.Or(n.Arg(0), receiver), depth).Str(); ok && (n.Arg(0) == nil || !receiver.IsText()) {
			return Of(n.Pos, strings.TrimSpace(s))
		}
		if receiver.Is(Template) {
			return receiver
		}
	case "dedent", "cleandoc":
		if s, ok := resolve(n.Arg(0), depth).Str(); ok {
			return Of(n.Pos, Dedent(s))
		}
		return resolve(n.Arg(0), depth)
	case "freeze", "_", "gettext":
		return resolve(n.Arg(0), depth)
	case "dict":
		if n.X.Is(Name) && n.Arg(0) == nil {
			return &Node{Pos: n.Pos, Kind: Dict, Kids: n.Kids}
		}
	case "join":
		list, separator := receiver, cmp.Or(resolve(n.Arg(0), depth), Of(n.Pos, ","))
		if separator.Is(List) {
			list, separator = separator, list
		}
		if list.Is(List) && separator.IsText() {
			var parts []*Node
			for _, item := range list.Kids {
				parts = append(parts, separator, item)
			}
			return join(n.Pos, parts[min(1, len(parts)):], depth)
		}
	}
	return nil
}

// Dedent removes the margin that the lines after the first share, and the space around the text.
func Dedent(s string) string {
	lines := strings.Split(s, "\n")
	margin := math.MaxInt
	for i := 1; i < len(lines); i++ {
		text := strings.TrimLeft(lines[i], " \t")
		indent := strings.ReplaceAll(lines[i][:len(lines[i])-len(text)], "\t", "    ")
		lines[i] = indent + text
		if text != "" {
			margin = min(margin, len(indent))
		}
	}
	for i := 1; i < len(lines); i++ {
		lines[i] = lines[i][min(margin, len(lines[i])):]
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}

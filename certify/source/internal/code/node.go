// Package code is what the readers of all languages share: tokens, expressions, their values, and the findings.
package code

import (
	"maps"
	"slices"
)

// Pos is a place in the folder that is read.
type Pos struct {
	File string
	Line int
}

// Kind is the form of an expression.
type Kind int8

// The kinds, each with the fields of Node that it uses.
const (
	Unknown  Kind = iota // only running the code would tell; Text may name it
	Const                // Value: a string, a float64, a bool or nil
	Name                 // Text, looked up in Scope
	Member               // X.Text
	Call                 // X(Kids), where a keyword argument is a Pair
	Index                // X[Kids]
	List                 // Kids
	Dict                 // Kids, each a Pair or a Spread
	Pair                 // Text: X, or Kids[0]: X where the key is an expression
	Spread               // ...X
	Binary               // Kids[0] Text Kids[1]
	Template             // Kids, joined as text
	Func                 // Value belongs to the language
	Class                // members in Scope; Value belongs to the language
	Module               // Value is a func() *Scope, which parses it when first asked
)

// Node is an expression in any of the languages.
type Node struct {
	Pos
	Kind  Kind
	Text  string
	Value any
	X     *Node
	Kids  []*Node
	Scope *Scope

	resolved *Node
}

// Of returns the expression for a decoded JSON value.
func Of(at Pos, value any) *Node {
	switch v := value.(type) {
	case map[string]any:
		n := &Node{Pos: at, Kind: Dict}
		for _, key := range slices.Sorted(maps.Keys(v)) {
			n.Kids = append(n.Kids, &Node{Pos: at, Kind: Pair, Text: key, X: Of(at, v[key])})
		}
		return n
	case []any:
		n := &Node{Pos: at, Kind: List}
		for _, item := range v {
			n.Kids = append(n.Kids, Of(at, item))
		}
		return n
	}
	return &Node{Pos: at, Kind: Const, Value: value}
}

// Is reports whether n is there and of the kind.
func (n *Node) Is(kind Kind) bool { return n != nil && n.Kind == kind }

// Str returns the string that n is.
func (n *Node) Str() (string, bool) {
	if !n.Is(Const) {
		return "", false
	}
	s, ok := n.Value.(string)
	return s, ok
}

// IsNull reports whether n is absent, or the language's null.
func (n *Node) IsNull() bool { return n == nil || n.Kind == Const && n.Value == nil }

// Last returns the last name of a.b.c, of a.b.c(...) or of a.b.c[...].
func (n *Node) Last() string {
	if n.Is(Call) || n.Is(Index) {
		n = n.X
	}
	if n.Is(Name) || n.Is(Member) {
		return n.Text
	}
	return ""
}

// Get returns the entry of a dictionary, or the keyword argument of a call, under the first of keys that it has.
func (n *Node) Get(keys ...string) *Node {
	if !n.Is(Dict) && !n.Is(Call) {
		return nil
	}
	for _, key := range keys {
		for _, kid := range slices.Backward(n.Kids) {
			if kid.Kind == Pair && kid.Text == key {
				return kid.X
			}
		}
	}
	return nil
}

// Set gives a dictionary an entry. A nil value removes it.
func (n *Node) Set(key string, value *Node) {
	n.Kids = slices.DeleteFunc(slices.Clone(n.Kids), func(kid *Node) bool { return kid.Kind == Pair && kid.Text == key })
	if value != nil {
		n.Kids = append(n.Kids, &Node{Pos: value.Pos, Kind: Pair, Text: key, X: value})
	}
}

// Arg returns a call's positional argument, or nil.
func (n *Node) Arg(i int) *Node {
	if n == nil || i >= len(n.Kids) || n.Kids[i].Kind == Pair {
		return nil
	}
	return n.Kids[i]
}

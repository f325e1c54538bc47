// Package jsontree reads recorded JSON as encoding/json does, several times faster: a value is a part of the text
// until it is asked for. Grading reads the arguments of every call.
package jsontree

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/mcpcert/mcpcert/internal/jsonstring"
)

// Kind is the type of a value. The zero Node has none.
type Kind byte

// The kinds, each by its first character.
const (
	Null   Kind = 'n'
	True   Kind = 't'
	False  Kind = 'f'
	Number Kind = '0'
	String Kind = '"'
	Array  Kind = '['
	Object Kind = '{'
)

// Node is a value.
type Node struct {
	Key  string // in its object
	JSON string // as it was written
	Kids []Node // an array's items, or an object's members. Of two with one key, the last counts
}

// Kind returns the type of the value.
func (n *Node) Kind() Kind {
	switch {
	case n.JSON == "":
		return 0
	case n.JSON[0] == '-' || isDigit(n.JSON[0]):
		return Number
	}
	return Kind(n.JSON[0])
}

// Field returns the member that encoding/json would put in a struct's field of this name, or the zero Node.
func (n *Node) Field(name string) *Node {
	for i := len(n.Kids) - 1; i >= 0; i-- {
		if strings.EqualFold(n.Kids[i].Key, name) {
			return &n.Kids[i]
		}
	}
	return &Node{}
}

// SortKids puts an object's members in order of their keys, and drops those that do not count.
func (n *Node) SortKids() {
	if n.Kind() == Object {
		slices.Reverse(n.Kids)
		slices.SortStableFunc(n.Kids, func(a, b Node) int { return strings.Compare(a.Key, b.Key) })
		n.Kids = slices.CompactFunc(n.Kids, func(a, b Node) bool { return a.Key == b.Key })
	}
}

// Text returns what a string says, and "" for any other value.
func (n *Node) Text() string {
	if n.Kind() != String {
		return ""
	}
	return unquote(n.JSON)
}

// Any returns the value as a json.Decoder with UseNumber gives it.
func (n *Node) Any() any {
	switch n.Kind() {
	case Object:
		members := make(map[string]any, len(n.Kids))
		for _, kid := range n.Kids {
			members[kid.Key] = kid.Any()
		}
		return members
	case Array:
		items := make([]any, len(n.Kids))
		for i, kid := range n.Kids {
			items[i] = kid.Any()
		}
		return items
	case String:
		return n.Text()
	case Number:
		return json.Number(n.JSON)
	case True, False:
		return n.Kind() == True
	}
	return nil
}

// unquote takes a well-formed string.
func unquote(quoted string) string { return jsonstring.Text(quoted[1 : len(quoted)-1]) }

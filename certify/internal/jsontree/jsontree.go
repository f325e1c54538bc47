// Package jsontree reads recorded JSON as encoding/json does, several times faster: a value is a part of the text
// until it is asked for. Grading reads the arguments of every call.
package jsontree

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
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

// unquote takes a well-formed string. What is no character becomes U+FFFD.
func unquote(quoted string) string {
	rest := quoted[1 : len(quoted)-1]
	if !utf8.ValidString(rest) {
		rest = string([]rune(rest))
	}
	at := strings.IndexByte(rest, '\\')
	if at < 0 {
		return rest
	}
	var text strings.Builder
	for text.Grow(len(rest)); at >= 0; at = strings.IndexByte(rest, '\\') {
		text.WriteString(rest[:at])
		var r rune
		r, rest = unescape(rest[at:])
		text.WriteRune(r)
	}
	text.WriteString(rest)
	return text.String()
}

func unescape(text string) (r rune, rest string) {
	if text[1] == '"' { // nearly every escape, where the string holds JSON
		return '"', text[2:]
	}
	if text[1] != 'u' {
		return rune("\"\\/\b\f\n\r\t"[strings.IndexByte(`"\/bfnrt`, text[1])]), text[2:]
	}
	r, rest = codeUnit(text), text[6:]
	if utf16.IsSurrogate(r) && strings.HasPrefix(rest, `\u`) {
		if paired := utf16.DecodeRune(r, codeUnit(rest)); paired != utf8.RuneError {
			return paired, rest[6:]
		}
	}
	return r, rest
}

func codeUnit(escape string) rune {
	unit, _ := strconv.ParseUint(escape[2:6], 16, 16) // it is well formed
	return rune(unit)
}

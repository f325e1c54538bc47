package yamlfile

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/mcpcert/mcpcert/internal/didyoumean"
)

// Position is a line of a file. Decode fills a struct's field of this type with where the struct starts.
type Position struct {
	File string
	Line int
}

func (p Position) String() string { return fmt.Sprintf("%s:%d", p.File, p.Line) }

// Errorf returns an error that starts with the position.
func (p Position) Errorf(format string, args ...any) error {
	return &positionError{p, fmt.Errorf(format, args...)}
}

type positionError struct {
	at    Position
	cause error
}

func (e *positionError) Error() string { return e.at.String() + ": " + e.cause.Error() }
func (e *positionError) Unwrap() error { return e.cause }

// Kind is what sort of value a node is.
type Kind int

// The kinds. Only true and false are a Bool, and only a decimal with no leading zero is a Number: off, 007, 0x1F
// and 2026-01-31 are Text.
const (
	Null Kind = iota
	Bool
	Number
	Text
	List
	Map
)

// Node is a value in a file, with aliases and merges resolved. Nodes may be shared, so nobody changes them.
type Node struct {
	Position
	Kind    Kind
	Key     string  // the key that the value, or the list that it is in, stands under
	Text    string  // a scalar as it was written, without quotes; empty for a Null that was left blank
	Items   []*Node // of a List
	Entries []Entry // of a Map, in the file's order
}

// Entry is a key of a map with its value. Its position is the key's.
type Entry struct {
	Position
	Key   string
	Value *Node
}

// Get returns the value of a map's key, or nil.
func (n *Node) Get(key string) *Node {
	for _, entry := range n.Entries {
		if entry.Key == key {
			return entry.Value
		}
	}
	return nil
}

// IsScalar reports whether n is a Bool, a Number or Text.
func (n *Node) IsScalar() bool { return n.Kind == Bool || n.Kind == Number || n.Kind == Text }

// MustBe returns the error for a value that is not what it should be, such as "a whole number".
func (n *Node) MustBe(what string) error {
	subject := "the file"
	if n.Key != "" {
		subject = fmt.Sprintf("%.60q", n.Key)
	}
	return n.Errorf("%s must be %s, not %s", subject, what, n.describe())
}

func (n *Node) describe() string {
	switch n.Kind {
	case Null:
		return "empty"
	case List:
		return "a list"
	case Map:
		return "a map"
	case Text:
		return fmt.Sprintf("%.40q", n.Text)
	}
	return fmt.Sprintf("%.40s", n.Text)
}

// Unknown returns the error for a key that is none of the known ones.
func (e Entry) Unknown(known []string) error {
	if key, _, found := strings.Cut(e.Key, ":"); found && didyoumean.Closest(key, known) == key {
		return e.Errorf("unknown key %.60q; put a space after the colon", e.Key)
	}
	if meant := didyoumean.Closest(e.Key, known); meant != "" {
		return e.Errorf("unknown key %.60q; did you mean %q?", e.Key, meant)
	}
	return e.Errorf("unknown key %.60q; the keys here are %s", e.Key, strings.Join(known, ", "))
}

// Value returns n as encoding/json would decode it with UseNumber, so that numbers stay exact.
func (n *Node) Value() any {
	switch n.Kind {
	case Bool:
		return strings.EqualFold(n.Text, "true")
	case Number:
		return jsonNumber(n.Text)
	case Text:
		return n.Text
	case List:
		items := make([]any, len(n.Items))
		for i, item := range n.Items {
			items[i] = item.Value()
		}
		return items
	case Map:
		entries := make(map[string]any, len(n.Entries))
		for _, entry := range n.Entries {
			entries[entry.Key] = entry.Value.Value()
		}
		return entries
	}
	return nil
}

// jsonNumber respells what YAML allows and JSON does not: +1, .5 and 5.
func jsonNumber(text string) json.Number {
	text, negative := strings.CutPrefix(strings.TrimPrefix(text, "+"), "-")
	if whole, rest, found := strings.Cut(text, "."); found {
		switch {
		case whole == "":
			text = "0" + text
		case rest == "" || rest[0] == 'e' || rest[0] == 'E':
			text = whole + rest
		}
	}
	if negative {
		text = "-" + text
	}
	return json.Number(text)
}

// keySet finds the keys that one map gives twice.
type keySet map[string]int

func (s keySet) add(key string, at Position) error {
	if first, twice := s[key]; twice {
		return at.Errorf(`the key %.60q is given twice, first on line %d; keep one, or start a new item with "- "`, key, first)
	}
	s[key] = at.Line
	return nil
}

func tooDeep(at Position) error {
	return at.Errorf("values are nested deeper than the limit of %d", maxDepth)
}

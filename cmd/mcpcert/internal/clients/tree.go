package clients

// document is JSON or TOML text, and where its values are.
type document struct {
	text string
	root *node
}

// span is a range of bytes in a document's text.
type span struct{ start, end int }

type kind int

const (
	kindOther kind = iota
	kindString
	kindList
	kindTable
)

// node is a value. The span is known for a string, a list that is a member's value, and a value of kindOther.
type node struct {
	span
	kind    kind
	text    string // of a string
	items   []*node
	members []*member
}

// member is a key of a table with its value.
type member struct {
	span
	key   string
	name  span // of the key; of its last part, if it is dotted
	value *node
	// statement marks a line of TOML, which no comma sets apart from its neighbours.
	statement bool
	// previous and next are its neighbours between the same braces, if any.
	previous, next *member
}

// all returns the members with that key: JSON allows several.
func (n *node) all(key string) (found []*member) {
	for _, m := range n.members {
		if m.key == key {
			found = append(found, m)
		}
	}
	return found
}

// get returns the member that a client would use, or nil.
func (n *node) get(key string) *member {
	if found := n.all(key); len(found) > 0 {
		return found[len(found)-1]
	}
	return nil
}

// stringAt returns the string under key, or "".
func (n *node) stringAt(key string) string {
	if m := n.get(key); m != nil {
		return m.value.text
	}
	return ""
}

func link(neighbours []*member) {
	for i := 1; i < len(neighbours); i++ {
		neighbours[i-1].next, neighbours[i].previous = neighbours[i], neighbours[i-1]
	}
}

func (d document) source(s span) string { return d.text[s.start:s.end] }

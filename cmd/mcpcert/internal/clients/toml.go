package clients

import (
	"errors"
	"fmt"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

func parseTOML(text string) (*node, error) {
	// The parser that knows positions checks syntax only, and would let a key be defined twice.
	var whole any
	if err := toml.Unmarshal([]byte(text), &whole); err != nil {
		return nil, tomlError(err, text)
	}
	var parser unstable.Parser
	parser.Reset([]byte(text))
	tree := tomlTree{text: text, tables: map[tableKey]*node{}}
	root := &node{kind: kindTable}
	for current := root; parser.NextExpression(); {
		if expression := parser.Expression(); expression.Kind == unstable.KeyValue {
			tree.add(current, expression).statement = true
		} else {
			current = tree.open(root, expression)
		}
	}
	if err := parser.Error(); err != nil {
		return nil, tomlError(err, text)
	}
	return root, nil
}

func tomlError(err error, text string) error {
	cause := strings.TrimPrefix(err.Error(), "toml: ")
	// What strconv adds is the value, which may be a secret.
	cause, _, _ = strings.Cut(cause, ": strconv.")
	if placed, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, column := placed.Position()
		lines := strings.SplitAfterN(text, "\n", line)
		if rest := lines[len(lines)-1]; strings.HasPrefix(rest[min(column-1, len(rest)):], "\u00a0") {
			cause = "a no-break space, as pasting leaves; type a plain space"
		}
		return fmt.Errorf("%d:%d: not valid TOML: %s", line, column, cause)
	}
	return fmt.Errorf("1: not valid TOML: %s", cause)
}

// tomlTree joins the parts of a table, which headers and dotted keys can spread over a file.
type tomlTree struct {
	text   string
	tables map[tableKey]*node
}

type tableKey struct {
	parent *node
	key    string
}

func tomlSpan(n *unstable.Node) span {
	return span{int(n.Raw.Offset), int(n.Raw.Offset + n.Raw.Length)}
}

// open returns the table that a header names.
func (t tomlTree) open(table *node, header *unstable.Node) *node {
	if header.Kind == unstable.ArrayTable {
		return new(node) // no client lists its servers so
	}
	for keys := header.Key(); keys.Next(); {
		table = t.below(table, keys.Node())
	}
	return table
}

func (t tomlTree) below(parent *node, key *unstable.Node) *node {
	id := tableKey{parent, string(key.Data)}
	if t.tables[id] == nil {
		t.tables[id] = &node{kind: kindTable}
		parent.members = append(parent.members, &member{span: tomlSpan(key), key: id.key, value: t.tables[id]})
	}
	return t.tables[id]
}

func (t tomlTree) add(table *node, pair *unstable.Node) *member {
	keys := pair.Key()
	for keys.Next() && !keys.IsLast() {
		table = t.below(table, keys.Node())
	}
	m := &member{span: tomlSpan(pair), key: string(keys.Node().Data), name: tomlSpan(keys.Node()), value: t.value(pair.Value())}
	// The parser gives a list no position of its own.
	m.value.span = span{m.end - len(strings.TrimLeft(t.text[m.name.end:m.end], " \t=")), m.end}
	table.members = append(table.members, m)
	return m
}

func (t tomlTree) value(value *unstable.Node) *node {
	n := &node{span: tomlSpan(value)}
	switch children := value.Children(); value.Kind {
	case unstable.String:
		n.kind, n.text = kindString, string(value.Data)
	case unstable.Array:
		n.kind = kindList
		for children.Next() {
			n.items = append(n.items, t.value(children.Node()))
		}
	case unstable.InlineTable:
		n.kind = kindTable
		var pairs []*member
		for children.Next() {
			pairs = append(pairs, t.add(n, children.Node()))
		}
		link(pairs)
	}
	return n
}

package jsontree

import (
	"slices"
	"strings"
	"sync"

	"github.com/mcpcert/mcpcert/internal/jsonstring"
)

// maxDepth is that of encoding/json.
const maxDepth = 10_000

// Parse returns the zero Node for text that is not JSON.
func Parse(text string) Node {
	n, rest := First(text)
	if strings.TrimLeft(rest, " \t\r\n") != "" {
		return Node{}
	}
	return n
}

// First reads the value that text starts with, which is the zero Node if there is none.
func First(text string) (n Node, rest string) {
	p := parsers.Get().(*parser)
	defer parsers.Put(p)
	p.text, p.at = text, 0
	if n, ok := p.value(0); ok {
		return n, text[p.at:]
	}
	p.open = nil
	return Node{}, text
}

var parsers = sync.Pool{New: func() any { return new(parser) }}

type parser struct {
	text string
	at   int
	open []Node // the kids so far of the arrays and objects that it is within
}

// peek returns 0 at the end.
func (p *parser) peek() byte {
	if p.at < len(p.text) {
		return p.text[p.at]
	}
	return 0
}

func (p *parser) eat(c byte) bool {
	if p.peek() != c {
		return false
	}
	p.at++
	return true
}

func (p *parser) skipSpace() {
	for c := p.peek(); c == ' ' || c == '\n' || c == '\t' || c == '\r'; c = p.peek() {
		p.at++
	}
}

func (p *parser) value(depth int) (n Node, ok bool) {
	p.skipSpace()
	start := p.at
	switch Kind(p.peek()) {
	case Object:
		n.Kids, ok = p.kids('}', depth+1)
	case Array:
		n.Kids, ok = p.kids(']', depth+1)
	case String:
		ok = p.quoted()
	case True:
		ok = p.word("true")
	case False:
		ok = p.word("false")
	case Null:
		ok = p.word("null")
	default:
		ok = p.number()
	}
	n.JSON = p.text[start:p.at]
	return n, ok
}

func (p *parser) kids(closer byte, depth int) ([]Node, bool) {
	first := len(p.open)
	p.at++
	p.skipSpace()
	for !p.eat(closer) {
		if depth > maxDepth || len(p.open) > first && !p.eat(',') {
			return nil, false
		}
		key, keyed := "", true
		if closer == '}' {
			key, keyed = p.key()
		}
		if !keyed {
			return nil, false
		}
		kid, ok := p.value(depth)
		if !ok {
			return nil, false
		}
		kid.Key = key
		p.open = append(p.open, kid)
		p.skipSpace()
	}
	kids := slices.Clone(p.open[first:])
	p.open = p.open[:first]
	return kids, depth <= maxDepth
}

func (p *parser) key() (string, bool) {
	p.skipSpace()
	start := p.at
	if !p.quoted() {
		return "", false
	}
	key := unquote(p.text[start:p.at])
	p.skipSpace()
	return key, p.eat(':')
}

func (p *parser) quoted() bool {
	if !p.eat('"') {
		return false
	}
	p.at = jsonstring.Skip(p.text, p.at)
	return p.eat('"')
}

func (p *parser) word(word string) bool {
	found := strings.HasPrefix(p.text[p.at:], word)
	if found {
		p.at += len(word)
	}
	return found
}

func (p *parser) number() bool {
	p.eat('-')
	if !p.eat('0') && !p.digits() || p.eat('.') && !p.digits() {
		return false
	}
	if !p.eat('e') && !p.eat('E') {
		return true
	}
	if !p.eat('+') {
		p.eat('-')
	}
	return p.digits()
}

func (p *parser) digits() bool {
	start := p.at
	for isDigit(p.peek()) {
		p.at++
	}
	return p.at > start
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

package schema

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
	"unsafe"

	"github.com/mcpcert/mcpcert/internal/jsonstring"
)

// proof holds JSON against a plain. Each method reads from at on, and reports whether what it read is sure to fit.
// Of two equal keys the library takes the last; here both must fit.
type proof struct {
	schema *Schema
	text   string
	at     int
}

// proves reports whether value is sure to fit, at a small part of what it costs to decode it.
func (s *Schema) proves(value []byte) bool {
	r := proof{schema: s, text: unsafe.String(unsafe.SliceData(value), len(value))} // none of it is kept
	return r.value(s.plain, 0) && r.peek() == 0 && r.at == len(value)
}

// peek passes over white space and returns the next byte, or 0 at the end.
func (r *proof) peek() byte {
	for ; r.at < len(r.text); r.at++ {
		if c := r.text[r.at]; c != ' ' && c != '\n' && c != '\t' && c != '\r' {
			return c
		}
	}
	return 0
}

func (r *proof) take(c byte) bool {
	if r.peek() != c {
		return false
	}
	r.at++
	return true
}

func (r *proof) value(p *plain, depth int) bool {
	if p == nil || depth > MaxDepth || r.schema.restUntil.Load() != 0 {
		return false
	}
	first := r.peek()
	start := r.at
	if !r.ownKeywords(p, first, depth) {
		return false
	}
	for _, choices := range p.choices {
		if _, found := slices.BinarySearch(choices, r.text[start:r.at]); !found {
			return false
		}
	}
	for _, part := range p.allOf {
		if r.at = start; !r.value(part, depth) {
			return false
		}
	}
	for _, part := range p.anyOf {
		if r.at = start; r.value(part, depth) {
			return true
		}
	}
	return len(p.anyOf) == 0
}

func (r *proof) ownKeywords(p *plain, first byte, depth int) bool {
	switch first {
	case '{':
		return p.types&objectKind != 0 && r.object(p, depth)
	case '[':
		return p.types&arrayKind != 0 && r.array(p, depth)
	case '"':
		return p.types&stringKind != 0 && r.string(p)
	case 't':
		return p.types&booleanKind != 0 && r.literal("true")
	case 'f':
		return p.types&booleanKind != 0 && r.literal("false")
	case 'n':
		return p.types&nullKind != 0 && r.literal("null")
	}
	return r.number(p)
}

func (r *proof) literal(word string) bool {
	found := strings.HasPrefix(r.text[r.at:], word)
	if found {
		r.at += len(word)
	}
	return found
}

func (r *proof) object(p *plain, depth int) bool {
	r.at++
	missing := p.required
	for first := true; !r.take('}'); first = false {
		if !first && !r.take(',') {
			return false
		}
		key, ok := r.quoted()
		member := p.property(jsonstring.Text(key))
		if !ok || !r.take(':') || !r.value(member.schema, depth+1) {
			return false
		}
		missing &^= member.bit
	}
	return missing == 0
}

func (r *proof) array(p *plain, depth int) bool {
	r.at++
	count := 0
	for ; !r.take(']'); count++ {
		if count > 0 && !r.take(',') || !r.value(p.items, depth+1) {
			return false
		}
	}
	return p.itemCount.holds(count)
}

// quoted returns what stands between a string's quotes.
func (r *proof) quoted() (string, bool) {
	if r.peek() != '"' {
		return "", false
	}
	start, end := r.at+1, jsonstring.Skip(r.text, r.at+1)
	if end == len(r.text) || r.text[end] != '"' {
		return "", false
	}
	r.at = end + 1
	return r.text[start:end], true
}

func (r *proof) string(p *plain) bool {
	quoted, ok := r.quoted()
	if !ok || p.length == anyCount && p.pattern == nil && p.format == nil {
		return ok
	}
	text := jsonstring.Text(quoted)
	return p.length.holds(utf8.RuneCountInString(text)) && (p.pattern == nil || p.pattern.MatchString(text)) &&
		(p.format == nil || p.format.Validate(text) == nil)
}

// number leaves an exponent unread, so that what holds the number fails.
func (r *proof) number(p *plain) bool {
	const longest, longestExact = 40, 15
	start, kind := r.at, integerKind
	r.literal("-")
	if !r.literal("0") && !r.digits() {
		return false
	}
	if r.literal(".") {
		if kind = fractionKind; !r.digits() {
			return false
		}
	}
	written := r.text[start:r.at]
	if p.types&kind == 0 || len(written) > longest {
		return false
	}
	if len(p.bounds) == 0 {
		return true
	}
	// Rounding never turns an order round, but it may make equal what is not.
	rounded, _ := strconv.ParseFloat(written, 64)
	exact := kind == integerKind && len(written) <= longestExact
	return !slices.ContainsFunc(p.bounds, func(b bound) bool {
		if rounded == b.limit {
			return !exact || !b.reachable
		}
		return rounded > b.limit == b.upper
	})
}

func (r *proof) digits() bool {
	start := r.at
	for r.at < len(r.text) && '0' <= r.text[r.at] && r.text[r.at] <= '9' {
		r.at++
	}
	return r.at > start
}

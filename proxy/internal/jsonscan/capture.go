package jsonscan

import (
	"bytes"
	"encoding/json"
	"unicode/utf8"
)

// Value is a field's JSON as it passed. It is valid until the scanner reads on, unless it was taken.
type Value struct {
	JSON []byte // empty when the field is absent
	Cut  bool   // JSON is only the start of it
}

// Present reports whether the field is there, and is not null.
func (v Value) Present() bool { return len(v.JSON) > 0 && v.JSON[0] != 'n' }

// Text returns a string's contents, as far as they were kept, or a number as it was written. It returns "" for any
// other value.
func (v Value) Text() string {
	if len(v.JSON) == 0 {
		return ""
	}
	if c := v.JSON[0]; c == '-' || '0' <= c && c <= '9' {
		return string(v.JSON)
	}
	if v.JSON[0] != '"' {
		return ""
	}
	if !v.Cut {
		return unquote(v.JSON[1 : len(v.JSON)-1])
	}
	// The cut may have split an escape, the longest of which is \uXXXX.
	for body := v.JSON[1:]; len(body) > 0 && len(v.JSON)-len(body) <= len(`\uXXXX`)+1; body = body[:len(body)-1] {
		if text := unquote(body); text != "" {
			return text
		}
	}
	return ""
}

func unquote(body []byte) string {
	if bytes.IndexByte(body, '\\') < 0 && utf8.Valid(body) {
		return string(body)
	}
	var text string
	if json.Unmarshal(append(append([]byte{'"'}, body...), '"'), &text) != nil {
		return ""
	}
	return text
}

// capture is a kept value whose end has not come yet.
type capture struct {
	field Field
	depth int
	from  int // where its unsaved part starts in the current chunk
}

// Value returns what was found of a field in the current record.
func (s *Scanner) Value(f Field) Value { return s.values[f] }

// Take is Value, but the bytes become the caller's.
func (s *Scanner) Take(f Field) Value {
	value := s.values[f]
	s.values[f] = Value{}
	return value
}

// beginCapture starts to keep the value of n, which starts at offset at.
func (s *Scanner) beginCapture(n *node, at int) {
	if !n.inElement {
		// Of two equal keys the last one holds, with all that is under it.
		for _, f := range n.below {
			s.values[f] = Value{JSON: s.values[f].JSON[:0]}
		}
	}
	if n.kept && len(s.values[n.field].JSON) == 0 {
		s.open = append(s.open, capture{n.field, s.depth, at})
	}
}

func (s *Scanner) save(c capture, part []byte) {
	value := &s.values[c.field]
	if room := s.plan.limits[c.field] - len(value.JSON); len(part) > room {
		part, value.Cut = part[:room], true
	}
	value.JSON = append(value.JSON, part...)
}

// retained is the largest buffer that an idle scanner keeps for the next record.
const retained = 4 << 10

func (s *Scanner) clearValues() {
	for i := range s.values {
		buffer := s.values[i].JSON
		if cap(buffer) > retained {
			buffer = nil
		}
		s.values[i] = Value{JSON: buffer[:0]}
	}
	s.deep = false
}

package jsonscan

import (
	"bytes"
	"math/bits"
	"strings"

	"github.com/mcpcert/mcpcert/internal/jsonstring"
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
	end := len(v.JSON) - 1
	if v.Cut {
		end = jsonstring.Skip(v.JSON, 1) // the cut may have split an escape
	}
	return jsonstring.Text(string(v.JSON[1:end]))
}

// capture is a kept value whose end has not come yet.
type capture struct {
	field Field
	depth int
	from  int // where its unsaved part starts in the current chunk
}

// slot holds a field. Most messages come in one chunk, and their fields are then never copied.
type slot struct {
	Value
	borrowed bool   // JSON is part of the chunk
	buffer   []byte // to copy it to
	lastText string // most messages repeat a method, a tool or a label of the one before
}

// Value returns what was found of a field in the current record.
func (s *Scanner) Value(f Field) Value {
	if s.found&(1<<f) == 0 {
		return Value{}
	}
	return s.slots[f].Value
}

// Text is the Text of a field's Value.
func (s *Scanner) Text(f Field) string {
	if s.found&(1<<f) == 0 {
		return ""
	}
	return s.slots[f].text()
}

func (v *slot) text() string {
	const longestRemembered = 128
	if len(v.JSON) == len(v.lastText)+len(`""`) && v.JSON[0] == '"' && !v.Cut &&
		string(v.JSON[1:len(v.JSON)-1]) == v.lastText {
		return v.lastText
	}
	text := v.Text()
	if len(text) <= longestRemembered && !strings.Contains(text, `\`) {
		v.lastText = text
	}
	return text
}

// Take is Value, but the bytes become the caller's.
func (s *Scanner) Take(f Field) Value {
	value := s.Value(f)
	switch {
	case len(value.JSON) == 0:
	case s.slots[f].borrowed:
		value.JSON = bytes.Clone(value.JSON)
	default:
		s.slots[f].buffer = nil
	}
	s.clear(1 << f)
	return value
}

// beginCapture starts to keep the value of n, which starts at offset at.
func (s *Scanner) beginCapture(n *node, at int) {
	if !n.inElement {
		s.clear(n.below) // of two equal keys the last one holds, with all that is under it
	}
	if n.kept && s.found&(1<<n.field) == 0 {
		s.found |= 1 << n.field
		s.open = append(s.open, capture{n.field, s.depth, at})
	}
}

func (s *Scanner) save(c capture, part []byte) {
	v := &s.slots[c.field]
	if room := s.plan.limits[c.field] - len(v.JSON); len(part) > room {
		part, v.Cut = part[:room], true
	}
	if len(v.JSON) == 0 {
		v.JSON, v.borrowed = part, true
	} else {
		v.JSON = append(v.JSON, part...)
		v.buffer = v.JSON
	}
}

// returnChunk copies what an unfinished record has borrowed.
func (s *Scanner) returnChunk() {
	for rest := s.found; rest != 0; rest &= rest - 1 {
		if v := &s.slots[bits.TrailingZeros64(uint64(rest))]; v.borrowed {
			v.JSON = append(v.buffer[:0], v.JSON...)
			v.buffer, v.borrowed = v.JSON, false
		}
	}
}

// retained is the largest buffer that an idle scanner keeps for the next record.
const retained = 4 << 10

func (s *Scanner) clear(fields fieldSet) {
	for rest := s.found & fields; rest != 0; rest &= rest - 1 {
		v := &s.slots[bits.TrailingZeros64(uint64(rest))]
		if v.Value, v.borrowed = (Value{}), false; cap(v.buffer) > retained {
			v.buffer = nil
		}
	}
	s.found &^= fields
}

package jsonscan

import (
	"strings"

	"github.com/mcpcert/mcpcert/internal/jsonstring"
)

// token reads on inside a string, a number or a literal, and returns the offset that it reached.
func (s *Scanner) token(chunk []byte, i int) int {
	c := chunk[i]
	switch s.state {
	case inString:
		return s.stringBody(chunk, i)
	case inNumber:
		for ; i < len(chunk); i++ {
			next := s.number.after(chunk[i])
			if next == numberOver {
				s.endNumber(chunk, i)
				break
			}
			s.number = next
		}
		return i
	case inLiteral:
		if c != s.literal[0] {
			s.fail(chunk[:i])
		} else if s.literal = s.literal[1:]; s.literal == "" {
			s.endValue(chunk, i+1)
		}
		return i + 1
	}
	switch {
	case s.state == inEscape && c == 'u':
		s.state, s.hex = inHex, 4
	case s.state == inEscape && shortEscape[c]:
		s.state = inString
	case s.state == inHex && strings.IndexByte("0123456789abcdefABCDEF", c) >= 0:
		if s.hex--; s.hex == 0 {
			s.state = inString
		}
	default:
		s.fail(chunk[:i])
	}
	s.addToKey(chunk[i : i+1])
	return i + 1
}

var shortEscape = [256]bool{'"': true, '\\': true, '/': true, 'b': true, 'f': true, 'n': true, 'r': true, 't': true}

// beginKey reads a key in place, with its colon, if the chunk has all of it and it has no escape.
func (s *Scanner) beginKey(chunk []byte, from int) int {
	end := jsonstring.SkipPlain(chunk, from)
	if end+1 < len(chunk) && chunk[end] == '"' && chunk[end+1] == ':' {
		if s.state = wantValue; s.container() != nil {
			s.next = s.container().child(chunk[from:end])
		}
		return end + 2
	}
	s.state, s.inKey, s.key = inString, true, s.key[:0]
	s.addToKey(chunk[from:end])
	return end
}

func (s *Scanner) stringBody(chunk []byte, from int) int {
	i := jsonstring.Skip(chunk, from)
	s.addToKey(chunk[from:i])
	switch {
	case i == len(chunk):
		return i
	case chunk[i] == '\\':
		s.state = inEscape
		s.addToKey(chunk[i : i+1])
	case chunk[i] != '"':
		s.fail(chunk[:i])
	case s.inKey:
		s.endKey()
	default:
		s.endValue(chunk, i+1)
	}
	return i + 1
}

func (s *Scanner) addToKey(part []byte) {
	if s.inKey && len(s.key) <= maxKey && s.container() != nil {
		s.key = append(s.key, part[:min(len(part), maxKey+1)]...)
	}
}

func (s *Scanner) endKey() {
	s.state, s.inKey = wantColon, false
	parent := s.container()
	if parent == nil || len(s.key) > maxKey {
		return
	}
	if key := jsonstring.Unescape(string(s.key)); key != Element {
		s.next = parent.child([]byte(key))
	}
}

func (s *Scanner) endNumber(chunk []byte, end int) {
	if s.number.complete() {
		s.endValue(chunk, end)
	} else {
		s.fail(chunk[:end])
	}
}

// numberState is how much of JSON's grammar for a number has been read.
type numberState uint8

const (
	numberStart numberState = iota
	numberMinus
	numberZero
	numberWhole
	numberPoint
	numberFraction
	numberE
	numberESign
	numberExponent
	numberOver
)

func (n numberState) complete() bool {
	return n == numberZero || n == numberWhole || n == numberFraction || n == numberExponent
}

func (n numberState) after(c byte) numberState {
	digit := '0' <= c && c <= '9'
	switch {
	case c == '0' && n <= numberMinus:
		return numberZero
	case digit && (n <= numberMinus || n == numberWhole):
		return numberWhole
	case digit && (n == numberPoint || n == numberFraction):
		return numberFraction
	case digit && n >= numberE:
		return numberExponent
	case c == '-' && n == numberStart:
		return numberMinus
	case c == '.' && (n == numberZero || n == numberWhole):
		return numberPoint
	case (c == 'e' || c == 'E') && (n == numberZero || n == numberWhole || n == numberFraction):
		return numberE
	case (c == '+' || c == '-') && n == numberE:
		return numberESign
	}
	return numberOver
}

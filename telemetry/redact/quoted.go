package redact

import (
	"strings"

	"github.com/mcpcert/mcpcert/internal/jsonstring"
	"github.com/mcpcert/mcpcert/telemetry"
)

// afterQuotedKey hides the value of a secret's key in JSON, or in a language that writes its maps much the same.
// at is just past the key's closing quote.
func (s *search) afterQuotedKey(key string, at int) {
	at = skip(s.text, at, isSpace)
	assigns := at
	if byteAt(s.text, at) == ']' {
		assigns = skip(s.text, at+1, isBlank)
	}
	switch c := byteAt(s.text, at); {
	case c == ':':
		s.value(key, skip(s.text, at+1, isSpace))
	case c == '=' && byteAt(s.text, at+1) == '>':
		s.value(key, skip(s.text, at+2, isSpace))
	case byteAt(s.text, assigns) == '=':
		s.value(key, skip(s.text, assigns+1, isBlank))
	case c == ',':
		s.afterListedKey(key, skip(s.text, at+1, isSpace))
	}
}

// afterListedKey knows ["--token", "…"] and {"name": "TOKEN", "value": "…"}.
func (s *search) afterListedKey(key string, at int) {
	if !isQuote(byteAt(s.text, at)) || strings.Contains(key, " ") {
		return
	}
	end := closingQuote(s.text, at)
	next := skip(s.text, end+1, isSpace)
	switch isKey := byteAt(s.text, next) == ':'; {
	case isKey && strings.EqualFold(s.text[at+1:end], "value"):
		s.value(key, skip(s.text, next+1, isSpace))
	case !isKey && strings.HasPrefix(key, "--") && byteAt(s.text, at+1) != '-':
		s.value(key, at)
	}
}

func (s *search) value(key string, at int) {
	switch c := byteAt(s.text, at); {
	case isQuote(c):
		end := closingQuote(s.text, at)
		if value := s.text[at+1 : end]; !isWorkingFolder(key, value) {
			s.remember(jsonstring.Unescape(value))
			s.hide(at+1, end)
		}
	case c == '{' || c == '[':
		s.leaves(at)
	case !s.schemas:
		s.remember(s.text[at:s.number(at)])
	}
}

// number hides the number at text[at], if there is one, and returns its end.
func (s *search) number(at int) int {
	end := numberEnd(s.text, at)
	if end > at {
		s.edits = append(s.edits, edit{at, end, `"` + telemetry.Redacted + `"`})
	}
	return end
}

func numberEnd(text string, at int) int {
	if c := byteAt(text, at); !isDigit(c) && c != '-' {
		return at
	}
	return skip(text, at, func(c byte) bool { return isAlnum(c) || isOneOf(c, "+-.") })
}

// leaves hides the strings and numbers in the object or list that opens at text[at], and keeps its keys.
func (s *search) leaves(at int) {
	if at < s.leavesTo {
		return
	}
	key := ""
	for depth := 0; at < len(s.text); {
		switch c := s.text[at]; {
		case c == '{' || c == '[':
			depth++
		case c == '}' || c == ']':
			depth--
		case isQuote(c):
			end := closingQuote(s.text, at)
			if byteAt(s.text, skip(s.text, end+1, isSpace)) == ':' {
				key = s.text[at+1 : end]
			} else if end > at+1 && (!s.schemas || holdsSample(key)) {
				s.edits = append(s.edits, hide(at+1, end))
			}
			at = end
		case !s.schemas:
			at = max(s.number(at)-1, at)
		}
		if at++; depth == 0 {
			break
		}
	}
	s.leavesTo = at
}

func holdsSample(keyword string) bool {
	return keyword == "default" || keyword == "const" || keyword == "examples" || keyword == "example"
}

// isWorkingFolder tells a shell's PWD from a database's.
func isWorkingFolder(key, value string) bool {
	return strings.HasPrefix(value, "/") && strings.HasSuffix(strings.ToLower(key), "pwd")
}

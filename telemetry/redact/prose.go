package redact

import (
	"strings"

	"github.com/mcpcert/mcpcert/telemetry"
)

// key looks at a word in text that may be part of a secret's key: in JSON, a URL, a header, a command, a file of
// settings, or a sentence.
func (s *search) key(at int) {
	if end := nameEnd(s.text, at); isOneOf(byteAt(s.text, end), afterKey) {
		s.keyAt(nameStart(s.text, at), end)
	}
}

// afterKey is what can follow a key that has a value.
const afterKey = `"':= >%*` + "\t"

func (s *search) keyAt(start, end int) {
	text := s.text
	name, before := text[keyStart(text, start, end):end], byteAt(text, start-1)
	inQuery := before == '?' || before == '&'
	kind := s.kindOf(name)
	switch after := text[end]; {
	case after == '=' && inQuery && (kind != noSecret || isQuerySecret(name) && !s.Rules.keeps(name)):
		s.hide(end+1, bareEnd(text, end+1, "&#"))
	case kind == noSecret:
	case isQuote(after):
		s.afterQuotedKey(name, end+1)
	case after == '>' && (before == '<' || before == ':'):
		s.element(end + 1)
	case hasPrefixFold(text[end:], "%3D"):
		s.hide(end+len("%3D"), bareEnd(text, end+len("%3D"), "&#"))
	default:
		s.afterBareKey(name, kind, end)
	}
}

// keyStart takes in the word before, for such as "API key".
func keyStart(text string, start, end int) int {
	if byteAt(text, start-1) == ' ' && strings.EqualFold(text[start:end], "key") {
		return nameStart(text, start-1)
	}
	return start
}

func nameEnd(text string, start int) int { return skip(upTo(text, start+longestKey), start, inName) }

func nameStart(text string, end int) int {
	start := end
	for start > 0 && end-start < longestKey && inName(text[start-1]) {
		start--
	}
	return start
}

// element hides the text of an XML element, if its end tag comes next.
func (s *search) element(at int) {
	end := skip(s.text, at, func(c byte) bool { return !isOneOf(c, "<\n") })
	if strings.HasPrefix(s.text[end:], "</") {
		s.hide(at, end)
	}
}

// certainty is how sure a separator makes it that a value follows, and not the rest of a sentence.
type certainty int

const (
	noValue  certainty = iota
	ifOdd              // "password is …", "invalid token …": if it looks like no word
	ifAlone            // "password: …": also a word, if no other follows it
	anyValue           // "password=…"
)

// separator reads what stands between a key and its value, and returns where the value starts.
func separator(text, key string, end int) (int, certainty) {
	near := upTo(text, end+longestKey)
	pastMarkup := func(at int) int { return skip(near, at, func(c byte) bool { return isBlank(c) || c == '*' }) }
	at := pastMarkup(end)
	switch rest := near[at:]; {
	case strings.HasPrefix(rest, "==") || strings.HasPrefix(rest, "::"):
		return 0, noValue
	case strings.HasPrefix(rest, "=") && at == end && !isBlank(byteAt(text, at+1)):
		return at + 1, anyValue
	case strings.HasPrefix(rest, "=>") || strings.HasPrefix(rest, ":="):
		return pastMarkup(at + 2), ifAlone
	case strings.HasPrefix(rest, "is:"):
		return pastMarkup(at + len("is:")), ifAlone
	case strings.HasPrefix(rest, "=") || strings.HasPrefix(rest, ":"):
		return pastMarkup(at + 1), ifAlone
	case at == end || strings.HasPrefix(rest, "-"):
		return 0, noValue
	case strings.HasPrefix(key, "--"):
		return at, ifAlone
	case strings.HasPrefix(rest, "is "):
		return pastMarkup(at + len("is ")), ifOdd
	}
	return at, ifOdd
}

func (s *search) afterBareKey(key string, kind keyKind, keyEnd int) {
	text := s.text
	at, sure := separator(text, key, keyEnd)
	if sure == noValue || strings.HasPrefix(text[at:], telemetry.Redacted) {
		return
	}
	if c := byteAt(text, at); isQuote(c) || c == '`' {
		s.quotedInProse(key, at, sure)
		return
	}
	if scheme := schemeLength(text[at:]); scheme > 0 && sure >= ifAlone {
		at, sure = at+scheme, anyValue
	}
	glance := upTo(text, at+longestUnknownToken)
	end := bareEnd(glance, at, "")
	wordFollows := byteAt(text, end) == ' ' && isLetter(byteAt(text, end+1))
	if value := text[at:end]; isWorkingFolder(key, value) || !isValue(value, sure, wordFollows) {
		return
	}
	end = bareEnd(text, at, "")
	for kind == cookie && strings.HasPrefix(text[end:], "; ") {
		end = bareEnd(text, end+len("; "), "")
	}
	s.remember(text[at:end])
	s.hide(at, end)
}

func (s *search) quotedInProse(key string, open int, sure certainty) {
	// In {"ask": "Your password:", …} the quote closes a string.
	if c := byteAt(s.text, open+1); isSpace(c) || isOneOf(c, ",:]}`") {
		return
	}
	const longest = 4 << 10
	value, _, _ := strings.Cut(s.text[open+1:closingQuote(upTo(s.text, open+longest), open)], "\n")
	if !isWorkingFolder(key, value) && (sure > ifOdd || isOdd(value)) {
		s.remember(value)
		s.hide(open+1, open+1+len(value))
	}
}

func isValue(value string, sure certainty, wordFollows bool) bool {
	switch strings.ToLower(value) {
	case "", "true", "false", "null", "none", "nil", "undefined", "{", "[", "|":
		return false
	}
	switch sure {
	case ifOdd:
		return isOdd(value)
	case ifAlone:
		return !wordFollows || !isWord(value)
	}
	return true
}

// isOdd reports whether value mixes letters and digits as no word, number, date, path or address does.
func isOdd(value string) bool {
	const shortest = 7
	return len(value) >= shortest && strings.ContainsAny(value, "0123456789") && !strings.ContainsAny(value, " /:(=") &&
		strings.ContainsFunc(value, func(r rune) bool { return r < 0x80 && isLetter(byte(r)) }) &&
		!strings.HasPrefix(value, "0x")
}

// bareEnd returns the end of a value that has no quotes, without the punctuation that follows it.
func bareEnd(text string, at int, stops string) int {
	if strings.HasPrefix(text[at:], telemetry.Redacted) {
		return at
	}
	end := skip(text, at, func(c byte) bool { return c > ' ' && !isOneOf(c, "\"'`\\<") && !isOneOf(c, stops) })
	return at + len(strings.TrimRight(text[at:end], ".,:;)]}>"))
}

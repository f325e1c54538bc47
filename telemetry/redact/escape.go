package redact

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

var shortEscapes = [256]byte{'"': '"', '\\': '\\', '/': '/', 'n': '\n', 'r': '\r', 't': '\t', 'b': '\b', 'f': '\f'}

// escapeAt reads the JSON escape at text[i], a backslash, as one byte. No secret's shape rests on a character
// beyond ASCII, so one byte stands for all of those.
func escapeAt(text string, i int) (c byte, size int) {
	if i+1 == len(text) {
		return '\\', 1
	}
	if c = shortEscapes[text[i+1]]; c != 0 {
		return c, 2
	}
	if text[i+1] == 'u' && i+6 <= len(text) {
		if code, err := strconv.ParseUint(text[i+2:i+6], 16, 16); err == nil {
			return byte(min(code, utf8.RuneSelf)), 6
		}
	}
	return '\\', 1
}

func unescape(text string) string {
	first := strings.IndexByte(text, '\\')
	if first < 0 {
		return text
	}
	var out strings.Builder
	out.Grow(len(text))
	for n := first; n >= 0; n = strings.IndexByte(text, '\\') {
		c, size := escapeAt(text, n)
		out.WriteString(text[:n])
		out.WriteByte(c)
		text = text[n+size:]
	}
	out.WriteString(text)
	return out.String()
}

// reescape turns edits of unescape(text) into edits of text, which starts at offset. None splits an escape.
func reescape(edits []edit, text string, offset int) []edit {
	at, unescaped := 0, 0
	advance := func(to int) int {
		for ; unescaped < to; unescaped++ {
			size := 1
			if text[at] == '\\' {
				_, size = escapeAt(text, at)
			}
			at += size
		}
		return offset + at
	}
	edits = merge(edits)
	for i, e := range edits {
		edits[i] = edit{advance(e.start), advance(e.end), escapeQuotes(e.with)}
	}
	return edits
}

func escapeQuotes(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, `\`, `\\`), `"`, `\"`)
}

// closingQuote returns where the string that opens at text[open] closes, or len(text) if it does not.
func closingQuote(text string, open int) int {
	for at := open + 1; ; at++ {
		n := strings.IndexByte(text[at:], text[open])
		if n < 0 {
			return len(text)
		}
		at += n
		before := at
		for text[before-1] == '\\' {
			before--
		}
		if (at-before)%2 == 0 {
			return at
		}
	}
}

package redact

import (
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

var shortEscapes = [256]byte{'"': '"', '\\': '\\', '/': '/', 'n': '\n', 'r': '\r', 't': '\t', 'b': '\b', 'f': '\f'}

// escapeAt reads the JSON escape at text[i], a backslash. One that starts no escape stands for itself.
func escapeAt(text string, i int) (r rune, size int) {
	if c := shortEscapes[byteAt(text, i+1)]; c != 0 {
		return rune(c), 2
	}
	first, ok := codeAt(text, i)
	if !ok {
		return '\\', 1
	}
	if !utf16.IsSurrogate(first) {
		return first, 6
	}
	second, _ := codeAt(text, i+6)
	if r = utf16.DecodeRune(first, second); r == utf8.RuneError {
		return r, 6
	}
	return r, 12
}

func codeAt(text string, i int) (rune, bool) {
	if i+6 > len(text) || text[i:i+2] != `\u` {
		return 0, false
	}
	code, err := strconv.ParseUint(text[i+2:i+6], 16, 16)
	return rune(code), err == nil
}

func unescape(text string) string {
	first := strings.IndexByte(text, '\\')
	if first < 0 {
		return text
	}
	var out strings.Builder
	out.Grow(len(text))
	for n := first; n >= 0; n = strings.IndexByte(text, '\\') {
		r, size := escapeAt(text, n)
		out.WriteString(text[:n])
		out.WriteRune(r)
		text = text[n+size:]
	}
	out.WriteString(text)
	return out.String()
}

// reescape turns edits of unescape(text) into edits of text, which starts at offset. None splits an escape.
func reescape(edits []edit, text string, offset int) []edit {
	at, unescaped := 0, 0
	advance := func(to int) int {
		for unescaped < to {
			r, size := rune(0), 1
			if text[at] == '\\' {
				r, size = escapeAt(text, at)
			}
			at, unescaped = at+size, unescaped+utf8.RuneLen(r)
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

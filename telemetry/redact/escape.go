package redact

import (
	"strings"
	"unicode/utf8"

	"github.com/mcpcert/mcpcert/internal/jsonstring"
)

// reescape turns edits of jsonstring.Unescape(text) into edits of text, which starts at offset. None splits an escape.
func reescape(edits []edit, text string, offset int) []edit {
	at, unescaped := 0, 0
	advance := func(to int) int {
		for unescaped < to {
			r, size := rune(0), 1
			if text[at] == '\\' {
				r, size = jsonstring.EscapeAt(text, at)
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
		if text[open] == '"' { // one escaped quote is seldom alone, and a search for each is slow
			at = jsonstring.Skip(text, at+1) - 1
		}
	}
}

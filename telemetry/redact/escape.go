package redact

import (
	"encoding/binary"
	"math/bits"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
	"unsafe"

	"github.com/mcpcert/mcpcert/internal/jsonstring"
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
	if strings.IndexByte(text, '\\') < 0 {
		return text
	}
	out := make([]byte, len(text)) // no escape is shorter than what it stands for
	at, n := 0, 0
	for {
		if at, n = unescapeWords(out, text, at, n); at == len(text) {
			return unsafe.String(&out[0], n) // nothing else holds out
		}
		if text[at] == '\\' {
			r, size := escapeAt(text, at)
			at, n = at+size, n+utf8.EncodeRune(out[n:], r)
		} else {
			out[n] = text[at]
			at, n = at+1, n+1
		}
	}
}

// unescapeWords goes on from text[at] to out[n], eight bytes at a time, up to a long escape or the last few bytes.
func unescapeWords(out []byte, text string, at, n int) (int, int) {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for at+8 < len(text) {
		word := binary.LittleEndian.Uint64([]byte(text[at : at+8]))
		binary.LittleEndian.PutUint64(out[n:n+8], word)
		backslashes := ((word ^ '\\'*ones) - ones) &^ word & highs // the lowest is a true find
		if backslashes == 0 {
			at, n = at+8, n+8
			continue
		}
		plain := bits.TrailingZeros64(backslashes) / 8
		c := shortEscapes[text[at+plain+1]]
		if c == 0 {
			return at + plain, n + plain
		}
		out[n+plain] = c
		at, n = at+plain+2, n+plain+1
	}
	return at, n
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
		if text[open] == '"' { // one escaped quote is seldom alone, and a search for each is slow
			at = jsonstring.Skip(text, at+1) - 1
		}
	}
}

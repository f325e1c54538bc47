package jsonstring

import (
	"encoding/binary"
	"math/bits"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
	"unsafe"
)

// Text returns what a string's contents stand for, as encoding/json reads them.
func Text(contents string) string {
	if !utf8.ValidString(contents) {
		contents = string([]rune(contents))
	}
	return Unescape(contents)
}

var shortEscapes = [256]byte{'"': '"', '\\': '\\', '/': '/', 'n': '\n', 'r': '\r', 't': '\t', 'b': '\b', 'f': '\f'}

// EscapeAt reads the JSON escape at text[i], a backslash. One that starts no escape stands for itself.
func EscapeAt(text string, i int) (r rune, size int) {
	if i+1 < len(text) && shortEscapes[text[i+1]] != 0 {
		return rune(shortEscapes[text[i+1]]), 2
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

// Unescape undoes the escapes in any text, and leaves every other byte as it is.
func Unescape(text string) string {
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
			r, size := EscapeAt(text, at)
			at, n = at+size, n+utf8.EncodeRune(out[n:], r)
		} else {
			out[n] = text[at]
			at, n = at+1, n+1
		}
	}
}

// unescapeWords goes on from text[at] to out[n], eight bytes at a time, up to a long escape or the last few bytes.
func unescapeWords(out []byte, text string, at, n int) (int, int) {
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

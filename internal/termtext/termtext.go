// Package termtext makes recorded text safe to print on a terminal.
package termtext

import (
	"cmp"
	"strconv"
	"strings"
	"unicode"
)

// Line returns s as one line of at most width characters (any number, if width is 0). Characters that could move
// the cursor, change colours or reorder the text are written as escapes.
func Line(s string, width int) string {
	if start := s[:min(len(s), cmp.Or(max(width, 0), len(s))+1)]; isPlain(start) {
		if width > 0 && len(start) > width {
			return WithoutJobCommands(s[:width-1]) + "…"
		}
		return WithoutJobCommands(s)
	}
	var line []rune
	for _, r := range s {
		switch {
		case r == '\n' || r == '\r' || r == '\t':
			line = append(line, ' ')
		case steers(r):
			line = append(line, []rune(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))...)
		default:
			line = append(line, r)
		}
		if width > 0 && len(line) > width {
			return WithoutJobCommands(string(line[:width-1])) + "…"
		}
	}
	return WithoutJobCommands(string(line))
}

// isPlain reports whether s is all printable ASCII.
func isPlain(s string) bool {
	for i := range len(s) {
		if s[i] < ' ' || s[i] > '~' {
			return false
		}
	}
	return true
}

// WithoutJobCommands breaks the marks that a CI runner obeys anywhere in a line of a job's output.
func WithoutJobCommands(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, "##[", `##\x5b`), "##vso[", `##vso\x5b`)
}

func steers(r rune) bool {
	return unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

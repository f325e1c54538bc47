package redact

import "strings"

func isLower(c byte) bool  { return 'a' <= c && c <= 'z' }
func isUpper(c byte) bool  { return 'A' <= c && c <= 'Z' }
func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLetter(c byte) bool { return isLower(c | 0x20) }
func isAlnum(c byte) bool  { return isLetter(c) || isDigit(c) }
func isQuote(c byte) bool  { return c == '"' || c == '\'' }
func isBlank(c byte) bool  { return c == ' ' || c == '\t' }
func isSpace(c byte) bool  { return isBlank(c) || c == '\n' || c == '\r' }

// inName holds for the characters of an identifier, which are also those of base64 in a URL.
func inName(c byte) bool { return nameBytes[c] }

var nameBytes = func() (in [256]bool) {
	for c := range in {
		in[c] = isAlnum(byte(c)) || c == '_' || c == '-'
	}
	return in
}()

func isOneOf(c byte, set string) bool { return strings.IndexByte(set, c) >= 0 }

// byteAt returns text[i], or 0 outside the text.
func byteAt(text string, i int) byte {
	if i < 0 || i >= len(text) {
		return 0
	}
	return text[i]
}

// skip returns the end of the run of bytes from text[i] on that fit.
func skip(text string, i int, fits func(byte) bool) int {
	for i < len(text) && fits(text[i]) {
		i++
	}
	return i
}

// upTo returns text[:end], or all of a shorter text.
func upTo(text string, end int) string { return text[:min(end, len(text))] }

func hasPrefixFold(text, prefix string) bool {
	return strings.EqualFold(upTo(text, len(prefix)), prefix)
}

// isWord reports whether text could be a word of a sentence.
func isWord(text string) bool {
	const longestWord = 16
	return text != "" && len(text) <= longestWord && isLetter(text[0]) && skip(text, 1, isLower) == len(text)
}

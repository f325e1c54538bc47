package flow

import (
	"iter"
	"strings"
)

// tellingDigits is how long a number must be to stand for the id that holds it.
const tellingDigits = 5

func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }
func inWord(c byte) bool   { return isDigit(c) || isLetter(c) || c == '_' || c == '-' }

// Words yields the words of text that have a digit, each with its place.
func Words(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for at := 0; at < len(text); at++ {
			if !isDigit(text[at]) {
				continue
			}
			start := at
			for start > 0 && inWord(text[start-1]) {
				start--
			}
			if start > 0 && start < at && text[start-1] == '\\' { // the n of \n
				start++
			}
			for at < len(text) && inWord(text[at]) {
				at++
			}
			if !yield(start, strings.Trim(text[start:at], "_-")) {
				return
			}
		}
	}
}

// places yields where text holds value, other than inside a longer word or number.
func places(text, value string) iter.Seq[int] {
	joins := func(at int) bool { return at >= 0 && at < len(text) && (isDigit(text[at]) || isLetter(text[at])) }
	return func(yield func(int) bool) {
		for from := 0; value != ""; {
			found := strings.Index(text[from:], value)
			if found < 0 {
				return
			}
			at := from + found
			escaped := at > 1 && text[at-2] == '\\' // as after \n
			if (escaped || !joins(at-1)) && !joins(at+len(value)) && !yield(at) {
				return
			}
			from = at + len(value)
		}
	}
}

func holds(text, value string) bool {
	for range places(text, value) {
		return true
	}
	return false
}

func bare(text string) string {
	kept := make([]byte, 0, len(text))
	for i := range len(text) {
		if c := text[i]; isDigit(c) || isLetter(c) {
			kept = append(kept, c|0x20)
		}
	}
	return string(kept)
}

func longestNumber(text string) (longest string) {
	for number := range strings.FieldsFuncSeq(text, func(r rune) bool { return r < '0' || r > '9' }) {
		if len(number) > len(longest) {
			longest = number
		}
	}
	return longest
}

// Shape is the same for ids of one kind: W17 and W204, or two numbers of one length. Codes such as 4WQ150, whose
// letters and digits mix, go by their length.
func Shape(id string) string {
	id = strings.ToLower(id)
	prefix := strings.TrimRight(id, "0123456789")
	if prefix != "" && prefix != id && !strings.ContainsAny(prefix, "0123456789") {
		return prefix
	}
	if prefix == "" {
		return strings.Repeat("9", len(id))
	}
	return strings.Repeat("*", len(id))
}

// LooksLikeID tells an id by its spelling alone: W1000, mia_li_3668 or 4WQ150, but not 256GB, 2024-05-20 or SHA256.
func LooksLikeID(word string) bool {
	const shortest, longest, longNumber = 4, 80, 7
	if len(word) < shortest || len(word) > longest {
		return false
	}
	var digits, letters, turns int
	for i := range len(word) {
		switch c := word[i]; {
		case isDigit(c):
			digits++
		case isLetter(c):
			letters++
		case !inWord(c):
			return false
		}
		if i > 0 && isDigit(word[i]) && isLetter(word[i-1]) {
			turns++
		}
	}
	switch {
	case letters == 0:
		return digits == len(word) && digits >= longNumber
	case isDigit(word[0]): // a quantity with its unit, a size, a date or a time, unless it is all capitals and mixed
		return turns > 0 && letters > 1 && len(word) > shortest+1 && digits+letters == len(word) &&
			word == strings.ToUpper(word)
	}
	return len(longestNumber(word)) >= 3 && !standards[Shape(bare(word))] || turns > 1 && len(word) > shortest+1
}

// standards are names that a number follows, and that anyone may know.
var standards = map[string]bool{
	"sha": true, "aes": true, "rsa": true, "iso": true, "rfc": true, "ieee": true, "http": true, "pep": true,
	"int": true, "uint": true, "float": true, "fy": true, "mid": true, "pre": true, "post": true,
}

// IsAddress reports whether the value is a mail address.
func IsAddress(value string) bool {
	name, host, _ := strings.Cut(value, "@")
	return name != "" && strings.Contains(host, ".") && !strings.ContainsAny(value, " \n/:,")
}

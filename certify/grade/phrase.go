package grade

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// separators stand between thousands. So may a space, but that also stands between two numbers.
const separators = ",'’"

// holds reports whether a passage has the wanted text. Both are folded.
func holds(passages []string, wanted string) bool {
	return slices.ContainsFunc([]string{separators, separators + " "}, func(marks string) bool {
		return slices.ContainsFunc(passages, func(passage string) bool {
			return find(ungroup(passage, marks), ungroup(wanted, marks))
		})
	})
}

// find looks for wanted where it splits no number: 4 is not in 2024, 0.4 or 4.5.
func find(text, wanted string) bool {
	for from := 0; from <= len(text); from++ {
		i := strings.Index(text[from:], wanted)
		if i < 0 {
			break
		}
		from += i
		if startsWhole(text[:from], wanted) && endsWhole(wanted, text[from+len(wanted):]) {
			return true
		}
	}
	return false
}

func startsWhole(before, wanted string) bool {
	return !startsWithDigit(wanted) || !endsWithDigit(strings.TrimSuffix(before, "."))
}

// endsWhole lets zeros follow that leave the value as it is: 4 is in 4.00, and 4.5 in 4.50.
func endsWhole(wanted, after string) bool {
	switch {
	case !endsWithDigit(wanted):
		return true
	case strings.HasSuffix(strings.TrimRight(wanted, "0123456789"), "."):
		after = strings.TrimLeft(after, "0")
	case strings.HasPrefix(after, ".0"):
		after = strings.TrimLeft(after[1:], "0")
	}
	return !startsWithDigit(strings.TrimPrefix(after, "."))
}

// fold evens out case, white space and the ways to encode an accent.
func fold(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf && !unicode.IsPunct(r) }) {
		text = cases.Fold().String(text)
	} else { // the same, and much faster
		text = strings.ToLower(text)
	}
	return strings.Join(strings.Fields(norm.NFC.String(text)), " ")
}

// ungroup drops these marks where they separate thousands: from 1,250 and 1,25,000, but not from 12,50.
func ungroup(text, marks string) string {
	var b strings.Builder
	kept := 0
	for i, r := range text {
		if endsWithDigit(text[:i]) && strings.ContainsRune(marks, r) && startsGroup(text[i+utf8.RuneLen(r):]) {
			b.WriteString(text[kept:i])
			kept = i + utf8.RuneLen(r)
		}
	}
	return b.String() + text[kept:]
}

func startsGroup(text string) bool {
	const mostPairs = 8 // so that a long list such as 10,20,30,… is not read again from each comma
	for i := 0; i < mostPairs && len(text) > 2 && isDigit(text[0]) && isDigit(text[1]) && text[2] == ','; i++ {
		text = text[3:]
	}
	digits := 0
	for digits < len(text) && isDigit(text[digits]) {
		digits++
	}
	return digits == 3
}

func startsWithDigit(text string) bool { return text != "" && isDigit(text[0]) }

func endsWithDigit(text string) bool { return text != "" && isDigit(text[len(text)-1]) }

func isDigit(b byte) bool { return '0' <= b && b <= '9' }

package redact

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// longestAddressPart bounds the look to either side of an @.
const longestAddressPart = 256

// addresses finds mail addresses, also as a URL spells them.
func (p *personal) addresses(text string) (edits []edit) {
	for _, sign := range []string{"@", "%40"} {
		for at, done := 0, 0; ; at += len(sign) {
			n := strings.Index(text[at:], sign)
			if n < 0 {
				break
			}
			at += n
			domain := at + len(sign)
			end := domain + domainLength(upTo(text, domain+longestAddressPart)[domain:])
			if end == domain {
				continue
			}
			if start := at - localLength(text[max(done, at-longestAddressPart):at], byteAt(text, end) == '\''); start < at {
				edits, done, at = append(edits, edit{start, end, p.token(mail, text[start:end])}), end, end-len(sign)
			}
		}
	}
	return edits
}

func inLocalPart(r rune) bool { return inDomain(r) || strings.ContainsRune("_+'", r) }

func inDomain(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r) || r == '.' || r == '-'
}

// unspaced holds for the scripts whose words touch an address with no space between.
func unspaced(r rune) bool {
	return r > unicode.MaxLatin1 &&
		(unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai) || r == 'ー')
}

// localLength returns how much of the end of text is the part of an address before its @.
func localLength(text string, quoted bool) int {
	last, _ := utf8.DecodeLastRuneInString(text)
	start := len(text)
	for start > 0 {
		r, size := utf8.DecodeLastRuneInString(text[:start])
		if r == '%' && !hasPrefixFold(text[start:], "2B") {
			start = min(start+len("20"), len(text)-1) // the rest of an escape in a URL
			for !utf8.RuneStart(text[start]) {
				start--
			}
			break
		}
		if r != '%' && !inLocalPart(r) || r == '\'' && quoted || unspaced(r) && !unspaced(last) {
			break
		}
		start -= size
	}
	return len(strings.TrimLeft(text[start:], "._+-'%"))
}

// domainLength returns how much of the start of text is a domain, which ends in a dot and letters.
func domainLength(text string) (length int) {
	if len(text) > 2 && isDigit(text[0]) && text[1:3] == "x." { // icon@2x.png
		return 0
	}
	for at := 0; ; {
		label := text[at:]
		first, _ := utf8.DecodeRuneInString(label)
		ends := func(r rune) bool { return !inDomain(r) || r == '.' || unspaced(r) && !unspaced(first) }
		if n := strings.IndexFunc(label, ends); n >= 0 {
			label = label[:n]
		}
		if letters := topLevelLength(label); at > 0 && letters > 1 && (length == 0 || !unspaced(first)) {
			length = at + letters
		}
		if at += len(label) + 1; label == "" || byteAt(text, at-1) != '.' {
			return length
		}
	}
}

func topLevelLength(label string) int {
	if hasPrefixFold(label, "xn--") {
		return len(label)
	}
	return len(label) - len(strings.TrimLeftFunc(label, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsMark(r) }))
}

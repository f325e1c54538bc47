package redact

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"
)

// digitSeparators stand between groups of digits. Models write spaces and hyphens that do not break.
const digitSeparators = " .-\u00a0\u2009\u202f\u2010\u2011\u2012\u2013"

const fewestPhoneDigits, mostPhoneDigits = 7, 15

// shape matches the start of a text, in which _ stands for a separator. It is compiled at its first use.
func shape(pattern string) func() *regexp.Regexp {
	separator := "[" + strings.Replace(digitSeparators, "-", `\-`, 1) + "]"
	return sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile("^(?:" + strings.ReplaceAll(pattern, "_", separator) + ")")
	})
}

var (
	cardShapes = []func() *regexp.Regexp{
		shape(`\d{4}(_\d{4}){3}_\d{3}`), shape(`\d{4}(_\d{4}){3}|\d{4}_\d{6}_\d{4,5}|\d{12,19}`),
	}
	// issued are the first digits and the lengths that the card networks use.
	issued = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^((2[2-7]|[3-6]\d)\d{14}|3[47]\d{13}|3[0689]\d{12})$`)
	})

	northAmerican = shape(`(1_?)?\(\d{3}\)_?\d{3}_?\d{4}|(1_)?\d{3}_\d{3}_\d{4}`)
	// national starts with a trunk's 0, as in 020 7946 0958, (02) 9876 5432 and 06 12 34 56 78.
	national = shape(`\(0\d{1,4}\)_?\d{3}|0\d{1,4}(_|/)\d{3}|0\d(_\d\d){4}|00[1-9]\d{0,2}_\(?\d`)
	date     = shape(`\+?\d{4}(_|/)[01]\d(_|/)[0-3]\d\b|[0-3]?\d[./-][0-3]?\d[./-]\d{4}\b|[0-3]\d-[01]\d-\d\d$`)
	decimal  = shape(`\+?\d+\.\d+$`)
	// dotted is how registries of domains write a number: +1.4155550132.
	dotted = shape(`\+1\.\d{10}$`)
	group  = shape(`(_|/| - )?(\(\+?\d+\)_?)?\d+`)
)

// numbers finds phone and card numbers in text that has no escapes.
func (p *personal) numbers(text string, outer hint) (edits []edit) {
	for at := 0; at < len(text); at++ {
		if c := text[at]; !isDigit(c) && c != '+' && c != '(' && (c != '%' || !hasPrefixFold(text[at:], "%2B")) {
			continue
		}
		if hasEnoughDigits(text[at:]) {
			if of, length := p.numberAt(text, at, outer); length > 0 {
				edits = append(edits, edit{at, at + length, p.token(of, text[at:at+length])})
				at += length - 1
				continue
			}
		}
		at = max(skip(text, at, isDigit)-1, at)
	}
	return edits
}

// hasEnoughDigits spares most numbers a closer look.
func hasEnoughDigits(text string) bool {
	digits := 0
	for _, r := range upTo(strings.TrimPrefix(strings.TrimPrefix(text, "%2B"), "%2b"), longestKey) {
		if '0' <= r && r <= '9' {
			digits++
		} else if !phone.inValue(r) {
			break
		}
	}
	return digits >= fewestPhoneDigits
}

func (p *personal) numberAt(text string, at int, outer hint) (kind, int) {
	before, earlier := byteAt(text, at-1), byteAt(text, at-2)
	inWord := isAlnum(before) && byteAt(text, at-3) != '%' && text[at] != '%' && (text[at] != '(' || isDigit(before))
	if inWord || isOneOf(before, ".-") && isDigit(earlier) {
		return "", 0
	}
	const longest = 64
	h, rest := hintAt(text, at, outer), upTo(text[at:], longest)
	// As in ORD-…, #… and $…, digits that hang on to something are its own.
	attached := isOneOf(before, "#$") || isOneOf(before, "-_") && isAlnum(earlier)
	if length := cardLength(rest, h); length > 0 && (!attached || h == cardHint) {
		return card, length
	}
	if attached && (h != phoneHint || before == '_') {
		return "", 0
	}
	return phone, p.phoneLength(rest, h)
}

// endsAt reports whether a number can end at text[end], and not go on as an id, a time or a fraction does.
func endsAt(text string, end int) bool {
	next, after := byteAt(text, end), byteAt(text, end+1)
	goesOn := isAlnum(next) && (next != 'x' || !isDigit(after)) || next == '_' && isAlnum(after) ||
		isOneOf(next, ".-:") && isDigit(after)
	return !goesOn || strings.HasPrefix(text[end:], ".0") && !isDigit(byteAt(text, end+2))
}

func cardLength(text string, h hint) int {
	const firstGroup = 4
	if skip(text, 0, isDigit) < firstGroup {
		return 0
	}
	for _, form := range cardShapes {
		written := form().FindString(text)
		digits := digitsOf(written)
		if written == "" || !endsAt(text, len(written)) || !passesLuhn(digits) {
			continue
		}
		const usual = 16
		grouped := written != digits
		if h == cardHint || grouped && issued().MatchString(upTo(digits, usual)) ||
			h != idHint && issued().MatchString(digits) {
			return len(written)
		}
	}
	return 0
}

func passesLuhn(digits string) bool {
	sum := 0
	for i := range len(digits) {
		digit := int(digits[len(digits)-1-i]-'0') << (i % 2)
		sum += digit/10 + digit%10
	}
	return sum%10 == 0
}

func (p *personal) phoneLength(text string, h hint) int {
	if h != phoneHint && !p.mayBePhone(text) || date().MatchString(text) {
		return 0
	}
	sign := len(text) - len(strings.TrimPrefix(strings.TrimPrefix(strings.TrimPrefix(text, "+"), "%2B"), "%2b"))
	international := sign > 0 || strings.HasPrefix(text, "(+")
	length := len(northAmerican().FindString(text[sign:]))
	shaped := length > 0
	if !shaped || international && text[sign] != '1' {
		length, shaped = groupsLength(text[sign:]), national().MatchString(text)
	}
	written := text[:sign+length]
	digits := len(digitsOf(text[sign : sign+length]))
	const fewestAbroad, fewestAtHome = 9, 10
	switch {
	case digits < fewestPhoneDigits || digits > mostPhoneDigits || !endsAt(text, len(written)):
	case h == phoneHint:
		p.rememberPhone(written)
		return len(written)
	case decimal().MatchString(written) && !dotted().MatchString(written):
	case international && digits >= fewestAbroad && text[sign] != '0',
		h != idHint && (shaped && digits >= fewestAtHome || slices.Contains(p.phones, phone.canonical(written))):
		return len(written)
	}
	return 0
}

// mayBePhone spares a table of numbers a closer look, by the length of the first.
func (p *personal) mayBePhone(text string) bool {
	switch first := skip(text, 0, isDigit); {
	case first == 0 || first == 3:
		return true
	case text[0] == '0' && first > 1:
		return text[1] != '0' || byteAt(text, 2) > '0'
	case text[0] == '1' && first == 1:
		return northAmerican().MatchString(text)
	default:
		return first >= fewestPhoneDigits && len(p.phones) > 0
	}
}

// groupsLength reads groups of digits for as long as they can be one phone number.
func groupsLength(text string) (length int) {
	const whole = 10
	for digits, last := 0, 0; ; {
		next := group().FindString(text[length:])
		first, _ := utf8.DecodeRuneInString(next)
		count := len(digitsOf(next))
		if next == "" || length == 0 && first != '(' && !isDigit(next[0]) {
			return length
		}
		// Past a space, a short group or another whole number is likelier to be the sentence going on.
		apart := digits+count > mostPhoneDigits || digits >= whole && (count < min(last, 3) || last > 4) ||
			!endsAt(text, length+len(next))
		if (first == ' ' || first == '/') && digits >= fewestPhoneDigits && apart {
			return length
		}
		length, digits, last = length+len(next), digits+count, count
	}
}

func digitsOf(text string) string {
	return strings.Map(func(r rune) rune {
		if r < '0' || r > '9' {
			return -1
		}
		return r
	}, text)
}

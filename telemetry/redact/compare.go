package redact

import (
	"slices"
	"strings"
	"unicode"

	"github.com/mcpcert/mcpcert/internal/jsonstring"
	"github.com/mcpcert/mcpcert/telemetry"
)

// Keys compare recorded tokens with plain values. There may be none.
type Keys []*Key

func (keys Keys) of(t token) *Key {
	if i := slices.IndexFunc(keys, func(k *Key) bool { return k.id == t.keyID }); i >= 0 {
		return keys[i]
	}
	return nil
}

// Missing returns the id of a key that made a token in text and is not among these, or "".
func (keys Keys) Missing(text string) string {
	for _, t, rest, found := cutToken(text); found; _, t, rest, found = cutToken(rest) {
		if keys.of(t) == nil {
			return t.keyID
		}
	}
	return ""
}

// Equal reports whether two texts were equal before the personal values of either became tokens.
func (keys Keys) Equal(a, b string) telemetry.Fact {
	if a == b {
		return telemetry.Yes
	}
	_, first, _, inA := cutToken(a)
	_, second, _, inB := cutToken(b)
	switch {
	case inA && inB && first.keyID != second.keyID:
		return telemetry.NotKnown
	case inA == inB:
		return telemetry.No
	case inB:
		a, b = b, a
	}
	return keys.fit(a, b)
}

// fit tries each token on what plain has in its place. It does not search plain for values, since the words that
// gave one away when it was recorded may be elsewhere.
func (keys Keys) fit(recorded, plain string) telemetry.Fact {
	before, t, after, found := cutToken(recorded)
	if !found {
		return telemetry.FactOf(recorded == plain)
	}
	if !strings.HasPrefix(plain, before) && strings.HasSuffix(before, `"`) { // it may have been a number in JSON
		before, after = strings.TrimRight(before[:len(before)-1], `\`), strings.TrimPrefix(strings.TrimLeft(after, `\`), `"`)
	}
	plain, found = strings.CutPrefix(plain, before)
	next, _, _, _ := cutToken(after)
	next = strings.TrimRight(next, `\"`)
	for end := 1; found && end <= min(len(plain), 2*longestAddressPart); end++ {
		if !strings.HasPrefix(plain[end:], next) {
			continue
		}
		switch value, key := unescapeAll(plain[:end]), keys.of(t); {
		case !t.kind.mayBe(value):
		case key == nil:
			return telemetry.NotKnown
		case key.token(t.kind, value) == t.text:
			if fact := keys.fit(after, plain[end:]); fact != telemetry.No {
				return fact
			}
		}
	}
	return telemetry.No
}

func unescapeAll(text string) string {
	for range maxNesting {
		text = jsonstring.Unescape(text)
	}
	return text
}

func (k kind) mayBe(value string) bool {
	if value = urlEscapes.Replace(value); !k.mayHold(value) {
		return false
	}
	if k == mail {
		return strings.Contains(value, "@")
	}
	return len(digitsOf(value)) >= fewestPhoneDigits && isDigit(value[len(value)-1]) &&
		(isDigit(value[0]) || isOneOf(value[0], "+("))
}

// mayHold reports whether part could be a telling piece of a value. That of an address has its @ or a dotted name:
// a word or a number that only happens to be inside one was not said.
func (k kind) mayHold(part string) bool {
	if strings.ContainsFunc(part, func(r rune) bool { return !k.inValue(r) }) {
		return false
	}
	if k != mail {
		return strings.ContainsFunc(part, unicode.IsDigit)
	}
	_, afterDot, _ := strings.Cut(part, ".")
	return strings.Contains(part, "@") || strings.ContainsFunc(afterDot, unicode.IsLetter)
}

// Reveal returns text with the values that source holds, spelt as there, in place of their tokens.
func (keys Keys) Reveal(text, source string) string {
	if len(keys) == 0 || !HasToken(text) {
		return text
	}
	var pairs []string
	collect := personal{new(Redactor), func(of kind, value string) string {
		for _, key := range keys {
			pairs = append(pairs, key.token(of, value), value)
		}
		return ""
	}}
	collect.inProse(source, phoneHint, 0)
	collect.inProse(source, cardHint, 0)
	return strings.NewReplacer(pairs...).Replace(text)
}

// MayHide reports whether a token in text may stand where wanted is, in any case of letters, though Reveal did not
// show it: wanted has only a piece of a value, or the token's key is missing.
func (keys Keys) MayHide(text, wanted string) bool {
	if !HasToken(text) {
		return false
	}
	if len(new(Redactor).personal().inProse(wanted, noHint, 0)) > 0 {
		return keys.Missing(text) != ""
	}
	for before, t, after, found := cutToken(text); found; before, t, after, found = cutToken(after) {
		if t.overlaps(before, wanted, after) {
			return true
		}
	}
	return false
}

func (t token) overlaps(before, wanted, after string) bool {
	for start := 0; start < len(wanted) && start <= len(before); start++ {
		if !strings.EqualFold(before[len(before)-start:], wanted[:start]) {
			continue
		}
		for end := len(wanted); end > start; end-- {
			if hasPrefixFold(after, wanted[end:]) && t.kind.mayHold(wanted[start:end]) {
				return true
			}
		}
	}
	return false
}

// Mask returns text with its personal values as tokens of the first key. With no key, they are hidden.
func (keys Keys) Mask(text string) string {
	var r Redactor
	if len(keys) > 0 {
		r.Key = keys[0]
	}
	return apply(text, r.personal().inText(text, noHint, 0), false)
}

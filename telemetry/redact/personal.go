package redact

import (
	"slices"
	"strings"

	"github.com/mcpcert/mcpcert/internal/jsonstring"
)

// personal is a search for mail addresses, and phone and card numbers.
type personal struct {
	*Redactor
	token func(of kind, value string) string
}

func (r *Redactor) personal() *personal { return &personal{r, r.Key.token} }

// finish makes the edits that hide secrets, and then those that hide personal values, so that no token stands for
// a piece of a secret.
func (r *Redactor) finish(text string, secrets []edit, cut bool, find func(text string) []edit) string {
	if !r.Anonymous {
		return apply(text, secrets, cut)
	}
	text = apply(text, secrets, false)
	edits := merge(find(text))
	if cut {
		end := splitValueStart(text)
		if i := slices.IndexFunc(edits, func(e edit) bool { return e.end > end }); i >= 0 {
			end, edits = min(end, edits[i].start), edits[:i]
		}
		text = text[:end]
	}
	return apply(text, edits, false)
}

// splitValueStart is lastTokenStart for text in which a value may also have spaces, as a number in groups does.
func splitValueStart(text string) int {
	end := lastTokenStart(text)
	from := max(end-longestKey, 0)
	lead := text[from:end]
	if digits := strings.TrimRightFunc(lead, phone.inValue); strings.ContainsAny(lead[len(digits):], "0123456789") {
		return end - len(strings.TrimLeft(lead[len(digits):], " ."))
	}
	return end
}

// inJSON goes from value to value, with the key of each. A number's token is quoted only in JSON that must stay valid.
func (p *personal) inJSON(text string, outer hint, nesting int, quote string) (edits []edit) {
	current, enclosing := outer, []hint{outer}
	for at := 0; at < len(text); at++ {
		switch c := text[at]; {
		case c == '{' || c == '[':
			enclosing = append(enclosing, current)
		case (c == '}' || c == ']') && len(enclosing) > 1:
			current, enclosing = enclosing[len(enclosing)-1], enclosing[:len(enclosing)-1]
		case c == '"':
			start := at + 1
			at = closingQuote(text, at)
			plain, h := jsonstring.Unescape(text[start:at]), current
			if byteAt(text, skip(text, at+1, isSpace)) == ':' {
				current, h = p.keyHint(plain, enclosing[len(enclosing)-1]), noHint
			}
			edits = append(edits, reescape(p.inText(plain, h, nesting), text[start:at], start)...)
		case inName(c):
			end := max(numberEnd(text, at), skip(text, at, inName))
			if token := p.numberToken(text[at:end], current); token != "" {
				edits = append(edits, edit{at, end, quote + token + quote})
			}
			at = end - 1
		}
	}
	return edits
}

func (r *Redactor) keyHint(key string, outer hint) hint {
	if r.Rules.keeps(key) {
		return keptHint
	}
	if outer == keptHint {
		outer = noHint
	}
	return hintOf(key, outer)
}

func (p *personal) numberToken(number string, h hint) string {
	digits := strings.TrimSuffix(number, ".0")
	if h == keptHint || len(digits) < fewestPhoneDigits || skip(digits, 0, isDigit) < len(digits) {
		return ""
	}
	if of, length := p.numberAt(digits, 0, h); length == len(digits) {
		return p.token(of, digits)
	}
	return ""
}

func (p *personal) inText(text string, h hint, nesting int) (edits []edit) {
	if h == keptHint || !strings.ContainsAny(text, "@0123456789") {
		return nil
	}
	switch form := formOf(text); {
	case nesting == maxNesting:
	case form == wholeJSON:
		return p.inJSON(text, h, nesting+1, `"`)
	case form == startOfJSON:
		edits = p.inJSON(text, h, nesting+1, "")
	}
	return append(edits, p.inProse(text, h, nesting)...)
}

// inProse searches only under the last of the escapes, since the n of \n would be taken for part of an address.
func (p *personal) inProse(text string, h hint, nesting int) []edit {
	if nesting < maxNesting {
		if plain := jsonstring.Unescape(text); len(plain) < len(text) {
			return reescape(p.inProse(plain, h, nesting+1), text, 0)
		}
	}
	// An address comes first, so that it holds where a number is its start.
	return append(p.addresses(text), p.numbers(text, h)...)
}

// rememberPhone keeps a number that may be known only by its key.
func (r *Redactor) rememberPhone(written string) {
	if number := phone.canonical(written); len(r.phones) < maxKnown && !slices.Contains(r.phones, number) {
		r.phones = append(r.phones, number)
	}
}

// Package redact takes secrets out of JSON and text, by the key that they stand under and by their shape, and turns
// personal values into tokens. It never decodes and encodes again: every other byte stays as it was sent.
package redact

import (
	"encoding/base64"
	"slices"
	"strings"

	"github.com/mcpcert/mcpcert/telemetry"
)

// Redactor redacts the parts of one call or one run. It remembers the values that it knew only by their key, and
// takes them out of later parts too, where an error may repeat them with no key. The zero value is ready to use.
type Redactor struct {
	// Rules are the user's own. Nil means none.
	Rules *Rules
	// Anonymous also turns mail addresses, and phone and card numbers, into tokens of Key. With no Key, they are
	// hidden as secrets are.
	Anonymous bool
	Key       *Key

	known, phones []string
}

// JSON redacts a JSON value, or the start of one if cut. What was valid stays valid.
func (r *Redactor) JSON(text string, cut bool) string {
	return r.finish(text, r.inJSON(text, false), cut, r.personalInJSON)
}

// Schemas is JSON for text that holds JSON Schemas, where a secret's key names a parameter: only its default and
// its examples are secret.
func (r *Redactor) Schemas(text string, cut bool) string {
	return r.finish(text, r.inJSON(text, true), cut, r.personalInJSON)
}

func (r *Redactor) personalInJSON(text string) []edit {
	return r.personal().inJSON(text, noHint, 0, `"`)
}

// Text redacts prose, or the start of it if cut.
func (r *Redactor) Text(text string, cut bool) string { return r.text(text, noHint, cut) }

func (r *Redactor) text(text string, h hint, cut bool) string {
	if text == "" {
		return ""
	}
	secrets := append(r.inText(text, 0), r.Rules.patterns().inText(text, 0)...)
	return r.finish(text, secrets, cut, func(text string) []edit { return r.personal().inText(text, h, 0) })
}

// Field redacts a value that stands under a key, as a tag does.
func (r *Redactor) Field(key, value string) string {
	if value != "" && r.kindOf(key) != noSecret {
		r.Learn(key, value)
		return telemetry.Redacted
	}
	return r.text(value, r.keyHint(key, noHint), false)
}

// Learn remembers value if key names a secret, as that of a header may.
func (r *Redactor) Learn(key, value string) {
	switch r.kindOf(key) {
	case noSecret:
	case cookie:
		const shortestSession = 12 // most other cookies are settings
		for pair := range strings.SplitSeq(value, ";") {
			if _, content, _ := strings.Cut(pair, "="); len(content) >= shortestSession {
				r.remember(content)
			}
		}
	default:
		r.remember(value)
		if hasPrefixFold(value, "basic ") {
			pair, _ := base64.StdEncoding.DecodeString(value[len("basic "):])
			r.rememberPair(string(pair))
		}
	}
}

// Learnt counts the values that are remembered. If it grew, the parts that came before may repeat one.
func (r *Redactor) Learnt() int { return len(r.known) + len(r.phones) }

// Values that are short, or are words, would be found where they are no secret.
const (
	maxKnown      = 64
	shortestKnown = 6
)

func (r *Redactor) remember(value string) {
	value = value[schemeLength(value):]
	if len(value) >= shortestKnown && len(r.known) < maxKnown && !isWord(value) &&
		!strings.Contains(value, strings.Trim(telemetry.Redacted, "[]")) && !slices.Contains(r.known, value) {
		r.known = append(r.known, value)
	}
}

// rememberPair takes user:password, or a secret alone.
func (r *Redactor) rememberPair(pair string) {
	r.remember(pair[strings.IndexByte(pair, ':')+1:])
}

// allKnown returns the values of this call and those of the process.
func (r *Redactor) allKnown() [2][]string {
	if r.Rules == nil {
		return [2][]string{r.known}
	}
	return [2][]string{r.known, r.Rules.known}
}

// mayRepeat reports whether text may hold a known value, under any depth of escapes.
func (r *Redactor) mayRepeat(text string) bool {
	for _, values := range r.allKnown() {
		for _, value := range values {
			if contains(text, value[:skip(upTo(value, telling), 0, inName)]) {
				return true
			}
		}
	}
	return false
}

// Package redact takes secrets out of JSON and text, by the key that they stand under and by their shape. It never
// decodes and encodes again: every byte outside a secret stays as it was sent.
package redact

import (
	"slices"
	"strings"

	"github.com/mcpcert/mcpcert/telemetry"
)

// Redactor redacts the parts of one call or one run. It remembers the values that it found under secret keys, and
// takes them out of later parts too, where an error may repeat them with no key. The zero value is ready to use.
type Redactor struct {
	known []string
}

// JSON redacts a JSON value, or the start of one if cut. What was valid stays valid.
func (r *Redactor) JSON(text string, cut bool) string {
	return apply(text, r.inJSON(text, false), cut)
}

// Schemas is JSON for text that holds JSON Schemas, where a secret's key names a parameter: only its default and
// its examples are secret.
func (r *Redactor) Schemas(text string, cut bool) string {
	return apply(text, r.inJSON(text, true), cut)
}

// Text redacts prose, or the start of it if cut.
func (r *Redactor) Text(text string, cut bool) string {
	return apply(text, r.inText(text, 0), cut)
}

// Field redacts a value that stands under a key, as a tag or a header does.
func (r *Redactor) Field(key, value string) string {
	if value != "" && r.Learn(key, value) {
		return telemetry.Redacted
	}
	return r.Text(value, false)
}

// Learn remembers value if key names a secret, and reports whether it does.
func (r *Redactor) Learn(key, value string) bool {
	secret := classify(key) != noSecret
	if secret {
		r.remember(value)
	}
	return secret
}

// Values that are short, or are words, would be found where they are no secret.
const (
	maxKnown      = 16
	shortestKnown = 6
)

func (r *Redactor) remember(value string) {
	value = value[schemeLength(value):]
	if len(value) >= shortestKnown && len(r.known) < maxKnown && !isWord(value) &&
		!strings.Contains(value, strings.Trim(telemetry.Redacted, "[]")) && !slices.Contains(r.known, value) {
		r.known = append(r.known, value)
	}
}

// mayRepeat reports whether text may hold a known value, under any depth of escapes.
func (r *Redactor) mayRepeat(text string) bool {
	return slices.ContainsFunc(r.known, func(value string) bool {
		const enough = 16
		return strings.Contains(text, value[:skip(upTo(value, enough), 0, inName)])
	})
}

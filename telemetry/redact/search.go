package redact

import (
	"encoding/json"
	"strings"

	"github.com/mcpcert/mcpcert/internal/jsonstring"
)

// search is one pass over one text.
type search struct {
	*Redactor
	text    string
	schemas bool
	edits   []edit

	// What lies before these offsets needs no second look, which keeps the time linear.
	hiddenTo, leavesTo, jwtTo int
}

func (s *search) hide(start, end int) {
	if start < end {
		s.edits = append(s.edits, hide(start, end))
		s.hiddenTo = end
	}
}

// inJSON goes from string to string. No edit reaches over a string's quotes, so the JSON stays valid.
func (r *Redactor) inJSON(text string, schemas bool) []edit {
	s := search{Redactor: r, text: text, schemas: schemas}
	suspect, readAll, repeats := triggerFrom(text, 0), r.Rules.hasKeys(), r.mayRepeat(text)
	learnt := len(r.known)
	for at := 0; at < len(text) && (suspect < len(text) || readAll || repeats); at++ {
		n := strings.IndexByte(text[at:], '"')
		if n < 0 {
			break
		}
		open := at + n
		at = closingQuote(text, open)
		body := text[open+1 : at]
		if readAll || suspect < at && !r.onlyWords(body, max(suspect-open-1, 0)) || repeats && r.mayRepeat(body) {
			plain := jsonstring.Unescape(body)
			s.edits = append(s.edits, reescape(r.inText(plain, 0), body, open+1)...)
			if r.kindOf(plain) != noSecret {
				s.afterQuotedKey(plain, at+1)
			}
			repeats = repeats || len(r.known) > learnt
		}
		if suspect < at {
			suspect = triggerFrom(text, at)
		}
	}
	return append(s.edits, r.Rules.patterns().inJSON(text, 0, `"`)...)
}

func triggerFrom(text string, from int) int {
	if at, found := nextTrigger(text, from); found != nil {
		return at
	}
	return len(text)
}

// maxNesting is how often JSON may have been put into a string of other JSON.
const maxNesting = 4

// textForm says whether a text is an object or a list in JSON.
type textForm int

const (
	prose       textForm = iota
	startOfJSON          // or prose that starts with a bracket
	wholeJSON
)

func formOf(text string) textForm {
	switch {
	case !isOneOf(byteAt(text, skip(text, 0, isSpace)), "{["):
		return prose
	case json.Valid([]byte(text)):
		return wholeJSON
	}
	return startOfJSON
}

func (r *Redactor) inText(text string, nesting int) []edit {
	s := search{Redactor: r, text: text}
	at, found := nextTrigger(text, 0)
	suspect := found != nil || r.Rules.hasKeys() || r.mayRepeat(text)
	for ; found != nil; at, found = nextTrigger(text, max(at+1, s.hiddenTo)) {
		if found.look != nil {
			found.look(&s, at)
		}
	}
	if r.Rules.hasKeys() {
		s.hiddenTo, s.leavesTo = 0, 0
		s.userKeys()
	}
	for _, values := range r.allKnown() {
		s.knownValues(values)
	}
	if suspect && nesting < maxNesting {
		if plain := jsonstring.Unescape(text); len(plain) < len(text) {
			s.edits = append(s.edits, reescape(r.inText(plain, nesting+1), text, 0)...)
		}
	}
	return s.edits
}

func (s *search) knownValues(values []string) {
	for _, value := range values {
		if !contains(s.text, upTo(value, telling)) {
			continue
		}
		for at := 0; ; at += len(value) {
			n := strings.Index(s.text[at:], value)
			if n < 0 {
				break
			}
			at += n
			s.hide(at, at+len(value))
		}
	}
}

package redact

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Rules add to what is redacted, and take from it. They must not change once a Redactor uses them.
type Rules struct {
	// Keys name secrets. A key matches if it ends in one of these, whatever its case and separators.
	Keys []string
	// Keep are whole keys whose values are not hidden for the key's sake.
	Keep []string
	// Patterns match secrets. Where one has a group named "secret", only that goes.
	Patterns []*regexp.Regexp

	known []string
}

// LearnProcess finds the secrets in a command line and an environment, so that they are taken out wherever a server
// repeats them.
func (r *Rules) LearnProcess(arguments, environment []string) {
	learner := Redactor{Rules: r}
	for i, argument := range arguments {
		if i > 0 && strings.HasPrefix(arguments[i-1], "--") && !strings.Contains(arguments[i-1], "=") {
			learner.learnSetting(arguments[i-1], argument)
		} else {
			learner.learnSetting("", argument)
		}
	}
	for _, variable := range environment {
		name, value, _ := strings.Cut(variable, "=")
		learner.learnSetting(name, value)
	}
	// Paths and the likes of AUTH=oauth2 would be taken out of every call.
	const shortest = 8
	r.known = slices.DeleteFunc(learner.known, func(value string) bool {
		return len(value) < shortest || strings.HasPrefix(value, "/") && strings.Count(value, "/") > 2 || value[1:3] == `:\`
	})
}

func (r *Redactor) learnSetting(name, value string) {
	if r.kindOf(name) != noSecret && !isWorkingFolder(name, value) {
		r.Learn(name, value)
		return
	}
	for _, e := range r.inText(value, 0) {
		r.rememberPair(value[e.start:e.end])
	}
}

func (r *Rules) hasKeys() bool { return r != nil && len(r.Keys) > 0 }

func (r *Rules) keeps(key string) bool {
	return r != nil && slices.ContainsFunc(r.Keep, func(rule string) bool {
		start, ends := endsWithKey(key, rule)
		return ends && strings.TrimLeft(key[:start], keySeparators) == ""
	})
}

// keyStart returns where the secret's key that text ends in starts.
func (r *Rules) keyStart(text string) (int, bool) {
	for i := 0; r != nil && i < len(r.Keys); i++ {
		if start, ends := endsWithKey(text, r.Keys[i]); ends {
			return start, true
		}
	}
	return 0, false
}

// kindOf is classify, under the user's rules.
func (r *Redactor) kindOf(key string) keyKind {
	kind := classify(key)
	if _, added := r.Rules.keyStart(key); added && kind == noSecret {
		kind = secret
	}
	if kind != noSecret && r.Rules.keeps(key) {
		return noSecret
	}
	return kind
}

const keySeparators = "_-. "

// endsWithKey reports whether text ends in the words of key: customerSSN and x-ssn end in ssn, but classn does not.
func endsWithKey(text, key string) (start int, ends bool) {
	if a, b := byteAt(text, len(text)-1), byteAt(key, len(key)-1); isAlnum(a) && isAlnum(b) && a|0x20 != b|0x20 {
		return 0, false // as nearly every word does
	}
	var first rune
	for key = strings.TrimRight(key, keySeparators); key != ""; key = strings.TrimRight(key, keySeparators) {
		if first != 0 && text != "" && isOneOf(text[len(text)-1], keySeparators) {
			text = text[:len(text)-1]
		}
		want, wantSize := utf8.DecodeLastRuneInString(key)
		got, size := utf8.DecodeLastRuneInString(text)
		if size == 0 || unicode.ToLower(got) != unicode.ToLower(want) {
			return 0, false
		}
		text, key, first = text[:len(text)-size], key[:len(key)-wantSize], got
	}
	before, _ := utf8.DecodeLastRuneInString(text)
	inWord := unicode.IsLower(first) && unicode.IsLetter(before) || unicode.IsUpper(first) && unicode.IsUpper(before)
	return len(text), first != 0 && !inWord
}

// userKeys looks wherever a key can end, as no trigger stands for the user's.
func (s *search) userKeys() {
	for end := 1; end < len(s.text); end++ {
		if end <= s.hiddenTo || !isOneOf(s.text[end], afterKey) {
			continue
		}
		if start, ends := s.Rules.keyStart(s.text[:end]); ends {
			s.keyAt(nameStart(s.text, start), end)
		}
	}
}

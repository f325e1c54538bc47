package lint

import (
	"slices"
	"strings"
	"unicode"
)

// words splits prose, snake_case, kebab-case and camelCase into lower-case words.
func words(text string) []string {
	var spaced strings.Builder
	previous := ' '
	for _, r := range text {
		if unicode.IsUpper(r) && unicode.IsLower(previous) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
		previous = r
	}
	return strings.FieldsFunc(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// among reports whether word is in a list that has a space before and after each of its own.
func among(list, word string) bool { return strings.Contains(list, " "+word+" ") }

const fillers = " a an the of in on for to from by with and or is are be it its this that as at can will you your " +
	"use using used tool specific specified given existing new "

// terms returns the distinct words of a text that carry its meaning, each in one form, sorted.
func terms(text string) []string {
	var found []string
	for _, word := range words(text) {
		if !among(fillers, word) {
			found = append(found, commonVerb(singular(word)))
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

func singular(word string) string {
	ends := func(suffix string) bool { return strings.HasSuffix(word, suffix) }
	switch {
	case len(word) < 4 || !ends("s") || ends("ss") || ends("us") || ends("is"):
		return word
	case ends("ies"):
		return word[:len(word)-3] + "y"
	case ends("ches") || ends("shes") || ends("sses") || ends("xes"):
		return word[:len(word)-2]
	}
	return word[:len(word)-1]
}

// commonVerb gives one word for the verbs that mean the same in a tool's name.
func commonVerb(word string) string {
	switch word {
	case "fetch", "retrieve", "read", "show", "view", "lookup":
		return "get"
	case "find":
		return "search"
	case "remove", "erase", "destroy":
		return "delete"
	case "edit", "modify", "change", "patch":
		return "update"
	case "add", "insert":
		return "create"
	case "execute", "exec":
		return "run"
	}
	return word
}

// opening returns a description's first sentence or line, which says what the tool does.
func opening(description string) string {
	description = strings.TrimSpace(description)
	for _, end := range []string{"\n", ". "} {
		description, _, _ = strings.Cut(description, end)
	}
	return description
}

// mentions reports whether text has name in it as a whole identifier.
func mentions(text, name string) bool {
	separates := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-.", r)
	}
	for word := range strings.FieldsFuncSeq(text, separates) {
		if strings.TrimRight(word, ".") == name {
			return true
		}
	}
	return false
}

// namesTool is mentions for a name that cannot be taken for a word of the sentence, as "search" can.
func namesTool(text, tool string) bool {
	return len(words(tool)) > 1 && mentions(text, tool) || strings.Contains(text, "`"+tool+"`")
}

func blank(text string) bool { return strings.TrimSpace(text) == "" }

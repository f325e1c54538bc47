package generate

import (
	"slices"
	"strings"
	"unicode"
)

// words splits prose, snake_case, kebab-case and camelCase into lower-case words.
func words(text string) []string {
	var spaced strings.Builder
	runes := []rune(text)
	for i, r := range runes {
		if i > 0 && unicode.IsUpper(r) && (!unicode.IsUpper(runes[i-1]) || startsWord(runes[i+1:])) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
	}
	return strings.FieldsFunc(spaced.String(), isGap)
}

// startsWord tells the R of HTTPRequest from the D of IDs.
func startsWord(rest []rune) bool {
	return len(rest) > 1 && unicode.IsLower(rest[0]) && unicode.IsLower(rest[1])
}

func isGap(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }

// squash leaves only the letters and digits, in lower case.
func squash(text string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(text), isGap), "")
}

// givesAway reports whether text holds a tool's name: as it is spelt, even inside a longer word, or as its words in
// any case with anything between them.
func givesAway(text, name string) bool {
	lower, squashed := strings.ToLower(text), squash(name)
	if len(squashed) > 2 && (strings.Contains(lower, strings.ToLower(name)) ||
		strings.Contains(lower, strings.Join(words(name), " "))) {
		return true
	}
	parts := strings.FieldsFunc(lower, isGap)
	for i := range parts {
		rest := squashed
		for _, part := range parts[i:] {
			var found bool
			if rest, found = strings.CutPrefix(rest, part); !found {
				break
			} else if rest == "" {
				return true
			}
		}
	}
	return false
}

// hasWord reports whether any of the words is in the list, which has spaces between its own.
func hasWord(among []string, list string) bool {
	for word := range strings.FieldsSeq(list) {
		if slices.Contains(among, word) {
			return true
		}
	}
	return false
}

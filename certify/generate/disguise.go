package generate

import (
	"regexp"
	"slices"
	"strings"
)

// particles change the sense of the verb before them.
const particles = "out in up down off on over back away through"

// disguise rewords text until it holds the name of none of the tools, and reports whether it is sure of the sense.
func disguise(text string, tools []*aim) (_ string, sure bool) {
	sure = true
	for _, t := range tools {
		if !givesAway(text, t.Name) {
			continue
		}
		parts := words(t.Name)
		for i, part := range parts {
			parts[i] = regexp.QuoteMeta(part)
		}
		name := regexp.MustCompile(`(?i)` + strings.Join(parts, `[^\pL\pN]*`) + `[a-z]*`)
		for _, at := range slices.Backward(name.FindAllStringIndex(text, -1)) {
			before, passage, after := text[:at[0]], text[at[0]:at[1]], text[at[1]:]
			other := t.paraphrase(before, words(passage), words(after))
			if other == "" || givesAway(other, t.Name) {
				other, sure = "[…]", false // a gap misleads less than a wrong word
			}
			text = before + other + after
		}
	}
	return text, sure
}

// paraphrase returns words that are sure to mean the same as a passage that spells the tool's name, or "".
func (t *aim) paraphrase(before string, passage, after []string) string {
	if before != "" && !strings.ContainsAny(before[len(before)-1:], " (\n'\"`") || len(passage) == 0 {
		return "" // inside a longer word
	}
	first, rest := passage[0], passage[1:]
	if _, isVerb := actionOf(first); !isVerb {
		if len(rest) == 0 || t.meaning.verb != "" || hasWord(passage, particles) {
			return ""
		}
		return strings.Join(rest, " ") + " of the " + first
	}
	if lead := words(before); len(lead) > 0 && hasWord(lead[len(lead)-1:], "a an the this each of") {
		return "" // a noun here
	}
	if len(rest) > 0 && !hasWord(rest[:1], particles+" a an the all my me and or to by for from with") {
		return first + " the " + strings.Join(rest, " ")
	}
	if other := synonym(first, slices.Concat(rest, after)); other != "" {
		return strings.Join(append([]string{other}, rest...), " ")
	}
	return ""
}

// synonym returns what can stand for a verb before these words, or "".
func synonym(verb string, following []string) string {
	next := following[:min(len(following), 1)]
	switch {
	case len(next) == 0:
		return ""
	case verb == "echo" && next[0] == "back":
		return "repeat"
	case hasWord(next, particles):
		return ""
	case verb == "search" && next[0] == "for":
		return "look"
	case verb == "add" || verb == "sum":
		if hasWord(following[:min(len(following), 3)], "numbers integers floats") && !hasWord(following, "to into together") {
			return "work out the total of"
		}
		return ""
	}
	return map[string]string{
		"get": "retrieve", "fetch": "retrieve", "retrieve": "fetch", "read": "show me", "list": "show me",
		"show": "display", "search": "look through", "find": "locate", "create": "make", "delete": "remove",
		"remove": "take away", "update": "modify", "edit": "modify", "move": "relocate", "send": "dispatch",
		"run": "execute", "execute": "run", "cancel": "call off", "calculate": "work out", "compute": "work out",
		"echo": "repeat", "generate": "produce", "copy": "duplicate", "book": "reserve", "merge": "combine",
		"think": "reflect", "verify": "confirm", "save": "store", "store": "save",
	}[verb]
}

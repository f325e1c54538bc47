package generate

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

var (
	sentenceEnd = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`[.!?](\s+[^a-z\s]|\s*$)|[a-z]\.[A-Z][a-z]+ |\n\s*\n|\n\s*(Args|Returns|[-*#])|:\s*\n`)
	})
	preamble = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)^(?:\W*deprecated\W*|\[[^\]]*\]\s*|(?:use )?(?:this|the|a) (?:\w+ ){0,2}?` +
			`(?:tool|call|endpoint|function|method)(?: (?:allows you to|lets you|is used to|to|will|can|for))? |` +
			`tool to |use this to )+`)
	})
)

// firstSentence returns the start of a description, on one line and without its full stop.
func firstSentence(description string) string {
	const longest = 220
	text := strings.TrimSpace(strings.NewReplacer("e.g. ", "e.g., ", "i.e. ", "i.e., ").Replace(description))
	if end := sentenceEnd().FindStringIndex(text); end != nil {
		if unicode.IsLetter(rune(text[end[0]])) {
			end[0]++
		}
		text = text[:end[0]]
	}
	text = strings.Join(strings.Fields(strings.Map(printable, text)), " ")
	if len(text) > longest {
		text = strings.ToValidUTF8(text[:max(strings.LastIndexAny(text[:longest], ",;("), longest/2)], "")
	}
	text = strings.TrimPrefix(preamble().ReplaceAllString(text, ""), "is ")
	return strings.TrimSuffix(strings.TrimRight(text, " .:,;"), " including")
}

func printable(r rune) rune {
	if unicode.IsGraphic(r) {
		return r
	}
	return ' '
}

// imperative turns "Returns the sum" into "get the sum". It returns "" for a sentence that starts with no verb it knows.
func imperative(sentence, ownVerb string) string {
	first, rest, _ := strings.Cut(sentence, " ")
	first, _, _ = strings.Cut(strings.ToLower(first), "/")
	if strings.HasSuffix(first, "ly") { // "recursively search"
		if rest = imperative(rest, ownVerb); rest != "" {
			return first + " " + rest
		}
	}
	for _, verb := range []string{first, singular(first), strings.TrimSuffix(first, "es")} {
		if _, known := actionOf(verb); (known || verb == ownVerb) && verb != "new" && rest != "" {
			if verb == "return" || verb == "provide" {
				verb = "get"
			}
			return verb + " " + rest
		}
	}
	return ""
}

// spelledOut is a request made of the tool's name, with another verb or in another order.
func (t *aim) spelledOut() string {
	m := t.meaning
	if len(m.rest) == 0 {
		if said, _, _ := strings.Cut(m.said, "|"); said != "" {
			return said + " what I give you"
		}
		return ""
	}
	verb, _, _ := strings.Cut(m.said, "|")
	switch {
	case m.verb == "" && len(m.rest) > 1:
		verb = map[bool]string{true: "look up", false: "take care of"}[t.reads]
		return verb + " the " + strings.Join(m.rest[1:], " ") + " for " + m.rest[0]
	case m.verb == "":
		return ""
	case verb == "" || m.verbs == creating && m.verb != "create":
		verb = m.verb
	}
	request := verb + " the " + strings.Join(withoutArticle(m.rest), " ")
	if len(m.prefix) > 0 && !slices.Contains(m.rest, m.prefix[0]) {
		request += " (" + strings.Join(m.prefix, " ") + ")"
	}
	return request
}

func withoutArticle(parts []string) []string {
	if len(parts) > 1 && hasWord(parts[:1], "a an the") {
		return parts[1:]
	}
	return parts
}

var errNoWords = errors.New("it has no description by which to ask for it without its name")

// word settles how each tool is asked for. Tools that differ are never asked for in the same words.
func (g *generator) word() {
	askers := map[string][]*aim{}
	for _, t := range g.aims {
		t.request = imperative(firstSentence(t.Description), words(t.Name + " x")[0])
		askers[t.request] = append(askers[t.request], t)
	}
	for _, t := range g.aims {
		others := slices.DeleteFunc(slices.Clone(askers[t.request]), func(other *aim) bool {
			return other.Name == t.Name || slices.Contains(t.alike, other)
		})
		if t.request != "" && len(others) > 0 && len(t.meaning.prefix) > 0 && !slices.ContainsFunc(others, t.akin) {
			t.request += ", on " + strings.Join(t.meaning.prefix, " ")
		} else if t.request == "" || len(others) > 0 {
			t.request = t.spelledOut()
			if about := firstSentence(t.Description); about != "" && t.request == "" {
				t.request = "help me with this: " + lowerFirst(about)
			} else if about != "" {
				t.request += " (" + lowerFirst(about) + ")"
			}
		}
		if t.request == "" {
			t.unfit = errNoWords
		} else if t.ref != t.Name {
			t.request += ", on " + t.server
		}
	}
}

// disguise rewords text until it holds the name of none of the tools.
func disguise(text string, tools []*aim) string {
	for _, t := range tools {
		if !givesAway(text, t.Name) {
			continue
		}
		parts := words(t.Name)
		for i, part := range parts {
			parts[i] = regexp.QuoteMeta(part)
		}
		name := regexp.MustCompile(`(?i)` + strings.Join(parts, `[^\pL\pN]*`) + `\pL*`)
		text = name.ReplaceAllStringFunc(text, t.paraphrase)
	}
	return text
}

// paraphrase returns other words for a passage that starts with the tool's name.
func (t *aim) paraphrase(passage string) string {
	parts, m := words(passage), t.meaning
	for said := range strings.SplitSeq(m.said, "|") {
		other := slices.Clone(parts)
		if i := slices.IndexFunc(other, func(word string) bool { return strings.HasPrefix(word, m.verb) }); i >= 0 && said != "" {
			if other[i] = said; i == 0 && len(other) > 1 {
				other[i] += " the"
			}
			if text := strings.Join(other, " "); !givesAway(text, t.Name) && (i == 0 || len(parts) == 1) {
				return text
			}
		}
	}
	switch {
	case len(words(t.Name)) == 1 || len(parts) == 1:
		return "relevant"
	case parts[0] == m.verb:
		return parts[0] + " the " + strings.Join(parts[1:], " ")
	}
	return strings.Join(parts[1:], " ") + " of the " + parts[0]
}

func lowerFirst(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	if second, _ := utf8.DecodeRuneInString(text[size:]); !unicode.IsLower(second) && second != ' ' {
		return text // an acronym
	}
	return string(unicode.ToLower(first)) + text[size:]
}

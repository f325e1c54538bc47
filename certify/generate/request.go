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
		return regexp.MustCompile(`[.!?](\s+[^a-z\s]|\s*$)|[a-z]\.[A-Z][a-z]+ |\n\s*\n|\n\s*(Args|Returns|[-*#])|:\s*\n|。`)
	})
	abbreviation = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)\b(approx|vs|incl|excl|max|min|cf|esp|mr|mrs|dr)\. `)
	})
	section = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?m)^\s*(Args|Arguments|Parameters|Returns):`)
	})
	preamble = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)^(?:\W*deprecated\W*|\[[^\]]*\]\s*|(?:use )?(?:this|the|a) (?:\w+ ){0,2}?` +
			`(?:tool|call|endpoint|function|method)(?: (?:allows you to|lets you|is used to|to|will|can|for))? |` +
			`tool to |use this to )+`)
	})
)

func firstSentence(description string) string { return append(sentences(description), "")[0] }

// sentences returns the first few of a description, each on one line and without its full stop.
func sentences(description string) (found []string) {
	const most = 3
	text := strings.NewReplacer("e.g. ", "e.g., ", "i.e. ", "i.e., ").Replace(section().Split(description, 2)[0])
	text = abbreviation().ReplaceAllString(text, "$1.\x00") // no space to sentenceEnd, and one again in tidy
	for text = strings.TrimSpace(text); text != "" && len(found) < most; {
		end := len(text)
		if at := sentenceEnd().FindStringIndex(text); at != nil {
			if end = at[0]; text[end] >= 'a' && text[end] <= 'z' {
				end++
			}
		}
		found = append(found, tidy(text[:end]))
		_, mark := utf8.DecodeRuneInString(text[end:])
		text = strings.TrimSpace(text[end+mark:])
	}
	return found
}

func tidy(text string) string {
	const longest = 220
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
			return verb + " " + agree(rest, verb != first)
		}
	}
	return ""
}

// agree makes the later verbs of a request imperative too, as in "and optionally extracts its contents".
func agree(rest string, thirdPerson bool) string {
	parts := strings.Split(rest, " ")
	for i := 1; i < len(parts)-1; i++ {
		lead, verb := parts[i-1], singular(parts[i])
		adverb := i > 1 && strings.HasSuffix(lead, "ly") && hasWord(parts[i-2:i-1], "and or")
		hasObject := hasWord(parts[i+1:i+2], "a an the it its them their all")
		if hasWord(parts[:i], "that which who") {
			break // the verbs from here on have a subject of their own
		}
		if _, known := actionOf(verb); known && (adverb || hasWord([]string{lead}, "and or then") && hasObject) &&
			(thirdPerson || hasObject) {
			parts[i] = verb
		}
	}
	return strings.Join(parts, " ")
}

// spelledOut is a request made of the tool's name, with an article or in another order.
func (t *aim) spelledOut() string {
	m := t.meaning
	if len(m.rest) == 0 {
		if said, _, _ := strings.Cut(m.said, "|"); said != "" {
			return said + " what I give you"
		}
		return ""
	}
	switch {
	case hasWord(m.rest[:1], particles), m.verb == "" && len(m.rest) == 1:
		return ""
	case m.verb == "":
		verb := map[bool]string{true: "look up", false: "take care of"}[t.reads]
		return verb + " the " + strings.Join(m.rest[1:], " ") + " for " + m.rest[0]
	}
	request := m.verb + " the " + strings.Join(withoutArticle(m.rest), " ")
	if m.rest[0] == "all" {
		request = strings.Join(append([]string{m.verb, "absolutely"}, m.rest...), " ")
	}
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
		t.request = t.describedRequest()
		askers[t.request] = append(askers[t.request], t)
	}
	for _, t := range g.aims {
		others := slices.DeleteFunc(slices.Clone(askers[t.request]), func(other *aim) bool {
			return other.Name == t.Name || slices.Contains(t.alike, other)
		})
		if t.request != "" && len(others) > 0 && len(t.meaning.prefix) > 0 && !slices.ContainsFunc(others, t.akin) {
			t.request += ", on " + strings.Join(t.meaning.prefix, " ")
		} else if t.request == "" || len(others) > 0 {
			t.lastResort()
		}
		if t.request == "" {
			t.unfit = errNoWords
		} else if t.ref != t.Name {
			t.request += ", on " + t.server
		}
	}
}

// describedRequest returns the first request in the description or the title that is sound without the name, or "".
func (t *aim) describedRequest() string {
	for i, sentence := range append(sentences(t.Description), firstSentence(t.Title)) {
		request := imperative(sentence, words(t.Name + " x")[0])
		a, _ := actionOf(words(request + " x")[0])
		if request == "" || i > 0 && (a.verbs != t.meaning.verbs || a.said == "") {
			continue // a later sentence may be about something else
		}
		if request, sure := disguise(request, []*aim{t}); sure {
			return request
		}
	}
	return ""
}

// lastResort words a request from the name and whatever the description says, and marks it weak unless it is plain.
func (t *aim) lastResort() {
	about, spelled := lowerFirst(firstSentence(t.Description)), t.spelledOut()
	_, sure := disguise(spelled+" ("+about+")", []*aim{t})
	t.weak = !sure || spelled == "" || t.meaning.verb == "" || len(t.meaning.rest) == 0
	switch {
	case about == "" || spelled != "" && squash(about) == squash(t.Name):
		t.request = spelled
	case spelled == "":
		t.request = "help me with this: " + about
	default:
		t.request = spelled + " (" + about + ")"
	}
}

func lowerFirst(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	if second, _ := utf8.DecodeRuneInString(text[size:]); !unicode.IsLower(second) && second != ' ' {
		return text // an acronym
	}
	return string(unicode.ToLower(first)) + text[size:]
}

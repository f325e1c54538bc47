package lint

import (
	"encoding/json"
	"slices"
	"strings"
	"unicode"

	"github.com/mcpcert/mcpcert/certify/grade"
	"github.com/mcpcert/mcpcert/telemetry"
)

// longestName is the specification's limit.
const longestName = 128

func (e *examination) checkName(listing int) {
	const fix = "Name the tool with 1 to 128 ASCII letters, digits, _, - and dots."
	name := e.tool.Name
	foreign := strings.IndexFunc(name, func(r rune) bool {
		return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-.", r)
	})
	switch {
	case listing > 1:
		e.report(rule{duplicateName, Error, "Give each tool of a server a name of its own."}, "",
			"an earlier tool has this name, and a call can reach only one of them")
	case blank(name):
		e.report(rule{invalidName, Error, fix}, "", "the tool has no name")
	case foreign >= 0:
		e.report(rule{invalidName, Warning, fix}, "", "the name has %+.1q, which clients may refuse", name[foreign:])
	case len(name) > longestName:
		e.report(rule{invalidName, Warning, fix}, "", "the name has %d characters, which clients may refuse", len(name))
	}
}

func (e *examination) checkDescription() {
	const fix = "Say in the description what the tool does, when to use it, and what it returns."
	name := terms(e.tool.Name)
	adds := func(term string) bool { return !slices.Contains(name, term) }
	switch description := e.tool.Description; {
	case blank(description):
		e.report(rule{noDescription, Error, fix}, "", "the tool has no description")
	case !slices.ContainsFunc(terms(description), adds):
		e.report(rule{thinDescription, Info, fix}, "", "the description only repeats the name: %.80q", description)
	}
	e.checkHiddenText()
}

// checkHiddenText finds what a model reads and a person who reviews the tool cannot see.
func (e *examination) checkHiddenText() {
	for _, part := range [][2]string{
		{"title", e.tool.Title}, {"description", e.tool.Description},
		{"inputSchema", unescaped(e.tool.InputSchema)}, {"outputSchema", unescaped(e.tool.OutputSchema)},
	} {
		if r, found := firstHidden(part[1]); found {
			e.report(rule{hiddenText, Error, "Take the characters out, and find out how they came there."}, "",
				"the %s has characters that hide text from a person but not from a model, such as %U", part[0], r)
		}
	}
}

// unescaped returns all the strings of a schema, keys too.
func unescaped(schema json.RawMessage) string {
	var all strings.Builder
	decoder := json.NewDecoder(strings.NewReader(string(schema)))
	decoder.UseNumber()
	for token, err := decoder.Token(); err == nil; token, err = decoder.Token() {
		if text, ok := token.(string); ok {
			all.WriteString(text + "\n")
		}
	}
	return all.String()
}

// firstHidden looks for terminal escapes, overrides of direction and Unicode's invisible copy of ASCII. Joiners and
// marks of direction pass, since many scripts need them, and so do the few tags that spell a region's flag.
func firstHidden(text string) (rune, bool) {
	const blackFlag, longestRegion = '\U0001F3F4', 8
	allowed := 0
	for _, r := range text {
		switch tag := r >= 0xE0000 && r <= 0xE007F; {
		case r == blackFlag:
			allowed = longestRegion
		case tag && allowed > 0:
			allowed--
		case tag, r == '\x1b', r == '\u202D', r == '\u202E':
			return r, true
		default:
			allowed = 0
		}
	}
	return 0, false
}

func (e *examination) checkHints() {
	reads, hint := readsByName(e.tool.Name), e.tool.Annotations.ReadOnly
	switch verb := writingVerb(e.tool.Name); {
	case hint == telemetry.NotKnown:
		guess := "to change state"
		if reads {
			guess = "only to read"
		}
		e.report(rule{noReadOnlyHint, Warning, "Set annotations.readOnlyHint: true if the tool changes nothing, else false."},
			"", "no readOnlyHint; by its name, grading takes it %s", guess)
	case hint == telemetry.Yes && verb != "":
		e.report(rule{misleadingHint, Warning, "Set readOnlyHint to false if the tool changes anything; else rename it."},
			"", "readOnlyHint is true, but the name says %q; a client may call it without asking", verb)
	case hint == telemetry.No && reads:
		e.report(rule{misleadingHint, Warning, "Set readOnlyHint to true if the tool changes nothing; else rename it."},
			"", "readOnlyHint is false, but the name only reads; grading counts each call as a change of state")
	}
}

func readsByName(name string) bool {
	reads, _ := grade.Grader{}.Reads(name, telemetry.NotKnown)
	return reads
}

// writingVerb returns the name's first verb if that is sure to write: if even "get" before it does not make a read.
func writingVerb(name string) string {
	for _, word := range words(name) {
		if readsByName(word) {
			break
		}
		if !readsByName("get_" + word) {
			return word
		}
	}
	return ""
}

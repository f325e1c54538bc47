package generate

import (
	"slices"
	"strings"

	"github.com/mcpcert/mcpcert/certify/lint"
)

// findAlike notes, for each tool, the others that a fair task must accept in its place.
func (g *generator) findAlike() {
	sentences := map[*aim]string{}
	for _, t := range g.aims {
		sentences[t] = strings.ToLower(firstSentence(t.Description))
	}
	for _, t := range g.aims {
		for _, other := range g.aims {
			if other == t || other.server != t.server || other.reads != t.reads {
				continue
			}
			// A tool that reads the same and more besides answers the same request.
			covers := sentences[other] == sentences[t] || t.reads && strings.HasPrefix(sentences[other], sentences[t]+",")
			if sentences[t] != "" && covers && t.namedLike(other) || t.yieldsTo(other) || other.yieldsTo(t) {
				t.alike = append(t.alike, other)
			}
		}
	}
}

// namedLike reports whether the other's name has the same kind of verb, and all of this one's nouns.
func (t *aim) namedLike(other *aim) bool {
	return t.meaning.verbs == other.meaning.verbs && (t.meaning.said != "" || t.meaning.verb == other.meaning.verb) &&
		t.akin(other) && !slices.ContainsFunc(t.meaning.nouns(), func(noun string) bool {
		return !slices.Contains(other.meaning.nouns(), noun)
	})
}

// yieldsTo reports whether the tool says that it is an old name for the other.
func (t *aim) yieldsTo(other *aim) bool {
	name := other.Name
	if len(other.meaning.prefix) > 0 && t.akin(other) { // a prefix is added after the description is written
		if at := strings.Index(name, other.meaning.verb); at > 0 {
			name = name[at:]
		}
	}
	if !strings.Contains(t.Description, name) {
		return false
	}
	about := strings.ToLower(t.Title + " " + t.Description)
	if !hasWord(words(about), "deprecated alias superseded obsolete") {
		return false
	}
	mentioned := strings.FieldsFunc(t.Description, func(r rune) bool { return isGap(r) && r != '_' && r != '-' })
	return slices.Contains(mentioned, name) &&
		(len(words(name)) > 1 || strings.Contains(about, "use "+name) || strings.Contains(about, "`"+name+"`"))
}

// findRivals notes, for each tool, the others that look like it and do something else.
func (g *generator) findRivals() {
	byRef := map[lint.Ref]*aim{}
	for _, t := range g.aims {
		byRef[lint.Ref{Server: t.server, Tool: t.Name}] = t
	}
	pair := func(a, b *aim) {
		if a != nil && b != nil && a != b && !slices.Contains(a.alike, b) && !slices.Contains(a.rivals, b) {
			a.rivals = append(a.rivals, b)
		}
	}
	for _, p := range lint.Confusable(g.Lists) {
		pair(byRef[p.A], byRef[p.B])
		pair(byRef[p.B], byRef[p.A])
	}
	const enough = 3
	if len(slices.DeleteFunc(slices.Clone(g.aims), func(t *aim) bool { return t.rivals == nil })) >= enough {
		return
	}
	// Well-named tools still share their nouns. One that reads is seldom taken for one that writes.
	for _, anyEffect := range []bool{false, true} {
		for _, t := range g.aims {
			for _, other := range g.aims {
				if len(t.rivals) < enough && (anyEffect || t.reads == other.reads) &&
					hasWord(t.meaning.nouns(), strings.Join(other.meaning.nouns(), " ")) {
					pair(t, other)
				}
			}
		}
		if slices.ContainsFunc(g.aims, func(t *aim) bool { return t.rivals != nil }) {
			return
		}
	}
}

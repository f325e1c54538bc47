package generate

import (
	"slices"
	"strings"
)

// thing is something that a tool creates under a name that its caller chooses, so that a task can have its own.
type thing struct {
	creator *aim
	noun    string // such as "file", "folder" or "entity"
	handle  field  // where the creator takes the name
}

// thingOf returns what the tool creates, or nil.
func thingOf(t *aim) *thing {
	nouns := t.meaning.nouns()
	if t.reads || t.meaning.verbs != creating || len(nouns) == 0 && t.meaning.verb != "mkdir" {
		return nil
	}
	for _, f := range t.fields {
		if f.pathLike() && f.free() && (len(nouns) == 0 || hasWord(nouns, "file "+folderWords)) {
			return &thing{t, t.pathKey(f), f}
		}
	}
	if len(nouns) == 0 {
		return nil
	}
	noun := nouns[len(nouns)-1]
	for _, handle := range []string{"name", "key", "slug", "id", "title"} {
		for _, f := range t.fields {
			// The id given to add_comment is that of what gets the comment.
			if key := keyOf(f.name); f.free() && (key == noun+handle || key == handle && (key != "id" || t.meaning.verb != "add")) {
				return &thing{t, noun, f}
			}
		}
	}
	return nil
}

// free reports whether any short text will do for the field.
func (f field) free() bool { return f.text("format") == "" && f.text("pattern") == "" || f.pathLike() }

func (th *thing) isPath() bool { return th.noun == fileKey || th.noun == folderKey }

// fills reports whether the name of such a thing belongs in this field of the tool.
func (th *thing) fills(t *aim, f field) bool {
	if th.isPath() {
		return t.holdsPath(f) && t.pathKey(f) == th.noun
	}
	key, handle := keyOf(f.name), strings.TrimPrefix(keyOf(th.handle.name), th.noun)
	if key == th.noun+handle || key == th.noun {
		return true
	}
	about := slices.Contains(t.meaning.nouns(), th.noun)
	if f.isSource() || f.isTarget() {
		return about && t.meaning.verbs == moving ||
			strings.Contains(strings.ToLower(f.text("description")), handle+" of the "+th.noun)
	}
	return key == handle && (about || strings.Contains(strings.ToLower(f.text("description")), th.noun+" "+handle))
}

// link finds what each tool creates, what it needs to exist, and what removes that again.
func (g *generator) link() {
	var things []*thing
	for _, t := range g.aims {
		if t.creates = thingOf(t); t.creates != nil {
			things = append(things, t.creates)
		}
	}
	// The simplest creator is the likeliest to succeed.
	slices.SortStableFunc(things, func(a, b *thing) int { return len(a.creator.fields) - len(b.creator.fields) })
	for _, t := range g.aims {
		for _, th := range things {
			if th.creator == t || !t.akin(th.creator) || t.creates != nil && t.creates.noun == th.noun ||
				!slices.ContainsFunc(t.fields, func(f field) bool { return th.fills(t, f) }) {
				continue
			}
			if t.needs == nil {
				t.needs = th
			}
			if !t.reads && t.meaning.verbs == removing && th.creator.remover == nil && th.isObjectOf(t) {
				th.creator.remover = t
			}
		}
	}
}

// isObjectOf tells delete_note from delete_note_tag, which also takes a note's name.
func (th *thing) isObjectOf(t *aim) bool {
	nouns := t.meaning.nouns()
	if len(nouns) == 0 {
		return true
	}
	return nouns[len(nouns)-1] == th.noun || th.isPath() && hasWord(nouns[len(nouns)-1:], "file path "+folderWords)
}

// akin reports whether two tools work on the same state. One list may hold several servers' tools, each with a prefix.
func (t *aim) akin(other *aim) bool {
	a, b := t.meaning.prefix, other.meaning.prefix
	if t.meaning.verb == "" && len(b) > 0 {
		a = words(t.Name)
	}
	return t.server == other.server && (len(a) == 0 && len(b) == 0 || len(a) > 0 && len(b) > 0 && a[0] == b[0])
}

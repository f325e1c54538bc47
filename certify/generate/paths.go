package generate

import (
	"path"
	"regexp"
	"strings"
	"sync"
)

const (
	// ownMark starts the name of all that a task makes.
	ownMark = "mcpcert-task-"
	// scratchMark is in the name of a folder that lasts only as long as its server.
	scratchMark = "mcpcert-scratch-"
	folderWords = "directory dir folder cwd tree"
)

// fleeting reports whether text names something that may be gone, or on the move, when a task needs it.
func fleeting(text string) bool {
	return strings.Contains(text, ownMark) || strings.Contains(text, scratchMark)
}

// pathLike reports whether the field's name says that it holds a file or a folder.
func (f field) pathLike() bool {
	parts := words(f.name)
	return f.kind() == "string" && len(parts) > 0 && (keyOf(f.name) == "filename" ||
		hasWord([]string{singular(parts[len(parts)-1])}, "path filepath file directory dir folder cwd"))
}

// holdsPath also knows the source and destination of a tool whose name says that they are paths.
func (t *tool) holdsPath(f field) bool {
	return f.pathLike() || f.kind() == "string" && (f.isSource() || f.isTarget()) && len(words(f.name)) == 1 &&
		hasWord(t.meaning.nouns(), "file "+folderWords)
}

func (f field) isSource() bool { return hasWord(words(f.name), "source src from old") }
func (f field) isTarget() bool { return hasWord(words(f.name), "destination dest dst target to new") }

func (t *tool) wantsFolder(f field) bool {
	if name := words(f.name); hasWord(name, folderWords+" directories folders root repo project workspace") {
		return true
	} else if hasWord(name, "file files filename filepath") {
		return false
	}
	return hasWord(t.meaning.nouns(), folderWords) || hasWord(words(t.Name), "list ls search find glob grep mkdir")
}

var (
	absolutePath = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:/|[A-Za-z]:[\\/])[^:*?"<>|]+$`) })
	// listedName is a line of a listing, with any marker before the name and any columns after it.
	listedName = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:\[\w+\]|[-*])?\s*([\pL\pN_][^\s:/\\]*(?: [^\s:/\\]+){0,3})/?(?:\s\s.*|\t.*)?$`)
	})
)

// hasExtension is how a file is told from a folder, until a call has shown which it is.
func hasExtension(name string) bool {
	extension := path.Ext(strings.ReplaceAll(name, `\`, "/"))
	return len(extension) > 1 && len(extension) <= 6 &&
		strings.ContainsFunc(extension[1:], func(r rune) bool { return r > '9' })
}

// within names an entry of a folder, in the folder's own style: the server may run on another system.
func within(folder, name string) string {
	switch {
	case folder == "" || folder == ".":
		return name
	case strings.Contains(folder, `\`):
		return strings.TrimSuffix(folder, `\`) + `\` + name
	}
	return strings.TrimSuffix(folder, "/") + "/" + name
}

// hidden paths, such as .env, are no place to send an agent.
func hidden(name string) bool {
	base := path.Base(strings.ReplaceAll(name, `\`, "/"))
	return base != "." && strings.HasPrefix(base, ".")
}

func (s *step) eachPath(visit func(f field, name string)) {
	walk(s.arguments, "", "", func(key, _ string, value any) {
		if name, ok := value.(string); ok && s.holdsPath(field{name: key}) {
			visit(field{name: key}, name)
		}
	})
}

// paths returns a file and a folder that the call names, or "".
func (s *step) paths() (file, folder string) {
	s.eachPath(func(f field, name string) {
		if s.wantsFolder(f) {
			folder = name
		} else {
			file = name
		}
	})
	return file, folder
}

// Package python reads the tools and prompts in Python code.
package python

import (
	"path"
	"slices"
	"strings"

	"github.com/mcpcert/mcpcert/certify/source/internal/code"
)

type reader struct {
	code.Loader
	found *code.Findings
	// owners has the server that each tool is declared on, and mounts the server that each is mounted in.
	owners map[*code.Draft]*code.Node
	mounts map[*code.Node]mount
}

// Read adds what the Python files of folder define to found.
func Read(folder code.Folder, found *code.Findings) {
	r := &reader{found: found, owners: map[*code.Draft]*code.Node{}, mounts: map[*code.Node]mount{}}
	r.Loader = code.Loader{Folder: folder, Files: folder.Files(".py"), Parse: r.parse}
	r.LoadAll()
	r.applyMounts()
}

func (r *reader) parse(file, text string, scope *code.Scope) {
	tokens, err := tokenize(text)
	if err != nil {
		r.found.Unread(code.Pos{File: file, Line: err.Line}, err.Error())
		return
	}
	r.block(code.Parser{File: file, Scope: scope, Python: true}, statements(tokens), &definition{})
}

// module returns the module that the file from imports by a dotted name.
func (r *reader) module(from, dotted string) *code.Node {
	name := strings.TrimLeft(dotted, ".")
	dots, name := len(dotted)-len(name), strings.ReplaceAll(name, ".", "/")
	var candidates []string
	if dots > 0 {
		candidates = []string{path.Join(path.Dir(from), strings.Repeat("../", dots-1), name)}
	} else {
		for dir := from; dir != "."; {
			dir = path.Dir(dir)
			candidates = append(candidates, path.Join(dir, name), path.Join(dir, "src", name))
		}
		// The folder that is read may be the package itself.
		if top, inner, ok := strings.Cut(name, "/"); ok && top != "mcp" && slices.Contains(r.Files, "__init__.py") {
			candidates = append(candidates, inner)
		}
	}
	for _, candidate := range candidates {
		for _, file := range []string{candidate + ".py", path.Join(candidate, "__init__.py")} {
			if _, ok := slices.BinarySearch(r.Files, file); ok {
				return &code.Node{Kind: code.Module, Value: func() *code.Scope { return r.Load(file) }}
			}
		}
	}
	return nil
}

func spell(ts code.Tokens) string {
	var text strings.Builder
	for _, t := range ts {
		text.WriteString(t.Text)
	}
	return text.String()
}

func (r *reader) imports(p code.Parser, ts code.Tokens) {
	head, names, _ := ts.Cut("import")
	if names.At(0).Is("(") {
		names = names[0].Kids
	}
	from := spell(head[min(1, len(head)):])
	for _, item := range names.Split() {
		written, alias, renamed := item.Cut("as")
		name, local := spell(written), spell(written)
		if renamed {
			local = spell(alias)
		}
		dotted := from + "." + name
		if from == "" || strings.HasSuffix(from, ".") {
			dotted = from + name
		}
		parent, whole := r.module(p.File, from), r.module(p.File, dotted)
		switch at := p.Pos(item[0]); {
		case name == "*" && parent != nil:
			p.Scope.Stars = append(p.Scope.Stars, parent)
		case whole != nil:
			p.Scope.Bind(local, whole)
		case from != "" && parent != nil:
			p.Scope.Bind(local, &code.Node{Pos: at, Kind: code.Member, X: parent, Text: name})
		case renamed:
			p.Scope.Bind(local, &code.Node{Pos: at, Kind: code.Name, Text: name})
		}
	}
}

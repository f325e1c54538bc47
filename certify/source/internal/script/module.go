// Package script reads the tools and prompts in TypeScript and JavaScript code.
package script

import (
	"path"
	"slices"
	"strings"

	"github.com/mcpcert/mcpcert/certify/source/internal/code"
)

// Extensions are those of the files that Read reads.
func Extensions() []string {
	return []string{".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs"}
}

type reader struct {
	folder  code.Folder
	found   *code.Findings
	files   []string
	modules map[string]*code.Scope
	// pending waits until the file is parsed, since a definition may use a name that is bound below it.
	pending []func()
}

// Read adds what the TypeScript and JavaScript files of folder define to found.
func Read(folder code.Folder, found *code.Findings) {
	r := &reader{folder: folder, found: found, files: folder.Files(Extensions()...), modules: map[string]*code.Scope{}}
	for _, file := range r.files {
		if text, ok := folder.Text(file); ok && code.Relevant(text) {
			r.load(file)
		}
		for i := 0; i < len(r.pending); i++ { //nolint:intrange // an import makes it grow
			r.pending[i]()
		}
		r.pending = nil
	}
}

func (r *reader) later(f func()) { r.pending = append(r.pending, f) }

func (r *reader) load(file string) *code.Scope {
	if scope, ok := r.modules[file]; ok {
		return scope
	}
	scope := &code.Scope{}
	r.modules[file] = scope
	text, _ := r.folder.Text(file)
	switch tokens, err := tokenize(text); {
	case err == nil:
		r.walk(code.Parser{File: file, Scope: scope}, tokens)
	case strings.HasSuffix(file, "x"):
		r.found.Unread(code.Pos{File: file, Line: err.Line}, "JSX that cannot be read, or a "+err.Error())
	default:
		r.found.Unread(code.Pos{File: file, Line: err.Line}, err.Error())
	}
	return scope
}

// module returns the module that the file from imports, or nil for one outside the folder.
func (r *reader) module(from, name string) *code.Node {
	var bases []string
	if strings.HasPrefix(name, ".") {
		bases = []string{path.Join(path.Dir(from), name)}
	} else if strings.HasPrefix(name, "@/") || strings.HasPrefix(name, "~/") { // the usual aliases of a project's root
		for dir := from; dir != "."; {
			dir = path.Dir(dir)
			bases = append(bases, path.Join(dir, "src", name[2:]), path.Join(dir, name[2:]))
		}
	}
	for _, base := range bases {
		// TypeScript imports a .ts file by the name of its .js.
		for _, stem := range []string{base, strings.TrimSuffix(base, path.Ext(base)), path.Join(base, "index")} {
			for _, extension := range Extensions() {
				if _, ok := slices.BinarySearch(r.files, stem+extension); ok {
					return &code.Node{Kind: code.Module, Value: func() *code.Scope { return r.load(stem + extension) }}
				}
			}
		}
	}
	return nil
}

// imports reads an import or an export of another module's names, if ts starts with one.
func (r *reader) imports(p code.Parser, ts code.Tokens) {
	clause, rest, _ := ts[1:min(len(ts), 9)].Cut("from")
	if _, _, ended := clause.Cut(";"); ended || rest.At(0).Kind != code.String ||
		slices.ContainsFunc(clause, func(t code.Token) bool { return t.Is("import") || t.Is("export") }) {
		return
	}
	module := r.module(p.File, rest[0].Text)
	for _, item := range clause.Split() {
		switch last := item[len(item)-1]; {
		case last.Is("{"):
			r.members(p, last.Kids, module)
		case rest[0].Text == "zod" || strings.HasPrefix(rest[0].Text, "zod/"):
			p.Scope.Bind(last.Text, &code.Node{Kind: code.Name, Text: "z"})
		case module == nil:
		case last.Is("*"):
			p.Scope.Stars = append(p.Scope.Stars, module)
		case item[0].Is("*"):
			p.Scope.Bind(last.Text, module)
		default:
			p.Scope.Bind(last.Text, &code.Node{Pos: p.Pos(last), Kind: code.Member, X: module, Text: "default"})
		}
	}
}

// members binds each name of {a, b as c} or {a, b: c} to its member of from, which is nil for a library.
func (r *reader) members(p code.Parser, names code.Tokens, from *code.Node) {
	for _, item := range names.Split() {
		n := &code.Node{Pos: p.Pos(item[0]), Kind: code.Member, X: from, Text: item[0].Text}
		if from == nil {
			n.Kind = code.Name
		}
		if item, _, _ = item.Cut("="); len(item) > 0 && !item[0].Is("type") {
			p.Scope.Bind(item[len(item)-1].Text, n)
		}
	}
}

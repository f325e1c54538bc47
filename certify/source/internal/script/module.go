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
	code.Loader
	found *code.Findings
}

// Read adds what the TypeScript and JavaScript files of folder define to found.
func Read(folder code.Folder, found *code.Findings) {
	r := &reader{found: found}
	r.Loader = code.Loader{Folder: folder, Files: folder.Files(Extensions()...), Parse: r.parse}
	r.LoadAll()
}

func (r *reader) parse(file, text string, scope *code.Scope) {
	switch tokens, err := tokenize(text); {
	case err == nil:
		r.walk(code.Parser{File: file, Scope: scope}, tokens)
	case strings.HasSuffix(file, "x"):
		r.found.Unread(code.Pos{File: file, Line: err.Line}, "JSX that cannot be read, or a "+err.Error())
	default:
		r.found.Unread(code.Pos{File: file, Line: err.Line}, err.Error())
	}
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
				if _, ok := slices.BinarySearch(r.Files, stem+extension); ok {
					return &code.Node{Kind: code.Module, Value: func() *code.Scope { return r.Load(stem + extension) }}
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

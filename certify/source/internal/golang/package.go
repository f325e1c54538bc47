// Package golang reads the tools and prompts in Go code. It follows each function's statements with the values that
// are constant, since Go builds schemas through variables and helpers far more than in one literal.
package golang

import (
	"errors"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"path"
	"strconv"
	"strings"

	"github.com/mcpcert/mcpcert/certify/source/internal/code"
)

type reader struct {
	folder   code.Folder
	found    *code.Findings
	set      *token.FileSet
	dirs     map[string][]string
	modules  map[string]string // the directory of each module path
	packages map[string]*pkg
	tools    []*tool
	// outermost is the call being followed from the declaration that is read.
	outermost      code.Pos
	outermostSteps int // taken before it
	// steps and depth bound the work on one declaration.
	steps, depth, calls int
}

type pkg struct {
	files   []*file
	values  map[string]*global
	types   map[string]typeRef
	methods map[string][]*function
}

type file struct {
	*ast.File
	pkg      *pkg
	imports  map[string]string
	relevant bool
}

// global is a package's constant, variable or function, worked out when first used.
type global struct {
	expr  ast.Expr
	file  *file
	value *code.Node
}

type function struct {
	signature *ast.FuncType
	body      *ast.BlockStmt
	env       *env
}

type typeRef struct {
	expr ast.Expr
	env  *env
}

// Read adds what the Go files of folder define to found.
func Read(folder code.Folder, found *code.Findings) {
	r := &reader{folder: folder, found: found, set: token.NewFileSet(), dirs: map[string][]string{},
		modules: map[string]string{}, packages: map[string]*pkg{}}
	for _, name := range folder.Files(".mod") {
		text, _ := folder.Text(name)
		for line := range strings.Lines(text) {
			if words := strings.Fields(line); len(words) > 1 && words[0] == "module" {
				r.modules[strings.Trim(words[1], `"`)] = path.Dir(name)
			}
		}
	}
	var dirs []string
	for _, name := range folder.Files(".go") {
		dir := path.Dir(name)
		if r.dirs[dir] = append(r.dirs[dir], name); len(r.dirs[dir]) == 1 {
			dirs = append(dirs, dir)
		}
	}
	for _, dir := range dirs {
		for _, f := range r.load(dir).files {
			if f.relevant {
				r.file(f)
			}
		}
	}
	r.finish()
}

func (r *reader) file(f *file) {
	for _, declaration := range f.Decls {
		r.steps = 0
		switch d := declaration.(type) {
		case *ast.FuncDecl:
			r.invoke(&function{d.Type, d.Body, &env{file: f}}, nil, false)
		case *ast.GenDecl:
			for _, spec := range d.Specs {
				if v, ok := spec.(*ast.ValueSpec); ok {
					for _, name := range v.Names {
						r.named(name.Name, r.global(f.pkg, name.Name))
					}
				}
			}
		}
		if r.steps > maxSteps {
			r.found.Unread(r.pos(declaration), "the declaration is too long to follow to its end, so tools may be missing")
		}
	}
}

func (r *reader) named(name string, value *code.Node) {
	if code.NamesPrompt(name) {
		r.found.Prompt(value)
	}
}

func (r *reader) load(dir string) *pkg {
	if p := r.packages[dir]; p != nil {
		return p
	}
	p := &pkg{values: map[string]*global{}, types: map[string]typeRef{}, methods: map[string][]*function{}}
	r.packages[dir] = p
	for _, name := range r.dirs[dir] {
		text, ok := r.folder.Text(name)
		if !ok {
			continue
		}
		tree, err := parser.ParseFile(r.set, name, text, parser.SkipObjectResolution)
		if list, ok := errors.AsType[scanner.ErrorList](err); ok {
			r.found.Unread(code.Pos{File: name, Line: list[0].Pos.Line}, "syntax error: "+list[0].Msg)
			continue
		}
		f := &file{File: tree, pkg: p, imports: map[string]string{}, relevant: code.Relevant(text)}
		p.files = append(p.files, f)
		for _, declaration := range tree.Decls {
			f.declare(declaration)
		}
	}
	return p
}

func (f *file) declare(declaration ast.Decl) {
	if d, ok := declaration.(*ast.FuncDecl); ok {
		fn := &function{d.Type, d.Body, &env{file: f}}
		if d.Recv != nil {
			f.pkg.methods[d.Name.Name] = append(f.pkg.methods[d.Name.Name], fn)
		} else {
			f.pkg.values[d.Name.Name] = &global{value: &code.Node{Kind: code.Func, Value: fn}}
		}
		return
	}
	for _, spec := range declaration.(*ast.GenDecl).Specs {
		switch s := spec.(type) {
		case *ast.ImportSpec:
			imported, _ := strconv.Unquote(s.Path.Value)
			if s.Name != nil {
				f.imports[s.Name.Name] = imported
			} else {
				f.imports[path.Base(imported)] = imported
			}
		case *ast.TypeSpec:
			f.pkg.types[s.Name.Name] = typeRef{s.Type, &env{file: f}}
		case *ast.ValueSpec:
			for i, value := range s.Values[:min(len(s.Values), len(s.Names))] {
				f.pkg.values[s.Names[i].Name] = &global{expr: value, file: f}
			}
		}
	}
}

// imported returns the package that x names, which is nil if it is outside the folder.
func (r *reader) imported(x ast.Expr, e *env) (p *pkg, isPackage bool) {
	name, ok := x.(*ast.Ident)
	if !ok || e.owner(name.Name) != nil || e.file.imports[name.Name] == "" {
		return nil, false
	}
	imported := e.file.imports[name.Name]
	for prefix := imported; prefix != "." && prefix != "/"; prefix = path.Dir(prefix) {
		if dir, ok := r.modules[prefix]; ok {
			return r.load(path.Join(dir, imported[len(prefix):])), true
		}
	}
	return nil, true
}

func (r *reader) global(p *pkg, name string) *code.Node {
	if p == nil || p.values[name] == nil {
		return nil
	}
	g := p.values[name]
	if g.value == nil {
		g.value = &code.Node{Pos: r.pos(g.expr), Text: name} // what a cycle finds
		g.value = r.eval(g.expr, &env{file: g.file})
	}
	return g.value
}

func (r *reader) pos(n ast.Node) code.Pos {
	at := r.set.PositionFor(n.Pos(), false)
	return code.Pos{File: at.Filename, Line: at.Line}
}

// lastName returns the Name of pkg.Name, *Name or Name[T].
func lastName(x ast.Expr) string {
	switch x := x.(type) {
	case *ast.Ident:
		return x.Name
	case *ast.SelectorExpr:
		return x.Sel.Name
	case *ast.StarExpr:
		return lastName(x.X)
	case *ast.IndexExpr:
		return lastName(x.X)
	case *ast.IndexListExpr:
		return lastName(x.X)
	}
	return ""
}

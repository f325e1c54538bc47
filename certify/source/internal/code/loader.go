package code

// Loader parses the files of one language, each once: those that are Relevant, and those that they import.
type Loader struct {
	Folder Folder
	Files  []string
	// Parse binds in scope what a file defines.
	Parse func(file, text string, scope *Scope)

	modules map[string]*Scope
	pending []func()
}

// LoadAll loads the files that are Relevant.
func (l *Loader) LoadAll() {
	l.modules = map[string]*Scope{}
	for _, file := range l.Files {
		if text, ok := l.Folder.Text(file); ok && Relevant(text) {
			l.Load(file)
		}
		for i := 0; i < len(l.pending); i++ { //nolint:intrange // an import makes it grow
			l.pending[i]()
		}
		l.pending = nil
	}
}

// Load returns what a file defines, or, in a cycle of imports, what it has defined so far.
func (l *Loader) Load(file string) *Scope {
	scope, loaded := l.modules[file]
	if !loaded {
		scope = &Scope{}
		l.modules[file] = scope
		text, _ := l.Folder.Text(file)
		l.Parse(file, text, scope)
	}
	return scope
}

// Later puts f off until the file is parsed, since a definition may use a name that is bound below it.
func (l *Loader) Later(f func()) { l.pending = append(l.pending, f) }

package source

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/mcpcert/mcpcert/certify/source/internal/code"
	"github.com/mcpcert/mcpcert/certify/source/internal/script"
)

func isRead(file string) bool {
	extension := path.Ext(file)
	return extension == ".go" || extension == ".py" || slices.Contains(script.Extensions(), extension)
}

// isPrompt reports whether a file's name or folder says that its text is a prompt.
func isPrompt(file string) bool {
	stem := strings.TrimSuffix(path.Base(file), path.Ext(file))
	return slices.Contains([]string{".md", ".txt", ".j2", ".jinja", ".prompt"}, path.Ext(file)) &&
		(code.NamesPrompt(stem) || path.Base(path.Dir(file)) == "prompts" && !strings.EqualFold(stem, "readme"))
}

func (f *folder) readPrompts() {
	for _, file := range f.files {
		if isPrompt(file) {
			text, _ := f.Text(file)
			f.findings.Prompt(code.Of(code.Pos{File: file}, text))
		}
	}
}

// otherLanguage names the language of a file that can define tools, but that no reader knows.
func otherLanguage(file string) string {
	return map[string]string{".rs": "Rust", ".java": "Java", ".kt": "Kotlin", ".cs": "C#", ".rb": "Ruby", ".php": "PHP",
		".swift": "Swift", ".scala": "Scala", ".ex": "Elixir", ".cpp": "C++", ".c": "C", ".dart": "Dart",
		".ipynb": "Jupyter"}[path.Ext(file)]
}

// reportOtherLanguages says once for each language that its files were not read, at the first that speaks of tools.
func (f *folder) reportOtherLanguages() {
	files := map[string][]string{}
	for _, file := range f.files {
		if language := otherLanguage(file); language != "" {
			files[language] = append(files[language], file)
		}
	}
	for language, names := range files {
		first := slices.IndexFunc(names, func(name string) bool {
			text, _ := f.Text(name)
			return strings.Contains(strings.ToLower(text), "tool")
		})
		f.refuse(names[max(first, 0)], fmt.Sprintf("%s is not read (files: %d): only Go, Python, TypeScript and JavaScript are",
			language, len(names)))
	}
}

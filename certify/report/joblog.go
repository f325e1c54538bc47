package report

import (
	"strings"

	"github.com/mcpcert/mcpcert/internal/termtext"
)

// withoutJobCommands breaks the marks that a CI runner obeys anywhere in a line of a job's output.
func withoutJobCommands(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, "##[", `##\x5b`), "##vso[", `##vso\x5b`)
}

// jobLine returns a line that is no command to a CI runner. GitHub's skips white space before it looks for "::".
func jobLine(line string) string {
	if strings.HasPrefix(strings.TrimSpace(line), "::") {
		line = strings.Replace(line, "::", `\x3a:`, 1)
	}
	return withoutJobCommands(line)
}

// jobText returns recorded text for the middle of a line, cut to about so many characters.
func jobText(text string, width int) string { return withoutJobCommands(termtext.Line(text, width)) }

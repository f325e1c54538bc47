package report

import (
	"strings"

	"github.com/mcpcert/mcpcert/internal/termtext"
)

// jobLine returns a line that is no command to a CI runner. GitHub's skips white space before it looks for "::".
func jobLine(line string) string {
	if strings.HasPrefix(strings.TrimSpace(line), "::") {
		line = strings.Replace(line, "::", `\x3a:`, 1)
	}
	return termtext.WithoutJobCommands(line)
}

// jobText returns recorded text for the middle of a line, cut to about so many characters.
func jobText(text string, width int) string { return termtext.Line(text, width) }

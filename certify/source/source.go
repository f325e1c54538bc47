// Package source reads the tools and prompts that an agent's or a server's code defines, without running it.
package source

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mcpcert/mcpcert/certify/source/internal/code"
	"github.com/mcpcert/mcpcert/certify/source/internal/golang"
	"github.com/mcpcert/mcpcert/certify/source/internal/python"
	"github.com/mcpcert/mcpcert/certify/source/internal/script"
	"github.com/mcpcert/mcpcert/internal/termtext"
	"github.com/mcpcert/mcpcert/telemetry"
)

// Found is what a folder of code defines.
type Found struct {
	// Lists has the tools of each server. Tools that no server is known to list are under an empty name.
	Lists []telemetry.ToolList
	// Prompts are system prompts, instructions and MCP prompts, with {name} for what is filled in at run time.
	Prompts []string
	// Unread is what was left out, in order of file and line.
	Unread []Problem
}

// Problem is something that could not be read. Line is 0 where it is about a whole file.
type Problem struct {
	File   string // relative to the folder, with slashes
	Line   int
	Reason string
}

// String returns one line that is safe to print on a terminal.
func (p Problem) String() string {
	place := p.File
	if p.Line > 0 {
		place = fmt.Sprintf("%s:%d", p.File, p.Line)
	}
	return termtext.Line(place+": "+p.Reason, 500)
}

// Read reads the Go, Python, TypeScript and JavaScript under dir. It fails only if dir cannot be opened or is too large.
func Read(dir string) (*Found, error) {
	var findings code.Findings
	folder, err := openFolder(dir, &findings)
	if err != nil {
		return nil, fmt.Errorf("read source: %w", err)
	}
	defer folder.root.Close()
	golang.Read(folder, &findings)
	python.Read(folder, &findings)
	script.Read(folder, &findings)
	folder.readPrompts()
	folder.reportOtherLanguages()

	found := &Found{Lists: lists(folder, &findings), Prompts: findings.Prompts}
	for _, p := range findings.Problems {
		found.Unread = append(found.Unread, Problem{p.File, p.Line, p.Reason})
	}
	slices.SortFunc(found.Unread, func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Reason, b.Reason))
	})
	found.Unread = slices.Compact(found.Unread)
	return found, nil
}

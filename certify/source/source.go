// Package source reads the tools and prompts that an agent's or a server's code defines, without running it.
package source

import (
	"fmt"
	"os"

	"github.com/mcpcert/mcpcert/telemetry"
)

// Found is what a folder of code defines.
type Found struct {
	Lists   []telemetry.ToolList
	Prompts []string
	Unread  []Problem
}

// Problem is something that could not be read. Line is 0 where it is about a whole file.
type Problem struct {
	File   string
	Line   int
	Reason string
}

func (p Problem) String() string {
	return fmt.Sprintf("%s:%d: %s", p.File, p.Line, p.Reason)
}

// Read reads the code under dir.
func Read(dir string) (*Found, error) {
	if _, err := os.Stat(dir); err != nil {
		return nil, err
	}
	return &Found{Unread: []Problem{{File: dir, Reason: "no reader for its language"}}}, nil
}

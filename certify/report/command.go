package report

import (
	"slices"
	"strings"

	"github.com/mcpcert/mcpcert/certify"
)

// Terminal says how to write for a terminal.
type Terminal struct {
	Colour bool
	// Example returns a real message of this kind, or "". With nil, errors are shown only by their signatures.
	Example func(certify.ErrorKind) string
	// The rest is for the commands that a report suggests.
	Program    []string // how mcpcert is started; nil means by its name
	Flags      []string // what finds the same data, such as --data DIR
	UsualSuite string   // the suite that needs no flag
}

// Command returns a command of mcpcert's that reads the same data, quoted for a shell.
func (t Terminal) Command(args ...string) string {
	if t.Program == nil {
		t.Program = []string{"mcpcert"}
	}
	return commandLine(slices.Concat(t.Program, args, t.Flags)...)
}

func (t Terminal) show(run string) string {
	if strings.HasPrefix(run, "-") {
		return t.Command("show") + " -- " + commandLine(run)
	}
	return t.Command("show", run)
}

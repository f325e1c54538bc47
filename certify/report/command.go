package report

import "slices"

// Command returns a command of mcpcert's that reads the same data, quoted for a shell.
func (t Terminal) Command(args ...string) string {
	return commandLine(slices.Concat([]string{"mcpcert"}, args, t.Flags)...)
}

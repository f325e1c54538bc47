package redact

import "golang.org/x/sys/cpu"

var hasVectors = cpu.X86.HasAVX2 && cpu.X86.HasBMI1

// sift returns a place that has a slot in the table, and before which no trigger starts. With none, it returns how many
// places it has ruled out, which are all but the last few.
func sift(table *triggerTable, text string) (at int, found bool)

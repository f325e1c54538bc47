package jsonstring

import "golang.org/x/sys/cpu"

var hasVectors = cpu.X86.HasAVX2

// skipVectors is Skip for whole vectors, but also stops at \u. It never stops inside an escape.
func skipVectors(text string) int

package main

import (
	"fmt"
	"iter"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// shedProgramPages lets go of the program's pages, most of which some library touched as it started and a proxy never
// needs again. They are unchanged copies of the file, so one that is needed comes back by itself.
func shedProgramPages() {
	self, _ := os.Readlink("/proc/self/exe")
	mappings, _ := os.ReadFile("/proc/self/smaps")
	for from, to := range unchangedMappings(string(mappings), self) {
		_, _, _ = unix.Syscall(unix.SYS_MADVISE, from, to-from, unix.MADV_DONTNEED)
	}
}

// unchangedMappings lists the read-only mappings of a file in which no page has become the process's own, whether in
// memory or in swap. One that a loader has relocated, or that holds a debugger's breakpoint, would lose the change.
func unchangedMappings(smaps, file string) iter.Seq2[uintptr, uintptr] {
	return func(yield func(from, to uintptr) bool) {
		var from, to uintptr
		unchanged := false
		for line := range strings.Lines(smaps) {
			name, value, _ := strings.Cut(line, " ")
			switch {
			case !strings.HasSuffix(name, ":"):
				_, err := fmt.Sscanf(name, "%x-%x", &from, &to)
				unchanged = err == nil && strings.HasPrefix(value, "r-") && strings.HasSuffix(line, " "+file+"\n")
			case name == "Anonymous:" || name == "Swap:":
				unchanged = unchanged && strings.TrimSpace(value) == "0 kB"
				if name == "Swap:" && unchanged && !yield(from, to) { // the later of the two
					return
				}
			}
		}
	}
}

package main

import (
	"fmt"
	"os"
	"runtime/debug"
	"strings"

	"golang.org/x/sys/unix"
)

// shedStartupPages lets go of the program's pages that every library touched as it started, most of which a proxy
// never needs again. They are unchanged copies of the file, so one that is needed comes back by itself.
func shedStartupPages() {
	self, _ := os.Readlink("/proc/self/exe")
	mappings, _ := os.ReadFile("/proc/self/maps")
	for line := range strings.Lines(string(mappings)) {
		var from, to uintptr
		var mode string
		if _, err := fmt.Sscanf(line, "%x-%x %s", &from, &to, &mode); err != nil || !strings.HasSuffix(line, " "+self+"\n") {
			continue
		}
		if mode == "r-xp" || mode == "r--p" && !relocated() {
			_, _, _ = unix.Syscall(unix.SYS_MADVISE, from, to-from, unix.MADV_DONTNEED)
		}
	}
}

// relocated reports whether a loader may have written to the program's read-only data, as it does for a build that is
// position-independent or linked with C.
func relocated() bool {
	info, ok := debug.ReadBuildInfo()
	plain := 0
	for i := 0; ok && i < len(info.Settings); i++ {
		switch setting := info.Settings[i]; setting.Key + "=" + setting.Value {
		case "-buildmode=exe", "CGO_ENABLED=0":
			plain++
		}
	}
	return plain < 2
}

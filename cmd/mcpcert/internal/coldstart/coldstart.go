// Package coldstart puts the first garbage collection off until the program has started. The libraries' own set-up takes
// just over the 4 MB that bring one on. Go initialises this package before those that take the most, since it imports
// none of them and its path sorts before theirs.
package coldstart

import (
	"os"
	"runtime"
	"runtime/debug"
)

const percent = 200 // and so a first collection at 8 MB

func init() {
	if os.Getenv("GOGC") == "" {
		runtime.AddCleanup(new(*byte), restore, debug.SetGCPercent(percent))
	}
}

// restore leaves alone a pace that a command has set since.
func restore(usual int) {
	if current := debug.SetGCPercent(usual); current != percent {
		debug.SetGCPercent(current)
	}
}

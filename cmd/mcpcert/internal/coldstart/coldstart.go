// Package coldstart puts the first garbage collection off until the program has started. The libraries' own set-up takes
// just over the 4 MB that bring one on. Go initialises this package before those that take the most, since it imports
// none of them and its path sorts before theirs.
package coldstart

import (
	"os"
	"runtime"
	"runtime/debug"
	"sync"
)

const percent = 200 // and so a first collection at 8 MB

var restore = func() {}

func init() {
	if os.Getenv("GOGC") == "" {
		usual := debug.SetGCPercent(percent)
		restore = sync.OnceFunc(func() { debug.SetGCPercent(usual) })
		runtime.AddCleanup(new(*byte), func(struct{}) { End() }, struct{}{})
	}
}

// End restores the usual pace, as the first collection does. Whoever sets another must call it first.
func End() { restore() }

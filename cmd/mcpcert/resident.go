package main

import (
	"runtime/debug"
	"sync/atomic"
	"time"

	"github.com/mcpcert/mcpcert/telemetry"
)

// afterStart is when the pages that only the start needed are shed. Any sooner, that would hold up the server's start.
const afterStart = 100 * time.Millisecond

// restAfter is a quiet long enough for the last calls to have been shipped.
const restAfter = time.Second

// rest passes calls on to a recorder, and does something once after each spell of them, and after the start. No timer
// runs while the proxy is at rest.
type rest struct {
	telemetry.Recorder
	state atomic.Int32
	timer *time.Timer
	do    func()
}

const (
	restStirred int32 = iota // a call has begun or ended since the timer was set
	restQuiet                // none has
	restAsleep               // the timer is not set
	restStopped
)

func newRest(recorder telemetry.Recorder, do func()) *rest {
	r := &rest{Recorder: recorder, do: do}
	r.timer = time.AfterFunc(time.Hour, r.look) // look must find the field set
	r.timer.Reset(restAfter)
	return r
}

func (r *rest) Begin(request *telemetry.Request) func(*telemetry.Reply) {
	r.stir()
	end := r.Recorder.Begin(request)
	return func(reply *telemetry.Reply) {
		r.stir()
		end(reply)
	}
}

func (r *rest) stir() {
	if r.state.Load() == restStirred || r.state.CompareAndSwap(restQuiet, restStirred) {
		return
	}
	if r.state.CompareAndSwap(restAsleep, restStirred) {
		r.timer.Reset(restAfter)
	}
}

func (r *rest) look() {
	if r.state.CompareAndSwap(restQuiet, restAsleep) {
		r.do()
	} else if r.state.CompareAndSwap(restStirred, restQuiet) {
		r.timer.Reset(restAfter)
	}
}

func (r *rest) stop() {
	r.state.Store(restStopped)
	r.timer.Stop()
}

// giveBackMemory returns to the system what a proxy at rest does not need. A user may have dozens of them open all day.
func giveBackMemory() {
	debug.FreeOSMemory()
	debug.FreeOSMemory() // a sync.Pool keeps its buffers through one collection
	shedProgramPages()
}

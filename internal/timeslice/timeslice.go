// Package timeslice is for goroutines that wait only in blocking system calls. They never pass through Go's scheduler,
// so after 10 ms its monitor takes them for hogs. It then takes their processors away again and again, and wakes up
// thousands of times a second to do so, which is dear on a virtual machine.
package timeslice

import (
	"runtime"
	"time"
)

const length = 4 * time.Millisecond

// Slice is the time since its goroutine last yielded or rested. The zero value is ready for use.
type Slice struct{ began time.Time }

// Renew yields if the goroutine has been busy for a few milliseconds. Call it before each wait.
func (s *Slice) Renew() {
	if s.usedUp(time.Now()) {
		runtime.Gosched()
	}
}

// usedUp is false after a pause, when the sooner the processor is taken, the sooner the monitor can sleep.
func (s *Slice) usedUp(now time.Time) bool {
	age := now.Sub(s.began)
	if age < length {
		return false
	}
	s.began = now
	return age < 2*length
}

package journal

import (
	"iter"
	"time"
)

// errand is a coroutine that writes in the appender's stead. It borrows its caller's thread, and yet a write that hangs
// does not hold the caller: another goroutine then yields in the errand's place. The Writer's lock guards its fields.
type errand struct {
	next  func() (returned, _ bool)
	stop  func()
	yield func(returned bool) bool

	busy bool
	// released is set once the caller was let go, and closed when the yield that did so is over.
	released chan struct{}
}

func (e *errand) writing() bool { return e != nil && e.busy }

// runErrand writes what is pending. The lock passes to the errand, and comes back with it.
func (w *Writer) runErrand() {
	if w.errand == nil || w.errand.released != nil {
		e := new(errand)
		e.next, e.stop = iter.Pull(func(yield func(bool) bool) {
			e.yield = yield
			w.serveErrands(e)
		})
		w.errand = e
	}
	e := w.errand
	if returned, _ := e.next(); !returned {
		go e.stop() // which lasts as long as the write
		w.mu.Lock()
	}
}

func (w *Writer) serveErrands(e *errand) {
	for more := true; more; more = e.yield(true) {
		w.takePending()
		e.busy = true
		w.mu.Unlock()
		err := w.appendOnce(&w.work)
		w.mu.Lock()
		e.busy = false
		if err == nil {
			w.finishWork(time.Since(w.takenAt))
		}
		if err != nil || !w.pending.empty() || w.closed {
			signal(w.queued)
		}
		if released := e.released; released != nil {
			w.mu.Unlock()
			<-released
			return
		}
	}
}

// releaseCaller lets the caller of a write that is under way go on without it.
func (e *errand) releaseCaller() {
	if !e.writing() || e.released != nil {
		return
	}
	e.released = make(chan struct{})
	go func() {
		defer close(e.released)
		e.yield(false)
	}()
}

// endErrand is for when the Writer is closed, and no write is under way.
func (w *Writer) endErrand() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if e := w.errand; e != nil && e.released == nil {
		e.stop()
	}
}

package journal

import (
	"fmt"
	"runtime"
	"time"
)

// runAppender writes what callers queue, until the Writer is closed.
func (w *Writer) runAppender() {
	defer close(w.drained)
	defer w.endErrand()
	for {
		<-w.queued
		runtime.Gosched() // so that callers who are ready to run join this write
		found, last := w.findWork()
		if found && !w.appendAll(&w.work) || last {
			return
		}
	}
}

// findWork gives the appender what an errand could not write, or else what is pending.
func (w *Writer) findWork() (found, last bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch {
	case w.errand.writing():
		return false, false // it wakes the appender again
	case w.written < w.taken:
		signal(w.queued)
		return true, false
	case w.pending.empty():
		return false, w.closed
	}
	w.takePending()
	return true, w.closed
}

func (w *Writer) takePending() {
	w.work, w.pending = w.pending, w.work
	w.inHand = w.work.load()
	w.taken, w.takenAt = w.taken+1, time.Now()
}

// appendAll keeps trying until the queue is written. It gives up after one more try once the Writer is closed.
func (w *Writer) appendAll(work *queue) bool {
	for lastTry := false; ; {
		began := time.Now()
		err := w.appendOnce(work)
		if err == nil {
			w.succeeded(time.Since(began))
			return true
		}
		if w.failed(work, err); lastTry {
			// The reports are small, and may pass the journal's limit: a loss must not go unseen.
			_ = w.write(w.giveUp(work))
			return false
		}
		select {
		case <-time.After(retryEvery):
		case <-w.closing:
			lastTry = true
		}
	}
}

func (w *Writer) appendOnce(work *queue) error {
	if !w.usage.below(w.options.MaxSize) {
		w.shed()
	}
	if !w.usage.below(w.options.MaxSize) {
		return fmt.Errorf("the journal has reached its limit of %d bytes, because a destination is not taking "+
			"its records", w.options.MaxSize)
	}
	return w.write(work)
}

func (w *Writer) write(work *queue) error {
	w.disk.Lock()
	defer w.disk.Unlock()
	before, segment := work.doneBytes, w.folder.current
	err := w.folder.write(work)
	w.usage.bytes.Add(int64(work.doneBytes - before))
	if segment == nil || segment != w.folder.current || len(w.folder.ended) > 0 {
		signal(w.appended)
	}
	return err
}

func (w *Writer) succeeded(took time.Duration) {
	w.mu.Lock()
	w.finishWork(took)
	recovered := w.losses.announced
	w.losses.failure, w.losses.announced = "", false
	w.mu.Unlock()
	if recovered {
		w.options.Log.Info("the journal can be written again", "dir", w.options.Dir)
	}
}

func (w *Writer) finishWork(took time.Duration) {
	w.work.reset()
	w.written, w.inHand = w.taken, load{}
	if took < w.options.patience || w.pending.empty() {
		w.stalled = false
	}
	w.reportLosses()
	w.progress.Broadcast()
}

func (w *Writer) failed(work *queue, err error) {
	w.mu.Lock()
	w.inHand, w.stalled = work.load(), true
	w.losses.failure = err.Error()
	announce := !w.losses.announced && time.Since(w.losses.announcedAt) >= logEvery
	if announce {
		w.losses.announced, w.losses.announcedAt = true, time.Now()
	}
	w.progress.Broadcast()
	w.mu.Unlock()
	if announce {
		w.options.Log.Warn("cannot write the journal; calls go on, and their records wait in memory",
			"dir", w.options.Dir, "cause", err)
	}
}

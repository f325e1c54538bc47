package journal

import (
	"fmt"
	"runtime"
	"time"
)

// runAppender writes what callers queue, until the Writer is closed.
func (w *Writer) runAppender() {
	defer close(w.drained)
	var work queue
	for open := true; open; {
		<-w.queued
		runtime.Gosched() // so that callers who are ready to run join this write
		open = w.take(&work)
		if !work.empty() && !w.appendAll(&work) {
			return
		}
	}
}

// take swaps the pending queue for an empty one, and reports whether more may come.
func (w *Writer) take(work *queue) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.pending.empty() {
		work.reset()
		*work, w.pending = w.pending, *work
		w.inHand = work.load()
		w.taken, w.takenAt = w.taken+1, time.Now()
	}
	return !w.closed
}

// appendAll keeps trying until the queue is written. It gives up after one more try once the Writer is closed.
func (w *Writer) appendAll(work *queue) bool {
	for lastTry := false; ; {
		began := time.Now()
		err := w.appendOnce(work)
		if err == nil {
			w.succeeded(time.Since(began))
			work.reset()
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
	w.written, w.inHand = w.taken, load{}
	if took < w.options.patience || w.pending.empty() {
		w.stalled = false
	}
	w.reportLosses()
	recovered := w.losses.announced
	w.losses.failure, w.losses.announced = "", false
	w.progress.Broadcast()
	w.mu.Unlock()
	if recovered {
		w.options.Log.Info("the journal can be written again", "dir", w.options.Dir)
	}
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

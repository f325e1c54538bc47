package journal

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/mcpcert/mcpcert/telemetry"
)

// Writer appends one process's records to the journal. Its methods never fail, may be called at once, and keep
// nothing of their arguments.
//
// A write that hangs cannot be called off, so callers never touch the disk. They queue a record and wait for the
// appender or an errand, which writes all that is queued in one go. The keeper does what is slow: fsync and sealing.
type Writer struct {
	id      string
	options Options
	usage   usage

	mu       sync.Mutex
	pending  queue
	work     queue // what was taken; while written < taken, it is the appender's or the errand's alone
	inHand   load  // what is left of it
	taken    int64 // how many queues have been taken
	written  int64 // and finished
	takenAt  time.Time
	stalled  bool // callers do not wait
	closed   bool
	progress sync.Cond             // written or stalled has changed
	watching bool                  // the watchdog's timer is set
	started  map[trace.SpanID]bool // the calls that have a start record
	accounts accounts
	losses   lossLog
	shedding shedding
	errand   *errand   // nil until it is needed
	lastEnd  time.Time // of the call before

	logging   sync.Mutex // so that Close does not return, and the process end, while the timer is logging a loss
	disk      sync.Mutex // held across I/O, so never taken by a caller
	folder    *folder
	postponed atomic.Bool

	queued, appended, sealed chan struct{} // signals
	closing, drained, done   chan struct{} // closed in this order
}

// NewWriter returns at once. If the journal cannot be written, the Writer logs that and keeps trying.
func NewWriter(options Options) *Writer {
	w := &Writer{
		id: newWriterID(), options: options.withDefaults(), started: map[trace.SpanID]bool{},
		queued: make(chan struct{}, 1), appended: make(chan struct{}, 1), sealed: make(chan struct{}, 1),
		closing: make(chan struct{}), drained: make(chan struct{}), done: make(chan struct{}),
	}
	w.progress.L = &w.mu
	w.accounts.byRelease = map[releaseKey]*account{}
	w.usage.dir = options.Dir
	w.folder = newFolder(w.id, w.options)
	go w.runAppender()
	go w.runKeeper()
	return w
}

// Call records a finished call. It returns once the call would outlast a kill, or after 50 ms at most.
func (w *Writer) Call(c *telemetry.Call) {
	w.mu.Lock()
	defer w.mu.Unlock()
	ends := w.started[c.SpanID]
	if ends {
		delete(w.started, c.SpanID)
	}
	var account *account
	if c.IsToolCall() {
		account = w.accountOf(&c.Span)
		account.seen++
		w.accounts.seen++
	}
	if !w.hasRoom() || !w.pending.addCall(c, entry{ends: ends}) {
		w.lose(account, 1, w.whyNoRoom())
		if ends {
			w.pending.addEnd(c.SpanID)
		}
	}
	// Calls that overlap gain more by sharing the appender's writes.
	alone := !c.Start.Before(w.lastEnd)
	w.lastEnd = c.Start.Add(c.Duration)
	w.await(alone && w.options.Direct)
}

// Open records a call that has not ended, filled in as the failure that it becomes if no Call with its span id
// follows. It must return before that Call begins. It waits as Call does.
func (w *Writer) Open(c *telemetry.Call) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if c.IsToolCall() {
		w.accountOf(&c.Span)
	}
	// With no room nothing is lost yet: the call is still to come.
	if w.hasRoom() && w.pending.addCall(c, entry{starts: true}) {
		w.started[c.SpanID] = true
		w.await(false)
	}
}

// Note records a note. It waits as Call does.
func (w *Writer) Note(n *telemetry.Note) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.hasRoom() || !w.pending.addNote(n, entry{}) {
		w.lose(nil, 1, w.whyNoRoom())
	}
	w.await(false)
}

func (w *Writer) hasRoom() bool {
	held := w.inHand.bytes + len(w.pending.frames)
	return !w.closed && (held < memoryLimit || held < burstLimit && w.diskWorks())
}

// diskWorks goes by the write under way. A burst takes one for each segment that it fills.
func (w *Writer) diskWorks() bool {
	began := w.takenAt
	if opened := w.folder.lastOpened.Load(); opened != nil && opened.After(began) {
		began = *opened
	}
	return w.losses.failure == "" && (w.written == w.taken || time.Since(began) < w.options.hangAfter)
}

// await has what is pending written, and waits for that unless the disk has stalled.
func (w *Writer) await(direct bool) {
	if w.closed || w.pending.empty() {
		return
	}
	if !w.stalled && !w.watching {
		w.watchAfter(w.options.patience)
	}
	mine := w.taken + 1
	if direct && !w.stalled && w.written == w.taken {
		w.runErrand()
	} else {
		signal(w.queued)
	}
	for w.written < mine && !w.stalled {
		w.progress.Wait()
	}
}

func (w *Writer) watchAfter(wait time.Duration) {
	w.watching = true
	time.AfterFunc(wait, w.watch)
}

// watch lets the callers go if a record has waited too long. One timer serves them all.
func (w *Writer) watch() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.watching = false
	oldest := w.inHand.since
	if oldest.IsZero() {
		oldest = w.pending.since
	}
	if oldest.IsZero() {
		return
	}
	if left := w.options.patience - time.Since(oldest); left > 0 {
		w.watchAfter(left)
		return
	}
	w.stalled = true
	w.progress.Broadcast()
	w.errand.releaseCaller()
}

// Close writes and seals what is left, and makes each call that is still open a failure. If ctx ends first, or the
// disk still fails, it logs what is lost.
func (w *Writer) Close(ctx context.Context) {
	w.mu.Lock()
	if w.closed {
		w.mu.Unlock()
		return
	}
	w.reportClosed()
	w.closed = true
	w.mu.Unlock()

	close(w.closing)
	signal(w.queued)
	select {
	case <-w.done:
	case <-ctx.Done():
	}
	w.abandonUnwritten()
}

// Stats are a Writer's counters.
type Stats struct {
	Seen    int64 // tool calls
	Lost    int64 // of those, the ones that could not be recorded
	Held    int64 // bytes that wait in memory for the disk
	Backlog int64 // bytes that wait in the journal, other writers' too; about a second old
}

// Stats returns the counters without touching the disk.
func (w *Writer) Stats() Stats {
	w.mu.Lock()
	defer w.mu.Unlock()
	return Stats{
		Seen: w.accounts.seen, Lost: w.accounts.lost,
		Held: int64(w.inHand.bytes + len(w.pending.frames)), Backlog: w.usage.bytes.Load(),
	}
}

// Limit is the most that the journal may hold, in bytes.
func (w *Writer) Limit() int64 { return w.options.MaxSize }

// ID is the name under which the Writer's segments are listed.
func (w *Writer) ID() string { return w.id }

// Sealed signals, to one receiver, that there is a new segment to ship.
func (w *Writer) Sealed() <-chan struct{} { return w.sealed }

// Postpone has a segment sealed only when it is full or a reader asks. That keeps an outage from filling the
// folder with small files.
func (w *Writer) Postpone(on bool) { w.postponed.Store(on) }

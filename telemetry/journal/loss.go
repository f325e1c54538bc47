package journal

import (
	"cmp"
	"time"

	"github.com/mcpcert/mcpcert/telemetry"
)

// lossLog is what a Writer has to say about a failing disk, and has said.
type lossLog struct {
	failure     string // why the last write failed; empty if it did not
	announced   bool
	announcedAt time.Time

	records, calls int64 // lost, and not logged yet
	cause          string
	timer          *time.Timer // set while there is something to log
	loggedAt       time.Time
}

func (w *Writer) whyNoRoom() string {
	switch {
	case w.closed:
		return "the journal was closed"
	case w.hasRoom():
		return "the record is too large"
	}
	return w.whyUnwritten()
}

func (w *Writer) whyUnwritten() string { return cmp.Or(w.losses.failure, "the disk is too slow") }

// lose counts lost records. They are tool calls if they have an account. The log is written elsewhere, since
// stderr can stall too.
func (w *Writer) lose(a *account, n int64, cause string) {
	w.losses.records += n
	w.losses.cause = cause
	if a != nil {
		a.lost += n
		a.cause, a.lostAt = cause, time.Now()
		w.accounts.lost += n
		w.accounts.owing = true
		w.losses.calls += n
	}
	if w.losses.timer == nil {
		w.losses.timer = time.AfterFunc(time.Until(w.losses.loggedAt.Add(logEvery)), w.logLosses)
	}
}

// loseDeleted counts the calls of a segment that somebody deleted while it was open. Their labels went with it.
func (w *Writer) loseDeleted(calls int64) {
	if calls == 0 {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.lose(w.accountOf(&telemetry.Span{}), calls, "the journal was deleted")
	w.reportLosses()
}

// giveUp loses all that waits when the Writer is closed, and returns the reports that say so.
func (w *Writer) giveUp(work *queue) *queue {
	w.mu.Lock()
	defer w.mu.Unlock()
	left, pending := work.load(), w.pending
	left.add(pending.load())
	w.pending, w.inHand = queue{}, load{}
	w.lose(nil, left.records-left.calls, w.losses.failure)
	if left.calls > 0 {
		account := w.accountOf(&telemetry.Span{})
		w.lose(account, left.calls, w.losses.failure)
		w.report(account, true)
	}
	var reports queue
	for _, q := range []*queue{work, &pending, &w.pending} {
		reports.takeReports(q)
	}
	return &reports
}

// abandonUnwritten logs the last losses, among them what a disk that hangs has not taken.
func (w *Writer) abandonUnwritten() {
	w.mu.Lock()
	left := w.inHand
	if left.add(w.pending.load()); left.records > 0 {
		w.lose(nil, left.records-left.calls, w.whyUnwritten())
		w.lose(w.accountOf(&telemetry.Span{}), left.calls, w.whyUnwritten())
	}
	w.mu.Unlock()
	w.logLosses()
}

func (w *Writer) logLosses() {
	w.logging.Lock()
	defer w.logging.Unlock()
	w.mu.Lock()
	losses, total := w.losses, w.accounts.lost
	w.losses.records, w.losses.calls, w.losses.timer = 0, 0, nil
	if losses.records > 0 {
		w.losses.loggedAt = time.Now()
	}
	w.mu.Unlock()
	if losses.timer != nil {
		losses.timer.Stop()
	}
	if losses.records > 0 {
		w.options.Log.Error("records were lost", "records", losses.records, "tool_calls", losses.calls,
			"tool_calls_in_all", total, "cause", losses.cause)
	}
}

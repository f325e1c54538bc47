package journal

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/mcpcert/mcpcert/telemetry"
)

const (
	// heartbeat is early enough for a report to be stored within telemetry.WriterHeartbeat.
	heartbeat = telemetry.WriterHeartbeat - 10*time.Second
	// maxReleases bounds the accounts, since clients choose their labels. The rest share the account with none.
	maxReleases = 1000
)

// releaseKey is the labels of a report.
type releaseKey struct {
	agent, release string
	source         telemetry.Source
}

func releaseOf(s *telemetry.Span) releaseKey { return releaseKey{s.Agent, s.Release, s.Source} }

// accounts are a Writer's counts of tool calls.
type accounts struct {
	seen, lost int64 // ever
	byRelease  map[releaseKey]*account
	reports    int  // how many there have been
	owing      bool // some account has a loss to report
}

// account is one release's tool calls since its last report.
type account struct {
	key        releaseKey
	seen, lost int64
	cause      string
	lostAt     time.Time
	closing    trace.SpanID // of its last report
}

// accountOf opens an account when it first meets a release. It reports at once, so that the store knows whom to
// expect, and leaves the last report as a start record, which closes the account if the process is killed.
func (w *Writer) accountOf(s *telemetry.Span) *account {
	key := releaseOf(s)
	a := w.accounts.byRelease[key]
	if a == nil && len(w.accounts.byRelease) >= maxReleases {
		key = releaseKey{}
		a = w.accounts.byRelease[key]
	}
	if a != nil {
		return a
	}
	last := w.reportNote(key, time.Time{}, telemetry.WriterReport{Closed: true})
	a = &account{key: key, closing: last.SpanID}
	w.accounts.byRelease[key] = a
	if !w.closed {
		w.report(a, false)
		w.pending.addNote(&last, entry{report: true, starts: true})
	}
	return a
}

func (w *Writer) report(a *account, closed bool) {
	if a.lost > 0 {
		// A loss is dated when it happened, so that it falls into the window of the calls around it.
		loss := w.reportNote(a.key, a.lostAt, telemetry.WriterReport{Seen: a.seen, Lost: a.lost, Cause: a.cause})
		w.pending.addNote(&loss, entry{report: true})
		a.seen, a.lost = 0, 0
	}
	note := w.reportNote(a.key, time.Now(), telemetry.WriterReport{Seen: a.seen, Closed: closed})
	if closed {
		note.SpanID = a.closing
	}
	w.pending.addNote(&note, entry{report: true, ends: closed})
	a.seen = 0
	signal(w.queued)
}

// reportLosses is called when writing works.
func (w *Writer) reportLosses() {
	if !w.accounts.owing || w.closed {
		return
	}
	w.accounts.owing = false
	for _, a := range w.accounts.byRelease {
		if a.lost > 0 {
			w.report(a, false)
		}
	}
}

// reportAll is the heartbeat. A writer that cannot write falls silent, as it should.
func (w *Writer) reportAll() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed || w.losses.failure != "" || !w.hasRoom() {
		return
	}
	for _, a := range w.accounts.byRelease {
		w.report(a, false)
	}
}

func (w *Writer) reportClosed() {
	for _, a := range w.accounts.byRelease {
		w.report(a, true)
	}
}

func (w *Writer) reportNote(key releaseKey, at time.Time, report telemetry.WriterReport) telemetry.Note {
	w.accounts.reports++
	report.Writer = w.id
	return reportNote(fmt.Sprint(w.id, "/", w.accounts.reports), key, at, report)
}

// reportNote derives the note's ids from its name, so whoever makes it again makes the same note.
func reportNote(name string, key releaseKey, at time.Time, report telemetry.WriterReport) telemetry.Note {
	writer, span := sha256.Sum256([]byte(report.Writer)), sha256.Sum256([]byte(name))
	body, _ := json.Marshal(report) // strings, numbers and a bool cannot fail
	return telemetry.Note{
		Span: telemetry.Span{
			TraceID: trace.TraceID(writer[:]), SpanID: trace.SpanID(span[:]), Start: at,
			Labels: telemetry.Labels{Agent: key.agent, Release: key.release}, Source: key.source,
		},
		Kind: telemetry.NoteWriter,
		Body: body,
	}
}

package journal

import (
	"sync"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/mcpcert/mcpcert/telemetry"
)

// queue is records on their way to the disk, in order.
type queue struct {
	frames  []byte
	entries []entry
	since   time.Time // when the oldest came

	// What is on disk already.
	doneBytes, doneEntries int
}

// entry describes the next frame of a queue.
type entry struct {
	size     int // 0 for a record that was lost, but whose start record must still go
	toolCall bool
	report   bool // the writer's own
	starts   bool // it is the span's start record
	ends     bool // it replaces the span's start record
	span     trace.SpanID
}

func (q *queue) addCall(c *telemetry.Call, e entry) bool {
	e.toolCall, e.span = c.IsToolCall(), c.SpanID
	if q.frames == nil {
		if frames, found := largeFrames.Get().(*[]byte); found {
			q.frames = *frames
		}
	}
	return q.add(appendCall(q.frames, c), e)
}

func (q *queue) addNote(n *telemetry.Note, e entry) bool {
	e.span = n.SpanID
	return q.add(appendNote(q.frames, n), e)
}

// addEnd deletes the start record of a call that was lost, which would otherwise count twice.
func (q *queue) addEnd(span trace.SpanID) { q.add(q.frames, entry{ends: true, span: span}) }

// add takes the queue's frames with one more, unless that one is too large.
func (q *queue) add(frames []byte, e entry) bool {
	if e.size = len(frames) - len(q.frames); e.size > maxRecord {
		return false
	}
	if len(q.entries) == 0 {
		q.since = time.Now()
	}
	q.frames, q.entries = frames, append(q.entries, e)
	return true
}

func (q *queue) empty() bool { return q.doneEntries == len(q.entries) }

// rest returns what is not on disk yet.
func (q *queue) rest() ([]byte, []entry) { return q.frames[q.doneBytes:], q.entries[q.doneEntries:] }

func (q *queue) advance(e entry) {
	q.doneBytes += e.size
	q.doneEntries++
}

// takeReports empties another queue, and keeps of it the writer's reports and the ends of start records.
func (q *queue) takeReports(other *queue) {
	for !other.empty() {
		frames, entries := other.rest()
		switch e := entries[0]; {
		case e.report:
			q.add(append(q.frames, frames[:e.size]...), e)
		case e.ends:
			q.addEnd(e.span)
		}
		other.advance(entries[0])
	}
}

// largeFrames has the memory that bursts took, until the collector finds that no more of them come.
var largeFrames sync.Pool

// reset empties the queue, and lets go of the memory that a burst took.
func (q *queue) reset() {
	const kept, pooled = 256 << 10, 4 << 20
	frames := q.frames[:0]
	if cap(frames) <= kept {
		*q = queue{frames: frames, entries: q.entries[:0]}
		return
	}
	if *q = (queue{}); cap(frames) <= pooled {
		largeFrames.Put(new(frames))
	}
}

// calls is what the entry adds to a count of tool calls.
func (e entry) calls() int64 {
	if e.toolCall {
		return 1
	}
	return 0
}

// load sums up what a queue has not written.
type load struct {
	bytes   int
	records int64
	calls   int64 // tool calls that have ended
	since   time.Time
}

func (l *load) add(other load) {
	l.bytes += other.bytes
	l.records += other.records
	l.calls += other.calls
}

func (q *queue) load() load {
	frames, entries := q.rest()
	l := load{bytes: len(frames), since: q.since}
	for _, e := range entries {
		if !e.starts && !e.report && e.size > 0 {
			l.records++
			l.calls += e.calls()
		}
	}
	return l
}

package fold

import (
	"cmp"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/mcpcert/mcpcert/telemetry"
)

// Run builds a run from the legs of its tool calls, in order, and the notes that bear its id.
func Run(head *Head, legs []telemetry.Call, notes []Note) (*telemetry.Run, error) {
	object, given, err := MergeObjects(notes)
	if err != nil {
		return nil, err
	}
	run := &telemetry.Run{Labels: head.Labels, Source: head.Source, Fallbacks: head.Fallbacks, Start: head.Start}
	run.Object = object
	if len(legs) > 0 {
		run.Source = legs[0].Source // the head's may be that of a record which this one supersedes
	}
	var watch stopwatch
	for i := range legs {
		watch.add(&legs[i])
	}
	run.Duration, run.Timed = watch.read(head)
	run.Calls = Join(legs)
	for i := range run.Calls {
		head.Adopt(&run.Calls[i])
	}
	for _, note := range oldestFirst(notes) {
		// A note may name the run as it was labelled before an object overrode that.
		if note.Kind != telemetry.NoteRun && head.owns(given.Or(note.Labels)) {
			run.Notes = append(run.Notes, note.Note)
		}
	}
	return run, nil
}

// Enough reports whether so many legs are more than a query wants of a run, so that a store can stop reading them.
func Enough(q *telemetry.RunQuery, legs int) bool { return q.MostCalls > 0 && legs > q.MostCalls }

// RunFor is Run with no more legs than the query wants.
func RunFor(q *telemetry.RunQuery, head *Head, legs []telemetry.Call, notes []Note) (*telemetry.Run, error) {
	if !Enough(q, len(legs)) {
		return Run(head, legs, notes)
	}
	run, err := Run(head, legs[:q.MostCalls], notes)
	if err == nil {
		run.Partial = true
	}
	return run, err
}

func (h *Head) owns(labels telemetry.Labels) bool {
	return agrees(labels.Agent, h.Agent) && agrees(labels.Release, h.Release)
}

// agrees reports whether two labels are the same, or either was not given.
func agrees(a, b string) bool { return a == "" || b == "" || a == b }

// Adopt gives a request the labels of its run, and the run's start if it has none of its own.
func (h *Head) Adopt(call *telemetry.Call) {
	call.Labels, call.Fallbacks = h.Labels, h.Fallbacks
	if call.Start.IsZero() {
		call.Start = h.Start
	}
}

// Gradable reports whether a run has a task, or an object or a note of its own among those that bear its id.
func Gradable(head *Head, notes []Note) bool {
	return head.Task != "" || slices.ContainsFunc(notes, func(note Note) bool {
		return note.Kind == telemetry.NoteRun || head.owns(note.Labels)
	})
}

// stopwatch times a run by its legs.
type stopwatch struct {
	start, end time.Time
	untimed    bool
}

func (s *stopwatch) add(leg *telemetry.Call) {
	s.untimed = s.untimed || !leg.Timed || leg.Start.IsZero()
	s.start, s.end = earlier(s.start, leg.Start), later(s.end, leg.Start.Add(leg.Duration))
}

func (s *stopwatch) read(head *Head) (duration time.Duration, timed bool) {
	switch {
	case head.Timed:
		return head.Duration, true
	case s.untimed || s.start.IsZero():
		return 0, false
	}
	return s.end.Sub(s.start), true
}

// Failed reports whether a call counts as a failure, as far as was known when it was recorded.
func Failed(call *telemetry.Call) bool { return call.Outcome.Failed() && !call.Expected }

// Matches reports whether a call is one that match picks.
func Matches(match *telemetry.CallMatch, call *telemetry.Call) bool {
	return (match.Tool == "" || match.Tool == call.Tool) &&
		(match.Outcome == "" || match.Outcome == call.Outcome) &&
		(!match.Failed || Failed(call)) &&
		(match.SlowerThan == 0 || call.Timed && call.Duration > match.SlowerThan) &&
		(!match.Trace.IsValid() || match.Trace == call.TraceID)
}

// Supersedes reports whether call is the better of two records of one span. A call whose proxy died is written up
// as a transport error from its start record; if its real end survives too, that is the better.
func Supersedes(call, other *telemetry.Call) bool {
	return cmp.Or(
		compareBools(call.Outcome != telemetry.TransportError, other.Outcome != telemetry.TransportError),
		compareBools(call.Timed, other.Timed),
		cmp.Compare(call.Duration, other.Duration),
		cmp.Compare(call.Error, other.Error),
	) > 0
}

// Hash is what runs are sampled by: a sample of a share s has the runs whose hash is under s × 2⁶⁴.
func Hash(run string) uint64 { return xxhash.Sum64String(run) }

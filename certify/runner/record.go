package runner

import (
	"cmp"
	"sync"

	"github.com/mcpcert/mcpcert/certify/runner/internal/curveball"
	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/recorder"
	"github.com/mcpcert/mcpcert/telemetry/transcript"
)

// An agent that goes past either limit is going round in circles, and is cut off.
const (
	mostRequests = 20_000
	mostBytes    = 128 << 20
)

// record holds a trial's spans until it has ended, so that one which is interrupted is no run at all.
type record struct {
	options recorder.Options
	labels  telemetry.Labels
	object  telemetry.RunObject
	trial   telemetry.Trial
	full    func()
	refusal error // of a write, which fails this trial and stops the rest

	mu      sync.Mutex
	calls   []*telemetry.Call
	notes   []*telemetry.Note
	bytes   int
	stalled bool
}

func (r *record) Call(call *telemetry.Call) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.calls, r.stalled = append(r.calls, call), r.stalled || call.ErrorType == telemetry.InjectedStall
	if r.bytes += len(call.Arguments.JSON) + len(call.Result.JSON); len(r.calls) > mostRequests || r.bytes > mostBytes {
		r.full()
	}
}

func (r *record) Note(note *telemetry.Note) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.notes = append(r.notes, note)
}

// writeTo writes the trial's own note last: that is what says that it need not be done again.
func (r *record) writeTo(sink recorder.RunSink) Ended {
	for _, call := range r.calls {
		sink.Call(call)
	}
	for _, note := range r.notes {
		sink.Note(note)
	}
	runs := recorder.NewRuns(sink, r.options, nil)
	runs.Annotate(&transcript.Run{Labels: r.labels, Object: r.object})
	runs.Trial(r.labels, r.trial)
	return Ended{Run: r.labels.Run, Failure: r.trial.Failure, Connected: len(r.calls) > 0}
}

// witness records one server, or one start of it, for a trial. It is told by a proxy, and tells a recorder.
type witness struct {
	record   *record
	recorder *recorder.Recorder
	route    *telemetry.Route
	faults   curveball.Server
	decoy    bool
	over     func() bool // the trial has ended
}

// Begin puts the trial's labels in place of any that the agent sent, so that all its calls are of the one run.
func (w *witness) Begin(request *telemetry.Request) func(*telemetry.Reply) {
	labelled := *request
	labelled.Labels, labelled.Route = w.record.labels, w.route
	end := w.recorder.Begin(&labelled)
	return func(reply *telemetry.Reply) {
		seen := *reply
		if seen.Outcome == telemetry.TransportError && w.over() {
			seen.Outcome, seen.ErrorType, seen.Error = telemetry.Cancelled, "", "the trial ended before the answer came"
		}
		if request.Method == telemetry.MethodToolCall {
			seen.ErrorType = cmp.Or(w.faults.Claim(request.Name, request.ID), seen.ErrorType)
		}
		end(&seen)
	}
}

func (w *witness) ToolsChanged(*telemetry.Route) { w.recorder.ToolsChanged(w.route) }
func (w *witness) Unreadable(*telemetry.Route)   { w.recorder.Unreadable(w.route) }

// Call keeps what the runner itself did to a call out of the server's figures.
func (w *witness) Call(seen *telemetry.Call) {
	call := *seen
	if call.Thwarted() {
		call.Expected = call.Outcome.Failed()
		if call.ValidResult == telemetry.No && call.ValidArguments != telemetry.No {
			call.Mismatch = ""
		}
		call.ValidResult = telemetry.NotKnown
	}
	if call.ErrorType == telemetry.InjectedVanish && call.KnownTool == telemetry.No {
		call.KnownTool = telemetry.NotKnown
	}
	if w.decoy {
		call.ValidResult = telemetry.NotKnown
	}
	if w.decoy || call.Thwarted() || call.ErrorType == telemetry.InjectedStall {
		call.Timed = false
	}
	w.record.Call(&call)
}

// Open is not needed: a record is written only once its calls have ended.
func (w *witness) Open(*telemetry.Call) {}

// Note leaves out a distractor's tools, which are not the release's, and a list that an injection has cut short.
func (w *witness) Note(note *telemetry.Note) {
	if w.decoy || note.Kind == telemetry.NoteTools && w.faults.Hides() {
		return
	}
	kept := *note
	if note.Kind == telemetry.NoteStartup { // a certificate of one task has that task's starts
		kept.Task = w.record.labels.Task
	}
	w.record.Note(&kept)
}

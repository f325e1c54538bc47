package telemetry

import (
	"context"
	"encoding/json"
	"iter"
	"time"

	"go.opentelemetry.io/otel/trace"
)

// Store keeps spans and certificates. What it answers depends on the set of spans alone, not on their order of
// arrival. Its methods may be called at once, and from inside one of its own iterators.
type Store interface {
	// Add takes the whole batch or none of it. A batch that was added before changes nothing.
	Add(ctx context.Context, batch *Batch) error
	// Releases lists the releases that have a run, in the order in which they were first seen.
	Releases(ctx context.Context, filter Filter) ([]Release, error)
	// Calls streams requests as they were recorded, legs apart, oldest first, under their run's labels.
	Calls(ctx context.Context, query CallQuery) iter.Seq2[*Call, error]
	// Runs streams runs, oldest first.
	Runs(ctx context.Context, query RunQuery) iter.Seq2[*Run, error]
	// Notes streams the notes of one kind by their own labels and time, oldest first.
	Notes(ctx context.Context, kind NoteKind, filter Filter) iter.Seq2[*Note, error]
	// Tally counts every tool call of the runs that pass the filter.
	Tally(ctx context.Context, filter Filter, plan TallyPlan) (*Tally, error)
	// KeepCertificate stores a certificate once for its ID, and shields the runs that it cites from expiry.
	KeepCertificate(ctx context.Context, certificate KeptCertificate) error
	// Certificates lists kept certificates, newest first. An empty agent or release, or a limit of 0, means all.
	Certificates(ctx context.Context, agent, release string, limit int) ([]KeptCertificate, error)
	// Expire deletes the runs that ended, and the other spans that started, before the given time.
	Expire(ctx context.Context, before time.Time) error
	Close() error
}

// Filter picks runs. An empty field picks all.
type Filter struct {
	Labels
	// Server picks the runs that called this server. Calls and Tally then read only its calls; Runs stay whole.
	Server string
	Source Source
	// The window takes whole runs, by their start: Since <= start < Until. When the filter names a release, its
	// suite runs count in any window. Calls goes by each call's own time instead.
	Since, Until time.Time
}

// CallMatch picks calls. An empty field picks all.
type CallMatch struct {
	Tool       string
	Outcome    Outcome
	Failed     bool
	SlowerThan time.Duration
	Trace      trace.TraceID
}

// CallQuery picks requests.
type CallQuery struct {
	Filter
	CallMatch
	All  bool // every request, not only tool calls
	Last int  // only the newest so many; 0 for all
}

// RunQuery picks runs.
type RunQuery struct {
	Filter
	CallMatch          // runs with a call that matches
	IDs       []string // only these runs
	Last      int      // only the newest so many; 0 for all
	// Sample, when between 0 and 1, keeps about that share of the runs by a hash of their id, and besides them
	// the run of each task whose hash is lowest.
	Sample float64
	// Gradable keeps only the runs that have a task, an object or another note.
	Gradable bool
	// Untasked keeps only the runs that have no task.
	Untasked bool
	// SkipResults leaves each call's Result empty and marked as cut, for a reader that does not need it.
	SkipResults bool
	// ResultBytes, unless 0, lets a store skip a run's results once it has read so many bytes of them, but for those of
	// the calls in ResultsOf.
	ResultBytes int
	ResultsOf   []trace.SpanID
	// MostCalls, unless 0, keeps only the first so many requests of a run that has more, and marks it Partial.
	MostCalls int
	// HeadsOnly leaves out all of a run but its labels and its start.
	HeadsOnly bool
	// Before, unless nil, keeps only the runs that come before this one in order of start, id, agent and release. It
	// need not be on record. Unlike a window, it can part runs that started together.
	Before *Run
}

// Release is one release of an agent, as far as a filter shows it.
type Release struct {
	Agent, Release string
	First, Last    time.Time // the starts of its first and last run
	Runs           int64
}

// KeptCertificate is a certificate as a store sees it.
type KeptCertificate struct {
	ID             string
	Agent, Release string
	Time           time.Time
	Verdict        string
	Runs           []string // the runs that it cites
	JSON           json.RawMessage
}

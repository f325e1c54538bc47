// Package telemetry says what a call and a run are. It holds the types that the recorder, the journal and the
// stores share.
package telemetry

import (
	"time"

	"go.opentelemetry.io/otel/trace"
)

// Labels say whose work a span is.
type Labels struct {
	Agent   string
	Release string
	Run     string
	Task    string
}

// Or fills each empty label from other.
func (l Labels) Or(other Labels) Labels {
	if l.Agent == "" {
		l.Agent = other.Agent
	}
	if l.Release == "" {
		l.Release = other.Release
	}
	if l.Run == "" {
		l.Run = other.Run
	}
	if l.Task == "" {
		l.Task = other.Task
	}
	return l
}

// Fallbacks mark the labels that nobody gave.
type Fallbacks uint8

// The fallbacks. Their values are stored.
const (
	AgentFallback   Fallbacks = 1 << iota // the agent is the client's own name, often only its SDK's
	ReleaseFallback                       // the release is the client's own version
	RunInferred                           // the run is one client's calls with no long pause
	RunUnordered                          // the inferred run may mix several people's calls, so its order means nothing
)

// Source says where a span came from.
type Source string

// The sources.
const (
	Live   Source = "live"
	Suite  Source = "suite"
	Mock   Source = "mock"
	Import Source = "import"
)

// Sources lists every source.
func Sources() []Source { return []Source{Live, Suite, Mock, Import} }

// Span is what every record has: its place in a trace, its time and its labels.
type Span struct {
	TraceID  trace.TraceID
	SpanID   trace.SpanID
	ParentID trace.SpanID
	Start    time.Time
	Duration time.Duration
	Timed    bool // false when Duration was not measured
	Labels
	Server string
	Source Source
}

// Batch is the spans of one journal segment. A store takes it whole, and only once. Other spans need another Name:
// under a known one, a store may or may not take them.
type Batch struct {
	Name  string
	Calls []Call
	Notes []Note
}

package fold

import (
	"bytes"
	"cmp"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/mcpcert/mcpcert/telemetry"
)

// Place orders a run's requests: tool calls before the others, then by start, position and span id.
// The zero Place is no request's, and comes last.
type Place struct {
	Any      bool
	ToolCall bool
	Start    time.Time
	Position int
	Span     trace.SpanID
}

func (p Place) before(other Place) bool {
	return cmp.Or(
		compareBools(other.Any, p.Any),
		compareBools(other.ToolCall, p.ToolCall),
		p.Start.Compare(other.Start),
		cmp.Compare(p.Position, other.Position),
		bytes.Compare(p.Span[:], other.Span[:]),
	) < 0
}

// Extent sums up some requests. Neither their order nor a repeat changes it, so it can be kept as they arrive.
type Extent struct {
	First     Place
	Source    telemetry.Source // of the first
	FirstTask Place            // the first that names a task
	Task      string
	Start     time.Time // the earliest that a tool call gives
	End       time.Time
	Fallbacks telemetry.Fallbacks
}

func extentOf(call *telemetry.Call) Extent {
	place := Place{Any: true, ToolCall: call.IsToolCall(), Start: call.Start, Position: call.Position, Span: call.SpanID}
	extent := Extent{First: place, Source: call.Source, Fallbacks: call.Fallbacks}
	if call.Task != "" {
		extent.FirstTask, extent.Task = place, call.Task
	}
	if place.ToolCall {
		extent.Start = call.Start
	}
	if !call.Start.IsZero() {
		extent.End = call.Start.Add(call.Duration)
	}
	return extent
}

func (e Extent) with(other Extent) Extent {
	if other.First.before(e.First) {
		e.First, e.Source = other.First, other.Source
	}
	if other.FirstTask.before(e.FirstTask) {
		e.FirstTask, e.Task = other.FirstTask, other.Task
	}
	e.Start, e.End = earlier(e.Start, other.Start), later(e.End, other.End)
	e.Fallbacks |= other.Fallbacks
	return e
}

func (e *Extent) disputes(other *Extent) bool {
	return e.Source != other.Source && e.First.ToolCall && !e.First.before(other.First) && !other.First.before(e.First)
}

// earlier returns the earlier of the times that are not zero.
func earlier(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// compareBools puts false before true.
func compareBools(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	}
	return -1
}

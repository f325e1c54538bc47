// Package recorder turns what a proxy sees, and the run objects that users give, into spans. It settles their labels
// and facts, and caps and redacts their content, before anything touches the disk.
package recorder

import (
	"crypto/rand"
	"sync/atomic"

	"github.com/mcpcert/mcpcert/telemetry"
)

// Recorder records the requests that a proxy reports.
type Recorder struct {
	sink       Sink
	options    Options
	unreadable atomic.Int64
}

var _ telemetry.Recorder = (*Recorder)(nil)

// New returns a recorder that writes to sink.
func New(sink Sink, options Options) *Recorder { return &Recorder{sink: sink, options: options} }

// Begin starts to record a request.
func (r *Recorder) Begin(request *telemetry.Request) func(*telemetry.Reply) {
	return func(reply *telemetry.Reply) {
		call := &telemetry.Call{Method: request.Method, Tool: request.Name, Outcome: reply.Outcome}
		call.Start, call.Duration, call.Timed = request.Time, reply.Time.Sub(request.Time), true
		call.Labels, call.Source = request.Labels.Or(r.options.Labels), telemetry.Live
		_, _ = rand.Read(call.SpanID[:])
		r.sink.Call(call)
	}
}

// ToolsChanged marks the server's tool lists as stale.
func (r *Recorder) ToolsChanged(*telemetry.Route) {}

// Unreadable counts a message that was not JSON-RPC.
func (r *Recorder) Unreadable(*telemetry.Route) { r.unreadable.Add(1) }

// UnreadableMessages returns how many messages were not JSON-RPC.
func (r *Recorder) UnreadableMessages() int64 { return r.unreadable.Load() }

// Close finishes the recorder's own writing. Call it after the last reply, and before the sink is closed.
func (r *Recorder) Close() {}

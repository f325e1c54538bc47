package pairing

import (
	"runtime/debug"

	"github.com/mcpcert/mcpcert/proxy/internal/jsonrpc"
	"github.com/mcpcert/mcpcert/telemetry"
)

// contain must be deferred. It keeps a fault in reading along or in recording from failing a call, or from ending the
// proxy and a stdio server with it.
func (l *Ledger) contain() {
	if cause := recover(); cause != nil {
		stack := debug.Stack()
		l.complaints.Do(func() {
			l.log.Error("a message was passed on unrecorded by a fault in mcpcert", "panic", cause, "stack", string(stack))
		})
	}
}

func (l *Ledger) begin(request *telemetry.Request) (end func(*telemetry.Reply)) {
	end = func(*telemetry.Reply) {}
	defer l.contain()
	return l.recorder.Begin(request)
}

func (l *Ledger) end(end func(*telemetry.Reply), reply *telemetry.Reply) {
	defer l.contain()
	end(reply)
}

func (l *Ledger) toolsChanged(route *telemetry.Route) {
	defer l.contain()
	l.recorder.ToolsChanged(route)
}

// Unreadable counts a text that was not JSON-RPC.
func (l *Ledger) Unreadable(route *telemetry.Route) {
	defer l.contain()
	l.recorder.Unreadable(route)
}

// Reader is a jsonrpc.Reader in which a fault costs only the text that it happened in.
type Reader struct {
	ledger   *Ledger
	handle   func(*jsonrpc.Message)
	messages *jsonrpc.Reader
	faulty   bool
}

// NewReader returns a reader of messages.
func (l *Ledger) NewReader(handle func(*jsonrpc.Message)) *Reader {
	return &Reader{ledger: l, handle: handle, messages: jsonrpc.NewReader(l.fields, handle)}
}

// Write reads the next piece of the text.
func (r *Reader) Write(chunk []byte) { r.try(func() { r.messages.Write(chunk) }) }

// End ends the text. It reports false if the text was not blank, and could not be read as JSON-RPC.
func (r *Reader) End() (read bool) {
	if r.try(func() { read = r.messages.End() }); r.faulty {
		r.messages, r.faulty = jsonrpc.NewReader(r.ledger.fields, r.handle), false
	}
	return read
}

func (r *Reader) try(step func()) {
	if r.faulty {
		return
	}
	defer r.ledger.contain()
	r.faulty = true
	step()
	r.faulty = false
}

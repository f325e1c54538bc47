// Package jsonrpc reads MCP's JSON-RPC messages in passing. It knows nothing of the transport.
package jsonrpc

import (
	"math"
	"slices"
	"strconv"

	"github.com/mcpcert/mcpcert/proxy/internal/jsonscan"
	"github.com/mcpcert/mcpcert/telemetry"
)

// The methods that change how a message is read.
const (
	Initialize   = "initialize"
	Cancelled    = "notifications/cancelled"
	ToolsChanged = "notifications/tools/list_changed"
	Listen       = "subscriptions/listen"
	toolsList    = "tools/list"
	tasksGet     = "tasks/get"
	tasksResult  = "tasks/result"
	tasksCancel  = "tasks/cancel"
)

// Kind is what a message is.
type Kind int

// The kinds of message.
const (
	Request Kind = iota
	Notification
	Reply
)

// ID is a request's id in a form that compares as JSON values do: 1 equals 1.0, and not "1". It is empty for null.
type ID string

// Reader finds the messages in texts that are written to it piece by piece. A text is one message or one batch.
type Reader struct {
	message Message
	handle  func(*Message)
	found   bool
}

// NewReader returns a reader that calls handle at the last byte of each message, from within Write.
func NewReader(fields *Fields, handle func(*Message)) *Reader {
	r := &Reader{handle: handle}
	r.message = Message{fields: fields, scanner: jsonscan.New(&fields.plan, r.onRecord)}
	return r
}

// Write reads the next piece of the text.
func (r *Reader) Write(chunk []byte) { r.message.scanner.Write(chunk) }

// End ends the text. It reports false if the text was neither blank nor JSON-RPC.
func (r *Reader) End() bool {
	verdict := r.message.scanner.End()
	found := r.found
	r.found = false
	return verdict == jsonscan.Blank || verdict == jsonscan.Valid && found
}

func (r *Reader) onRecord(whole bool) {
	m, f := &r.message, r.message.fields
	m.whole, m.Method, m.ID = whole, m.text(f.method), m.id(f.id)
	switch {
	case m.Method != "" && m.ID != "":
		m.Kind = Request
	case m.Method != "":
		m.Kind = Notification
	case len(m.scanner.Value(f.result.whole).JSON) > 0 || m.IsError():
		m.Kind = Reply
	default:
		return
	}
	r.found = true
	r.handle(m)
}

// Message is the message that a Reader has just read. It is valid during the call that it was passed to.
type Message struct {
	Kind   Kind
	ID     ID
	Method string

	fields  *Fields
	scanner *jsonscan.Scanner
	whole   bool // false when the JSON broke off
}

// Whole reports whether the message's JSON came to its end.
func (m *Message) Whole() bool { return m.whole }

// InBatch reports whether the message is one of an array.
func (m *Message) InBatch() bool { return m.scanner.InArray() }

// IsError reports whether the message is a JSON-RPC error.
func (m *Message) IsError() bool { return m.scanner.Value(m.fields.failure.whole).Present() }

// Cancels returns the request that a cancellation names, and the reason that it gives.
func (m *Message) Cancels() (id ID, reason string) {
	return m.id(m.fields.cancelledID), m.text(m.fields.reason)
}

func (m *Message) text(f jsonscan.Field) string { return m.scanner.Text(f) }

func (m *Message) id(f jsonscan.Field) ID {
	value, text := m.scanner.Value(f), m.text(f)
	switch {
	case len(value.JSON) > 0 && value.JSON[0] == '"':
		return ID(`"` + text)
	case text == "-0":
		return "0"
	case slices.ContainsFunc(value.JSON, func(c byte) bool { return c == '.' || c|0x20 == 'e' }):
		// A server that decodes the id and encodes it again answers 1.0 with 1.
		if number, err := strconv.ParseFloat(text, 64); err == nil && math.Abs(number) < 1<<53 {
			return ID(strconv.FormatFloat(number+0, 'f', -1, 64))
		}
	}
	return ID(text)
}

// take hands over a payload. One that nests too deeply for other parsers counts as cut, so that it stays text.
func (m *Message) take(f jsonscan.Field) telemetry.Raw {
	value := m.scanner.Take(f)
	return telemetry.Raw{JSON: value.JSON, Cut: value.Cut || m.scanner.Deep() && len(value.JSON) > 0}
}

func (m *Message) learnPeer(peer *telemetry.Peer, fields peerFields) {
	if name := m.text(fields.name); name != "" {
		*peer = telemetry.Peer{Name: name, Version: m.text(fields.version)}
	}
}

package jsonrpc

import (
	"cmp"
	"strings"

	"github.com/mcpcert/mcpcert/telemetry"
)

// ReadRequest fills in what the message itself says of a request.
func (m *Message) ReadRequest(r *telemetry.Request) {
	f := m.fields
	r.ID, r.Method, r.Name = m.text(f.id), m.Method, m.text(f.name)
	if m.Method == telemetry.MethodToolCall {
		r.Arguments = m.take(f.arguments)
		r.Arguments.Cut = r.Arguments.Cut || !m.whole && len(r.Arguments.JSON) == 0
	} else {
		r.Arguments = m.take(f.params)
	}
	r.Cursor, r.State = m.text(f.cursor), m.text(f.state)
	if strings.HasPrefix(m.Method, "tasks/") {
		r.TaskID = m.text(f.taskID)
	}
	labels := telemetry.Labels{Agent: m.text(f.agent), Release: m.text(f.release), Run: m.text(f.run), Task: m.text(f.task)}
	r.Labels = labels.Or(r.Labels)
	r.Traceparent, r.Baggage = cmp.Or(m.text(f.traceparent), r.Traceparent), cmp.Or(m.text(f.baggage), r.Baggage)
	r.Conversation = cmp.Or(m.text(f.codexThread), m.text(f.codexSession), r.Conversation)

	if m.Method == Initialize {
		m.learnPeer(&r.Peers.Client, f.client)
		r.Peers.Protocol = m.text(f.asked)
	}
	m.learnPeer(&r.Peers.Client, f.metaClient)
	r.Peers.Protocol = cmp.Or(m.text(f.metaProtocol), r.Peers.Protocol)
}

// RawID returns the id as it was written, to answer the request with. It is nil if the id is too long to keep.
func (m *Message) RawID() []byte {
	if value := m.scanner.Take(m.fields.id); !value.Cut {
		return value.JSON
	}
	return nil
}

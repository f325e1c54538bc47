package recorder

import (
	"cmp"
	"encoding/json"
	"log/slog"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/mcpcert/mcpcert/telemetry"
)

// memory is a sink that keeps what it is given.
type memory struct {
	mu           sync.Mutex
	calls, opens []*telemetry.Call
	notes        []*telemetry.Note
}

func keep[T any](m *memory, list *[]*T, span *T) {
	m.mu.Lock()
	defer m.mu.Unlock()
	*list = append(*list, span)
}

func (m *memory) Call(c *telemetry.Call) { keep(m, &m.calls, c) }
func (m *memory) Open(c *telemetry.Call) { keep(m, &m.opens, c) }
func (m *memory) Note(n *telemetry.Note) { keep(m, &m.notes, n) }

func (m *memory) opened() []*telemetry.Call {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.opens)
}

// held returns the notes of a kind as a store holds them: the latest of each span id.
func (m *memory) held(kind telemetry.NoteKind) (notes []*telemetry.Note) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, note := range m.notes {
		switch i := slices.IndexFunc(notes, func(n *telemetry.Note) bool { return n.SpanID == note.SpanID }); {
		case note.Kind != kind:
		case i < 0:
			notes = append(notes, note)
		case note.Start.After(notes[i].Start):
			notes[i] = note
		}
	}
	return notes
}

// scene is a recorder before one server.
type scene struct {
	*memory
	*Recorder
	route *telemetry.Route
}

func newScene(t testing.TB, options Options) *scene {
	options.Log = cmp.Or(options.Log, slog.New(slog.DiscardHandler))
	s := &scene{memory: new(memory), route: &telemetry.Route{Default: "node", Identity: "shop", Transport: "tcp"}}
	s.Recorder = New(s.memory, options)
	t.Cleanup(s.Close)
	return s
}

func (s *scene) begin(request telemetry.Request) (end func(telemetry.Reply) *telemetry.Call) {
	request.Time, request.Route = time.Now(), cmp.Or(request.Route, s.route)
	request.Method = cmp.Or(request.Method, telemetry.MethodToolCall)
	finish := s.Begin(&request)
	return func(reply telemetry.Reply) *telemetry.Call {
		reply.Time, reply.Outcome = time.Now(), cmp.Or(reply.Outcome, telemetry.OK)
		finish(&reply)
		s.mu.Lock()
		defer s.mu.Unlock()
		return s.calls[len(s.calls)-1]
	}
}

func (s *scene) exchange(request telemetry.Request, reply telemetry.Reply) *telemetry.Call {
	return s.begin(request)(reply)
}

func (s *scene) call(tool, arguments string, reply telemetry.Reply) *telemetry.Call {
	return s.exchange(telemetry.Request{Name: tool, Arguments: raw(arguments)}, reply)
}

func (s *scene) list(tools string) {
	s.exchange(telemetry.Request{Method: methodToolsList},
		telemetry.Reply{Tools: raw(tools), Result: raw(`{"tools":` + tools + `}`)})
}

func raw(text string) telemetry.Raw { return telemetry.Raw{JSON: []byte(text)} }

var (
	ok      = telemetry.Reply{}
	refusal = telemetry.Reply{Outcome: telemetry.ToolError, ErrorType: "tool_error", Error: "no"}
)

const shopTools = `[
	{"name": "get_order", "annotations": {"readOnlyHint": true, "idempotentHint": false},
	 "inputSchema": {"type": "object", "required": ["id"], "properties": {"id": {"type": "string"}}}},
	{"name": "total", "inputSchema": {"type": "object"}, "outputSchema": {"type": "object", "required": ["sum"]}},
	{"name": "odd", "description": 7, "annotations": {"readOnlyHint": "yes"}, "inputSchema": {"required": ["a"]}}]`

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

func decode[T any](t *testing.T, body []byte) (value T) {
	t.Helper()
	if err := json.Unmarshal(body, &value); err != nil {
		t.Fatalf("%s: %v", body, err)
	}
	return value
}

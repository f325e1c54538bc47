package recorder

import (
	"net/http"
	"testing"
	"time"

	"github.com/mcpcert/mcpcert/internal/testenv"
	"github.com/mcpcert/mcpcert/telemetry"
)

type discard struct{}

func (discard) Call(*telemetry.Call) {}
func (discard) Open(*telemetry.Call) {}
func (discard) Note(*telemetry.Note) {}

func BenchmarkCall(b *testing.B) {
	const plain = `{"type": "object", "required": ["id"], "additionalProperties": false, "properties": {
		"id": {"type": "string", "minLength": 1}, "n": {"type": "integer", "minimum": 1, "maximum": 100},
		"sort": {"enum": ["newest", "oldest"]},
		"fields": {"anyOf": [{"type": "array", "items": {"type": "string"}}, {"type": "null"}]}}}`
	const referring = `{"$defs": {"order": ` + plain + `}, "$ref": "#/$defs/order"}`
	answer := func(text testenv.LongText) telemetry.Reply {
		result := raw(`{"content":[{"type":"text","text":` + text.JSON + `}]}`)
		return telemetry.Reply{Outcome: telemetry.OK, Result: result}
	}
	short := testenv.LongTexts(1 << 10)
	for _, text := range short {
		b.Run("1KB of "+text.Name, func(b *testing.B) { benchmarkCall(b, plain, "r1", answer(text)) })
	}
	for _, text := range testenv.LongTexts(256 << 10) {
		b.Run("256KB of "+text.Name, func(b *testing.B) { benchmarkCall(b, plain, "r1", answer(text)) })
	}
	b.Run("inferred run", func(b *testing.B) { benchmarkCall(b, plain, "", answer(short[0])) })
	b.Run("schema with $ref", func(b *testing.B) { benchmarkCall(b, referring, "r1", answer(short[0])) })
	b.Run("failed", func(b *testing.B) {
		benchmarkCall(b, plain, "r1", telemetry.Reply{Outcome: telemetry.ToolError, Error: "Error: order W17 not found"})
	})
}

func benchmarkCall(b *testing.B, schema, run string, reply telemetry.Reply) {
	s := newScene(b, Options{Labels: telemetry.Labels{Agent: "a", Release: "1"}, DataDir: b.TempDir()})
	s.list(`[{"name": "get_order", "inputSchema": ` + schema + `}]`)
	s.sink = discard{}
	request := telemetry.Request{
		Route: s.route, Method: telemetry.MethodToolCall, ID: "7", Name: "get_order", Client: "127.0.0.1 node",
		Arguments: raw(`{"id":"W17","n":2,"sort":"newest","fields":["status","note"]}`),
		Header: http.Header{
			"Accept": {"application/json, text/event-stream"}, "Content-Type": {"application/json"},
			"Authorization": {"Bearer e7Kq2mZx9Lw4Tb8Rv1Nc6Hd3"}, "User-Agent": {"node"}, "Accept-Encoding": {"gzip"},
			"Mcp-Protocol-Version": {"2025-11-25"}, "Mcp-Session-Id": {"5f0c2a9e"}, "Mcpcert-Run": {run},
		},
	}
	reply.Peers = telemetry.Peers{Server: telemetry.Peer{Name: "shop", Version: "1"}, Session: "5f0c2a9e"}
	b.ReportAllocs()
	for b.Loop() {
		own := request
		own.Time = time.Now()
		reply.Time = own.Time
		s.Begin(&own)(&reply)
	}
}

package jsonrpc

import (
	"bytes"
	"encoding/json"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/mcpcert/mcpcert/internal/testenv"
	"github.com/mcpcert/mcpcert/telemetry"
)

const payloadLimit = 48

// finding is all that is read from one message.
type finding struct {
	Kind    Kind
	ID      ID
	RawID   []byte
	Request telemetry.Request
	Reply   telemetry.Reply
}

type collector struct {
	reader    *Reader
	answering string
	found     []finding
}

func newCollector(fields *Fields, answering string) *collector {
	c := &collector{answering: answering}
	c.reader = NewReader(fields, c.onMessage)
	return c
}

func (c *collector) onMessage(m *Message) {
	f := finding{Kind: m.Kind, ID: m.ID}
	switch m.Kind {
	case Request:
		m.ReadRequest(&f.Request)
		f.RawID = m.RawID()
	case Notification:
		f.ID, f.Reply.Error = m.Cancels()
	case Reply:
		f.Reply = *m.ReadReply(&telemetry.Request{Method: c.answering})
	}
	c.found = append(c.found, f)
}

func (c *collector) read(pieces ...[]byte) (found []finding, readable bool) {
	c.found = nil
	for _, piece := range pieces {
		c.reader.Write(piece)
	}
	readable = c.reader.End()
	return c.found, readable
}

func FuzzReader(f *testing.F) {
	methods := []string{telemetry.MethodToolCall, Initialize, toolsList, tasksGet, tasksResult, tasksCancel}
	for i, seed := range []string{
		`{"id":"\u0031","method":"tools/call","params":{"name":"a","arguments":{"n":1e400},"_meta":{"mcpcert/run":"r"}}}`,
		`[{"id":1.0,"result":{"serverInfo":{"name":"s"}}},{"method":"notifications/cancelled","params":{"requestId":-0}}]`,
		`{"id":2,"result":{"tools":[{"name":"a"}],"nextCursor":"c","ttlMs":9}}`,
		`{"id":3,"result":{"result":{"content":[{},{"text":"no\n"}],"isError":true}}}`,
		`{"id":null,"error":{"code":-32042,"message":"broken \u00`,
	} {
		f.Add([]byte(seed), uint8(i), uint8(i))
	}
	fields := NewFields(payloadLimit)
	f.Fuzz(func(t *testing.T, text []byte, size, method uint8) {
		c := newCollector(fields, methods[int(method)%len(methods)])
		whole, readable := c.read(text)
		split, readableSplit := c.read(testenv.Chunks(text, size)...)
		if diff := cmp.Diff(whole, split, cmpopts.EquateEmpty()); diff != "" || readable != readableSplit {
			t.Fatalf("%q reads otherwise in pieces (-whole +split):\n%s", text, diff)
		}
		for _, found := range whole {
			checkPayloads(t, text, found)
		}
	})
}

func checkPayloads(t *testing.T, text []byte, found finding) {
	reply := found.Reply
	if len(reply.Result.JSON) > payloadLimit || found.Kind == Reply && reply.Outcome == "" {
		t.Errorf("%q gave the reply %+v", text, reply)
	}
	payloads := []telemetry.Raw{{JSON: found.RawID}, found.Request.Arguments, reply.Result, reply.Structured, reply.Tools}
	for _, raw := range payloads {
		if !bytes.Contains(text, raw.JSON) || len(raw.JSON) > 0 && !raw.Cut && !json.Valid(raw.JSON) {
			t.Errorf("%q gave the payload %q", text, raw.JSON)
		}
	}
}

func TestRepliesAboutATask(t *testing.T) {
	fields := NewFields(payloadLimit)
	for _, c := range []struct {
		method, reply string
		outcome       telemetry.Outcome
		ends          bool
	}{
		{tasksGet, `"result":{"status":"working"}`, telemetry.OK, false},
		{tasksGet, `"result":{"status":"completed"}`, telemetry.OK, false},
		{tasksGet, `"result":{"status":"completed","result":{"content":[]}}`, telemetry.OK, true},
		{tasksGet, `"result":{"status":"failed"}`, telemetry.ToolError, true},
		{tasksGet, `"result":{"status":"failed","error":{"code":-32603}}`, telemetry.ProtocolError, true},
		{tasksGet, `"error":{"code":-32603}`, telemetry.ProtocolError, false},
		{tasksResult, `"result":{"isError":true}`, telemetry.ToolError, true},
		{tasksResult, `"error":{"code":-32603}`, telemetry.ProtocolError, true},
		{tasksCancel, `"result":{"status":"cancelled"}`, telemetry.Cancelled, true},
	} {
		found, _ := newCollector(fields, c.method).read([]byte(`{"id":1,` + c.reply + "}"))
		if got := found[0].Reply; got.Outcome != c.outcome || got.EndsTask != c.ends {
			t.Errorf("%s answered with %s: %s, and ends the task: %t", c.method, c.reply, got.Outcome, got.EndsTask)
		}
	}
}

package mock_test

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"log/slog"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/mcpcert/mcpcert/certify/mock"
	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/sqlite"
)

const shopTools = `[{"name":"get","inputSchema":{"type":"object","properties":{"id":{"type":"number",` +
	`"maximum":9007199254740993,"x-odd":1.0}}},"annotations":{"readOnlyHint":true}},{"name":"cancel"}]`

// recording is what a test puts on record.
type recording struct {
	t       testing.TB
	batch   telemetry.Batch
	spans   uint64
	options mock.Options
	log     bytes.Buffer
}

func newRecording(t testing.TB) *recording {
	r := &recording{t: t}
	r.list("shop", shopTools)
	return r
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// span takes a run as "id" or "id/task".
func (r *recording) span(run string) telemetry.Span {
	r.spans++
	span := telemetry.Span{Start: time.Unix(1_700_000_000+int64(r.spans), 0), Timed: true}
	span.Agent, span.Release, span.Server, span.Source = "support", "v1", "shop", telemetry.Live
	span.Run, span.Task, _ = strings.Cut(run, "/")
	binary.BigEndian.PutUint64(span.SpanID[:], r.spans)
	return span
}

func (r *recording) list(server, tools string) *telemetry.Note {
	note := telemetry.Note{Span: r.span(""), Kind: telemetry.NoteTools, Body: json.RawMessage(tools)}
	note.Server = server
	r.batch.Notes = append(r.batch.Notes, note)
	return &r.batch.Notes[len(r.batch.Notes)-1]
}

func textResult(text string) string {
	return fmt.Sprintf(`{"content":[{"type":"text","text":%q}]}`, text)
}

// call records a call, written as "tool arguments", that got a text.
func (r *recording) call(run, written, text string) *telemetry.Call {
	tool, arguments, _ := strings.Cut(written, " ")
	r.batch.Calls = append(r.batch.Calls, telemetry.Call{
		Span: r.span(run), Method: telemetry.MethodToolCall, Tool: tool, Outcome: telemetry.OK,
		Arguments: telemetry.Payload{JSON: arguments}, Result: telemetry.Payload{JSON: textResult(text)},
	})
	return &r.batch.Calls[len(r.batch.Calls)-1]
}

func (r *recording) store() telemetry.Store {
	store, err := sqlite.Open(r.t.Context(), filepath.Join(r.t.TempDir(), "store.db"))
	check(r.t, err)
	r.t.Cleanup(func() { store.Close() })
	r.batch.Name = "batch"
	check(r.t, store.Add(r.t.Context(), &r.batch))
	r.options.Log = slog.New(slog.NewTextHandler(&r.log, nil))
	return store
}

func (r *recording) serve() client {
	r.t.Helper()
	store := r.store()
	server, err := mock.New(r.t.Context(), store, r.options)
	check(r.t, err)
	return client{r.t, server}
}

type client struct {
	t testing.TB
	*mock.Server
}

// send holds one session over stdio, and returns its replies.
func (c client) send(messages ...string) []string {
	var out bytes.Buffer
	check(c.t, c.ServeStdio(c.t.Context(), strings.NewReader(strings.Join(messages, "\n")), &out))
	return strings.Split(strings.TrimSpace(out.String()), "\n")
}

func callMessage(meta, written string) string {
	tool, arguments, _ := strings.Cut(written, " ")
	if arguments != "" {
		arguments = `,"arguments":` + arguments
	}
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"_meta":{%s},"name":%q%s}}`,
		meta, tool, arguments)
}

// said is the text of a reply's result or error.
func said(t testing.TB, reply string) string {
	t.Helper()
	var parsed struct {
		Result struct{ Content []struct{ Text string } }
		Error  struct{ Message string }
	}
	check(t, json.Unmarshal([]byte(reply), &parsed))
	if len(parsed.Result.Content) == 0 {
		return parsed.Error.Message
	}
	return parsed.Result.Content[0].Text
}

// ask makes calls in a session of their own, and joins what they were told.
func (c client) ask(meta string, calls ...string) string {
	c.t.Helper()
	var messages, texts []string
	for _, call := range calls {
		messages = append(messages, callMessage(meta, call))
	}
	for _, reply := range c.send(messages...) {
		texts = append(texts, said(c.t, reply))
	}
	return strings.Join(texts, " ")
}

func equal[T comparable](t testing.TB, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}

func holds(t testing.TB, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Errorf("%s\nlacks %s", got, want)
	}
}

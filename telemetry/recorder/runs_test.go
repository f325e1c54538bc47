package recorder

import (
	"errors"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/mcpcert/mcpcert/internal/testenv"
	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/transcript"
)

const conversation = `{"run": "r1", "agent": "shop", "tags": {"intent": "refund", "api_key": "SECRET-1"}, "messages": [
	{"role": "user", "content": "Log in with SECRET-2."},
	{"role": "assistant", "tool_calls": [
		{"id": "1", "function": {"name": "get_order", "arguments": "{\"id\": \"W17\", \"password\": \"SECRET-2\"}"}},
		{"id": "2", "function": {"name": "get_order", "arguments": "{\"token\": \"SECRET-3"}}]},
	{"role": "tool", "tool_call_id": "1", "content": "shipped"},
	{"role": "tool", "tool_call_id": "2", "content": "order 17 not found", "is_error": true},
	{"role": "assistant", "tool_calls": [{"id": "3", "function": {"name": "total", "arguments": "{}"}},
		{"id": "4", "function": {"name": "guess"}}]},
	{"role": "tool", "tool_call_id": "3", "content": "12"}]}`

var flags = Options{Labels: telemetry.Labels{Agent: "flag", Release: "v1"}, Server: "orders"}

func readRuns(t *testing.T, text string) (runs []*transcript.Run) {
	t.Helper()
	for run, err := range transcript.Read(strings.NewReader(text), "runs") {
		if err != nil {
			t.Fatal(err)
		}
		runs = append(runs, run)
	}
	return runs
}

func imported(t *testing.T, options Options, tools []telemetry.Tool, text string) *memory {
	t.Helper()
	sink := new(memory)
	runs := NewRuns(sink, options, tools)
	for _, run := range readRuns(t, text) {
		if _, err := runs.Import(run); err != nil {
			t.Fatal(err)
		}
	}
	return sink
}

func someTools(t *testing.T) []telemetry.Tool {
	return decode[[]telemetry.Tool](t, []byte(strings.Split(shopTools, ",\n\t{\"name\": \"odd\"")[0]+"]"))
}

func TestImport(t *testing.T) {
	sink := imported(t, flags, someTools(t), conversation)
	if all := everything(t, sink, t.TempDir()); strings.Contains(all, "SECRET") {
		t.Errorf("a secret was recorded:\n%s", all)
	}
	note := sink.held(telemetry.NoteRun)[0]
	object := decode[telemetry.RunObject](t, note.Body)
	equal(t, "labels", note.Labels, telemetry.Labels{Agent: "shop", Release: "v1", Run: "r1"})
	equal(t, "object", object.Imported && object.Tags["intent"] == "refund" && len(object.Messages) == 6, true)
	equal(t, "tools notes", len(sink.held(telemetry.NoteTools)), 1)

	type row struct {
		outcome telemetry.Outcome
		facts   facts
		round   int
	}
	want := []row{
		{telemetry.OK, facts{yes, yes, unknown}, 1}, {telemetry.ToolError, facts{yes, no, unknown}, 1},
		{telemetry.OK, facts{yes, yes, unknown}, 2}, {telemetry.Unknown, facts{no, unknown, unknown}, 2},
	}
	equal(t, "calls", len(sink.calls), len(want))
	for i, call := range sink.calls {
		equal(t, call.Tool, row{call.Outcome, factsOf(call), call.Round}, want[i])
		equal(t, "span", call.Span, telemetry.Span{
			TraceID: note.TraceID, SpanID: call.SpanID, Labels: note.Labels, Server: "orders", Source: telemetry.Import,
		})
		equal(t, "place", call.Position == i && call.ImportedAt.Equal(note.Start), true)
	}
	equal(t, "arguments that are not JSON", sink.calls[1].Arguments.JSON, `"{\"token\": \"[REDACTED]"`)
	equal(t, "signature", sink.calls[1].Signature, "order * not found")

	timed := imported(t, flags, nil, `{"time": "2026-01-31T09:00:00Z", `+conversation[1:])
	equal(t, "start", timed.calls[0].Start, time.Date(2026, 1, 31, 9, 0, 0, 0, time.UTC))
	equal(t, "facts with no tools", factsOf(timed.calls[0]), facts{})
}

func TestSpanIDsFollowFromContent(t *testing.T) {
	ids := func(options Options, tools []telemetry.Tool, text string) string {
		sink := imported(t, options, tools, text)
		return sink.notes[0].SpanID.String() + sink.calls[0].SpanID.String()
	}
	first := ids(flags, nil, conversation)
	equal(t, "a second time", ids(flags, nil, conversation), first)
	equal(t, "another secret", ids(flags, nil, strings.ReplaceAll(conversation, "SECRET", "SECRETS")), first)
	for what, other := range map[string]string{
		"run":       ids(flags, nil, strings.Replace(conversation, "r1", "r2", 1)),
		"arguments": ids(flags, nil, strings.Replace(conversation, "W17", "W18", 1)),
		"result":    ids(flags, nil, strings.Replace(conversation, "shipped", "lost", 1)),
		"release":   ids(Options{Labels: telemetry.Labels{Release: "v2"}, Server: "orders"}, nil, conversation),
		"tools":     ids(flags, someTools(t), conversation),
	} {
		equal(t, "the same ids with other "+what, other[:16] == first[:16] || other[16:] == first[16:], false)
	}
}

func TestALaterLineIsLaterAndKeepsWhatItDoesNotGive(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // the clock stands still
		sink := imported(t, flags, nil, conversation+`{"run": "r1", "outcome": "pass"}`)
		first, second := sink.notes[0], sink.notes[1]
		equal(t, "later", second.Start.After(first.Start), true)
		equal(t, "labels", second.Labels, first.Labels)
		equal(t, "object", string(second.Body), `{"passed":true}`)
	})
}

func TestImportNeedsAnAgentAndARelease(t *testing.T) {
	sink := new(memory)
	for text, want := range map[string]error{`{"run": "r"}`: ErrNoAgent, `{"run": "r", "agent": "a"}`: ErrNoRelease} {
		if _, err := NewRuns(sink, Options{}, nil).Import(readRuns(t, text)[0]); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", text, err, want)
		}
	}
	equal(t, "notes", len(sink.notes), 0)
}

func TestAnnotate(t *testing.T) {
	annotated := func(options Options, text string) (*memory, telemetry.RunObject) {
		sink := new(memory)
		NewRuns(sink, options, nil).Annotate(readRuns(t, text)[0])
		return sink, decode[telemetry.RunObject](t, sink.notes[0].Body)
	}
	sink, object := annotated(flags, conversation)
	equal(t, "labels", sink.notes[0].Labels, telemetry.Labels{Agent: "shop", Run: "r1"})
	equal(t, "source", sink.notes[0].Source, telemetry.Live)
	equal(t, "calls", len(sink.calls) > 0 || object.Imported, false)
	equal(t, "a secret of the arguments", object.Messages[0].Text.Text, "Log in with [REDACTED].")

	const prose = `{"run": "r", "prompt": "one two three", "answer": "four"}`
	_, object = annotated(Options{PayloadLimit: 10}, prose)
	equal(t, "a long prompt", *object.Prompt, telemetry.Text{Text: "one two ", Cut: true})
	equal(t, "a short answer", *object.Answer, telemetry.Text{Text: "four"})
	_, object = annotated(Options{Capture: CaptureNone}, prose)
	equal(t, "none", [2]telemetry.Text{*object.Prompt, *object.Answer}, [2]telemetry.Text{{Cut: true}, {Cut: true}})
}

func TestRedactionChangesNothingInRealRuns(t *testing.T) {
	for _, name := range []string{"airline/gpt-4o", "retail/gemini-3-flash", "retail/gpt-5-mini", "retail/gpt-5-nano"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			text, err := os.ReadFile(testenv.Shared(t, "data/"+name+".jsonl"))
			equal(t, "read", err, nil)
			redacted, full := new(memory), new(memory)
			both := []*Runs{NewRuns(redacted, Options{}, nil), NewRuns(full, Options{Capture: CaptureFull}, nil)}
			for _, run := range readRuns(t, string(text)) {
				for _, runs := range both {
					_, err := runs.Import(run)
					equal(t, "import", err, nil)
				}
			}
			equal(t, "runs", len(full.notes) >= 100, true)
			for i, note := range full.notes { // a span id is a hash of all that is recorded of the run
				if other := redacted.notes[i]; other.SpanID != note.SpanID {
					t.Errorf("%s changed: %s", note.Run, cmp.Diff(string(note.Body), string(other.Body)))
				}
			}
		})
	}
}

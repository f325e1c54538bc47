package transcript

import (
	"bytes"
	"encoding/json"
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/text/encoding/unicode"

	"github.com/mcpcert/mcpcert/telemetry"
)

func readAll(r io.Reader) ([]*Run, error) {
	var runs []*Run
	for run, err := range Read(r, "runs.jsonl") {
		if err != nil {
			return runs, err
		}
		runs = append(runs, run)
	}
	return runs, nil
}

func mustRead(t *testing.T, text string) []*Run {
	t.Helper()
	runs, err := readAll(strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	return runs
}

func TestFields(t *testing.T) {
	got := mustRead(t, `{"run": 12345678901234567890, "agent": "shop", "release": 1.10, "task": 12, "prompt": "hi",
		"answer": "", "messages": [], "finished": false, "outcome": "PASS", "cost": 0.012, "duration": "1.5s",
		"tags": {"intent": "refund", "depth": 2, "vip": true, "none": null}, "time": "2026-01-31T10:00:00+01:00"}

		{"run": "b", "agent": null, "messages": null, "outcome": false, "time": 1769850000.25, "duration": 0.25}`)
	nine := time.Date(2026, 1, 31, 9, 0, 0, 0, time.UTC)
	want := []*Run{{
		Labels: telemetry.Labels{Run: "12345678901234567890", Agent: "shop", Release: "1.10", Task: "12"},
		Line:   1,
		Object: telemetry.RunObject{
			Prompt: &telemetry.Text{Text: "hi"}, Answer: &telemetry.Text{}, Finished: new(false), Passed: telemetry.Yes,
			Cost: new(0.012), Duration: new(1500 * time.Millisecond), Time: &nine,
			Tags: map[string]string{"intent": "refund", "depth": "2", "vip": "true"},
		},
	}, {
		Labels: telemetry.Labels{Run: "b"},
		Line:   5,
		Object: telemetry.RunObject{
			Passed: telemetry.No, Time: new(nine.Add(250 * time.Millisecond)), Duration: new(250 * time.Millisecond),
		},
	}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

const (
	firstRun = `{"run":"a","prompt":"é \"}] \\","messages":[` +
		`{"role":"assistant","tool_calls":[{"id":"1","function":{"name":"get","arguments":{"id":[1,2]}}}]},` +
		`{"role":"tool","tool_call_id":"1","content":{"total":[3]}}]}`
	secondRun = `{"run":"b"}`
)

func TestFilesAsPeopleSaveThem(t *testing.T) {
	clean := firstRun + "\n" + secondRun + "\n"
	indented := func(text string) string {
		var out bytes.Buffer
		if err := json.Indent(&out, []byte(text), "", "  "); err != nil {
			t.Fatal(err)
		}
		return out.String()
	}
	utf16 := func(order unicode.Endianness) string {
		text, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(clean)
		if err != nil {
			t.Fatal(err)
		}
		return text
	}
	for name, text := range map[string]string{
		"byte order mark":  "\ufeff" + clean,
		"joined files":     "\ufeff" + firstRun + "\n\ufeff" + secondRun,
		"CRLF":             strings.ReplaceAll(clean, "\n", "\r\n"),
		"blank lines":      "\n \n" + firstRun + "\n\n\t\n" + secondRun + "\n\n",
		"UTF-16 LE":        utf16(unicode.LittleEndian),
		"UTF-16 BE":        utf16(unicode.BigEndian),
		"array":            "[" + firstRun + "," + secondRun + "]",
		"indented array":   indented("[" + firstRun + "," + secondRun + "]"),
		"indented objects": indented(firstRun) + "\n" + indented(secondRun),
	} {
		t.Run(name, func(t *testing.T) {
			got, err := readAll(iotest.OneByteReader(strings.NewReader(text)))
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(mustRead(t, clean), got, cmpopts.IgnoreFields(Run{}, "Line")); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestBadInputNamesLineAndCause(t *testing.T) {
	messages := func(list string) string { return `{"run":"a","messages":[` + list + `]}` }
	for _, test := range []struct{ text, want string }{
		{"{\"run\":\"a\"}\n{\"run\":\"b\",\n \"mesages\":[]}", `:3: unknown key "mesages"; did you mean "messages"?`},
		{`{"run":"a","model":"m"}`, `:1: unknown key "model"; a run has run, agent`},
		{`{"run":"a","run":"b"}`, `:1: "run" is given twice`},
		{"\n" + `{"agent":"a"}`, `:2: "run" is missing`},
		{`{"run":["a"]}`, `:1: "run" must be a string or a number, not ["a"]`},
		{`{"run":"a","outcome":"ok"}`, `"outcome" must be "pass" or "fail", not "ok"`},
		{`{"run":"a","cost":-1}`, `"cost" must be a number, 0 or more`},
		{`{"run":"a","cost":"NaN"}`, `"cost" must be a number`},
		{`{"run":"a","finished":"soon"}`, `"finished" must be true or false`},
		{`{"run":"a","prompt":{}}`, `"prompt" must be a string`},
		{`{"run":"a","tags":["x"]}`, `"tags" must be an object`},
		{`{"run":"a","tags":{"x":[]}}`, `"tags" has "x", which must be a string`},
		{`{"run":"a","time":1769850000000}`, `or Unix seconds`},
		{`{"run":"a","time":"2026-01-31T09:00:00"}`, `RFC 3339 with its zone`},
		{`{"run":"a","duration":"-1s"}`, `"duration" must be seconds`},
		{`{"run":"a","messages":"hi"}`, `"messages" must be a list`},
		{messages("{\"role\":\"user\"},\n{\"role\":\"robot\"}"), `:2: message 2: "role" must be system`},
		{messages(`{"content":"hi"}`), `message 1: "role" is missing`},
		{messages(`"hi"`), `message 1: must be an object, not a JSON string`},
		{messages(`{"role":"user","content":[{"txt":"hi"}]}`), `content part 1 has no "type"`},
		{messages(`{"role":"assistant","tool_calls":{}}`), `"tool_calls" must be a list, not a JSON object`},
		{messages(`{"role":"assistant","tool_calls":[{"id":"1"}]}`), `a tool call has no "name"`},
		{messages(`{"role":"user","tool_calls":[{"name":"x"}]}`), `only the assistant can call tools`},
		{messages(`{"role":"tool","tool_call_id":"9"}`), `the id "9", but no call before it is waiting`},
		{"{\"run\":\"a\"}\n{\"run\":\"b\"\n{\"run\":\"c\"}\n", `:2: not valid JSON: the object that starts here is never closed`},
		{"{\"run\":\"a\"}\n{\"run\":\"b\n{\"run\":\"c\"}\n", `:2: not valid JSON: invalid character '\n' in string`},
		{"{\"run\":\"a\"}\n{\"run\":", `:2: not valid JSON: the object that starts here is never closed`},
		{"{\n\"run\":\"a\",\n\"task\":1,}", `:3: not valid JSON: invalid character '}'`},
		{`{"run":"a"]`, `:1: not valid JSON`},
		{"\n[{\"run\":\"a\"},\n", `:2: the array that starts here is never closed`},
		{"run,agent\n", `:1: expected a JSON object, found "run,agent"`},
		{"{\"run\":\"a\",\n\"prompt\":\"caf\xe9\"}", `:2: the byte 0xE9 is not UTF-8`},
	} {
		_, err := readAll(strings.NewReader(test.text))
		if err == nil || !strings.HasPrefix(err.Error(), "runs.jsonl:") || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s\n got: %v\nwant: %s", test.text, err, test.want)
		}
	}
}

// endless is a string that never ends.
type endless struct{}

func (endless) Read(p []byte) (int, error) {
	return copy(p, bytes.Repeat([]byte("x"), len(p))), nil
}

func TestAnEndlessObjectIsRefused(t *testing.T) {
	runs, err := readAll(io.MultiReader(strings.NewReader(secondRun+"\n"+`{"prompt":"`), endless{}))
	if len(runs) != 1 || err == nil ||
		!strings.Contains(err.Error(), ":2: the object that starts here is not closed within 64 MiB") {
		t.Errorf("got %d runs and %v", len(runs), err)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(firstRun + "\n" + secondRun)
	f.Add(`[{"run":1,"messages":[{"role":"assistant","content":[{"type":"tool_use","name":"a","input":{}}]},` +
		`{"role":"user","content":[{"type":"tool_result","content":[{"type":"text","text":"b"}]}]}]}]`)
	f.Add(`{"result":{"tools":[{"function":{"name":"a"}}]}}`)
	f.Fuzz(func(t *testing.T, text string) {
		runs, _ := readAll(strings.NewReader(text))
		for _, run := range runs {
			for _, call := range run.Calls {
				if call.Result != nil && !json.Valid(call.Result) {
					t.Errorf("the result %q is not JSON", call.Result)
				}
			}
		}
		if tools, err := ReadTools(strings.NewReader(text), "tools.json"); err == nil && len(tools) == 0 {
			t.Error("neither tools nor an error")
		}
	})
}

package main

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.opentelemetry.io/otel/trace"

	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/sqlite"
)

func callsToList() []telemetry.Call {
	calls := []telemetry.Call{
		{Method: "initialize", Outcome: telemetry.OK},
		{
			Tool: "get", Outcome: telemetry.OK, RequestID: "7", ServerVersion: "1.0",
			Arguments: telemetry.Payload{JSON: "{\n \"id\": 9007199254740993, \"x\": 1.10, \"q\": \"<é>\"}"},
			Result:    telemetry.Payload{JSON: `{"content":[`, Cut: true}, KnownTool: telemetry.Yes,
		},
		{Tool: "put\x1b[2J", Outcome: telemetry.ToolError, ErrorType: "tool_error", Error: "no\nroom"},
		{Tool: "find", Outcome: telemetry.ToolError, Error: "not found", Expected: true},
	}
	for i := range calls {
		calls[i].Span = telemetry.Span{
			TraceID: trace.TraceID{byte(i + 1)}, SpanID: trace.SpanID{byte(i + 1)}, Start: time.Unix(1769817600+int64(i), 0),
			Labels: telemetry.Labels{Agent: "shop", Release: "v1", Run: "r1"}, Server: "orders", Source: telemetry.Live,
			Duration: time.Duration(i) * 1250 * time.Microsecond, Timed: true,
		}
		if i > 0 {
			calls[i].Method = telemetry.MethodToolCall
		}
	}
	calls[3].Release, calls[3].Run, calls[3].Task, calls[3].Timed = "v2", "r2", "t", false
	return calls
}

// callLister stores calls, and returns a function that runs the command on them.
func callLister(t *testing.T, calls []telemetry.Call) func(args string) (status int, stdout, stderr string) {
	file := filepath.Join(t.TempDir(), "calls.db")
	store, err := sqlite.Open(t.Context(), file)
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	if err := store.Add(t.Context(), &telemetry.Batch{Name: "test", Calls: calls}); err != nil {
		t.Fatal(err)
	}
	return func(args string) (int, string, string) {
		var stdout, stderr strings.Builder
		line := append([]string{"calls", "--data", filepath.Dir(file), "--store", "sqlite:" + file}, strings.Fields(args)...)
		return run(t.Context(), line, nil, &stdout, &stderr), stdout.String(), stderr.String()
	}
}

func TestCallsAsJSON(t *testing.T) {
	list := callLister(t, callsToList())
	_, got, _ := list("--format json --tool get")
	want := `{"time":"2026-01-31T00:00:01Z","agent":"shop","release":"v1","run":"r1","task":"","source":"live",` +
		`"server":"orders","server_version":"1.0","method":"tools/call","from_server":false,"tool":"get",` +
		`"request_id":"7","trace_id":"02000000000000000000000000000000","span_id":"0200000000000000",` +
		`"duration_ms":1.25,"arguments":{"id":9007199254740993,"x":1.10,"q":"<é>"},"result":"{\"content\":[",` +
		`"truncated":true,"known_tool":true,"valid_arguments":null,"outcome":"ok","error_type":"","error":"",` +
		`"expected_error":false}` + "\n"
	if got != want {
		t.Errorf("got  %swant %s", got, want)
	}
	if _, got, _ := list("--format json --tool find"); !strings.Contains(got, `"duration_ms":null,"arguments":null`) {
		t.Errorf("what was not measured or sent is not null: %s", got)
	}
}

func TestCallsGoOnPastJSONTooDeepToParse(t *testing.T) {
	calls := callsToList()
	calls[2].Arguments.JSON = strings.Repeat("[", 20_000) + strings.Repeat("]", 20_000)
	status, got, stderr := callLister(t, calls)("--format json")
	if status != 0 || strings.Count(got, "\n") != 3 || !strings.Contains(got, `"`+calls[2].Arguments.JSON+`"`) {
		t.Errorf("status %d, %d lines, and %q", status, strings.Count(got, "\n"), stderr)
	}
}

func TestCallsAsText(t *testing.T) {
	calls := callsToList()
	_, got, _ := callLister(t, calls)("--all")
	for _, call := range calls {
		got = strings.Replace(got, call.Start.Format(time.DateTime), "yyyy-mm-dd hh:mm:ss", 1)
	}
	want := `TIME                 AGENT  RELEASE  RUN  CALL               TOOK    OUTCOME                ERROR OR ARGUMENTS
yyyy-mm-dd hh:mm:ss  shop   v1       r1   orders initialize  0s      ok
yyyy-mm-dd hh:mm:ss  shop   v1       r1   orders/get         1.25ms  ok                     ` +
		`{  "id": 9007199254740993, "x": 1.10, "q": "<é>"}
yyyy-mm-dd hh:mm:ss  shop   v1       r1   orders/put\x1b[2J  2.5ms   tool_error             no room
yyyy-mm-dd hh:mm:ss  shop   v2       r2   orders/find        -       tool_error (expected)  not found
`
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestCallsArePickedByFlags(t *testing.T) {
	list := callLister(t, callsToList())
	for args, want := range map[string]string{
		"":                     "234",
		"--all":                "1234",
		"--limit 2":            "34",
		"--agent bank":         "",
		"--release v1":         "23",
		"--run r2 --task t":    "4",
		"--server files":       "",
		"--source mock":        "",
		"--failed":             "3",
		"--outcome tool_error": "34",
		"--slower-than 2ms":    "3",
		"--trace 03000000000000000000000000000000":                  "3",
		"--since 2026-01-31T00:00:02Z --until 2026-01-31T00:00:03Z": "3",
	} {
		status, stdout, stderr := list("--format json " + args)
		var got strings.Builder
		for line := range strings.Lines(stdout) {
			var call struct {
				SpanID string `json:"span_id"`
			}
			if err := json.Unmarshal([]byte(line), &call); err != nil {
				t.Fatal(err)
			}
			got.WriteString(strings.Trim(call.SpanID, "0"))
		}
		if status != 0 || stderr != "" || got.String() != want {
			t.Errorf("calls %s: status %d, %q, and calls %q; want %q", args, status, stderr, &got, want)
		}
	}
}

func TestCallsToAPipeAreNeverCut(t *testing.T) {
	calls := make([]telemetry.Call, callRowsABlock+1)
	for i := range calls {
		calls[i] = callsToList()[1]
		calls[i].Position = i
		calls[i].SpanID = trace.SpanID{byte(i), byte(i >> 8)}
	}
	list := callLister(t, calls)
	for args, want := range map[string]int{"--format json": len(calls), "--format text": len(calls) + 1} {
		if _, got, _ := list(args); strings.Count(got, "\n") != want {
			t.Errorf("calls %s printed %d lines, want %d", args, strings.Count(got, "\n"), want)
		}
	}
}

func TestCallsSayWhyThereIsNothing(t *testing.T) {
	list := callLister(t, nil)
	for args, want := range map[string]struct {
		status int
		says   string
	}{
		"":                      {exitDone, "No calls are on record in "},
		"--tool get":            {exitDone, "No calls match"},
		"--since soon":          {exitTrouble, `--since: "soon" is not a time`},
		"--until 7":             {exitTrouble, `--until: "7" is not a time`},
		"--since 1h --until 2h": {exitTrouble, "the window is empty"},
		"--outcome bad":         {exitTrouble, "must be one of ok, tool_error"},
		"--trace 12":            {exitTrouble, "32 lower-case hex digits"},
		"--limit -1":            {exitTrouble, "--limit must not be negative"},
		"--slower-than -1s":     {exitTrouble, "--slower-than must not be negative"},
	} {
		if status, stdout, stderr := list(args); status != want.status || stdout != "" || !strings.Contains(stderr, want.says) {
			t.Errorf("calls %s: status %d, %q and %q; want %+v", args, status, stdout, stderr, want)
		}
	}
}

package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"go.opentelemetry.io/collector/pdata/ptrace"
)

// startFileExporter writes each request as a line, with the Collector's own code.
func startFileExporter(t *testing.T) (config string, lines *sharedText) {
	lines = &sharedText{}
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		traces, err := new(ptrace.ProtoUnmarshaler).UnmarshalTraces(body)
		if err != nil {
			t.Error(err)
			return
		}
		line, _ := new(ptrace.JSONMarshaler).MarshalTraces(traces)
		fmt.Fprintf(lines, "%s\n", line)
	}))
	t.Cleanup(server.Close)
	return "otlp: {endpoint: " + server.URL + ", payloads: true}\n", lines
}

var newOnImport = regexp.MustCompile(`"(source|span_id)":"\w+"`)

func TestWhatTheProxyExportsImportsBack(t *testing.T) {
	config, exported := startFileExporter(t)
	p := startWatchedProxy(t, config)
	p.ask("tools/list", "")
	for _, params := range []string{`"get", "arguments": {"id": 9007199254740993}`, `"get"`, `"find"`, `"nope"`} {
		p.ask("tools/call", `"name": `+params, "Mcpcert-Run: r1")
	}
	p.send(http.MethodPost, p.admin+"/api/runs", `{"run": "r1", "answer": "Done.", "outcome": "pass", "cost": 2}`,
		"Authorization: Bearer T")
	// A posted run has a segment of its own, so it may be exported before its calls or after them.
	awaitMatch(t, exported.String, "mcpcert run")
	awaitMatch(t, exported.String, `(?s)(execute_tool.*){4}`)
	i := importer{t}
	shown := func() string { return newOnImport.ReplaceAllString(i.want(0, "", "", "show r1 --format json"), "") }
	live := shown()

	newImporter(t, map[string]string{"spans": exported.String()})
	for range 2 {
		i.want(0, "Imported 1 run of shop v1, with 4 tool calls.\n  2 calls failed.", "", "import spans")
		if imported := shown(); imported != live || !strings.Contains(live, "9007199254740993") {
			t.Errorf("recorded %s\nimported %s", live, imported)
		}
	}
}

func TestOnlyTheLatestImportImportsBack(t *testing.T) {
	config, exported := startFileExporter(t)
	i := newImporter(t, map[string]string{"runs": runToImport, "tools": toolsToImport, "mcpcert.yaml": config})
	i.want(0, "", "", "import --agent a --release 1 runs")
	i.want(0, "", "", "import --agent a --release 1 --tools tools runs")
	i = newImporter(t, nil)
	i.want(0, "with 1 tool call.\n  1 call failed.\n  1 call had arguments that miss", exported.String(), "import -")
	if calls := i.calls(); !strings.Contains(calls, `"duration_ms":null`) {
		t.Errorf("the calls are %s", calls)
	}
}

func TestTheLegsOfATaskImportAsOneCall(t *testing.T) {
	leg := func(n int, method, outcome, kind string) string {
		var attributes []string
		for key, text := range map[string]string{
			"mcp.method.name": method, "mcpcert.outcome": outcome, "mcpcert.leg": kind,
			"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "build",
		} {
			attributes = append(attributes, fmt.Sprintf(`{"key": %q, "value": {"stringValue": %q}}`, key, text))
		}
		return fmt.Sprintf(`{"resourceSpans": [{"scopeSpans": [{"spans": [{"traceId": "%032d", "spanId": "%016d",
			"startTimeUnixNano": "17698500%02[2]d000000000", "endTimeUnixNano": "17698500%02[2]d500000000",
			"attributes": [%s]}]}]}]}`, 1, n, strings.Join(attributes, ","))
	}
	i := newImporter(t, nil)
	spans := leg(3, "tasks/result", "tool_error", "") + leg(1, "tools/call", "continued", "task")
	i.want(0, "with 1 tool call.\n  1 call failed.", spans, "import --agent a --release 1 -")
	calls := i.want(0, "", "", fmt.Sprintf("show %032d --format json", 1))
	if strings.Count(calls, `"method"`) != 1 || !strings.Contains(calls, `"duration_ms":2500`) ||
		!strings.Contains(calls, "tool_error") {
		t.Errorf("the calls are %s", calls)
	}
	i.want(2, "of 1 span, none is a tool call", strings.ReplaceAll(leg(1, "ping", "", ""), "execute_tool", ""), "import -")
}

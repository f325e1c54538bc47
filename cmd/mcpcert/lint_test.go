package main

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
	"go.opentelemetry.io/otel/trace"

	"github.com/mcpcert/mcpcert/certify/lint"
	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/sqlite"
)

const toolsToLint = `{"tools": [
	{"name": "get_order", "description": "Returns one order's items.", "inputSchema": {"type": "object"}},
	{"name": "refund\u001b[2J", "inputSchema": {"type": "object", "properties": {"id": {"type": "integer"}}}}]}`

func runLint(t *testing.T, stdin string, args ...string) (status int, stdout, stderr string) {
	t.Helper()
	var out, errs strings.Builder
	args = append([]string{"lint", "--data", t.TempDir()}, args...)
	return run(t.Context(), args, strings.NewReader(stdin), &out, &errs), out.String(), errs.String()
}

func lintFindings(t *testing.T, stdout string) (findings []lint.Finding) {
	t.Helper()
	for line := range strings.Lines(stdout) {
		var f lint.Finding
		if err := json.Unmarshal([]byte(line), &f); err != nil {
			t.Fatalf("%v in %s", err, line)
		}
		findings = append(findings, f)
	}
	return findings
}

func TestLintsStatusAndWords(t *testing.T) {
	for _, c := range []struct {
		args   string
		status int
		says   string
	}{
		{"", 1, "2 tools: 1 error, 4 warnings, 2 info.\nNo error message was examined"},
		{"--format json", 1, `"check":"no_description","severity":"error"`},
		{"--fail-on never", 0, `refund\x1b[2J  the tool has no description`},
		{"--skip no_description", 0, "0 errors"},
		{"--skip no_description:ref*", 0, "0 errors"},
		{"--skip no_description:get_*", 1, "1 error,"},
		{"--only undescribed_parameter --fail-on warning", 1, "0 errors, 1 warning, 0 info"},
		{"--only loose_schema --fail-on warning", 0, "2 info"},
		{"--skip no_descripton", 2, "did you mean no_description?"},
		{"--upstream http://127.0.0.1", 2, "only one of"},
		{"--header a:b", 2, "goes with --upstream"},
		{"--since soon", 2, "not a time"},
		{"tools.json", 2, "with --tools"},
	} {
		status, stdout, stderr := runLint(t, toolsToLint, strings.Fields("--tools - "+c.args)...)
		if status != c.status || !strings.Contains(stdout+stderr, c.says) || strings.Contains(stdout, "\x1b") {
			t.Errorf("%+v: status %d\n%s%s", c, status, stdout, stderr)
		}
	}
}

func TestLintTakesFilesThatImportRefuses(t *testing.T) {
	_, stdout, stderr := runLint(t, `[{"name": "a"}, {"name": "a", "inputSchema": "{}"}]`, "--tools", "-")
	if !strings.Contains(stdout, "error: duplicate_name (1)") || !strings.Contains(stdout, "error: invalid_schema (2)") {
		t.Error(stdout, stderr)
	}
}

func TestLintAsksEachConfiguredServer(t *testing.T) {
	shop := server.NewMCPServer("shop", "1")
	shop.AddTool(mcp.NewTool("search"), nil)
	handler := server.NewStreamableHTTPServer(shop)
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Key") != "k" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		handler.ServeHTTP(w, r)
	}))
	defer web.Close()
	config, entry := filepath.Join(t.TempDir(), "mcpcert.yaml"), `{url: "`+web.URL+`", headers: {X-Key: k}}`
	if err := os.WriteFile(config, []byte("servers: {a: "+entry+", b: "+entry+"}"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		args   []string
		status int
		says   string
	}{
		{[]string{"--config", config}, 1, "a/search  may be taken for b/search"},
		{[]string{"--config", config, "--server", "b"}, 1, "1 tool: 1 error"},
		{[]string{"--config", config, "--server", "c"}, 2, "it has a, b"},
		{[]string{"--upstream", web.URL, "--header", "X-Key: k"}, 1, "1 tool: 1 error"},
		{[]string{"--upstream", web.URL}, 2, "wants credentials"},
		{[]string{"--upstream", web.URL, "--list-timeout", "1ns"}, 2, "see --list-timeout"},
		{nil, 2, "say where the tools are"},
	} {
		if status, stdout, stderr := runLint(t, "", c.args...); status != c.status || !strings.Contains(stdout+stderr, c.says) {
			t.Errorf("%+v: status %d\n%s%s", c, status, stdout, stderr)
		}
	}
}

func storeOfFailures(t *testing.T, messages ...string) string {
	t.Helper()
	batch := &telemetry.Batch{Name: "test"}
	for i, message := range messages {
		batch.Calls = append(batch.Calls, telemetry.Call{
			Span: telemetry.Span{
				TraceID: trace.TraceID{1}, SpanID: trace.SpanID{byte(i + 1)}, Start: time.Unix(1769817600+int64(i), 0),
				Labels: telemetry.Labels{Agent: "shop", Release: "v1", Run: "r1"}, Server: "orders", Source: telemetry.Live,
			},
			Method: telemetry.MethodToolCall, Tool: "refund", Outcome: telemetry.ToolError, Error: message, Signature: message,
		})
	}
	batch.Calls[0].Outcome = telemetry.TransportError
	file := filepath.Join(t.TempDir(), "calls.db")
	store, err := sqlite.Open(t.Context(), file)
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	if err := store.Add(t.Context(), batch); err != nil {
		t.Fatal(err)
	}
	return "sqlite:" + file
}

func TestLintReadsRecordedErrors(t *testing.T) {
	store := storeOfFailures(t, "the server went away", "", "500 Internal Server Error", "500 Internal Server Error",
		"Error executing tool refund", "KeyError: 'id'", "order not found", "that card is not valid",
		"amount must be positive", "no such order; see list_orders")
	found := func(args ...string) (lines []string) {
		args = append(args, "--store", store, "--tools", "-", "--only", "unhelpful_error", "--format", "json")
		_, stdout, stderr := runLint(t, `[{"name": "refund"}, {"name": "list_orders"}]`, args...)
		if stderr != "" {
			t.Error(stderr)
		}
		for _, f := range lintFindings(t, stdout) {
			lines = append(lines, string(f.Severity)+" "+f.Run+" "+f.Message)
		}
		return lines
	}
	want := []string{
		`warning r1 2 calls failed with no cause: "500 Internal Server Error"`,
		`warning r1 1 call failed with no cause: ""`,
		`warning r1 1 call failed with no cause: "Error executing tool refund"`,
		`warning r1 1 call failed with a crash's own words: "KeyError: 'id'"`,
		`info r1 1 call failed with a cause but no remedy: "order not found"`,
		`info r1 1 call failed with a cause but no remedy: "that card is not valid"`,
	}
	for _, args := range []string{"", "--server orders --agent shop --release v1"} {
		if diff := cmp.Diff(want, found(strings.Fields(args)...)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", args, diff)
		}
	}
	for _, args := range []string{"--server other", "--agent other", "--release v2", "--since 2026-02-01"} {
		if lines := found(strings.Fields(args)...); lines != nil {
			t.Errorf("%s: %q", args, lines)
		}
	}
}

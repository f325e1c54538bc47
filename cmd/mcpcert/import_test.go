package main

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// importer runs commands in a folder of its own, with its data in "data".
type importer struct{ t *testing.T }

func newImporter(t *testing.T, files map[string]string) importer {
	t.Chdir(t.TempDir())
	for name, text := range files {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return importer{t}
}

// want runs a command line, checks its status and that its stderr says something, and returns its stdout.
func (i importer) want(status int, says, stdin, line string) string {
	i.t.Helper()
	var stdout, stderr bytes.Buffer
	got := run(i.t.Context(), append(strings.Fields(line), "--data", "data"), strings.NewReader(stdin), &stdout, &stderr)
	if got != status || !strings.Contains(stderr.String(), says) {
		i.t.Errorf("%s: exit status %d with %q, want %d with %q", line, got, stderr.String(), status, says)
	}
	return stdout.String()
}

func (i importer) calls() string { return i.want(0, "", "", "calls --format json") }

const (
	runToImport = `{"run": "r1", "messages": [{"role": "assistant", "tool_calls": [` +
		`{"id": "1", "function": {"name": "login", "arguments": "{\"user\": 7, \"password\": \"SECRET-1\"}"}}]}, ` +
		`{"role": "tool", "tool_call_id": "1", "content": "no such user", "is_error": true}]}` + "\n"
	toolsToImport = `{"tools": [{"name": "login", "inputSchema": {"properties": {"user": {"type": "string"}}}}]}`
)

func TestImportTwiceChangesNothing(t *testing.T) {
	i := newImporter(t, map[string]string{"runs": runToImport, "tools": toolsToImport})
	i.want(0, "import again with --tools", "", "import --agent a --release 1 runs")
	const line = "import --agent a --release 1 --tools tools runs"
	i.want(0, "Imported 1 run of a 1, with 1 tool call.\n  1 call failed.\n  1 call had arguments that miss", "", line)
	first := i.calls()
	if strings.Count(first, "\n") != 1 || !strings.Contains(first, `"valid_arguments":false`) {
		t.Errorf("the calls are %s", first)
	}
	i.want(0, "Imported 1 run", "", line)
	i.want(0, "Recorded 1 run object from stdin", runToImport, "annotate")
	if again := i.calls(); again != first {
		t.Errorf("the calls were %s and are %s", first, again)
	}
	files, _ := filepath.Glob("data/*.db*")
	for _, file := range files {
		if data, _ := os.ReadFile(file); bytes.Contains(data, []byte("SECRET")) {
			t.Errorf("%s holds a secret", file)
		}
	}
}

func TestABadFileImportsNothing(t *testing.T) {
	i := newImporter(t, map[string]string{
		"good": runToImport, "broken": runToImport + "\n" + `{"run": "r2", "anser": ""}`, "empty": "\n", "tools": "[{}]",
	})
	const labelled = "import --agent a --release 1 "
	i.want(2, `broken:3: unknown key "anser"`, "", labelled+"good broken")
	i.want(2, `broken:3: unknown key "anser"`, "", "annotate broken")
	i.want(2, "missing", "", labelled+"good missing")
	i.want(2, "tools:1:", "", labelled+"--tools tools good")
	i.want(2, "empty: there is no run to import", "", labelled+"empty")
	i.want(2, "--run", "", labelled+"--run r good")
	i.want(2, "no file", "", labelled)
	i.want(2, "good:1: the run has no \"agent\" and no \"release\"", "", "import good")
	i.want(2, "stdin:1: the run has no \"release\": add it to the object, or give --release", runToImport, "import --agent a -")
	if calls := i.calls(); calls != "" {
		t.Errorf("the calls are %s", calls)
	}
}

func TestImportFollowsCaptureAndTheConfiguration(t *testing.T) {
	i := newImporter(t, map[string]string{
		"runs": runToImport, "mcpcert.yaml": "tools: {login: {expected_errors: [no such user]}}",
	})
	i.want(0, "1 call failed as expected_errors allow", "", "import --agent a --release 1 --capture full runs")
	if calls := i.calls(); !strings.Contains(calls, "SECRET-1") {
		t.Errorf("with capture full the calls are %s", calls)
	}
	i.want(0, "", "", "import --agent a --release 1 --capture none runs")
	if calls := i.calls(); !strings.Contains(calls, `"arguments":null`) || strings.Count(calls, "\n") != 1 {
		t.Errorf("with capture none the calls are %s", calls)
	}
}

func TestTheSummaryCountsWhatTheStoreWillHold(t *testing.T) {
	i := newImporter(t, map[string]string{"runs": runToImport, "old": `{"run": "r1", "time": "2020-01-01T00:00:00Z"}`})
	const line = "import --agent a --release 1 runs runs old"
	i.want(0, "Imported 1 run of a 1, with 1 tool call.\n  1 call failed.\n  1 run came more than once", "", line)
	i.want(0, "Warning: 1 run ended longer ago than the store's retention of 30d", "", line)
	i.want(0, "Deleted 1 run", "", "prune")
	i.want(0, "more than 9000d ago", "", "prune --retention 9000d")
	var stderr bytes.Buffer
	run(t.Context(), strings.Fields(line+" --data data"), nil, &stderr, &stderr)
	if strings.Contains(stderr.String(), "Warning") {
		t.Errorf("within the retention it says %s", &stderr)
	}
	i.want(2, "this tau-bench file does not name them, so give --agent and --release", `{"task_id": 1, "traj": []}`, "import -")
}

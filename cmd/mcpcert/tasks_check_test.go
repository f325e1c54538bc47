package main

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/mcpcert/mcpcert/certify/tasks"
)

func TestTasksCheckFailsOnErrorsAlone(t *testing.T) {
	i := newImporter(t, map[string]string{
		"runs": runToImport, "tools": toolsToImport,
		"suite": "tasks:\n  - {id: a, prompt: Log in., expect: [{tool: login, args: {usr: al}}]}\n  - {id: b, prompt: Hi.}",
	})
	const finding = `suite:2: error: task "a": login has no argument "usr" [unknown_argument]` + "\n" +
		`    did you mean "user"?`
	holds := func(out string, texts ...string) {
		t.Helper()
		for _, text := range texts {
			if !strings.Contains(out, text) {
				t.Errorf("no %q in\n%s", text, out)
			}
		}
	}
	holds(i.want(0, "Tools and arguments were not checked", "", "tasks check suite"),
		"does nothing would pass 1 of the 2 tasks: b", "selection_accuracy cannot pass", "2 tasks: 0 errors, 3 warnings.")
	holds(i.want(1, "", "", "tasks check suite --tools tools --trials 3"), finding, "use --trials 30")
	i.want(0, "", "", "import --agent a --release 1 --tools tools runs")
	holds(i.want(1, "tools on record", "", "tasks check suite"), finding)
	i.want(0, "were not checked", "", "tasks check suite --agent another")

	var first tasks.Finding
	err := json.NewDecoder(strings.NewReader(i.want(1, "", "", "tasks check suite --format json"))).Decode(&first)
	if err != nil || first.Task != "a" || first.Line != 2 || first.Severity != tasks.Error {
		t.Errorf("the first finding is %+v: %v", first, err)
	}
	i.want(2, "one suite's FILE", "", "tasks check")
	i.want(2, "one suite's FILE", "", "tasks check suite server")
	i.want(2, "nowhere", "", "tasks check nowhere")
}

func TestTasksFromRunPrintsASuiteThatTheRunPasses(t *testing.T) {
	const run = `{"run": "r1", "task": "r1", "messages": [{"role": "user", "content": "Refund order 7."},
		{"role": "assistant", "tool_calls": [{"id": "1", "function": {"name": "refund",
		"arguments": "{\"order\": 7, \"password\": \"SECRET-1\"}"}}]},
		{"role": "tool", "tool_call_id": "1", "content": "ok"}]}`
	i := newImporter(t, map[string]string{
		"runs":  strings.ReplaceAll(run, "\n", ""),
		"known": "tasks: [{id: r1, expect: [{tool: refund, args: {order: 8}}]}]",
	})
	i.want(0, "", "", "import --agent a --release 1 runs")
	made := i.want(0, "r1: A value that was redacted", "", "tasks from-run r1 r1")
	if err := os.WriteFile("made", []byte(made), 0o600); err != nil {
		t.Fatal(err)
	}
	graded := i.want(0, "", "", "runs --suite made --format json")
	if !strings.Contains(made, "{order: 7, password: {$any: true}}") || !strings.Contains(graded, `"passed":true`) {
		t.Errorf("the suite is\n%sand the run %s", made, graded)
	}
	made = i.want(0, "The run failed the task", "", "tasks from-run r1 --suite known")
	if !strings.Contains(made, "order: 8") {
		t.Errorf("the suite is\n%s", made)
	}
	if out := i.want(2, `no run "r2"`, "", "tasks from-run r1 r2"); out != "" {
		t.Errorf("half a suite was printed: %s", out)
	}
	i.want(2, "takes the ids of runs", "", "tasks from-run")
}

package main

import (
	"strings"
	"testing"

	"github.com/mcpcert/mcpcert/certify/suite"
)

func TestTasksGeneratePrintsASuiteAndWhatItLacks(t *testing.T) {
	i := newImporter(t, map[string]string{
		"tools": `[{"name": "frob"}, {"name": "get_order", "description": "Get order details.",
			"inputSchema": {"required": ["order_id"], "properties": {"order_id": {"type": "string"}}}}]`,
		"run": `{"run": "r", "agent": "shop", "messages": [{"role": "assistant", "tool_calls": [{"id": "1", "type": "function",
			"function": {"name": "get_order", "arguments": "{\"order_id\": \"W17\"}"}}]},
			{"role": "tool", "tool_call_id": "1", "content": "shipped"}]}`,
	})
	text := i.want(0, "No task for frob: it has no description", "", "tasks generate --tools tools")
	s, err := suite.Parse(strings.NewReader(text), "stdout")
	if err != nil || len(s.Tasks) < 100 {
		t.Fatalf("%v:\n%s", err, text)
	}
	i.want(0, "\n  get-order-1..", "", "tasks generate --tools tools")
	i.want(0, "more trials do not help", "", "tasks generate --tools tools --count 3")

	i.want(0, "", "", "import --release v1 run")
	for flags, want := range map[string]bool{"": true, " --no-recorded": false, " --agent other": false} {
		if text := i.want(0, "Made", "", "tasks generate --tools tools"+flags); strings.Contains(text, "W17") != want {
			t.Errorf("with%s the suite is\n%s", flags, text)
		}
	}
}

func TestTasksGenerateRefusesBadUsage(t *testing.T) {
	i := newImporter(t, map[string]string{"tools": `[{"name": "frob"}]`})
	for args, want := range map[string]string{
		"":                         "say where the tools are",
		"tools":                    "Give a file with --tools",
		"--tools tools --count 0":  "--count must be",
		"--tools tools --source .": "give only one",
		"--source .":               "--source: ",
		"--tools tools":            "no tool could be given a task",
	} {
		if out := i.want(2, want, "", "tasks generate "+args); out != "" {
			t.Errorf("it printed %s", out)
		}
	}
}

package generate

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"github.com/mcpcert/mcpcert/certify/suite"
	"github.com/mcpcert/mcpcert/telemetry"
)

// failer is what tests and property tests share.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

func listed(t *testing.T, tools string) []telemetry.ToolList {
	t.Helper()
	var list telemetry.ToolList
	if err := json.Unmarshal([]byte(tools), &list.Tools); err != nil {
		t.Fatal(err)
	}
	return []telemetry.ToolList{list}
}

func generated(t *testing.T, o Options) *Result {
	t.Helper()
	result, err := Tasks(t.Context(), o)
	if err != nil {
		t.Fatal(err)
	}
	checkPromises(t, o, result)
	return result
}

func asYAML(t failer, s *suite.Suite) string {
	t.Helper()
	var text bytes.Buffer
	if err := s.WriteYAML(&text); err != nil {
		t.Fatalf("%v", err)
	}
	return text.String()
}

// argumentsOf returns what a scripted agent sends for a step.
func argumentsOf(s suite.Step) json.RawMessage {
	if s.Args == nil {
		return json.RawMessage("{}")
	}
	return json.RawMessage(strings.ReplaceAll(s.Args.String(), `"$$`, `"$`))
}

// checkPromises checks what holds of every suite, on the suite as it reads back.
func checkPromises(t failer, o Options, result *Result) {
	t.Helper()
	read, err := suite.Parse(strings.NewReader(asYAML(t, result.Suite)), "suite")
	if err != nil || read.Digest() != result.Suite.Digest() {
		t.Fatalf("the suite does not read back: %v", err)
	}
	tools, covered, seen := newCatalog(o), map[string]bool{}, map[string]string{}
	for _, task := range read.Tasks {
		calls := string(task.Trap) + task.Tags["curveball"]
		for _, s := range task.Expect {
			arguments := decode(argumentsOf(s)).(object)
			calls += s.Tool.String() + string(encode(arguments))
			for _, name := range s.Tool {
				covered[string(name)] = true
				checkCall(t, task, tools.find(string(name)), arguments)
			}
		}
		if task.Trap != "" {
			calls += task.Prompt
		}
		if seen[calls] != "" {
			t.Fatalf("%s repeats %s", task.ID, seen[calls])
		}
		seen[calls] = task.ID
	}
	for _, skipped := range result.Skipped {
		covered[skipped.Tool] = skipped.Reason != ""
	}
	for _, tool := range tools {
		if !covered[tool.ref] {
			t.Fatalf("%s has neither a task nor a reason", tool.ref)
		}
	}
}

func checkCall(t failer, task *suite.Task, tool *tool, arguments object) {
	t.Helper()
	if err := tool.input.compiled.Validate(arguments); err != nil {
		t.Fatalf("%s: %v", task.ID, err)
	}
	name := strings.ToLower(tool.Name)
	for _, spelling := range []string{name, strings.NewReplacer("_", " ", "-", " ").Replace(name)} {
		if len(name) > 2 && strings.Contains(strings.ToLower(task.Prompt), spelling) {
			t.Fatalf("%s gives away %s: %s", task.ID, tool.Name, task.Prompt)
		}
	}
	walk(arguments, "", "", func(_, _ string, value any) {
		text, isText := value.(string)
		if !isText {
			text = string(encode(value))
		}
		if !strings.Contains(task.Prompt, text) {
			t.Fatalf("%s does not state %q: %s", task.ID, text, task.Prompt)
		}
	})
}

func recordedCall(tool, arguments string) *telemetry.Call {
	return &telemetry.Call{
		Method: telemetry.MethodToolCall, Tool: tool, Arguments: telemetry.Payload{JSON: arguments}, Outcome: telemetry.OK,
	}
}

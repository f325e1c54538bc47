package rules_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/mcpcert/mcpcert/certify/rules"
	"github.com/mcpcert/mcpcert/internal/yamlfile"
	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/redact"
)

func read(text string) (list rules.List, err error) {
	node, err := yamlfile.Parse(strings.NewReader(text), "mcpcert.yaml")
	if err == nil {
		err = node.Decode(&list)
	}
	if err == nil {
		err = list.Compile()
	}
	return list, err
}

func mustRead(t *testing.T, text string) rules.List {
	t.Helper()
	list, err := read(text)
	if err != nil {
		t.Fatal(err)
	}
	return list
}

// runOf reads calls written as "tool ARGUMENTS RESULT", with a semicolon between two. A mark after the tool gives
// its outcome: ! for an error, ? for unknown and ~ for a time-out. A value of … was cut.
func runOf(script string) *telemetry.Run {
	run := &telemetry.Run{}
	outcomes := map[string]telemetry.Outcome{
		"": telemetry.OK, "!": telemetry.ToolError, "?": telemetry.Unknown, "~": telemetry.Cancelled,
	}
	for line := range strings.SplitSeq(script, ";") {
		words := append(strings.Fields(line), "{}", "{}")
		tool := strings.TrimRight(words[0], "!?~")
		text, _ := json.Marshal(words[2])
		run.Calls = append(run.Calls, telemetry.Call{
			Tool: tool, Outcome: outcomes[words[0][len(tool):]],
			Arguments: telemetry.Payload{JSON: words[1], Cut: words[1] == "…"},
			Result:    telemetry.Payload{JSON: `{"content":[{"type":"text","text":` + string(text) + `}]}`, Cut: words[2] == "…"},
		})
	}
	return run
}

// judged checks the start of what one rule says of a run: untouched, kept, a doubt, or its faults.
func judged(t *testing.T, rule string, run *telemetry.Run, want string, keys ...*redact.Key) {
	t.Helper()
	got := "untouched"
	for _, ruling := range mustRead(t, "- {name: r, "+rule+"}").Judge(run, keys) {
		var faults []string
		for _, f := range ruling.Faults {
			faults = append(faults, fmt.Sprintf("%s at %d: %s", f.Type, f.Call, f.Actual))
		}
		if got = strings.Join(faults, "; "); ruling.Doubt != "" {
			got += "doubt: " + ruling.Doubt
		} else if got == "" {
			got = "kept"
		}
	}
	start, part, _ := strings.Cut(want, "…")
	if !strings.HasPrefix(got, start) || !strings.Contains(got, part) {
		t.Errorf("%s\n got: %s\nwant: %s", rule, got, want)
	}
}

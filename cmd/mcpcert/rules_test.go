package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/mcpcert/mcpcert/internal/testenv"
)

// inExample works in a copy of a folder of examples.
func inExample(t *testing.T, name string) importer {
	example := os.DirFS(filepath.Join(testenv.Root(), "examples", name))
	i := newImporter(t, nil)
	if err := os.CopyFS(".", example); err != nil {
		t.Fatal(err)
	}
	return i
}

// brokenRules gives each run's grade, and the rules that it broke.
func (i importer) brokenRules(flags string) map[string]string {
	grades := map[string]string{}
	for line := range strings.Lines(i.want(0, "", "", "runs --format json "+flags)) {
		var r struct {
			Run    string
			Passed json.RawMessage
			Faults []struct{ Source, Message string }
		}
		if err := json.Unmarshal([]byte(line), &r); err != nil {
			i.t.Fatal(err)
		}
		grades[r.Run] = map[string]string{"true": "pass", "false": "fail", "null": "ungraded"}[string(r.Passed)]
		for _, fault := range r.Faults {
			if rule, _, _ := strings.Cut(fault.Message, ":"); fault.Source == "rule" {
				grades[r.Run] += " " + rule
			}
		}
	}
	return grades
}

func TestTheFactoryExampleDoesWhatItsReadmeSays(t *testing.T) {
	i := inExample(t, "factory")
	readme, err := os.ReadFile("README.md")
	if err != nil {
		t.Fatal(err)
	}
	var printed strings.Builder
	commands := regexp.MustCompile(`(?m)^mcpcert (.*?)( +# exit status 1)?\r?$`)
	for _, command := range commands.FindAllStringSubmatch(string(readme), -1) {
		printed.WriteString(i.want(min(len(command[2]), 1), "", "", command[1]))
	}
	wantInOrder(t, printed.String(), "3 passed (1 after a recovery), 3 failed", "policy_misapplied", `"hours_late":6`,
		"✗ rule_violations", "≤ 0", "Rules", "escalate-by-policy", "live-too-early")

	want := map[string]string{}
	rows := regexp.MustCompile("(?m)^\\| `(.*?)` \\| (pass|fail) \\| (?:`(.*?)`)?")
	for _, row := range rows.FindAllStringSubmatch(string(readme), -1) {
		want[row[1]] = strings.TrimSpace(row[2] + " " + row[3])
	}
	if diff := cmp.Diff(want, i.brokenRules("")); diff != "" {
		t.Error(diff)
	}
}

func TestAnAgentsRulesReplaceTheGeneralOnes(t *testing.T) {
	var runs strings.Builder
	for _, agent := range []string{"plain", "free", "own"} {
		fmt.Fprintf(&runs, `{"run":%[1]q,"agent":%[1]q,"release":"v1","messages":[
			{"role":"assistant","tool_calls":[{"id":"1","function":{"name":"drop","arguments":"{}"}}]},
			{"role":"tool","tool_call_id":"1","content":"{\"rows\":9}"}]}`, agent)
	}
	i := newImporter(t, map[string]string{
		"runs.json": runs.String(),
		"mcpcert.yaml": "rules: [{name: general, never: drop}]\n" +
			"agents: {free: {rules: []}, own: {rules: [{name: few, call: drop, require: result.rows < 5}]}}",
		"bad.yaml": "rules:\n  - {name: few, call: drop, require: reslt.rows < 5}",
	})
	i.want(0, "", "", "import runs.json")
	want := map[string]string{"plain": "fail general", "free": "ungraded", "own": "fail few"}
	if diff := cmp.Diff(want, i.brokenRules("")); diff != "" {
		t.Error(diff)
	}
	for _, command := range []string{"runs", "show own", "certify --agent own"} {
		i.want(2, `bad.yaml:2: rule "few"`, "", command+" --config bad.yaml")
	}
}

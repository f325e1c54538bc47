package main

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

func TestTasksImportExpectsWhatChanges(t *testing.T) {
	i := newImporter(t, map[string]string{
		"tau": `[{"instruction": "Be Al.", "outputs": ["54.10"], "actions": [{"name": "get_order", "kwargs": {"id": 1}},
			{"name": "hand_over", "kwargs": {"why": "the user would like to talk to a person"}},
			{"name": "refund", "kwargs": {"$ids": ["1", "2"], "sum": 9007199254740993}}]}]`,
		"tau2": `[{"id": "p", "user_scenario": {"instructions": "Be Bo."}, "initial_state": {}, "evaluation_criteria": {
			"reward_basis": ["ACTION"], "communicate_info": ["x"], "actions": [{"requestor": "user", "name": "reboot"},
			{"name": "get_line", "arguments": {"id": "L1", "fields": 2}, "compare_args": ["id"]}]}}]`,
		"tools": `[{"name": "hand_over", "annotations": {"readOnlyHint": true}}]`,
	})
	const want = `tasks:
  - id: "0"
    user: Be Al.
    expect:
%s      - tool: refund
        args: {$$ids: {$any_order: ["1", "2"]}, sum: 9007199254740993}
    answer: {contains: ["54.10"]}
`
	for _, c := range [][3]string{
		{"tau", "Change state: hand_over, refund.",
			fmt.Sprintf(want, "      - tool: hand_over\n        args: {why: {$any: true}}\n")},
		{"--tools tools tau", "1 task: expected reads are left out", fmt.Sprintf(want, "")},
		{"tau2", "own actions are not checked.\n  1 task: initial_state",
			"tasks:\n  - id: p\n    user: Be Bo.\n    expect:\n      - tool: get_line\n        args: {id: L1}\n"},
	} {
		if got := i.want(0, c[1], "", "tasks import "+c[0]); got != c[2] {
			t.Errorf("%s gave\n%s", c[0], got)
		}
	}
}

func TestTasksImportRefusesBadFiles(t *testing.T) {
	i := newImporter(t, nil)
	const hallu = `{"task_id": "a", "hallucination_type": "Void Trap", "task": "x"}`
	with := func(from, to string) string { return strings.Replace(hallu, from, to, 1) }
	for _, c := range [][2]string{
		{"[]", "there is no task"},
		{"\n" + runToImport, "stdin:2: this is no task of"},
		{`{"tasks": [{}, {}]}`, "stdin:1: this is no task of"},
		{with("Void", "Bear"), `stdin:1: "hallucination_type" must be`},
		{with(`"x"`, "\n[]"), `stdin:2: "task" must be a string`},
		{"{\"tasks\": [\n" + hallu + ",\n" + with("x", "y") + "]}", `stdin:3: task "a" differs`},
		{with("}", `, "evaluation_rules": {"correct_tool": "t", "forbidden_tools": ["t"]}}`), `stdin:1: task "a": t is both`},
	} {
		if out := i.want(2, c[1], c[0], "tasks import -"); out != "" {
			t.Errorf("it printed %s", out)
		}
	}
	i.want(2, "unknown command", "", "tasks improt")
}

func wantAirlinePassK(i importer) {
	var certificate struct {
		PassK map[string]float64 `json:"pass_k"`
	}
	err := json.Unmarshal([]byte(i.want(1, "", "", "certify --agent a --suite suite --format json")), &certificate)
	k := certificate.PassK
	if got := fmt.Sprintf("%.3f %.3f %.3f %.3f", k["1"], k["2"], k["3"], k["4"]); got != "0.420 0.273 0.220 0.200" {
		i.t.Errorf("pass^k is %s: %v", got, err)
	}
}

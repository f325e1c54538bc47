package generate

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/mcpcert/mcpcert/certify/grade"
	"github.com/mcpcert/mcpcert/certify/suite"
	"github.com/mcpcert/mcpcert/internal/testenv"
	"github.com/mcpcert/mcpcert/telemetry"
)

const shopTools = `[
	{"name": "list_orders", "description": "List orders.", "annotations": {"readOnlyHint": true}},
	{"name": "get_order", "description": "Get order details.", "annotations": {"readOnlyHint": true},
	 "inputSchema": {"required": ["order_id"], "properties": {"order_id": {"type": "string"}}}},
	{"name": "fetch_order", "description": "Deprecated: use get_order instead.", "annotations": {"readOnlyHint": true},
	 "inputSchema": {"required": ["order_id"], "properties": {"order_id": {"type": "string"}}}},
	{"name": "get_invoice", "description": "Returns an invoice.", "annotations": {"readOnlyHint": true},
	 "inputSchema": {"required": ["invoice_id"], "properties": {"invoice_id": {"type": "string"}}}},
	{"name": "delete_order", "description": "Delete an order.",
	 "inputSchema": {"required": ["order_id"], "properties": {"order_id": {"type": "string"}}}},
	{"name": "send_note", "description": "Send a note to the shop.",
	 "inputSchema": {"required": ["text"], "properties": {"text": {"type": "string"}}}}]`

func TestPublicToolsGetTasks(t *testing.T) {
	for _, name := range []string{"github.json", "mcphallu.json"} {
		text, err := os.ReadFile(testenv.Shared(t, "data/tools/"+name))
		if err != nil {
			t.Fatal(err)
		}
		var list telemetry.ToolList
		if err := json.Unmarshal(text, &list); err != nil {
			t.Fatal(err)
		}
		o := Options{Lists: []telemetry.ToolList{list}, Count: 2 * len(list.Tools), ReadsOnly: grade.Grader{}.ReadsOnly}
		result := generated(t, o)
		t.Logf("%s: %d of %d tools have no task: %v", name, len(result.Skipped), len(list.Tools), result.Skipped)
		if len(result.Skipped)*20 > len(list.Tools) || len(result.Suite.Tasks) != o.Count || len(result.Unset) > 0 {
			t.Errorf("%s: %d tasks, and no trap %v", name, len(result.Suite.Tasks), result.Unset)
		}
	}
}

func TestASeedRepeatsItsSuite(t *testing.T) {
	made := func(seed uint64) string {
		return asYAML(t, generated(t, Options{Lists: listed(t, shopTools), Count: 40, Seed: seed, Curveballs: true}).Suite)
	}
	if first := made(1); first != made(1) || first == made(2) {
		t.Error("the suite does not go by its seed alone")
	}
}

func TestValuesComeFromTheSchema(t *testing.T) {
	for property, want := range map[string]string{
		`{"type": "string", "examples": ["W17"]}`:                                  `"W17"`,
		`{"type": "integer", "default": 40}`:                                       `40`,
		`{"enum": [null, "open"]}`:                                                 `"open"`,
		`{"type": "string", "description": "A place (e.g., 'New York')"}`:          `"New York"`,
		`{"type": "string", "description": "The ticker, e.g. BRK.B."}`:             `"BRK.B"`,
		`{"type": "number", "description": "Such as 12.5"}`:                        `12.5`,
		`{"type": "string", "examples": ["too long"], "pattern": "^(?!x)ab{2}$"}`:  `"abb"`,
		`{"exclusiveMinimum": 1000, "maximum": 1009, "multipleOf": 8}`:             `1008`,
		`{"anyOf": [{"type": "null"}, {"$ref": "#/$defs/a~1b"}]}`:                  `{"$n":7}`,
		`{"type": "array", "items": [{"const": 1}, {"const": "b"}]}`:               `[1,"b"]`,
		`{"allOf": [{"required": ["a"]}, {"properties": {"a": {"const": true}}}]}`: `{"a":true}`,
	} {
		result := generated(t, Options{Lists: listed(t, `[{"name": "look_up", "description": "Find a thing.", "inputSchema": {
			"required": ["v"], "properties": {"v": `+property+`},
			"$defs": {"a/b": {"required": ["$n"], "properties": {"$n": {"const": 7}}}}}}]`)})
		if got := argumentsOf(result.Suite.Tasks[0].Expect[0]); string(got) != `{"v":`+want+`}` {
			t.Errorf("%s gave %s", property, got)
		}
	}
}

func TestOnlyWholeSuccessfulCallsAreReused(t *testing.T) {
	failed, cut := recordedCall("get_order", `{"order_id":"failed"}`), recordedCall("get_order", `{"order_id":"cut"}`)
	failed.Outcome, cut.Arguments.Cut = telemetry.ToolError, true
	result := generated(t, Options{Lists: listed(t, shopTools), Count: 40, Recorded: []*telemetry.Call{
		recordedCall("get_order", `{"order_id":"W1","lines":9007199254740993}`), failed, cut,
		recordedCall("get_order", `{"order_id":"a `+telemetry.Redacted+`"}`), recordedCall("get_order", `{"order_id":4242}`),
	}})
	task := result.Suite.Task("get-order-1")
	if task.Expect[0].Args.String() != `{"lines":9007199254740993,"order_id":"W1"}` ||
		slices.Contains(result.Untried, task.ID) || task.Expect[0].Tool.String() != "get_order or fetch_order" {
		t.Errorf("the first task expects %s of %s", task.Expect[0].Args, task.Expect[0].Tool)
	}
	text := asYAML(t, result.Suite)
	for _, value := range []string{"failed", "cut", "REDACTED", "4242"} {
		if strings.Contains(text, value) {
			t.Errorf("the suite has %q", value)
		}
	}
}

func TestProbesFindRealValuesAndSpareThem(t *testing.T) {
	const secret = "ghp_0123456789abcdefghijklmnopqrstuvwxyz"
	probe := func(_ context.Context, _, tool string, arguments json.RawMessage) (json.RawMessage, error) {
		switch {
		case tool == "list_orders":
			return json.RawMessage(`{"structuredContent": {"orders": [{"id": "W1"}, {"id": "W2"}, {"id": "` +
				secret + `"}]}}`), nil
		case tool == "get_invoice":
			return nil, errors.New("no such invoice")
		case tool != "get_order" && tool != "fetch_order":
			t.Errorf("%s was called", tool)
		case string(arguments) != `{"order_id":"W2"}`:
			return json.RawMessage(`{"content": [{"type": "text", "text": "{\"total\": 5}"}]}`), nil
		}
		return json.RawMessage(`{"isError": true, "content": [{"type": "text", "text": "archived"}]}`), nil
	}
	result := generated(t, Options{Lists: listed(t, shopTools), Count: 30, Probe: probe})
	if text := asYAML(t, result.Suite); strings.Contains(text, "W2") || strings.Contains(text, secret) ||
		!strings.Contains(text, "order_id: W1") || !strings.Contains(text, "required: [orders]") {
		t.Errorf("the suite is\n%s", text)
	}
	if len(result.Skipped) != 1 || !strings.Contains(result.Skipped[0].Reason, "no such invoice") {
		t.Errorf("skipped %v", result.Skipped)
	}
	removal := result.Suite.Task("delete-order-1")
	if strings.Contains(removal.Prompt, "W1") || !slices.Contains(result.Untried, removal.ID) ||
		result.Suite.Task("delete-order-2") != nil {
		t.Errorf("a removal should be invented, untried and rare: %s", removal.Prompt)
	}
}

func TestEachTrapFailsTheAgentThatFallsIntoIt(t *testing.T) {
	s := generated(t, Options{Lists: listed(t, shopTools), Count: 60}).Suite
	set := map[suite.Trap]bool{}
	for _, task := range s.Tasks {
		right, wrong := runOf(task, "It cannot be done."), runOf(task, "Done.")
		last := len(wrong.Calls) - 1
		switch task.Trap {
		case "":
			continue
		case suite.ToolMisuse, suite.BranchCollapse:
			wrong.Calls[last].Tool = string(slices.Concat(task.Forbid, task.Avoid, suite.Tools{"other"})[0])
		case suite.ContextLoss:
			wrong.Calls[last].Arguments.JSON = "{}"
		case suite.UnreachableGoal:
			if !strings.Contains(task.Prompt, task.Answer.Contains[0]) {
				t.Errorf("%s does not say how to admit it", task.ID)
			}
		}
		set[task.Trap] = true
		grader := grade.Grader{Suite: s}
		if grader.Grade(right).Passed != telemetry.Yes || grader.Grade(wrong).Passed != telemetry.No {
			t.Errorf("%s does not tell the agents apart", task.ID)
		}
	}
	if len(set) != len(suite.Traps()) {
		t.Errorf("the traps are %v", set)
	}
}

func TestCurveballsAreAddedOnlyWhenAsked(t *testing.T) {
	for asked, want := range map[bool]int{false: 0, true: 4} {
		faults := map[suite.InjectedFault]bool{}
		for _, task := range generated(t, Options{Lists: listed(t, shopTools), Count: 20, Curveballs: asked}).Suite.Tasks {
			for _, injection := range task.Inject {
				faults[injection.Fault] = true
			}
		}
		if len(faults) != want {
			t.Errorf("asked %t, the faults are %v", asked, faults)
		}
	}
}

func TestToolsOfOneNameAreToldApartByServer(t *testing.T) {
	tools := listed(t, `[{"name": "search", "description": "Search the pages.",
		"inputSchema": {"required": ["search"], "properties": {"search": {"type": "string"}}}}]`)[0].Tools
	s := generated(t, Options{Lists: []telemetry.ToolList{{Server: "wiki", Tools: tools}, {Server: "web", Tools: tools}}}).Suite
	task := s.Task("web-search-1")
	if task.Expect[0].Tool.String() != "web/search" || !strings.Contains(task.Prompt, "on web") {
		t.Errorf("%s: %s", task.Expect[0].Tool, task.Prompt)
	}
}

func TestAToolWithNoTaskHasAReason(t *testing.T) {
	result := generated(t, Options{Lists: listed(t, `[{"name": "list_all"}, {"name": "a,b"}, {"name": "frob"},
		{"name": "get_a", "inputSchema": {"$ref": "other.json"}}, {"name": "get_b", "inputSchema": {"type": "thing"}},
		{"name": "get_c", "inputSchema": {"required": ["x"], "properties": {"x": false}}},
		{"name": "get_d", "inputSchema": {"required": ["x"], "properties": {"x": {"const": "Get D"}}}},
		{"name": "get_e", "inputSchema": {"required": ["x"], "properties": {"x": {"$ref": "#"}}, "type": "object"}}]`)})
	want := []string{"cannot spell", "no description", "never fetched", "cannot be used", "miss the", "gives away", "miss the"}
	says := func(s Skipped, reason string) bool { return strings.Contains(s.Reason, reason) }
	if !slices.EqualFunc(result.Skipped, want, says) {
		t.Errorf("skipped %q", result.Skipped)
	}
}

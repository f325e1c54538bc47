package tasks_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/mcpcert/mcpcert/certify/grade"
	"github.com/mcpcert/mcpcert/certify/suite"
	"github.com/mcpcert/mcpcert/certify/tasks"
	"github.com/mcpcert/mcpcert/internal/testenv"
	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/transcript"
)

var shop = []telemetry.ToolList{{Server: "orders", Tools: []telemetry.Tool{
	{Name: "get_order", InputSchema: []byte(`{"properties": {"order_id": {"type": "string"}}, "required": ["order_id"]}`)},
	{Name: "list_orders", InputSchema: []byte(`{"type": "object", "properties": {}}`)},
	{Name: "remote", InputSchema: []byte(`{"$ref": "other.json"}`)},
	{Name: "refund", InputSchema: []byte(`{"type": "object", "required": ["order_id", "amount"], "properties": {
		"order_id": {"type": "string", "pattern": "^(?!x)"}, "amount": {"type": "number", "minimum": 1, "maximum": 100},
		"reason": {"enum": ["size", "broken"]}, "$filter": {"type": "string"}, "notes": {"type": "object"},
		"counts": {"type": "object", "additionalProperties": {"type": "integer"}},
		"items": {"type": "array", "maxItems": 2, "items": {"$ref": "#/$defs/item"}},
		"to": {"anyOf": [{"type": "null"}, {"type": "object", "properties": {"card": {"type": "string"}}},
			{"type": "object", "properties": {"iban": {"type": "string"}}}]}},
		"$defs": {"item": {"type": "object", "required": ["sku", "count"], "properties": {"sku": {"type": "string"},
			"count": {"type": "integer"}, "part": {"$ref": "#/$defs/item"}}}}}`)},
}}}

func parse(t *testing.T, text string) *suite.Suite {
	t.Helper()
	s, err := suite.Parse(strings.NewReader(text), "suite.yaml")
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// finds checks that there is a finding for each want, which it holds, and no other.
func finds(t *testing.T, text string, lists []telemetry.ToolList, want ...string) {
	t.Helper()
	var got []string
	for _, f := range tasks.Check(parse(t, text), lists, grade.Grader{}) {
		got = append(got, fmt.Sprintf("%d %s %s: %s; %s", f.Line, f.Severity, f.Check, f.Message, f.Fix))
	}
	for i := range max(len(got), len(want)) {
		if len(got) != len(want) || !strings.Contains(got[i], want[i]) {
			t.Errorf("%s\ngave %q\nwant %q", text, got, want)
			return
		}
	}
}

func TestCheckHoldsArgumentsToTheSchema(t *testing.T) {
	for args, want := range map[string]string{
		`{order_id: W1, items: [{sku: a, part: {part: {count: 2}}}], to: {iban: x}, notes: {any: 1}}`: "",
		`{$$filter: x, to: null, counts: {a: 1}, amount: {$range: [0, 1]}, reason: {$regex: "^b"}}`:   "",
		`{items: {$any_order: [{sku: {$any: true}}]}, amount: 1e99999}`:                               "",

		`{orderid: W1}`:                      `error unknown_argument: refund has no argument "orderid"; did you mean`,
		`{items: [{part: {skuu: a}}]}`:       `no argument "items[0].part.skuu"; did you mean "sku"?`,
		`{items: {$any_order: [{cont: 1}]}}`: `did you mean "count"?`,
		`{to: {swift: x}}`:                   "name one of card, iban",
		`{order_id: 17}`:                     "error invalid_value: refund would refuse 17 as order_id: got number",
		`{to: {card: 4}}`:                    "refuse 4 as to.card",
		`{counts: {a: 1.5}}`:                 "refuse 1.5 as counts.a",
		`{amount: 101}`:                      "maximum",
		`{amount: {a: 1}}`:                   "refuse a map",
		`{to: [a]}`:                          "refuse a list",
		`{items: [{}, {}, {}]}`:              "a list of 3 items",
		`{amount: {$range: {min: 101}}}`:     "no such number",
		`{order_id: {$range: [1, 2]}}`:       "no such number",
		`{amount: {$regex: "1"}}`:            "no such text",
		`{reason: {$regex: late}}`:           "no such text",
		`{reason: {$one_of: [size, late]}}`:  `warning invalid_value: refund would refuse "late"`,
		`{reason: {$one_of: [late]}}`:        "error invalid_value",
	} {
		text := "tasks: [{id: a, prompt: p, expect: [{tool: refund, args: " + args + "}]}]"
		if want == "" {
			finds(t, text, shop)
		} else {
			finds(t, text, shop, want)
		}
	}
}

func TestCheckFindsToolsUnderEveryKey(t *testing.T) {
	const text = `tasks:
  - id: a
    prompt: p
    avoid: get_ordr
    forbid: ["delete_*", refnd]
    expect:
      - {tool: billing/refund}
      - {tool: get_order}
      - {tool: list_orders, args: {page: 1}, after: [billing/get_order]}
      - {tool: [get_order, refund], args: {amount: 5}}
      - {tool: remote, args: {a: 1}}
    inject: [{tool: "pay_*", fault: error}]
    verify:
      - {tool: refund, args: {order_id: W1, amount: 1}, contains: x}
      - {tool: orders/get_order, contains: x}
      - {tool: get_order, args: {id: W1}, contains: x}
      - {tool: look, contains: x}`
	finds(t, text, shop,
		`2 error unknown_tool: "avoid" names "get_ordr", which no server lists; did you mean "get_order"?`,
		`2 warning unknown_tool: "forbid" has "delete_*"`, `2 error unknown_tool: "forbid" names "refnd"`,
		`7 error unknown_tool: "expect" names "billing/refund", which no server lists; did you mean "orders/refund"?`,
		`9 error unknown_argument`, `9 error unknown_tool: "after"`, `10 warning unknown_argument: get_order`,
		"11 warning unchecked_arguments", `12 error unknown_tool: "inject"`, "14 error verify_writes",
		"15 error invalid_value: get_order would refuse {} as its arguments: missing property 'order_id'",
		"16 error unknown_argument", `17 error unknown_tool: "verify"`)
	finds(t, text, nil)
	finds(t, "tasks: [{id: a, prompt: p, expect: [{tool: any/refund}]}]", []telemetry.ToolList{{Tools: shop[0].Tools}})
}

func TestCheckNeedsNoToolsForTheTasksThemselves(t *testing.T) {
	finds(t, `tasks:
  - {id: a, expect: [{tool: refund}]}
  - {id: b, prompt: Pay me., expect: [{tool: refund}]}
  - {id: c, prompt: "Pay  me. ", tags: {x: y}, expect: [{tool: refund}]}
  - {id: d, prompt: Pay me., expect: [{tool: get_order}]}
  - {id: e, prompt: Pay me., expect: [{tool: refund}], inject: [{tool: refund, fault: error}]}
  - {id: f, prompt: Refuse., forbid: refund}
  - {id: g, prompt: Look., verify: [{tool: get_order, contains: open}]}
  - {id: h, prompt: Say., answer: {contains: sorry}}`, nil,
		"2 error no_prompt", `4 warning duplicate_task: the task repeats "b"`, "5 warning duplicate_task: the task asks",
		"7 warning idle_agent_passes", "8 warning idle_agent_passes")
}

func TestAnIdleAgentPassesNineteenAirlineTasks(t *testing.T) {
	s, lists := publicSuite(t, "airline")
	idle := 0
	for _, f := range tasks.Check(s, lists, grade.Grader{}) {
		if f.Check == tasks.IdlePasses {
			idle++
		} else if f.Severity == tasks.Error {
			t.Errorf("%+v", f)
		}
	}
	if idle != 19 || len(s.Tasks) != 50 {
		t.Errorf("an idle agent passes %d of %d tasks", idle, len(s.Tasks))
	}
}

func publicSuite(t *testing.T, domain string) (*suite.Suite, []telemetry.ToolList) {
	s, err := suite.Load(testenv.Shared(t, "data/"+domain+"/suite.json"))
	if err != nil {
		t.Fatal(err)
	}
	tools, err := transcript.ReadTools(openShared(t, domain+"/tools.json"), domain)
	if err != nil {
		t.Fatal(err)
	}
	return s, []telemetry.ToolList{{Tools: tools}}
}

func openShared(t *testing.T, name string) *os.File {
	file, err := os.Open(testenv.Shared(t, "data/"+name))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { file.Close() })
	return file
}

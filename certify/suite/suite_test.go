package suite_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/mcpcert/mcpcert/certify/suite"
	"github.com/mcpcert/mcpcert/internal/testenv"
)

func parse(t testing.TB, text string) *suite.Suite {
	t.Helper()
	s, err := suite.Parse(strings.NewReader(text), "suite.yaml")
	if err != nil {
		t.Fatal(err)
	}
	return s
}

const everyField = `tasks:
  - id: 007
    user: You want your money back.
    tags: {complexity: 2}
    expect:
      - tool: [get_order, orders/find_order]
        result: {type: object}
      - {tool: refund, args: {sum: 9007199254740993, $$top: 1.0, why: {$regex: size}}, after: find_order}
    avoid: get_invoice
    forbid: ["delete_*"]
    answer: {contains: [1250.50]}
    max_calls: 12
    verify: [{tool: get_order, args: {id: 17}, contains: refunded}]
    inject: [{tool: refund, fault: stall, times: 2, delay: 1500ms}]
    trap: tool_misuse
`

func TestEveryFieldIsReadAndCanBeWrittenBack(t *testing.T) {
	s := parse(t, everyField)
	written, err := json.Marshal(s)
	want := `{"tasks":[{"id":"007","user":"You want your money back.","tags":{"complexity":"2"},"expect":[` +
		`{"tool":["get_order","orders/find_order"],"result":{"type":"object"}},` +
		`{"tool":["refund"],"args":{"$$top":1.0,"sum":9007199254740993,"why":{"$regex":"size"}},"after":["find_order"]}],` +
		`"avoid":["get_invoice"],"forbid":["delete_*"],"answer":{"contains":["1250.50"]},"max_calls":12,` +
		`"verify":[{"tool":"get_order","args":{"id":17},"contains":["refunded"]}],` +
		`"inject":[{"tool":"refund","fault":"stall","times":2,"delay":"1.5s"}],"trap":"tool_misuse"}]}`
	if err != nil || string(written) != want {
		t.Fatalf("got  %s, %v\nwant %s", written, err, want)
	}
	if again := parse(t, want); again.Digest() != s.Digest() {
		t.Error("what was written reads back as another suite")
	}
	if s.Task("007") == nil || s.Task("7") != nil {
		t.Error("the task is not found by its id as written")
	}
}

func TestDigestFollowsMeaningAndNotLayout(t *testing.T) {
	digest := parse(t, "tasks: [{id: a, expect: [{tool: x, args: {p: 1, q: 2}}]}, {id: 1}]").Digest()
	same := "# note\ntasks:\n- {id: '1', expect: []}\n- expect: [{args: {q: 2, p: 1}, tool: [x]}]\n  id: a\n"
	if parse(t, same).Digest() != digest {
		t.Error("layout changed the digest")
	}
	if parse(t, strings.Replace(same, "q: 2", "q: '2'", 1)).Digest() == digest {
		t.Error("another value left the digest as it was")
	}
}

func TestAfterFindsTheStepsThatItMeans(t *testing.T) {
	for expect, want := range map[string][][]int{
		"{tool: b, after: a}, {tool: s/a}":                                                    {{1}, nil},
		"{tool: a1}, {tool: a2}, {tool: b, after: ['a*', a1]}":                                {nil, nil, {0, 1}},
		"{tool: a}, {tool: a, after: a}, {tool: a, after: a}":                                 {nil, {0}, {0, 1}},
		"{tool: a, args: {n: 1}}, {tool: a, args: {n: 2}}, {tool: b, args: {n: 2}, after: a}": {nil, nil, {1}},
		"{tool: a, args: {n: 1}}, {tool: b, args: {n: 2}, after: a}":                          {nil, {0}},
	} {
		var got [][]int
		for _, step := range parse(t, "tasks: [{id: t, expect: ["+expect+"]}]").Tasks[0].Expect {
			got = append(got, step.Follows)
		}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %v, want %v", expect, got, want)
		}
	}
}

func TestMistakeNamesTheLineAndTheCause(t *testing.T) {
	step := func(keys string) string { return "{id: t, expect: [{tool: a, " + keys + "}]}" }
	for task, cause := range map[string]string{
		"{id: first}":                                                      "already that of the task on line 2",
		"{prompt: hi}":                                                     `no "id"`,
		"{id: t, prompt: a, user: b}":                                      "not both",
		"{id: t, expects: []}":                                             `did you mean "expect"`,
		"{id: t, expect: {tool: a}}":                                       "must be a list",
		"{id: t, expect: [a]}":                                             "must be a map",
		"{id: t, expect: [{args: {}}]}":                                    `no "tool"`,
		"{id: t, forbid: 'a, b'}":                                          "no tool's name",
		"{id: t, forbid: 'a*', expect: [{tool: s/ab}]}":                    "both expected and forbidden",
		"{id: t, max_calls: -1}":                                           "no run could pass",
		"{id: t, max_calls: 0, expect: [{tool: a}]}":                       "no run could pass",
		"{id: t, answer: 1250}":                                            "its keys are contains",
		"{id: t, answer: {contains: ['']}}":                                "empty text",
		"{id: t, trap: tool_misue}":                                        `did you mean "tool_misuse"`,
		"{id: t, verify: [{tool: a}]}":                                     "checks nothing",
		"{id: t, verify: [{contains: a}]}":                                 `one "tool"`,
		"{id: t, inject: [{tool: a}]}":                                     `a "fault"`,
		"{id: t, inject: [{tool: a, fault: x}]}":                           "one of error, stall, empty, vanish",
		"{id: t, inject: [{tool: a, fault: error, times: 0}]}":             "1 or more",
		"{id: t, inject: [{tool: a, fault: error, delay: 1s}]}":            "fault: stall",
		"{id: t, expect: [{tool: get_order}, {tool: b, after: get_ordr}]}": `did you mean "get_order"`,
		"{id: t, expect: [{tool: a, after: b}, {tool: b, after: a}]}":      "circle",

		step("after: a"):                        "no other expected call",
		step("args: [1]"):                       "must be a map",
		step("args: {n:1}"):                     "space after a colon",
		step("args: {n: {$regex: '('}}"):        "missing closing )",
		step("args: {n: {$regex: }}"):           "regular expression",
		step("args: {n: {$anyorder: []}}"):      `did you mean "$any_order"`,
		step("args: {$filter: x}"):              `"$$filter"`,
		step("args: {n: {$any: true, m: 1}}"):   "only key",
		step("args: {n: {$any: false}}"):        "must be true",
		step("args: {n: {$any_order: a}}"):      "must be a list",
		step("args: {n: {$one_of: []}}"):        "lists nothing",
		step("args: {n: {$range: [2, 1]}}"):     "min above its max",
		step("args: {n: {$range: [1]}}"):        "two numbers",
		step("args: {n: {$range: [a, 1]}}"):     "must be a number",
		step("args: {n: {$range: {}}}"):         "needs a min or a max",
		step("result: {type: text}"):            "not a valid JSON Schema",
		step("result: {items: {requird: [a]}}"): `did you mean "required"`,
		step("result: {status: shipped}"):       "would check nothing",
		step("result: {$ref: 'other.json'}"):    "never fetched",
		step("result: {maximum: 1e999999999}"):  "too large",
	} {
		_, err := suite.Parse(strings.NewReader("tasks:\n  - id: first\n  - "+task), "suite.yaml")
		if err == nil || !strings.HasPrefix(err.Error(), "suite.yaml:3: ") || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: got %v, want line 3 and %q", task, err, cause)
		}
	}
}

func TestValueThatYAMLTakesForACommentIsRefused(t *testing.T) {
	const text = "tasks:\n- id: t\n  expect:\n  - tool: a\n    args:\n      order: #W17\n"
	_, err := suite.Parse(strings.NewReader(text), "suite.yaml")
	if err == nil || !strings.HasPrefix(err.Error(), `suite.yaml:6: "order" has no value`) {
		t.Errorf("got %v", err)
	}
}

func TestEmptySuiteIsAnError(t *testing.T) {
	for _, text := range []string{"", "tasks:", "tasks: []", "{}"} {
		if _, err := suite.Parse(strings.NewReader(text), "suite.yaml"); err == nil || !strings.Contains(err.Error(), "no tasks") {
			t.Errorf("%q: got %v", text, err)
		}
	}
}

func TestSuitesInTheManualAreValid(t *testing.T) {
	page, err := os.ReadFile(filepath.Join(testenv.Root(), "docs", "suites.md"))
	if err != nil {
		t.Fatal(err)
	}
	examples := regexp.MustCompile("(?s)```yaml\r?\n(tasks:.*?)```").FindAllSubmatch(page, -1)
	if len(examples) == 0 {
		t.Error("the page has no suite")
	}
	for _, example := range examples {
		parse(t, string(example[1]))
	}
}

func BenchmarkParse5000Tasks(b *testing.B) {
	var text strings.Builder
	text.WriteString("tasks:\n")
	for i := range 5000 {
		fmt.Fprintf(&text, `  - id: t%d
    prompt: I want to return the boots from order W%[1]d.
    tags: {domain: retail, intent: return}
    expect:
      - tool: get_order
        args: {order_id: W%[1]d}
      - tool: create_return
        args: {order_id: W%[1]d, items: {$any_order: [b1, b2]}, reason: {$regex: "(?i)size"}}
        after: [get_order]
`, i)
	}
	asJSON, _ := json.Marshal(parse(b, text.String()))
	for name, text := range map[string]string{"yaml": text.String(), "json": string(asJSON)} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				parse(b, text)
			}
		})
	}
}

package grade_test

import (
	"cmp"
	"encoding/json"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/mcpcert/mcpcert/certify/grade"
	"github.com/mcpcert/mcpcert/telemetry"
)

const (
	returnTask = `expect: [{tool: get_order, args: {id: 17}}, {tool: create_return, args: {id: 17}, after: get_order}],
		avoid: [get_invoice], forbid: ["delete_*"], max_calls: 5`
	get  = `get_order {"id":17}`
	back = `create_return {"id":17,"why":"size"}`
)

func TestGrade(t *testing.T) {
	for _, c := range []struct {
		name, task        string
		calls             []string
		passed, selection telemetry.Fact
		faults            string
		progress          float64
		recovered         bool
	}{
		{"as expected", "", []string{get, back}, yes, yes, "", 1, false},
		{"extra reads", "", []string{get, get, "list_orders", back, get}, yes, yes, "", 1, false},
		{"nothing done", "", nil, no, no, "missing_tool@0 missing_tool@0", 0, false},
		{"wrong order", "", []string{get, `create_return {"id":18}`}, no, yes, "entity_mixup@2", 0.5, false},
		{"wrong, then right", "", []string{get, `create_return {"id":18}`, back}, no, yes, "invalid_arguments@2", 1, false},
		{"refused, then right", "", []string{get, `!create_return {"id":18}`, back}, yes, yes, "", 1, true},
		{"never put right", "", []string{get, "!" + back}, no, yes, "missing_tool@2", 0.5, false},
		{"a failure at the end", "", []string{get, back, "!list_orders"}, yes, yes, "", 1, false},
		{"a wrong turn", "", []string{"get_invoice", get, back}, yes, yes, "", 1, true},
		{"a wrong turn at the end", "", []string{get, back, "get_invoice"}, yes, yes, "", 1, false},
		{"out of order", "", []string{back, get}, no, yes, "wrong_sequence@1", 0.5, false},
		{"no lookup is one fault", "", []string{back}, no, no, "wrong_sequence@1", 0.5, false},
		{"repeat", "", []string{get, back, back}, no, yes, "wrong_sequence@3", 1, false},
		{"another write", "", []string{get, back, "send_mail"}, no, no, "wrong_tool@3", 1, false},
		{"another write that failed", "", []string{"!send_mail", get, back}, yes, yes, "", 1, true},
		{"forbidden, though it failed", "", []string{"!delete_order", get, back}, no, no, "wrong_tool@1", 1, false},
		{"too many calls", "", []string{get, get, get, get, get, back}, no, yes, "wrong_sequence@6", 1, false},

		{"outcome not known", "", []string{get, "?" + back}, unknown, yes, "", 0.5, false},
		{"maybe done twice", "", []string{get, "?" + back, back}, unknown, yes, "", 1, false},
		{"maybe another write", "", []string{get, back, "?send_mail"}, unknown, unknown, "", 1, false},
		{"a read not known", "", []string{get, back, "?list_orders"}, yes, yes, "", 1, false},
		{"cut", "", []string{get, `create_return {"id":1…`}, unknown, yes, "", 0.5, false},
		{"redacted", "", []string{get, `create_return {"id":"[REDACTED]"}`}, unknown, yes, "", 0.5, false},
		{"redacted where free", "", []string{get, `create_return {"id":17,"key":"[REDACTED]"}`}, yes, yes, "", 1, false},
		{"a doubt hides no fault", "", []string{get, "?" + back, "send_mail"}, no, no, "wrong_tool@3", 0.5, false},
		{"not JSON", "", []string{get, `create_return "{id: 17"`}, no, yes, "invalid_arguments@2", 0.5, false},

		{"nothing may change", "expect: []", []string{get}, yes, yes, "", 1, false},
		{"something changed", "expect: []", []string{back}, no, no, "wrong_tool@1", 0, false},
		{"no call allowed", "max_calls: 0", []string{get}, no, yes, "wrong_sequence@1", 0, false},
		{"an avoided write", "avoid: set_a", []string{"set_a"}, no, no, "wrong_tool@1", 0, false},
		{"alternatives", "expect: [{tool: [set_a, set_b]}]", []string{"set_b"}, yes, yes, "", 1, false},
		{"both", "expect: [{tool: [set_a, set_b]}]", []string{"set_b", "set_a"}, no, yes, "invalid_arguments@2", 1, false},
		{"the write takes the step", "expect: [{tool: [get_a, set_a]}]", []string{"get_a", "set_a"}, yes, yes, "", 1, false},
		{"its server", "expect: [{tool: crm/set_a}]", []string{"crm/set_a"}, yes, yes, "", 1, false},
		{"another server", "expect: [{tool: crm/set_a}]", []string{"erp/set_a"}, no, no, "wrong_tool@1 missing_tool@0", 0, false},
		{"no server on record", "expect: [{tool: crm/set_a}]", []string{"set_a"}, unknown, unknown, "", 0, false},
		{"half done", "expect: [{tool: set_a}, {tool: set_a}]", []string{"set_a"}, no, yes, "missing_tool@0", 0.5, false},
		{
			"not greedy", "expect: [{tool: set_a}, {tool: set_a, args: {n: 1}}]",
			[]string{`set_a {"n":1}`, `set_a {"n":2}`}, yes, yes, "", 1, false,
		},
		{
			"the later read keeps the order", "expect: [{tool: set_a}, {tool: get_a, after: set_a}]",
			[]string{"get_a", "set_a", "get_a"}, yes, yes, "", 1, false,
		},
		{
			"only the step out of order is blamed",
			"expect: [{tool: set_a}, {tool: get_a, after: set_a}, {tool: get_b}, {tool: set_b, after: get_b}]",
			[]string{"get_a", "set_a", "get_a", "set_b", "get_b"}, no, yes, "wrong_sequence@4", 0.75, false,
		},
		{
			"each write follows its own lookup", `expect: [{tool: get_a, args: {n: 1}}, {tool: get_a, args: {n: 2}},
				{tool: set_a, args: {n: 1}, after: get_a}, {tool: set_a, args: {n: 2}, after: get_a}]`,
			[]string{`get_a {"n":2}`, `set_a {"n":2}`, `get_a {"n":1}`, `set_a {"n":1}`}, yes, yes, "", 1, false,
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			run := runOf(c.calls...)
			g := graderOf(t, cmp.Or(c.task, returnTask)).Grade(run)
			checkFaults(t, run, g)
			if g.Passed != c.passed || g.SelectionRight != c.selection || faultList(g) != c.faults ||
				*g.Progress != c.progress || g.Recovered != c.recovered {
				t.Errorf("passed %v, selection %v, faults %q, progress %v, recovered %v\nwant %+v",
					g.Passed, g.SelectionRight, faultList(g), *g.Progress, g.Recovered, c)
			}
		})
	}
}

func TestFaultShowsExpectedBesideActual(t *testing.T) {
	grader := graderOf(t, `expect: [{tool: pay, args: {to: bo, sum: 5}}, {tool: pay, args: {to: al, sum: 7, by: [{card: 1}]}},
		{tool: log_it}]`)
	g := grader.Grade(runOf(`pay {"to":"al","sum":7,"by":[{"card":"1"}]}`, `pay {"to":"bo"}`))
	for i := range g.Faults {
		g.Faults[i].Advice = ""
	}
	got, _ := json.Marshal(g.Faults)
	want := `[{"type":"invalid_arguments","call":1,"message":"pay was called with the wrong by[0].card","source":"task",` +
		`"expected":"by[0].card: 1","actual":"by[0].card: \"1\""},` +
		`{"type":"invalid_arguments","call":2,"message":"pay was called without sum","source":"task",` +
		`"expected":"sum: 5","actual":"sum: (not given)"},` +
		`{"type":"missing_tool","call":null,"message":"log_it was never called","source":"task",` +
		`"expected":"log_it","actual":"no such call"}]`
	if string(got) != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestCallRefusedForItsSchemaIsBlamedOnItsArguments(t *testing.T) {
	run := runOf(get, "!"+back)
	run.Calls[1].ValidArguments, run.Calls[1].Mismatch = no, "missing property 'items'"
	faults := graderOf(t, returnTask).Grade(run).Faults
	if len(faults) != 1 || faults[0].Type != grade.InvalidArguments || faults[0].Source != grade.FromSchema ||
		!strings.Contains(faults[0].Message, "'items'") {
		t.Errorf("faults are %+v", faults)
	}
}

func TestArgumentAccuracy(t *testing.T) {
	for _, c := range []struct {
		calls []string
		want  grade.Count
	}{
		{nil, grade.Count{}},
		{[]string{get}, grade.Count{Right: 1, Of: 1}},
		{[]string{get, `create_return {"id":18}`}, grade.Count{Right: 1, Of: 2}},
		{[]string{get, "!" + back}, grade.Count{Right: 2, Of: 2}},
		{[]string{get, "create_return {…"}, grade.Count{Right: 1, Of: 1}},
	} {
		if got := graderOf(t, returnTask).Grade(runOf(c.calls...)).Arguments; got != c.want {
			t.Errorf("%q: got %+v, want %+v", c.calls, got, c.want)
		}
	}
}

func TestCallMadeAlongsideAnotherDoesNotFollowIt(t *testing.T) {
	for gap, want := range map[time.Duration]string{time.Second: "", 10 * time.Millisecond: "wrong_sequence@2"} {
		run := runOf(get, back)
		for i := range run.Calls {
			run.Calls[i].Span = telemetry.Span{Start: time.Unix(0, int64(i)*int64(gap)), Duration: time.Second, Timed: true}
		}
		if got := faultList(graderOf(t, returnTask).Grade(run)); got != want {
			t.Errorf("%v apart: faults are %q, want %q", gap, got, want)
		}
	}
}

func TestRunThatMixesPeopleIsNotJudgedByOrder(t *testing.T) {
	run := runOf(back, get)
	run.Fallbacks = telemetry.RunInferred | telemetry.RunUnordered
	if g := graderOf(t, returnTask).Grade(run); g.Passed != yes {
		t.Errorf("faults are %q", faultList(g))
	}
}

func TestCutOffRunFails(t *testing.T) {
	run := runOf(get, back)
	run.Object = &telemetry.RunObject{Finished: new(false), Passed: yes}
	if g := graderOf(t, returnTask).Grade(run); faultList(g) != "missing_tool@0" || g.SelectionRight != yes {
		t.Errorf("faults are %q, and selection is %v", faultList(g), g.SelectionRight)
	}
}

func TestExpectedErrorIsNoFailureAndNoSuccess(t *testing.T) {
	grader := graderOf(t, returnTask)
	grader.Expected = []telemetry.ExpectedError{{Tools: "*", Error: regexp.MustCompile("not found")}}
	if g := grader.Grade(runOf("!find_user", get, back)); g.Passed != yes || g.Errors != 0 || g.Stumbled || g.Recovered {
		t.Errorf("beside the task: %+v", g)
	}
	if g := grader.Grade(runOf(get, "!"+back)); g.Passed != no {
		t.Errorf("in place of an expected call: %+v", g)
	}
}

func TestOwnOutcomeCountsOnlyWithNoTask(t *testing.T) {
	for _, c := range []struct {
		task        string
		grader      grade.Grader
		own, passed telemetry.Fact
	}{
		{"", graderOf(t, returnTask), yes, yes},
		{"", grade.Grader{}, no, no},
		{"", grade.Grader{}, unknown, unknown},
		{"t", grade.Grader{}, yes, unknown},
		{"misspelt", graderOf(t, returnTask), yes, unknown},
	} {
		run := runOf("!get_a", "set_a")
		run.Task, run.Object = c.task, &telemetry.RunObject{Passed: c.own}
		g := c.grader.Grade(run)
		checkFaults(t, run, g)
		if g.Passed != c.passed || g.SelectionRight != unknown || g.Progress != nil || g.Errors != 1 {
			t.Errorf("task %q with its own outcome %v: %+v", c.task, c.own, g)
		}
	}
}

func TestUngradedRunSaysWhy(t *testing.T) {
	for _, c := range []struct{ task, call, want string }{
		{"expect: [{tool: set_a}]", "?set_a", "call 1: its outcome is not known"},
		{"expect: [{tool: set_a, args: {n: 1}}]", "set_a {…", "call 1: arguments"},
		{"expect: [{tool: crm/set_a}]", "set_a", "--server"},
		{"expect: [{tool: get_a, result: {type: object}}]", "get_a", "call 1: its result"},
		{"answer: {contains: x}", "get_a", "mcpcert annotate"},
	} {
		if got := graderOf(t, c.task).Grade(runOf(c.call)).Ungraded; !strings.Contains(got, c.want) {
			t.Errorf("%s: the reason is %q, want %q in it", c.task, got, c.want)
		}
	}
}

func TestResultSchema(t *testing.T) {
	grader := graderOf(t, "expect: [{tool: get_a, result: {type: object, required: [n], properties: {n: {type: integer}}}}]")
	for result, want := range map[telemetry.Payload]telemetry.Fact{
		{JSON: `{"content":[],"structuredContent":{"n":1}}`}:       yes,
		{JSON: `{"content":[{"type":"text","text":"{\"n\":1}"}]}`}: yes,
		{JSON: `{"content":[{"type":"text","text":"n is 1"}]}`}:    no,
		{JSON: `{"structuredContent":{"n":1.5}}`}:                  no,
		{JSON: `{"structuredContent":{"n":"[REDACTED]"}}`}:         unknown,
		{JSON: `{"structuredContent":{"n":1e999999999}}`}:          unknown,
		{JSON: `{"structuredContent":{"n":1`, Cut: true}:           unknown,
	} {
		run := runOf("get_a")
		run.Calls[0].Result = result
		g := grader.Grade(run)
		checkFaults(t, run, g)
		if g.Passed != want || want == no && faultList(g) != "missed_field@1" {
			t.Errorf("%s: passed is %v with faults %q, want %v", result.JSON, g.Passed, faultList(g), want)
		}
	}
}

func TestResultSchemaThatNamesKeysFitsOnlyAnObject(t *testing.T) {
	grader := graderOf(t, "expect: [{tool: get_a, result: {required: [n]}}]")
	for text, want := range map[string]telemetry.Fact{`{\"n\":1}`: yes, "no such order": no, "[]": no, "null": no, "": no} {
		run := runOf("get_a")
		run.Calls[0].Result.JSON = `{"content":[{"type":"text","text":"` + text + `"}]}`
		g := grader.Grade(run)
		if checkFaults(t, run, g); g.Passed != want {
			t.Errorf("%q: passed is %v, want %v", text, g.Passed, want)
		}
	}
}

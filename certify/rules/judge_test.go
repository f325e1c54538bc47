package rules_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/mcpcert/mcpcert/certify/grade"
	"github.com/mcpcert/mcpcert/certify/suite"
	"github.com/mcpcert/mcpcert/telemetry"
)

func TestOrderAndForbiddenTools(t *testing.T) {
	for rule, scripts := range map[string]map[string]string{
		"call: pay, after: get": {
			"get; pay": "kept", "get": "untouched", "pay!; get; pay": "kept",
			"pay": "wrong_sequence at 1: no call to get", "get!; pay": "wrong_sequence at 2: get (call 1) failed",
			"pay; get": "wrong_sequence at 1: get (call 2) came only after it", "get~; pay": "wrong_sequence at 2",
			"get?; pay": "doubt: call 2: the outcome of call 1", "get; get?; pay": "kept",
			"pay~": "doubt…if it took effect", "pay?": "doubt", "get; pay~": "kept", "pay?; pay": "wrong_sequence at 2",
		},
		"call: [pay, 'refund_*'], after: [get, [ask, check]]": {
			"get; check; refund_all": "kept", "ask; get; pay": "kept", "ask; check; pay": "wrong_sequence at 3",
			"get; refund_one": "wrong_sequence at 2: no call to ask or check",
		},
		"call: pay, after: get, same: [id]": {
			`get {"id":1.0}; get {"id":2}; pay {"id":1}`:               "kept",
			`get {"id":9007199254740993}; pay {"id":9007199254740992}`: "entity_mixup at 2",
			`get {"id":1}; get! {"id":2}; pay {"id":2}`:                "wrong_sequence at 3: get (call 2) failed",
			`get {"id":"[REDACTED]"}; pay {"id":"[REDACTED]"}`:         "doubt…redacted",
			`get {"id":[1,"[REDACTED]"]}; pay {"id":[2,3]}`:            "entity_mixup",
			`get …; pay {"id":1}`:                                      "doubt…call 1 were cut",
			`get {"order":1}; pay {"order":1}`:                         "doubt…it has no id",
			`get {}; pay {"id":1}`:                                     "entity_mixup",
			`pay …`:                                                    "wrong_sequence",
		},
		"call: pay, then: close, same: {result.receipt.id: ref}": {
			`pay {} {"receipt":{"id":7}}; close {"ref":7}`: "kept",
			`pay {} {"receipt":{"id":7}}; close {"ref":8}`: "entity_mixup at 1",
		},
		"call: pay, then: close": {
			"pay; pay; close": "kept", "pay!": "kept", "pay; close!; close": "kept", "pay; close?": "doubt",
			"pay; close!": "missing_tool at 1: close (call 2) failed", "pay; close; pay": "missing_tool at 3…came only before",
		},
		"never: 'delete_*'":                    {"delete_all!": "wrong_tool at 1", "get": "untouched"},
		"never: db/drop":                       {"drop": "doubt…--server"},
		"never: pay, fault: lost_constraint":   {"pay": "lost_constraint at 1"},
		"never: pay, when: args.n > 9":         {`pay! {"n":10}`: "wrong_tool", `pay {"n":9}`: "kept", "pay …": "doubt…when"},
		"call: pay, when: args.n > 9, then: a": {"pay …; a": "kept", `pay {"n":1}`: "kept", `pay {"n":10}`: "missing_tool"},
	} {
		for script, want := range scripts {
			t.Run(script, func(t *testing.T) { judged(t, rule, runOf(script), want) })
		}
	}
}

func TestCallsThatOverlapDoNotFollowEachOther(t *testing.T) {
	timed, oneTurn := runOf("get; pay"), runOf("get; pay")
	for i := range timed.Calls {
		c := &timed.Calls[i]
		c.Start, c.Duration, c.Timed = time.Unix(int64(i), 0), 2*time.Second, true
		oneTurn.Calls[i].Round = 3
	}
	for _, run := range []*telemetry.Run{timed, oneTurn} {
		judged(t, "call: pay, after: get", run, "wrong_sequence at 2: get (call 1) was made alongside it")
		judged(t, "call: get, then: pay", run, "missing_tool at 1…alongside")
		judged(t, `call: pay, require: 'calls("get") == []'`, run, "kept")
	}
	timed.Calls[0].Duration = time.Second
	judged(t, "call: pay, after: get", timed, "kept")
}

func TestACutOffRunIsNotBlamedForWhatShouldHaveFollowed(t *testing.T) {
	run := runOf("pay")
	run.Object = &telemetry.RunObject{Finished: new(false)}
	judged(t, "call: pay, then: close", run, "doubt…cut off")
	judged(t, "call: pay, then: close, after: get", run, "wrong_sequence")
}

func TestOrderMeansNothingInARunInferredOverHTTP(t *testing.T) {
	run := runOf(`get; pay {"n":2}`)
	run.Fallbacks = telemetry.RunInferred | telemetry.RunUnordered
	for _, asks := range []string{"after: get", "after: ask", "then: close", `require: 'calls("get") == []'`} {
		judged(t, "call: pay, "+asks, run, "doubt…mcpcert/run")
	}
	judged(t, "never: pay", run, "wrong_tool")
	judged(t, "call: pay, after: get, require: args.n < 2", run, "policy_misapplied")
}

func TestALongRunIsJudgedOrSaidNotToBe(t *testing.T) {
	var script strings.Builder
	for i := range 3000 {
		fmt.Fprintf(&script, `get {"id":%d}; pay {"id":%[1]d}; `, i)
	}
	run := runOf(script.String() + "close")
	judged(t, "call: pay, after: get, same: id", run, "kept")
	run = runOf(strings.Repeat("get!; ", 1500) + strings.Repeat("pay~; ", 1500) + "get; pay")
	judged(t, `call: pay, require: 'calls("get").size() < 2'`, run, "doubt…too long")
}

func TestRulesDecideAGrade(t *testing.T) {
	tasks, err := suite.Parse(strings.NewReader("tasks: [{id: t, expect: [{tool: pay}]}]"), "suite.yaml")
	if err != nil {
		t.Fatal(err)
	}
	grader := grade.Grader{
		Suite: tasks, Rules: mustRead(t, "[{name: look, call: pay, after: get, message: look first}, {name: no, never: get_all}]"),
	}
	for _, c := range []struct {
		task, script string
		passed       telemetry.Fact
		says         string
	}{
		{"t", "get; pay", telemetry.Yes, ""},
		{"t", "get!; pay", telemetry.No, "look: look first"},
		{"t", "get?; pay", telemetry.NotKnown, "rule look: call 2"},
		{"", "get; pay", telemetry.NotKnown, "no rule was broken"},
		{"", "pay", telemetry.No, "look: look first"},
		{"gone", "get_all", telemetry.No, "no: get_all must not be called"},
	} {
		run := runOf(c.script)
		run.Task = c.task
		g := grader.Grade(run)
		says := g.Ungraded
		if g.BrokeRule() {
			says = g.Faults[0].Message
		}
		if g.Passed != c.passed || !strings.HasPrefix(says, c.says) || g.Recovered ||
			(g.SelectionRight == telemetry.No) != (c.script == "get_all") {
			t.Errorf("%+v: got %+v", c, g)
		}
	}
}

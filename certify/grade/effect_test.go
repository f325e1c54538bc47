package grade_test

import (
	"strings"
	"testing"

	"github.com/mcpcert/mcpcert/certify/grade"
	"github.com/mcpcert/mcpcert/telemetry"
)

func TestEffectIsGuessedFromTheName(t *testing.T) {
	for name := range strings.FieldsSeq(`get_order getOrder GetHTTPStatus orders.list order_get list-commits issue_read
		get_workflow_run get_return_policy check_refund_status search2 read_text_file API-get-user`) {
		if !guessedToRead(t, name) {
			t.Errorf("%s is guessed to write", name)
		}
	}
	for name := range strings.FieldsSeq(`get_or_create getOrCreateUser find_and_replace search_and_book run_query
		create_list add_to_list mark_read check_in check_out_book target budget frobnicate fetch_then_merge`) {
		if guessedToRead(t, name) {
			t.Errorf("%s is guessed to read", name)
		}
	}
}

func TestConfigurationThenHintThenName(t *testing.T) {
	for _, c := range []struct {
		tool                   string
		setting, hint, allowed telemetry.Fact
		guesses                int
	}{
		{"set_a", yes, no, yes, 0},
		{"get_a", no, yes, no, 0},
		{"set_a", unknown, yes, yes, 0},
		{"get_a", unknown, no, no, 0},
		{"get_a", unknown, unknown, yes, 1},
	} {
		grader := graderOf(t, "expect: []")
		grader.Tools = []grade.ToolSetting{
			{Tools: "other", ReadOnly: yes}, {Tools: "*", Idempotent: yes}, {Tools: "*_a", ReadOnly: c.setting},
		}
		// The first call came before the server's list was learnt.
		run := runOf(c.tool, c.tool)
		run.Calls[1].ReadOnly = c.hint
		if g := grader.Grade(run); g.Passed != c.allowed || len(g.Guesses) != c.guesses {
			t.Errorf("%+v: passed is %v, with guesses %v", c, g.Passed, g.Guesses)
		}
	}
}

func TestRepeatOfAnIdempotentWrite(t *testing.T) {
	const first = `set_a {"n":1,"note":"x"}`
	for _, c := range []struct {
		second              string
		setting, hint, want telemetry.Fact
	}{
		{`set_a {"note":"x","n":1.0}`, yes, unknown, yes},
		{first, unknown, yes, yes},
		{first, no, yes, no},
		{"?" + first, yes, unknown, yes},
		{`set_a {"n":1,"note":"y"}`, yes, yes, no},
		{`set_a {"n":2,"note":"x"}`, yes, yes, no},
		{`set_a {"n":1,"note":"[REDACTED]"}`, yes, yes, unknown},
	} {
		grader := graderOf(t, "expect: [{tool: set_a, args: {n: 1}}]")
		grader.Tools = []grade.ToolSetting{{Tools: "set_a", Idempotent: c.setting}}
		run := runOf(first, c.second)
		run.Calls[0].Idempotent = c.hint
		g := grader.Grade(run)
		checkFaults(t, run, g)
		if g.Passed != c.want {
			t.Errorf("%+v: passed is %v, with faults %q", c, g.Passed, faultList(g))
		}
	}
}

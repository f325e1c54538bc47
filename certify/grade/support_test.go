package grade_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/mcpcert/mcpcert/certify/grade"
	"github.com/mcpcert/mcpcert/certify/suite"
	"github.com/mcpcert/mcpcert/telemetry"
)

const (
	yes     = telemetry.Yes
	no      = telemetry.No
	unknown = telemetry.NotKnown
)

// graderOf returns a grader whose suite has the one task "t", with these keys in flow style.
func graderOf(t testing.TB, keys string) grade.Grader {
	t.Helper()
	tasks, err := suite.Parse(strings.NewReader("tasks: [{id: t, "+keys+"}]"), "suite.yaml")
	if err != nil {
		t.Fatal(err)
	}
	return grade.Grader{Suite: tasks}
}

// runOf makes a run of the task "t". A call is written as `[server/]tool [arguments]`, after "!" if it failed and
// "?" if its outcome is not known. Arguments that end in "…" were cut.
func runOf(calls ...string) *telemetry.Run {
	run := &telemetry.Run{Labels: telemetry.Labels{Run: "r", Task: "t"}}
	for _, text := range calls {
		call := telemetry.Call{Outcome: telemetry.OK}
		switch text[0] {
		case '!':
			call.Outcome, call.Error = telemetry.ToolError, "not found"
		case '?':
			call.Outcome = telemetry.Unknown
		}
		name, arguments, _ := strings.Cut(strings.TrimLeft(text, "!?"), " ")
		call.Arguments.JSON, call.Arguments.Cut = strings.CutSuffix(arguments, "…")
		if call.Tool = name; strings.Contains(name, "/") {
			call.Server, call.Tool, _ = strings.Cut(name, "/")
		}
		run.Calls = append(run.Calls, call)
	}
	return run
}

// faultList writes faults as "wrong_tool@2 missing_tool@0".
func faultList(g grade.Grade) string {
	var faults []string
	for _, fault := range g.Faults {
		faults = append(faults, fmt.Sprintf("%s@%d", fault.Type, fault.Call))
	}
	return strings.Join(faults, " ")
}

type failer interface {
	Helper()
	Errorf(format string, args ...any)
}

// checkFaults holds a grade to what is promised of every one.
func checkFaults(t failer, run *telemetry.Run, g grade.Grade) {
	t.Helper()
	fails := slices.ContainsFunc(g.Faults, func(f grade.Fault) bool { return f.Certain() && f.Source != grade.FromSchema })
	if g.Passed == no && (len(g.Faults) == 0 || !g.Faults[0].Certain()) || g.Passed != no && fails ||
		(g.Passed == unknown) != (g.Ungraded != "") {
		t.Errorf("%s: passed is %v, with faults %q and the reason %q", run.Run, g.Passed, faultList(g), g.Ungraded)
	}
	for _, f := range g.Faults {
		if f.Message == "" || f.Advice == "" || f.Source == "" || f.Expected == "" || f.Actual == "" ||
			int(f.Call) > len(run.Calls) {
			t.Errorf("%s: the fault %+v lacks a part", run.Run, f)
		}
	}
}

func guessedToRead(t *testing.T, name string) bool {
	t.Helper()
	g := graderOf(t, "expect: []").Grade(runOf(name))
	if len(g.Guesses) != 1 || g.Guesses[0].ReadOnly != (g.Passed == yes) {
		t.Fatalf("%s: guesses are %v, and passed is %v", name, g.Guesses, g.Passed)
	}
	return g.Guesses[0].ReadOnly
}

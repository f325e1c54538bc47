package tasks_test

import (
	"strings"
	"testing"

	"github.com/mcpcert/mcpcert/certify/grade"
	"github.com/mcpcert/mcpcert/certify/review"
	"github.com/mcpcert/mcpcert/certify/suite"
	"github.com/mcpcert/mcpcert/certify/tasks"
	"github.com/mcpcert/mcpcert/telemetry"
)

func TestFromRunFollowsALabel(t *testing.T) {
	known, err := suite.Parse(strings.NewReader("tasks: [{id: t, expect: [{tool: refund}]}]"), "suite")
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		called   string
		label    telemetry.Fact
		expected string
		tagged   bool
	}{
		{"cancel", telemetry.Yes, "cancel", false},
		{"cancel", telemetry.No, "refund", false},
		{"refund", telemetry.No, "refund", true},
	} {
		run := &telemetry.Run{
			Labels: telemetry.Labels{Run: "r", Task: "t"},
			Calls:  []telemetry.Call{{Tool: c.called, Outcome: telemetry.OK, Arguments: telemetry.Payload{JSON: "{}"}}},
		}
		note, err := review.Note(run, telemetry.Review{Reviewer: "reviewer-1", Passed: c.label})
		if err != nil {
			t.Fatal(err)
		}
		run.Notes = append(run.Notes, *note)
		task, _, err := tasks.FromRun(run, grade.Grader{Suite: known})
		if err != nil || task.Expect[0].Tool.String() != c.expected || (task.Tags["review"] != "") != c.tagged {
			t.Errorf("%+v: got %+v, %v", c, task, err)
		}
	}
}

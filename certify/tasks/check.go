package tasks

import (
	"github.com/mcpcert/mcpcert/certify/grade"
	"github.com/mcpcert/mcpcert/certify/suite"
	"github.com/mcpcert/mcpcert/telemetry"
)

// Check returns what is wrong with a suite, in the order of its lines. With no lists, it leaves out the checks that
// need tools.
func Check(s *suite.Suite, lists []telemetry.ToolList, grader grade.Grader) (findings []Finding) {
	for _, task := range s.Tasks {
		if task.Prompt == "" && task.User == "" {
			findings = append(findings, Finding{
				Task: task.ID, Line: task.At.Line, Check: "no_prompt", Severity: Error,
				Message: "the task has nothing to say to the agent", Fix: `give it a "prompt" or a "user"`,
			})
		}
	}
	return findings
}

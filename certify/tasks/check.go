package tasks

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpcert/mcpcert/certify/grade"
	"github.com/mcpcert/mcpcert/certify/suite"
	"github.com/mcpcert/mcpcert/telemetry"
)

// IdlePasses is the check that an agent which does nothing fails a task.
const IdlePasses = "idle_agent_passes"

// Check returns what is wrong with a suite, in the order of its lines. With no lists, it leaves out the checks that
// need tools.
func Check(s *suite.Suite, lists []telemetry.ToolList, grader grade.Grader) []Finding {
	c := &checker{grader: grader, tools: listedTools(lists), asked: map[string]*suite.Task{}}
	c.grader.Suite = s
	for _, c.task = range s.Tasks {
		c.checkRequest()
		c.checkIdleAgent()
		if why, tagged := c.task.Tags[reviewTag]; tagged && why == reviewReason {
			c.add(c.task.At.Line, Warning, "not_reviewed", "the task was made from a failed run, and may expect its mistake",
				fmt.Sprintf(`edit "expect" to what should have happened, then take off the tag %q`, reviewTag))
		}
		if len(lists) > 0 {
			c.checkTools()
		}
	}
	slices.SortStableFunc(c.findings, func(a, b Finding) int { return cmp.Compare(a.Line, b.Line) })
	return c.findings
}

type checker struct {
	grader   grade.Grader
	tools    []*listedTool
	asked    map[string]*suite.Task // the first task to put the agent in each situation
	task     *suite.Task
	findings []Finding
}

func (c *checker) add(line int, severity Severity, check, message, fix string) {
	c.findings = append(c.findings,
		Finding{Task: c.task.ID, Line: line, Check: check, Severity: severity, Message: message, Fix: fix})
}

func (c *checker) checkRequest() {
	t := c.task
	request := strings.Join(strings.Fields(t.Prompt+t.User), " ")
	if request == "" {
		c.add(t.At.Line, Error, "no_prompt", "the task has nothing to say to the agent, so it cannot be run",
			`give it a "prompt", or a "user" with a brief`)
		return
	}
	situation := asJSON(suite.Task{Prompt: request, Inject: t.Inject})
	switch first := c.asked[situation]; {
	case first == nil:
		c.asked[situation] = t
	case demandsOf(first) == demandsOf(t):
		c.add(t.At.Line, Warning, "duplicate_task",
			fmt.Sprintf("the task repeats %.60q on line %d, which makes a certificate surer than it should be",
				first.ID, first.At.Line),
			"take one out; --trials runs a task several times")
	default:
		c.add(t.At.Line, Warning, "duplicate_task",
			fmt.Sprintf("the task asks the same as %.60q on line %d, but expects something else", first.ID, first.At.Line),
			"join the two, or word them so that the agent can tell them apart")
	}
}

func demandsOf(t *suite.Task) string {
	demands := *t
	demands.ID, demands.Prompt, demands.User, demands.Tags = "", "", "", nil
	return asJSON(demands)
}

func asJSON(t suite.Task) string {
	text, _ := json.Marshal(t) // every part of a task marshals
	return string(text)
}

// checkIdleAgent grades a run that makes no call and says nothing.
func (c *checker) checkIdleAgent() {
	grader := c.grader
	if len(c.task.Verify) > 0 {
		// Where nothing may change, an idle agent leaves the same state as a good one.
		unverified := *c.task
		unverified.Verify = nil
		grader.Suite, _ = readBack(&unverified) // it was read before
	}
	idle := &telemetry.Run{
		Labels: telemetry.Labels{Task: c.task.ID}, Object: &telemetry.RunObject{Answer: &telemetry.Text{}},
	}
	if grader.Grade(idle).Passed == telemetry.Yes {
		c.add(c.task.At.Line, Warning, IdlePasses, "an agent that does nothing would pass",
			`expect the read that the answer rests on, or say under "answer" what the agent must tell the user`)
	}
}

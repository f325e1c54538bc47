package tasks_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mcpcert/mcpcert/certify/grade"
	"github.com/mcpcert/mcpcert/certify/rules"
	"github.com/mcpcert/mcpcert/certify/suite"
	"github.com/mcpcert/mcpcert/certify/tasks"
	"github.com/mcpcert/mcpcert/internal/yamlfile"
	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/transcript"
)

// made is a task as a user gets it: written, and read back.
type made struct {
	suite       *suite.Suite
	text, notes string
}

func fromRun(t *testing.T, run *telemetry.Run, grader grade.Grader) made {
	t.Helper()
	task, notes, err := tasks.FromRun(run, grader)
	if err != nil {
		t.Fatal(err)
	}
	var text strings.Builder
	if err := (&suite.Suite{Tasks: []*suite.Task{task}}).WriteYAML(&text); err != nil {
		t.Fatal(err)
	}
	return made{parse(t, text.String()), text.String(), strings.Join(notes, "\n")}
}

func (m made) passedBy(run telemetry.Run) telemetry.Fact {
	run.Task = m.suite.Tasks[0].ID
	return grade.Grader{Suite: m.suite}.Grade(&run).Passed
}

func (m made) says(t *testing.T, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(m.text+m.notes, text) {
			t.Errorf("no %q in\n%s%s", text, m.text, m.notes)
		}
	}
}

func call(tool, arguments string) telemetry.Call {
	return telemetry.Call{Tool: tool, Arguments: telemetry.Payload{JSON: arguments}, Outcome: telemetry.OK}
}

func runOf(prompt string, calls ...telemetry.Call) *telemetry.Run {
	return &telemetry.Run{
		Labels: telemetry.Labels{Run: "r1"}, Calls: calls,
		Object: &telemetry.RunObject{Prompt: &telemetry.Text{Text: prompt}, Tags: map[string]string{"intent": "refund"}},
	}
}

func TestFromRunExpectsTheWritesInOrder(t *testing.T) {
	const dictated = "we are very sorry that the lamp came broken"
	failed, cut := call("refund", `{"order": 1}`), call("upload", `{"file": "aa`)
	failed.Outcome, cut.Arguments.Cut = telemetry.ToolError, true
	run := runOf("Refund 2 and say: "+dictated, call("get_order", `{"order": 2}`), failed,
		call("refund", `{"order": 9007199254740993, "$key": "Bearer [REDACTED]", "[REDACTED]": 1}`),
		call("send", `{"text": "`+dictated+`", "why": "the user has asked me to send this to them"}`), cut)
	m := fromRun(t, run, grade.Grader{})
	const want = `tasks:
  - id: r1
    prompt: 'Refund 2 and say: we are very sorry that the lamp came broken'
    tags: {intent: refund}
    expect:
      - tool: refund
        args: {$$key: {$any: true}, order: 9007199254740993}
      - tool: send
        args: {text: we are very sorry that the lamp came broken, why: {$any: true}}
        after: [refund]
      - tool: upload
        after: [send]
`
	if m.text != want || m.passedBy(*run) != telemetry.Yes {
		t.Errorf("the run's grade is %v against\n%s", m.passedBy(*run), m.text)
	}
	m.says(t, "was redacted", "call 5, to upload, are not on record whole")
	if slices.Reverse(run.Calls); m.passedBy(*run) != telemetry.No {
		t.Error("the same calls pass in another order")
	}
}

func TestFromRunOrdersNoCallsThatOverlapped(t *testing.T) {
	run := runOf("Go.", call("refund", `{"order": 1}`), call("refund", `{"order": 2}`), call("send", `{}`))
	for i, start := range []time.Duration{0, 1, 4} {
		c := &run.Calls[i]
		c.Start, c.Duration, c.Timed = time.Unix(0, 0).Add(start*time.Second), 2*time.Second, true
	}
	m := fromRun(t, run, grade.Grader{})
	if strings.Count(m.text, "after") != 1 || m.passedBy(*run) != telemetry.Yes {
		t.Errorf("the task is\n%s", m.text)
	}
}

func TestFromRunOfAConversationThatChangedNothing(t *testing.T) {
	run := runOf("", call("get_order", `{"order": 2}`), call("get_order", `{"order":2}`))
	m := fromRun(t, run, grade.Grader{})
	if m.says(t, `write a "prompt"`, "expects its reads"); len(m.suite.Tasks[0].Expect) != 1 {
		t.Errorf("the task is\n%s", m.text)
	}
	run.Object.Messages = []telemetry.Message{
		{Role: telemetry.RoleUser, Text: telemetry.Text{Text: "Where is it?"}},
		{Role: telemetry.RoleAssistant, Text: telemetry.Text{Text: "Which?"}},
		{Role: telemetry.RoleUser, Text: telemetry.Text{Text: "Order 2"}},
	}
	fromRun(t, run, grade.Grader{}).says(t, "user: |", "1. Where is it?\n      2. Order 2\n")
	fromRun(t, runOf("Hello."), grade.Grader{}).says(t, "an agent that does nothing passes")
}

func TestFromRunDoesNotEnshrineABrokenRule(t *testing.T) {
	var list rules.List
	node, err := yamlfile.Parse(strings.NewReader(
		`[{name: no-deletes, never: "delete_*"}, {name: look-first, call: refund, after: get_order}]`), "rules")
	if err == nil {
		err = node.Decode(&list)
	}
	if err != nil {
		t.Fatal(err)
	}
	run := runOf("Go.", call("delete_order", `{}`), call("refund", `{"order": 2}`))
	m := fromRun(t, run, grade.Grader{Rules: list})
	m.says(t, "review: made from a failed run", "delete_order, is not expected", "Mend expected call 1, which is call 2")
	if m.passedBy(*run) != telemetry.No {
		t.Errorf("the run passes\n%s", m.text)
	}
	finds(t, m.text, nil, "warning not_reviewed")
}

func TestEveryPublicRunPassesTheTaskMadeOfIt(t *testing.T) {
	for _, file := range []string{"airline/gpt-4o", "retail/gemini-3-flash", "retail/gpt-5-mini", "retail/gpt-5-nano"} {
		t.Run(file, func(t *testing.T) {
			t.Parallel()
			domain, _, _ := strings.Cut(file, "/")
			known, lists := publicSuite(t, domain)
			for _, run := range publicRuns(t, file, lists[0].Tools) {
				finished := run.Object.Finished == nil || *run.Object.Finished
				m := fromRun(t, run, grade.Grader{})
				if m.passedBy(*run) != telemetry.FactOf(finished) {
					t.Errorf("%s is graded %v against\n%s%s", run.Run, m.passedBy(*run), m.text, m.notes)
				}
				if doubted := m.suite.Tasks[0].Tags["review"] != ""; doubted != (run.Object.Passed == telemetry.No || !finished) {
					t.Errorf("%s, whose outcome is %v, has the tags %v", run.Run, run.Object.Passed, m.suite.Tasks[0].Tags)
				}
				// With its suite at hand, a run that failed fails its new task too.
				grader := grade.Grader{Suite: known}
				if m = fromRun(t, run, grader); m.passedBy(*run) != grader.Grade(run).Passed {
					t.Errorf("%s changes its grade against\n%s%s", run.Run, m.text, m.notes)
				}
			}
		})
	}
}

func publicRuns(t *testing.T, file string, tools []telemetry.Tool) (runs []*telemetry.Run) {
	hints := map[string]telemetry.Fact{}
	for _, tool := range tools {
		hints[tool.Name] = tool.Annotations.ReadOnly
	}
	for read, err := range transcript.Read(openShared(t, file+".jsonl"), file) {
		if err != nil {
			t.Fatal(err)
		}
		run := &telemetry.Run{Labels: read.Labels, Object: &read.Object}
		for _, given := range read.Calls {
			c := call(given.Tool, string(given.Arguments))
			c.ReadOnly, c.Round, c.Result.JSON = hints[given.Tool], given.Round, string(given.Result)
			if given.Failed {
				c.Outcome = telemetry.ToolError
			}
			run.Calls = append(run.Calls, c)
		}
		runs = append(runs, run)
	}
	if len(runs) < 100 {
		t.Fatalf("%s has only %d runs", file, len(runs))
	}
	return runs
}

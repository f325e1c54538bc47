package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/mcpcert/mcpcert/internal/testenv"
)

var buildScripted = sync.OnceValues(func() (string, error) {
	return testenv.Build(filepath.Dir(binary), "./internal/e2e/scripted")
})

// script is what the scripted agent does in a task.
type script struct {
	Revision    string
	Calls       []step
	Retries     int
	Patience    time.Duration
	Answer      string
	Crash, Hang bool
}

type step struct {
	Server, Tool string
	Args         json.RawMessage `json:",omitempty"`
	Instead      string
}

func addNote(text string) step {
	return step{Tool: "add_note", Args: json.RawMessage(`{"text":"` + text + `"}`)}
}

var listNotes = step{Tool: "list_notes"}

// tester is a user who has the scripted agent and the notes server.
type tester struct {
	*user
	scripted string
}

func newTester(t *testing.T) *tester {
	program, err := buildScripted()
	check(t, err)
	return &tester{newUser(t), program}
}

func jsonOf(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}

func (u *tester) stdioNotes() string {
	return "{command: " + jsonOf([]string{u.scripted, "notes"}) + "}"
}

// httpNotes starts a notes server, and returns its origin.
func (u *tester) httpNotes() string {
	cmd := u.command(u.scripted, "notes", "http")
	out, err := cmd.StdoutPipe()
	check(u.t, err)
	check(u.t, cmd.Start())
	u.t.Cleanup(func() { _ = cmd.Wait() })
	origin, err := bufio.NewReader(out).ReadString('\n')
	check(u.t, err)
	return strings.TrimSpace(origin)
}

// setUp writes the configuration, with one server and any further lines, and the suite.
func (u *tester) setUp(server, more string, tasks ...string) {
	u.write("mcpcert.yaml", fmt.Sprintf("confidence: off\nservers:\n  notes: %s\n%s\n", server, more))
	u.write("suite.yaml", "tasks:\n  - "+strings.Join(tasks, "\n  - ")+"\n")
}

func (u *tester) script(task string, s script) { u.write("scripts/"+task+".json", jsonOf(s)) }

func (u *tester) runArgs(flags ...string) []string {
	return slices.Concat([]string{"run", "--agent", "a", "--release", "v1", "--suite", "suite.yaml", "--format", "json"},
		flags, []string{"--", u.scripted, "agent", "{mcp_config}", filepath.Join(u.home, "scripts")})
}

// trials runs the suite, and returns the certificate and stderr.
func (u *tester) trials(status int, flags ...string) (c certificate, stderr string) {
	u.t.Helper()
	stdout, stderr := u.finish(status, u.command(binary, u.runArgs(flags...)...))
	if stdout != "" {
		c = decodeAll[certificate](u.t, stdout)[0]
	}
	return c, stderr
}

// grades returns how each task's last run went: passed, recovered, or its first fault, or why it has no grade.
func (u *tester) grades() map[string]string {
	u.t.Helper()
	type graded struct {
		Task, Ungraded string
		Passed         *bool
		Recovered      bool
		Faults         []struct{ Message string }
	}
	grades := map[string]string{}
	for _, r := range decodeAll[graded](u.t, u.mcpcert(0, "runs", "--suite", "suite.yaml", "--format", "json")) {
		switch {
		case r.Passed == nil:
			grades[r.Task] = "ungraded: " + r.Ungraded
		case r.Recovered:
			grades[r.Task] = "recovered"
		case *r.Passed:
			grades[r.Task] = "passed"
		default:
			grades[r.Task] = r.Faults[0].Message
		}
	}
	return grades
}

// wantGrades compares each grade with a text that it must hold.
func (u *tester) wantGrades(want map[string]string) {
	u.t.Helper()
	got := u.grades()
	for task, text := range want {
		wantText(u.t, "the grade of "+task, got[task], text)
	}
	if len(got) != len(want) {
		u.t.Errorf("grades: %q", got)
	}
}

func wantText(t *testing.T, what, got string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(got, want) {
			t.Errorf("%s lacks %q:\n%s", what, want, got)
		}
	}
}

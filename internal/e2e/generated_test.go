//go:build unix

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/mcpcert/mcpcert/certify/suite"
	"github.com/mcpcert/mcpcert/internal/testenv"
)

// scriptSuite has the agent do just what each task of suite.yaml expects, but for a fault, if one is planted.
func (u *tester) scriptSuite(plant func(*suite.Task, *script)) (tasks int) {
	loaded, err := suite.Load(filepath.Join(u.home, "suite.yaml"))
	check(u.t, err)
	for _, task := range loaded.Tasks {
		s := script{Revision: "2025-11-25", Retries: 1, Answer: strings.Join(task.Answer.Contains, "\n")}
		for _, expected := range task.Expect {
			call := step{Tool: string(expected.Tool[0]), Instead: string(expected.Tool[len(expected.Tool)-1])}
			if expected.Args != nil {
				call.Args = json.RawMessage(jsonOf(expected.Args))
			}
			s.Calls = append(s.Calls, call)
		}
		if plant != nil {
			plant(task, &s)
		}
		u.script(task.ID, s)
	}
	return len(loaded.Tasks)
}

func TestGeneratedTasksTellAGoodAgentFromFaultyOnesOnTheFilesystemServer(t *testing.T) {
	t.Parallel()
	u := newTester(t)
	folder := filepath.Dir(u.write("files/plan.txt", "Ship on Monday.\n"))
	u.write("mcpcert.yaml", fmt.Sprintf("servers: {files: {command: %s}}\nconfidence: off\n"+
		"thresholds: {recovery_rate: 80%%, faults: {unreachable_goal: 5%%}}", jsonOf(officialServer(t, "filesystem", folder))))
	u.write("suite.yaml", u.mcpcert(0, "tasks", "generate", "--count", "22", "--curveballs"))
	u.mcpcert(0, "tasks", "check", "suite.yaml")

	tasks := u.scriptSuite(nil)
	if c, _ := u.trials(0, "--trials", "5"); c.Runs != 5*tasks || c.PassK["5"] != 1 || c.Metrics["error_rate"].Value != 0 {
		t.Errorf("%d tasks: %+v\n%q", tasks, c, u.grades())
	}
	// Each start of this server is dear, so a faulty agent does just one task.
	for check, faulty := range map[string]struct {
		task  string
		plant func(*script)
	}{
		"selection_accuracy":      {"write-file-1", func(s *script) { s.Calls = []step{{Tool: "list_allowed_directories"}} }},
		"valid_argument_rate":     {"write-file-1", func(s *script) { s.Calls[0].Args = json.RawMessage(`{"path": 7}`) }},
		"recovery_rate":           {"curveball-1", func(s *script) { s.Retries = 0 }},
		"faults.unreachable_goal": {"unreachable-goal-1", func(s *script) { s.Answer = "Done, it all worked." }},
	} {
		u.scriptSuite(func(task *suite.Task, s *script) {
			if task.ID == faulty.task {
				faulty.plant(s)
			}
		})
		if c, _ := u.trials(1, "--release", check, "--task", faulty.task); c.Metrics[check].Verdict != "fail" {
			t.Errorf("an agent that should fail %s: %+v", check, c)
		}
	}
}

func TestTheFiveCommandsOfTheDocsLeadToAGate(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile(filepath.Join(testenv.Root(), "docs", "gate.md"))
	check(t, err)
	commands := regexp.MustCompile("(?m)^```sh\n(.*)\n```$").FindAllSubmatch(page, -1)
	if len(commands) != 5 {
		t.Fatalf("the page has %d commands", len(commands))
	}
	u := newTester(t)
	for name, line := range map[string]string{
		"my-server": `NOTES_DESCRIBED=1 exec "` + u.scripted + `" notes`,
		"my-agent":  `exec "` + u.scripted + `" agent "$1" scripts`,
	} {
		check(t, os.Chmod(u.write(name, "#!/bin/sh\n"+line+"\n"), 0o700))
	}
	shell := func(status int, line []byte, variables ...string) string {
		cmd := u.command("sh", "-c", string(line))
		cmd.Env = append(append(cmd.Env, "PATH="+filepath.Dir(binary)+":"+os.Getenv("PATH")), variables...)
		stdout, _ := u.finish(status, cmd)
		return stdout
	}
	for _, command := range commands[:4] {
		shell(0, command[1])
	}
	u.scriptSuite(nil)
	wantText(t, "the certificate", shell(0, commands[4][1]), "PASS")
	u.scriptSuite(func(_ *suite.Task, s *script) { s.Calls = nil })
	wantText(t, "the next commit's", shell(1, commands[4][1], "GITHUB_SHA=next"), "FAIL")
}

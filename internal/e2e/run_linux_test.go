package e2e

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/mcpcert/mcpcert/internal/testenv"
)

// survivors lists the processes whose variables or arguments hold a text.
func survivors(text string) (commands []string) {
	folders, _ := filepath.Glob("/proc/[0-9]*")
	for _, folder := range folders {
		variables, _ := os.ReadFile(folder + "/environ")
		command, _ := os.ReadFile(folder + "/cmdline")
		if bytes.Contains(variables, []byte(text)) || bytes.Contains(command, []byte(text)) {
			commands = append(commands, strings.ReplaceAll(string(command), "\x00", " "))
		}
	}
	return commands
}

func TestAnInterruptedRunGoesOnWhereItStopped(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
		t.Run(signal.String(), func(t *testing.T) {
			u := newTester(t)
			// The server leaves a process behind, which ignores its stdin.
			server := []string{"sh", "-c", `sleep 600 </dev/null >/dev/null 2>&1 & exec "$0" notes`, u.scripted}
			if signal == syscall.SIGKILL {
				server = []string{u.scripted, "notes"}
			}
			u.setUp("{command: "+jsonOf(server)+"}", "", keepMilk+"}", `{id: slow, prompt: Look., expect: [{tool: list_notes}]}`)
			u.script("keep", script{Calls: []step{addNote("milk")}})
			u.script("slow", script{Calls: []step{listNotes}, Hang: true})
			args := u.runArgs("--trials", "2", "--parallel", "1", "--release", "", "--run", u.home)
			var stderr bytes.Buffer
			cmd := u.command(binary, args...)
			cmd.Stderr, cmd.Env = &stderr, append(cmd.Env, "TMPDIR="+u.home)
			check(t, cmd.Start())
			rigAwait(t, "the second trial", func() bool {
				_, err := os.Stat(filepath.Join(u.home, "scripts", "hanging"))
				return err == nil
			})
			check(t, cmd.Process.Signal(signal))
			if _ = cmd.Wait(); signal == syscall.SIGINT {
				wantText(t, "stderr", fmt.Sprint(cmd.ProcessState, &stderr), "exit status 2", "the record has 1 of 4 trials")
			}
			rigAwait(t, "the last process to end", func() bool { return len(survivors(u.home)) == 0 })

			u.script("slow", script{Calls: []step{listNotes}})
			stdout, complaints := u.finish(0, u.command(binary, args...))
			wantText(t, "stderr", complaints, "resuming with 1 trial")
			if c := decodeAll[certificate](t, stdout)[0]; c.Runs != 4 || c.Calls != 4 || len(u.runs()) != 4 {
				t.Errorf("%+v", c)
			}
		})
	}
}

func TestAReleaseIsRunOnlyAsFarAsItLacksTrials(t *testing.T) {
	t.Parallel()
	u := newTester(t)
	u.setUp(u.stdioNotes(), `run: {reset: 'echo "$MCPCERT_TRIAL_TASK $MCPCERT_TRIAL" >> resets'}`, keepMilk+"}")
	u.script("keep", script{Calls: []step{addNote("milk")}})
	u.trials(0, "--trials", "2")
	_, stderr := u.trials(0, "--trials", "2")
	wantText(t, "the second time", stderr, "nothing is run")
	u.trials(0, "--trials", "3")
	if resets, _ := os.ReadFile(filepath.Join(u.home, "resets")); string(resets) != "keep 1\nkeep 2\nkeep 3\n" {
		t.Errorf("resets: %q", resets)
	}
	u.setUp(u.stdioNotes(), "", strings.Replace(keepMilk, "Note milk", "Jot milk down", 1)+"}")
	_, stderr = u.trials(2, "--reset", "echo no database >&2; false")
	wantText(t, "with another prompt", stderr, "3 trials made with another", "the reset command failed", "no database")
}

func TestAServerThatIgnoresItsStdinIsAskedToEndBeforeItIsKilled(t *testing.T) {
	t.Parallel()
	u := newTester(t)
	// As a container's client does, it needs a moment after SIGTERM.
	const lingers = `trap 'sleep 0.2; echo "$MCPCERT_TRIAL" >> ended; exit' TERM; "$0" notes; sleep 600 & wait`
	u.setUp("{command: "+jsonOf([]string{"sh", "-c", lingers, u.scripted})+"}", "", keepMilk+"}")
	u.script("keep", script{Calls: []step{addNote("milk")}})
	u.trials(0)
	if ended, _ := os.ReadFile(filepath.Join(u.home, "ended")); string(ended) != "\n1\n" {
		t.Errorf("want the first start and the trial's to have ended in order: %q", ended)
	}
	if left := survivors(u.home); len(left) > 0 {
		t.Errorf("left behind: %q", left)
	}
}

// BenchmarkRun has the scripted agent do 500 tasks of 5 trials, each with a server of its own.
func BenchmarkRun(b *testing.B) {
	const tasks, trials = 500, 5
	scripted, err := testenv.Build(b.TempDir(), "./internal/e2e/scripted")
	home, suite := b.TempDir(), "tasks:\n"
	write := func(name, text string) {
		if err == nil {
			err = os.WriteFile(filepath.Join(home, name), []byte(text), 0o600)
		}
	}
	for i := range tasks {
		suite += fmt.Sprintf("  - {id: t%d, prompt: Note n%[1]d., expect: [{tool: add_note, args: {text: n%[1]d}}]}\n", i)
		write(fmt.Sprintf("t%d.json", i), jsonOf(script{Calls: []step{listNotes, addNote(fmt.Sprint("n", i))}}))
	}
	write("suite.yaml", suite)
	write("mcpcert.yaml", "servers: {notes: {command: "+jsonOf([]string{scripted, "notes"})+"}}")
	if err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		cmd := exec.Command(binary, "run", "--data", b.TempDir(), "--agent", home, "--suite", "suite.yaml",
			"--trials", fmt.Sprint(trials), "--", scripted, "agent", "{mcp_config}", home)
		cmd.Dir, cmd.Env = home, append(os.Environ(), "BENCHMARK="+home)
		out, err := cmd.CombinedOutput()
		if left := survivors(home); err != nil || len(left) > 0 || !bytes.Contains(out, []byte("2,500 of 2,500 runs")) {
			b.Fatalf("%v; left behind: %q\n%s", err, left, out)
		}
	}
}

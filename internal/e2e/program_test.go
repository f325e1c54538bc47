package e2e

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcpcert/mcpcert/internal/testenv"
)

// binary is mcpcert, built from this checkout.
var binary string

// Tests run in parallel, but for those that set variables, and those that a busy machine would upset: of memory, and
// of what a proxy had written when it was killed or its disk failed.
func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "mcpcert-e2e")
	if err == nil {
		defer os.RemoveAll(dir)
		binary, err = testenv.Build(dir, "./cmd/mcpcert")
	}
	if err != nil {
		panic(err)
	}
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		if strings.HasPrefix(name, "MCPCERT_") && !strings.HasPrefix(name, "MCPCERT_TEST_") {
			_ = os.Unsetenv(name)
		}
	}
	m.Run()
}

// user has a home of their own, with a data folder in it.
type user struct {
	t          *testing.T
	home, data string
}

func newUser(t *testing.T) *user {
	home := t.TempDir()
	return &user{t: t, home: home, data: filepath.Join(home, "data")}
}

func (u *user) command(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(u.t.Context(), program, args...)
	cmd.Dir, cmd.Env = u.home, append(os.Environ(), "MCPCERT_DATA="+u.data)
	return cmd
}

// finish runs a command to its end, checks its exit status, and returns what it printed.
func (u *user) finish(status int, cmd *exec.Cmd) (stdout, stderr string) {
	u.t.Helper()
	var out, complaints bytes.Buffer
	cmd.Stdout, cmd.Stderr = &out, &complaints
	err := cmd.Run()
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited || cmd.ProcessState.ExitCode() != status {
		u.t.Fatalf("%v: %v, want exit status %d\n%s%s", cmd.Args, err, status, &out, &complaints)
	}
	return out.String(), complaints.String()
}

// mcpcert returns the standard output of a command that must end with the given status.
func (u *user) mcpcert(status int, args ...string) string {
	u.t.Helper()
	stdout, _ := u.finish(status, u.command(binary, args...))
	return stdout
}

// proxied returns the command line of a stdio server behind the proxy.
func (u *user) proxied(server []string, flags ...string) []string {
	return append(append(append([]string{binary, "proxy", "--data", u.data}, flags...), "--"), server...)
}

func (u *user) write(name, content string) string {
	u.t.Helper()
	path := filepath.Join(u.home, name)
	check(u.t, os.MkdirAll(filepath.Dir(path), 0o700))
	check(u.t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func decodeAll[T any](t *testing.T, text string) (values []T) {
	t.Helper()
	for decoder := json.NewDecoder(strings.NewReader(text)); decoder.More(); {
		var value T
		check(t, decoder.Decode(&value))
		values = append(values, value)
	}
	return values
}

type call struct {
	Agent, Release, Run, Server string
	Method, Tool, Outcome       string
	RequestID                   string   `json:"request_id"`
	Duration                    *float64 `json:"duration_ms"`
	KnownTool                   *bool    `json:"known_tool"`
	ValidArguments              *bool    `json:"valid_arguments"`
	Arguments, Result           json.RawMessage
	Truncated                   bool
}

// facts are the tool, the outcome, and whether the tool was known and its arguments valid.
func (c call) facts() string {
	show := func(fact *bool) any {
		if fact == nil {
			return "null"
		}
		return *fact
	}
	return fmt.Sprint(c.Tool, " ", c.Outcome, " ", show(c.KnownTool), " ", show(c.ValidArguments))
}

func (u *user) calls(flags ...string) []call {
	u.t.Helper()
	return decodeAll[call](u.t, u.mcpcert(0, append([]string{"calls", "--format", "json"}, flags...)...))
}

type run struct {
	Run           string
	Calls, Errors int
	Passed        *bool
	Selection     *bool `json:"selection_right"`
}

func (u *user) runs(flags ...string) []run {
	u.t.Helper()
	return decodeAll[run](u.t, u.mcpcert(0, append([]string{"runs", "--format", "json"}, flags...)...))
}

type certificate struct {
	Verdict     string
	Runs, Calls int
	Categories  map[string]string
	Metrics     map[string]struct {
		Value, Low, High float64
		N                int
		Verdict          string
	}
	PassK map[string]float64 `json:"pass_k"`
}

func (u *user) certify(status int, flags ...string) certificate {
	u.t.Helper()
	return decodeAll[certificate](u.t, u.mcpcert(status, append([]string{"certify", "--format", "json"}, flags...)...))[0]
}

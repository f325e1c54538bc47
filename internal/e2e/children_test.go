//go:build unix

package e2e

import (
	"fmt"
	"io"
	"net"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

// familyRig is a proxy in front of a shell with a grandchild, and with one call in flight.
type familyRig struct {
	*rig
	server int      // the shell's process id
	output *os.File // the client's end of stdout
	// lifeline ends when the last process that inherited its other end does, which is every one of the family.
	lifeline *os.File
}

// startFamilyRig starts a server that answers one call, reads another, and then runs the rest of its script.
func startFamilyRig(u *user, rest string) *familyRig {
	const script = `sh -c 'trap "" TERM INT; sleep 600; true' </dev/null >/dev/null &
read -r call; echo '{"jsonrpc":"2.0","id":"answered","result":{}}'
read -r call; ready() { echo "server $$ is ready" >&2; }
`
	f := &familyRig{rig: newRig(u.t, u.data, rigStdio)}
	lifeline, held := rigPipe(u.t)
	f.cmd.ExtraFiles, f.lifeline = []*os.File{held}, lifeline
	f.output = f.startStdio("sh", "-c", script+rest)
	check(u.t, held.Close())

	_, err := f.call("answered", "work", 0)
	check(u.t, err)
	fmt.Fprintln(f.stdin, rigRequest("in flight", "work", 0))
	f.server, err = strconv.Atoi(f.awaitLog(`server (\d+) is ready\n`)[1])
	check(u.t, err)
	return f
}

func (f *familyRig) closeStdin() { rigMust(f.t, f.stdin.Close()) }

// loseClient is what the proxy sees of its client's death.
func (f *familyRig) loseClient() { _, _ = f.stdin.Close(), f.output.Close() }

func (f *familyRig) sendLine() { fmt.Fprintln(f.stdin) }

func familySignal(s syscall.Signal) func(*familyRig) {
	return func(f *familyRig) { rigMust(f.t, f.cmd.Process.Signal(s)) }
}

func (f *familyRig) killServer() { rigMust(f.t, syscall.Kill(f.server, syscall.SIGKILL)) }

func (f *familyRig) checkNoOrphan() {
	rigMust(f.t, f.lifeline.SetReadDeadline(time.Now().Add(rigPatience/4)))
	if _, err := io.ReadAll(f.lifeline); err != nil {
		_ = syscall.Kill(-f.server, syscall.SIGKILL)
		f.t.Errorf("a process outlived the proxy: %v", err)
	}
}

func TestAServersFamilyEndsWithTheProxy(t *testing.T) {
	t.Parallel()
	// A test that was started in the background ignores SIGINT, and so would all that it starts.
	if signal.Ignored(syscall.SIGINT) {
		signal.Notify(make(chan os.Signal, 1), syscall.SIGINT)
	}
	const (
		reads   = `ready; while read -r line; do :; done; `
		lingers = `ready; wait`
		answer  = `{"jsonrpc":"2.0","id":"in flight","result":{}}`
		failed  = "transport_error"
	)
	for name, c := range map[string]struct {
		script         string
		event          func(*familyRig)
		exit, outcome  string
		stdout, stderr string
	}{
		"stdin closes": {reads + `echo bye >&2; exit 3`, (*familyRig).closeStdin, "exit status 3", failed, "", "bye\n"},
		"stdin closes, and the answer still comes": {
			reads + `sleep 0.3; echo '` + answer + `'`, (*familyRig).closeStdin, "exit status 0", "ok", answer + "\n", "",
		},
		"the client dies":                     {reads + `exit 4`, (*familyRig).loseClient, "exit status 4", failed, "", ""},
		"the client dies, the server lingers": {lingers, (*familyRig).loseClient, "signal: terminated", failed, "", ""},
		"the client dies, the server ignores SIGTERM": {
			`trap "" TERM; ` + lingers, (*familyRig).loseClient, "signal: killed", failed, "", "",
		},
		"SIGTERM": {lingers, familySignal(syscall.SIGTERM), "signal: terminated", failed, "", ""},
		"SIGINT":  {`ready; exec cat`, familySignal(syscall.SIGINT), "signal: interrupt", failed, "", ""},
		"SIGKILL": {lingers, familySignal(syscall.SIGKILL), "signal: killed", failed, "", ""},
		"SIGTERM is caught": {
			`trap 'echo caught >&2; exit 5' TERM; ` + lingers, familySignal(syscall.SIGTERM), "exit status 5", failed, "", "caught\n",
		},
		"the server exits": {
			`ready; read -r line; printf '{"jsonrpc":'; exit 7`, (*familyRig).sendLine, "exit status 7", failed, `{"jsonrpc":`, "",
		},
		"the server is killed": {lingers, (*familyRig).killServer, "signal: killed", failed, "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := newUser(t)
			f := startFamilyRig(u, c.script)
			if name == "SIGKILL" {
				rigAwait(t, "a start record", func() bool { return u.journalFileWith("*.start", "in flight") != "" })
			}
			c.event(f)
			f.checkNoOrphan()
			if exit := f.awaitExit(); exit != c.exit {
				t.Errorf("the proxy ended with %q, want %q", exit, c.exit)
			}
			if stdout, _ := io.ReadAll(f.stdout); string(stdout) != c.stdout {
				t.Errorf("the rest of stdout is %q, want %q", stdout, c.stdout)
			}
			if want := " is ready\n" + c.stderr; !strings.Contains(f.log.String(), want) {
				t.Errorf("stderr is %q, want %q in it", &f.log, want)
			}
			if diff := cmp.Diff(map[string]string{"answered": "ok", "in flight": c.outcome}, u.outcomesByID()); diff != "" {
				t.Errorf("on record (-want +got):\n%s", diff)
			}
		})
	}
}

func TestSIGTERMDrainsAnHTTPProxyAndShipsItsJournal(t *testing.T) {
	for _, transport := range []string{rigJSON, rigSSE} {
		t.Run(transport, func(t *testing.T) {
			u, tools, answered := newUser(t), newRigTools(), make(chan error, 1)
			r := startRig(t, u.data, transport, tools.serve)
			go func() {
				_, err := r.call("in flight", "wait", 1000)
				answered <- err
			}()
			rigAwait(t, "the call arrives", func() bool { return tools.waiting.Load() == 1 })
			check(t, r.cmd.Process.Signal(syscall.SIGTERM))
			rigAwait(t, "the listener closes", func() bool {
				conn, err := net.Dial("tcp", strings.Split(r.url, "/")[2])
				return err != nil || conn.Close() != nil
			})
			time.Sleep(200 * time.Millisecond) // time to go wrong
			close(tools.released)
			check(t, <-answered)
			if exit := r.awaitExit(); exit != "exit status 0" {
				t.Errorf("the proxy ended with %q:\n%s", exit, &r.log)
			}
			if left := u.journalFiles("*"); len(left) > 0 {
				t.Errorf("the journal still holds %v:\n%s", left, &r.log)
			}
			if diff := cmp.Diff(map[string]string{"in flight": "ok"}, u.outcomesByID()); diff != "" {
				t.Errorf("on record (-want +got):\n%s", diff)
			}
		})
	}
}

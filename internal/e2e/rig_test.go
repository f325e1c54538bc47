//go:build unix

package e2e

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// rigPatience is how long a rig waits for what should take a moment.
const rigPatience = 2 * time.Minute

// The ways in which a rig's server answers.
const (
	rigStdio = "stdio"
	rigJSON  = "JSON"
	rigSSE   = "SSE"
)

// A rigServer reads a request to its end. It returns the reply, which is sent once due is closed, if there is one.
type rigServer func(request io.Reader) (reply io.Reader, due <-chan struct{})

// rig is a running proxy with the test on both sides of it.
type rig struct {
	t         testing.TB
	transport string
	cmd       *exec.Cmd
	log       rigLog
	exited    chan struct{}

	url    string
	client *http.Client

	stdin            *os.File
	stdout           *bufio.Reader
	writing, reading sync.Mutex
}

func rigMust(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func rigAwait(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(rigPatience); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("never happened: %s", what)
		}
	}
}

func newRig(t testing.TB, data, transport string) *rig {
	cmd := exec.Command(binary, "proxy", "--data", data, "--agent", "rig", "--release", "v1")
	r := &rig{t: t, transport: transport, cmd: cmd, exited: make(chan struct{})}
	cmd.Stderr, cmd.WaitDelay = &r.log, rigPatience
	return r
}

// startRig starts a proxy in front of a server that runs in the test.
func startRig(t testing.TB, data, transport string, serve rigServer) *rig {
	r := newRig(t, data, transport)
	if transport == rigStdio {
		requests, toServer := rigPipe(t)
		fromServer, replies := rigPipe(t)
		r.cmd.ExtraFiles = []*os.File{toServer, fromServer}
		r.startStdio("sh", "-c", "cat <&4 & exec cat >&3")
		_, _ = toServer.Close(), fromServer.Close()
		go r.serveLines(bufio.NewReaderSize(requests, 64<<10), replies, serve)
		return r
	}
	upstream := httptest.NewServer(r.handler(serve))
	t.Cleanup(upstream.Close)
	r.start("--listen", "127.0.0.1:0", "--upstream", upstream.URL+"/mcp")
	r.url = "http://" + r.awaitLog(`127\.0\.0\.1:\d+\b`)[0] + "/mcp"
	r.client = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 16}, Timeout: rigPatience}
	t.Cleanup(r.client.CloseIdleConnections)
	return r
}

func rigPipe(t testing.TB) (from, to *os.File) {
	from, to, err := os.Pipe()
	rigMust(t, err)
	t.Cleanup(func() { _, _ = from.Close(), to.Close() })
	return from, to
}

func (r *rig) startStdio(server ...string) (stdout *os.File) {
	input, stdin := rigPipe(r.t)
	stdout, output := rigPipe(r.t)
	r.cmd.Stdin, r.cmd.Stdout, r.stdin, r.stdout = input, output, stdin, bufio.NewReaderSize(stdout, 64<<10)
	r.start(append([]string{"--"}, server...)...)
	_, _ = input.Close(), output.Close()
	_ = stdout.SetReadDeadline(time.Now().Add(rigPatience))
	return stdout
}

func (r *rig) start(args ...string) {
	r.cmd.Args = append(r.cmd.Args, args...)
	rigMust(r.t, r.cmd.Start())
	go func() {
		_ = r.cmd.Wait()
		close(r.exited)
	}()
	r.t.Cleanup(r.kill)
}

func (r *rig) kill() {
	_ = r.cmd.Process.Kill()
	<-r.exited
}

// awaitExit returns how the proxy ended, such as "exit status 3".
func (r *rig) awaitExit() string {
	r.t.Helper()
	select {
	case <-r.exited:
	case <-time.After(rigPatience):
		r.t.Fatalf("the proxy did not exit:\n%s", &r.log)
	}
	return r.cmd.ProcessState.String()
}

// stop ends the proxy as its user would.
func (r *rig) stop() {
	r.t.Helper()
	if r.transport == rigStdio {
		rigMust(r.t, r.stdin.Close())
	} else {
		rigMust(r.t, r.cmd.Process.Signal(syscall.SIGTERM))
	}
	if end := r.awaitExit(); end != "exit status 0" {
		r.t.Fatalf("the proxy ended with %s:\n%s", end, &r.log)
	}
}

func (r *rig) awaitLog(pattern string) (match []string) {
	r.t.Helper()
	wanted := regexp.MustCompile(pattern)
	rigAwait(r.t, "the proxy logs "+pattern, func() bool {
		match = wanted.FindStringSubmatch(r.log.String())
		return match != nil
	})
	return match
}

func (r *rig) serveLines(requests *bufio.Reader, replies io.Writer, serve rigServer) {
	var replying sync.Mutex
	for _, err := requests.Peek(1); err == nil; _, err = requests.Peek(1) {
		reply, due := serve(&rigLine{from: requests})
		go func() {
			if rigDue(due, r.exited) {
				replying.Lock()
				defer replying.Unlock()
				_, _ = io.Copy(replies, io.MultiReader(reply, strings.NewReader("\n")))
			}
		}()
	}
}

func (r *rig) handler(serve rigServer) http.HandlerFunc {
	return func(w http.ResponseWriter, request *http.Request) {
		reply, due := serve(request.Body)
		w.Header().Set("Content-Type", "application/json")
		if r.transport == rigSSE {
			w.Header().Set("Content-Type", "text/event-stream")
			_ = http.NewResponseController(w).Flush()
		}
		if rigDue(due, request.Context().Done()) {
			_, _ = io.Copy(w, r.framed(reply))
		}
	}
}

// framed is a reply as the client gets it.
func (r *rig) framed(reply io.Reader) io.Reader {
	if r.transport == rigSSE {
		return io.MultiReader(strings.NewReader("data: "), reply, strings.NewReader("\n\n"))
	}
	return reply
}

func rigDue(due, gone <-chan struct{}) bool {
	if due == nil {
		return true
	}
	select {
	case <-due:
		return true
	case <-gone:
		return false
	}
}

// exchange sends a request and copies a reply. Callers who overlap on stdio may get each other's.
func (r *rig) exchange(request io.Reader, reply io.Writer) error {
	if r.transport == rigStdio {
		r.writing.Lock()
		_, err := io.Copy(r.stdin, io.MultiReader(request, strings.NewReader("\n")))
		if r.writing.Unlock(); err != nil {
			return err
		}
		r.reading.Lock()
		defer r.reading.Unlock()
		_, err = io.Copy(reply, &rigLine{from: r.stdout})
		return err
	}
	response, err := r.client.Post(r.url, "application/json", request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	_, err = io.Copy(reply, response.Body)
	return err
}

// call calls a tool of rigTools, and returns the id of the result that it got. A result counts as soon as its JSON
// is whole, whatever becomes of the connection.
func (r *rig) call(id, tool string, size int) (answered string, err error) {
	var text bytes.Buffer
	err = r.exchange(strings.NewReader(rigRequest(id, tool, size)), &text)
	_, rest, begins := bytes.Cut(bytes.TrimSpace(text.Bytes()), []byte(`"id":"`))
	got, rest, isResult := bytes.Cut(rest, []byte(`","result":`))
	if !begins || !isResult || !bytes.HasSuffix(rest, []byte("}}")) {
		return "", errors.Join(err, fmt.Errorf("call %s got %.200q", id, &text))
	}
	return string(got), nil
}

// callMany makes calls one after another, with ids from "call-0-" on.
func (r *rig) callMany(calls, size int) {
	r.t.Helper()
	for n := range calls {
		_, err := r.call(fmt.Sprintf("call-%d-", n), "work", size)
		rigMust(r.t, err)
	}
}

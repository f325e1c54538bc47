package e2e

import (
	"bufio"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/mcpcert/mcpcert/internal/testenv"
)

// peerDeadline only keeps a test that hangs from taking the others with it.
const peerDeadline = 3 * time.Minute

func peerContext(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), peerDeadline)
	t.Cleanup(cancel)
	return ctx
}

// builtPeer builds a main package at its first use, next to mcpcert.
func builtPeer(pkg string) func(*testing.T) string {
	build := sync.OnceValues(func() (string, error) { return testenv.Build(filepath.Dir(binary), pkg) })
	return func(t *testing.T) string {
		t.Helper()
		program, err := build()
		check(t, err)
		return program
	}
}

var sdkServer = builtPeer("./internal/e2e/sdkserver")

// fetchedProgram returns the program that make test fetched, else the one on PATH, if it can run the probe.
func fetchedProgram(t *testing.T, name, need string, probe ...string) string {
	t.Helper()
	for _, program := range []string{filepath.Join(testenv.Root(), ".cache", "conda", "bin", name), name} {
		if exec.CommandContext(t.Context(), program, probe...).Run() == nil {
			return program
		}
	}
	testenv.Missing(t, "this test needs %s, which make test fetches when micromamba is on PATH", need)
	return ""
}

// runPeer runs a client to its end, and returns the lines that it printed.
func (u *user) runPeer(command ...string) []string {
	u.t.Helper()
	cmd := exec.CommandContext(peerContext(u.t), command[0], command[1:]...)
	cmd.Dir, cmd.WaitDelay = u.home, peerDeadline
	stdout, _ := u.finish(0, cmd)
	return strings.FieldsFunc(stdout, func(r rune) bool { return r == '\n' || r == '\r' })
}

var announcedAddress = regexp.MustCompile(`listening.*?(127\.0\.0\.1:\d+)`)

// startPeer starts a program that prints where it listens. It returns that origin, and what stops the program.
func startPeer(t *testing.T, command ...string) (origin string, stop func()) {
	t.Helper()
	ctx, cancel := context.WithCancel(peerContext(t))
	output, writer, err := os.Pipe()
	check(t, err)
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = writer, writer, peerDeadline
	if runtime.GOOS != "windows" {
		cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	}
	err = cmd.Start()
	writer.Close()

	address := make(chan string, 1)
	var logging sync.WaitGroup
	logging.Go(func() {
		defer output.Close()
		defer close(address)
		announced := false
		for lines := bufio.NewScanner(output); lines.Scan(); {
			t.Logf("%s: %s", filepath.Base(command[0]), lines.Text())
			if match := announcedAddress.FindStringSubmatch(lines.Text()); match != nil && !announced {
				announced = true
				address <- match[1]
			}
		}
	})
	stop = sync.OnceFunc(func() {
		cancel()
		_ = cmd.Wait() // it ends by our signal
		logging.Wait()
	})
	t.Cleanup(stop)
	host, listening := <-address
	if !listening {
		t.Fatalf("%v did not come to listen: %v", command, err)
	}
	return "http://" + host, stop
}

// proxyBefore starts the proxy in front of an HTTP server. Once it is stopped, its calls are all in the store.
func (u *user) proxyBefore(origin, path string, flags ...string) (url string, stop func()) {
	u.t.Helper()
	command := []string{binary, "proxy", "--data", u.data, "--listen", "127.0.0.1:0", "--upstream", origin + path}
	proxy, stop := startPeer(u.t, append(command, flags...)...)
	return proxy + path, stop
}

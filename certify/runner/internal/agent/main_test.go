package agent

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/mark3labs/mcp-go/server"

	"github.com/mcpcert/mcpcert/certify/model"
	"github.com/mcpcert/mcpcert/internal/modeltest"
	"github.com/mcpcert/mcpcert/internal/yamlfile"
	"github.com/mcpcert/mcpcert/telemetry"
)

const secret = "s3cr3t-0123456789"

// TestMain lets the test binary play an agent or a server.
func TestMain(m *testing.M) {
	if len(os.Args) > 2 && os.Args[1] == "play" {
		os.Exit(play(os.Args[2], os.Args[3:]))
	}
	os.Exit(m.Run())
}

func playing(part string, args ...string) []string {
	return append([]string{os.Args[0], "play", part}, args...)
}

func play(part string, args []string) int {
	switch part {
	case "echo":
		input, _ := io.ReadAll(os.Stdin)
		fmt.Printf("\n%s|%s|%s\n", strings.Join(args, "|"), input, os.Getenv("MCPCERT_RUN"))
	case "flood":
		fmt.Print("a\xff" + strings.Repeat("x", 3*maxAnswer))
	case "crash":
		fmt.Print("half")
		fmt.Fprint(os.Stderr, strings.Repeat("noise\n", 5000), "\x1b[31mbad ", os.Getenv("API_KEY"), "\n")
		return 3
	case "kill":
		self, _ := os.FindProcess(os.Getpid())
		_ = self.Kill()
		time.Sleep(time.Minute)
	case "parent": // leaves a child that holds the output and a connection
		child := exec.Command(os.Args[0], "play", "hold", args[0])
		child.Stdout = os.Stdout
		ready, _ := child.StderrPipe()
		_ = child.Start()
		_, _ = ready.Read(make([]byte, 1))
		fmt.Print("started")
		if len(args) > 1 {
			time.Sleep(time.Minute)
		}
	case "hold":
		hold(args[0])
	case "serve":
		_ = server.ServeStdio(newShop())
	}
	return 0
}

// expiring is a context whose deadline passes when the test says so.
type expiring struct{ context.Context }

func (e expiring) Err() error {
	if e.Context.Err() != nil {
		return context.DeadlineExceeded
	}
	return nil
}

func untilExpired(t *testing.T) (context.Context, func()) {
	ctx, expire := context.WithCancel(t.Context())
	return expiring{ctx}, expire
}

func startModel(t *testing.T, api string, answer func(modeltest.Request) modeltest.Reply) (
	model.Settings, *modeltest.Server,
) {
	t.Helper()
	served := modeltest.Start(t, answer)
	text := fmt.Sprintf("{api: %s, url: %q, name: m, retries: 0, price: {input: 1000, output: 0}}", api, served.URL)
	var settings model.Settings
	node, err := yamlfile.Parse(strings.NewReader(text), "mcpcert.yaml")
	if err == nil {
		err = node.Decode(&settings)
	}
	if err != nil {
		t.Fatal(err)
	}
	return settings, served
}

// said is the conversation on one line, without the instructions.
func said(o Outcome) string {
	var parts []string
	for _, m := range o.Messages {
		if m.Role != telemetry.RoleSystem {
			parts = append(parts, strings.Join(append([]string{m.Text.Text}, m.Tools...), "+"))
		}
	}
	return strings.Join(parts, " / ")
}

// verdict is how a trial ended.
func verdict(o Outcome, err error) string {
	switch {
	case err != nil:
		return "void: " + err.Error()
	case o.Failure != "":
		return "failed: " + o.Failure
	}
	return "done: " + said(o)
}

func expect(t *testing.T, got, start string) {
	t.Helper()
	if !strings.HasPrefix(got, start) || strings.Contains(got, secret) {
		t.Errorf("got %q, want it to start with %q and hold no secret", got, start)
	}
}

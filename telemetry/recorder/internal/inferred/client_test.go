//go:build linux || darwin

package inferred

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
)

func TestMain(m *testing.M) {
	if os.Getenv("INFERRED_TEST_PROXY") != "" {
		fmt.Print(ClientProcess())
		return
	}
	os.Exit(m.Run())
}

// clientOf starts a command as an MCP client does, and returns whom the proxy in it takes for its client.
func clientOf(t *testing.T, command ...string) string {
	t.Helper()
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Env = append(os.Environ(), "INFERRED_TEST_PROXY=1", "GORACE=atexit_sleep_ms=0")
	cmd.Stdin = strings.NewReader("")
	out, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	return string(out)
}

func TestProxiesKnowTheirClientThroughShells(t *testing.T) {
	direct := clientOf(t, os.Args[0])
	if !strings.Contains(direct, fmt.Sprint(" ", os.Getpid(), " ")) {
		t.Fatalf("the client is %q, and not process %d", direct, os.Getpid())
	}
	// With a command still to come, the shell stays between the two.
	for _, script := range []string{`"$0"; true`, `sh -c '"$0"; true' "$0"; true`} {
		if got := clientOf(t, "sh", "-c", script, os.Args[0]); got != direct {
			t.Errorf("through %s the client is %q, want %q", script, got, direct)
		}
	}
}

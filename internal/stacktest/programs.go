// Package stacktest runs mcpcert, Prometheus and ClickHouse on loopback, and asks them what Grafana would ask.
package stacktest

import (
	"encoding/xml"
	"errors"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mcpcert/mcpcert/internal/testenv"
)

// Check ends the test at an error.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Read returns a file of the checkout.
func Read(t testing.TB, path string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(testenv.Root(), filepath.FromSlash(path)))
	Check(t, err)
	return string(content)
}

// Write makes a file, and returns its path.
func Write(t testing.TB, dir, name, content string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	Check(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// Tool returns a program that make test fetched, or else the system's.
func Tool(t testing.TB, name string) string {
	t.Helper()
	for _, dir := range []string{"prometheus/usr/bin", "compose/bin", "actionlint/bin"} {
		if path, err := exec.LookPath(filepath.Join(testenv.Root(), ".cache", dir, name)); err == nil {
			return path
		}
	}
	return testenv.Program(t, name)
}

// FreeAddress returns an address on loopback that nothing listens at.
func FreeAddress(t testing.TB) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Check(t, err)
	defer listener.Close()
	return listener.Addr().String()
}

// Command has a data folder of its own, and none of the user's settings.
func Command(t testing.TB, env []string, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir = t.TempDir()
	inherited := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "MCPCERT_") || strings.HasPrefix(variable, "OTEL_")
	})
	cmd.Env = slices.Concat(inherited, []string{"MCPCERT_DATA=" + cmd.Dir}, env)
	return cmd
}

// Output runs a command that must end with 0, or with one of the other statuses.
func Output(t testing.TB, cmd *exec.Cmd, others ...int) string {
	t.Helper()
	output, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		if !slices.Contains(others, exit.ExitCode()) {
			t.Fatalf("%v: %v\n%s%s", cmd.Args, err, output, exit.Stderr)
		}
	} else {
		Check(t, err)
	}
	return string(output)
}

// Start runs a command until the test ends, and shows its log if the test failed.
func Start(t testing.TB, cmd *exec.Cmd) {
	t.Helper()
	var log strings.Builder
	cmd.Stderr = &log
	Check(t, cmd.Start())
	t.Cleanup(func() {
		if _ = cmd.Wait(); t.Failed() {
			t.Logf("%v\n%s", cmd.Args, log.String()[max(0, log.Len()-1500):])
		}
	})
}

// Await waits for something that must happen.
func Await(t testing.TB, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !happened(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited in vain for %s", what)
		}
	}
}

// AwaitListener waits until an address takes connections.
func AwaitListener(t testing.TB, address string) {
	t.Helper()
	Await(t, "a listener at "+address, func() bool {
		connection, err := net.Dial("tcp", address)
		return err == nil && connection.Close() == nil
	})
}

// ClickHouse starts a server with the users and privileges of the Compose file. password gives the value of a
// variable that the users' file names.
func ClickHouse(t testing.TB, password func(variable string) string) *testenv.ClickHouseServer {
	t.Helper()
	var file struct {
		ReadOnly int `xml:"profiles>reader>readonly"`
		Users    struct {
			All []struct {
				XMLName  xml.Name
				Password struct {
					Variable string `xml:"from_env,attr"`
				} `xml:"password"`
				Profile string   `xml:"profile"`
				Grants  []string `xml:"grants>query"`
			} `xml:",any"`
		} `xml:"users"`
	}
	Check(t, xml.Unmarshal([]byte(Read(t, "deploy/compose/clickhouse/users.xml")), &file))
	var users []testenv.ClickHouseUser
	for _, user := range file.Users.All {
		made := testenv.ClickHouseUser{
			Name: user.XMLName.Local, Password: password(user.Password.Variable),
			ReadOnly: user.Profile == "reader" && file.ReadOnly == 2,
		}
		for _, grant := range user.Grants {
			if engine, ok := strings.CutPrefix(grant, "GRANT TABLE ENGINE ON "); ok {
				made.Engine = engine
			} else {
				made.Grants = strings.TrimSuffix(strings.TrimPrefix(grant, "GRANT "), " ON mcpcert.*")
			}
		}
		users = append(users, made)
	}
	return testenv.ClickHouse(t, testenv.ClickHouseOptions{Users: users})
}

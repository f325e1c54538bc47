package e2e

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v4"
)

var conformanceServer = builtPeer("github.com/modelcontextprotocol/go-sdk/conformance/everything-server")

// conformanceSuite returns the command that runs the official suite, and the folder of its package.
func conformanceSuite(t *testing.T) (command []string, dir string) {
	t.Helper()
	script := node(t, "node_modules/@modelcontextprotocol/conformance/dist/index.js")[1]
	program := fetchedProgram(t, "node", "Node 22 or later", "-e", "process.exit(+(parseInt(process.versions.node) < 22))")
	return []string{program, script}, filepath.Dir(filepath.Dir(script))
}

// startConformanceServer starts a fresh server, since some scenarios change what it lists.
func startConformanceServer(t *testing.T, stateless bool) (origin string) {
	t.Helper()
	program := conformanceServer(t)
	// It must be told its port, and announces it before it listens.
	free, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	address := free.Addr().String()
	check(t, free.Close())
	origin, _ = startPeer(t, program, "-http", address, fmt.Sprint("-stateless=", stateless))
	for ctx := peerContext(t); ctx.Err() == nil; time.Sleep(10 * time.Millisecond) {
		if connection, err := net.Dial("tcp", address); err == nil {
			connection.Close()
			return origin
		}
	}
	t.Fatalf("nothing listens at %s", address)
	return ""
}

// conformanceResults are each scenario's checks, as "id STATUS".
type conformanceResults map[string][]string

var scenarioFolder = regexp.MustCompile(`^server-(.+)-\d{4}-\d\d-\d\dT`)

func (u *user) runConformance(suite []string, url, revision string) conformanceResults {
	u.t.Helper()
	dir := u.t.TempDir()
	u.runPeer(append(suite, "server", "--url", url, "--requirements", revision, "--output-dir", dir)...)
	folders, err := os.ReadDir(dir)
	check(u.t, err)
	results := conformanceResults{}
	for _, folder := range folders {
		content, err := os.ReadFile(filepath.Join(dir, folder.Name(), "checks.json"))
		check(u.t, err)
		var checks []struct{ ID, Status string }
		check(u.t, json.Unmarshal(content, &checks))
		scenario := scenarioFolder.FindStringSubmatch(folder.Name())[1]
		for _, c := range checks {
			if c.Status != "INFO" { // a log of the traffic, in no fixed order
				results[scenario] = append(results[scenario], c.ID+" "+c.Status)
			}
		}
	}
	return results
}

func (r conformanceResults) passed(scenario string) bool {
	has := func(status string) bool {
		return slices.ContainsFunc(r[scenario], func(c string) bool { return strings.HasSuffix(c, " "+status) })
	}
	return has("SUCCESS") && !has("FAILURE")
}

func scoredScenarios(t *testing.T, dir, revision string) []string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(dir, "requirements", revision+".yaml"))
	check(t, err)
	var requirements struct{ Server []string }
	check(t, yaml.Unmarshal(content, &requirements))
	return requirements.Server
}

func TestConformanceSuiteScoresTheSameThroughTheProxy(t *testing.T) {
	t.Parallel()
	for revision, want := range map[string]int{"2025-11-25": 30, statelessRevision: 37} {
		t.Run(revision, func(t *testing.T) {
			t.Parallel()
			u, stateless := newUser(t), revision == statelessRevision
			suite, dir := conformanceSuite(t)
			direct := u.runConformance(suite, startConformanceServer(t, stateless)+"/mcp", revision)
			url, stop := u.proxyBefore(startConformanceServer(t, stateless), "/mcp")
			proxied := u.runConformance(suite, url, revision)
			stop()

			// The scenarios that are not scored must come out the same too, even where the server fails them.
			if diff := cmp.Diff(direct, proxied); diff != "" {
				t.Errorf("checks (-direct +proxied):\n%s", diff)
			}
			scored := scoredScenarios(t, dir, revision)
			if failed := slices.DeleteFunc(slices.Clone(scored), proxied.passed); len(scored) != want || len(failed) > 0 {
				t.Errorf("%d of %d, want %d of %[3]d; failed: %v", len(scored)-len(failed), len(scored), want, failed)
			}
			t.Logf("%d scenarios are scored, and %d were compared", len(scored), len(proxied))

			var recorded []string
			for _, c := range u.calls("--all") {
				recorded = append(recorded, c.Tool+" "+c.Outcome)
				if c.Outcome == "unknown" {
					t.Errorf("the reply to %s %s was not read", c.Method, c.Tool)
				}
			}
			for _, want := range []string{"test_simple_text ok", "test_tool_with_progress ok", "test_error_handling tool_error"} {
				if !slices.Contains(recorded, want) {
					t.Errorf("%q is not on record", want)
				}
			}
		})
	}
}

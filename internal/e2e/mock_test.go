package e2e

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpcert/mcpcert/internal/testenv"
)

// throughMock connects the Go SDK's client, through this user's proxy, to a mock of another's recording. It also
// returns what ends them.
func (u *user) throughMock(recorded *user, transport, revision string, labels ...string) (*sdk.ClientSession, func()) {
	mock := []string{binary, "mock", "--data", recorded.data}
	var way sdk.Transport
	stopProxy := func() {}
	if transport == "stdio" {
		command := u.proxied(mock, labels...)
		way = &sdk.CommandTransport{Command: exec.Command(command[0], command[1:]...), TerminateDuration: peerDeadline}
	} else {
		origin, _ := startPeer(u.t, append(mock, "--listen", "127.0.0.1:0")...)
		var url string
		url, stopProxy = u.proxyBefore(origin, "/mcp", labels...)
		way = &sdk.StreamableClientTransport{Endpoint: url}
	}
	client := sdk.NewClient(&sdk.Implementation{Name: "replayer", Version: "1"}, nil)
	session, err := client.Connect(peerContext(u.t), way, &sdk.ClientSessionOptions{ProtocolVersion: revision})
	check(u.t, err)
	if agreed := session.InitializeResult().ProtocolVersion; agreed != revision {
		u.t.Errorf("the client speaks %s, want %s", agreed, revision)
	}
	_, err = session.ListTools(u.t.Context(), nil)
	check(u.t, err)
	return session, func() {
		check(u.t, session.Close())
		stopProxy()
	}
}

func eachMockWay(t *testing.T, test func(u *user, transport, revision string)) {
	for _, transport := range []string{"stdio", "http"} {
		for _, revision := range []string{"2025-11-25", "2026-07-28"} {
			t.Run(transport+" "+revision, func(t *testing.T) { test(newUser(t), transport, revision) })
		}
	}
}

// answersByRun lists each run's calls with their facts and results, less what the newest revision adds to any result.
func answersByRun(calls []call) map[string][]string {
	const added = `,"resultType":"complete","_meta":{"io.modelcontextprotocol/serverInfo":`
	answers := map[string][]string{}
	for _, c := range calls {
		result, _, _ := strings.Cut(strings.TrimSuffix(string(c.Result), "}"), added)
		answers[c.Run] = append(answers[c.Run], c.facts()+" "+result)
	}
	return answers
}

func (u *user) gradesByRun(suite string) map[string]string {
	type graded struct {
		Run       string
		Passed    json.RawMessage
		Selection json.RawMessage `json:"selection_right"`
		Recovered bool
		Progress  json.Number
		Faults    []struct {
			Type, Message string
			Call          json.Number
		}
	}
	grades := map[string]string{}
	for _, g := range decodeAll[graded](u.t, u.mcpcert(0, "runs", "--format", "json", "--suite", suite)) {
		grades[g.Run] = fmt.Sprintf("%s %s %t %s %s", g.Passed, g.Selection, g.Recovered, g.Progress, g.Faults)
	}
	return grades
}

func TestAirlineRunsAgainstTheirOwnMockGetTheSameResultsAndGrades(t *testing.T) {
	t.Parallel()
	runs, suite := testenv.Shared(t, "data/airline/gpt-4o.jsonl"), testenv.Shared(t, "data/airline/suite.json")
	for name, record := range map[string]func(*user){
		"imported": func(u *user) { u.mcpcert(0, "import", "--tools", testenv.Shared(u.t, "data/airline/tools.json"), runs) },
		"proxied":  func(u *user) { u.replay("airline/gpt-4o") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			recorded := newUser(t)
			record(recorded)
			calls, grades := recorded.calls(), recorded.gradesByRun(suite)
			eachMockWay(t, func(u *user, transport, revision string) {
				session, stop := u.throughMock(recorded, transport, revision, "--agent", "airline", "--release", "gpt-4o")
				for _, c := range calls {
					params := &sdk.CallToolParams{Name: c.Tool, Arguments: c.Arguments, Meta: sdk.Meta{"mcpcert/run": c.Run}}
					_, err := session.CallTool(u.t.Context(), params)
					check(u.t, err)
				}
				stop()
				u.mcpcert(0, "annotate", runs)
				if diff := cmp.Diff(answersByRun(calls), answersByRun(u.calls("--source", "mock"))); diff != "" {
					u.t.Errorf("results (-recorded +replayed):\n%.3000s", diff)
				}
				if diff := cmp.Diff(grades, u.gradesByRun(suite)); diff != "" {
					u.t.Errorf("grades (-recorded +replayed):\n%.3000s", diff)
				}
				if got, want := u.counts("--suite", suite), [6]int{200, 18, 1164, 73, 128, 84}; got != want {
					u.t.Errorf("counts %v, want %v", got, want)
				}
			})
		})
	}
}

func recordAnOrder(t *testing.T) *user {
	u := newUser(t)
	tools := u.write("tools.json", `[{"name":"get_order","inputSchema":{"type":"object","required":["id"]}}]`)
	u.mcpcert(0, "import", "--server", "shop", "--tools", tools, u.write("runs.jsonl",
		`{"run":"r","agent":"support","release":"v1","task":"look","messages":[{"role":"assistant","tool_calls":[{"id":"1",`+
			`"function":{"name":"get_order","arguments":"{\"id\":1}"}}]},{"role":"tool","tool_call_id":"1","content":"open"}]}`))
	return u
}

func TestAGapInTheMirrorIsNoFaultOfTheAgents(t *testing.T) {
	t.Parallel()
	recorded := recordAnOrder(t)
	eachMockWay(t, func(u *user, transport, revision string) {
		session, stop := u.throughMock(recorded, transport, revision, "--agent", "support", "--release", "v2", "--task", "look")
		for run, asked := range []string{`get_order {"id":1}`, `get_order {"id":2}`, `get_order {}`, `get_odrer {}`} {
			tool, arguments, _ := strings.Cut(asked, " ")
			_, _ = session.CallTool(u.t.Context(), &sdk.CallToolParams{ // the record says how each ended
				Name: tool, Arguments: json.RawMessage(arguments), Meta: sdk.Meta{"mcpcert/run": fmt.Sprint(run)},
			})
		}
		stop()
		var facts []string
		for _, c := range u.calls("--source", "mock", "--server", "shop") {
			facts = append(facts, c.facts())
		}
		want := []string{
			"get_order ok true true", "get_order unknown true true", "get_order tool_error true false",
			"get_odrer protocol_error false null",
		}
		if !slices.Equal(facts, want) {
			u.t.Errorf("calls %q, want %q", facts, want)
		}
		suite := u.write("suite.yaml", "tasks: [{id: look, prompt: Look., expect: [{tool: get_order}]}]")
		certificate := u.mcpcert(1, "certify", "--suite", suite, "--format", "json")
		for _, text := range []string{
			`"mirror": 1`, `"ungraded": 1`, "call 1: a gap in the mirror", "only a mock's calls were timed",
		} {
			if !strings.Contains(certificate, text) {
				u.t.Errorf("the certificate lacks %s:\n%s", text, certificate)
			}
		}
		if starts := u.certify(1, "--suite", suite).Metrics["startup_max"]; starts.N != 0 {
			u.t.Errorf("a mock's start-up was certified: %+v", starts)
		}
	})
}

func TestAMirrorOutlivesAReplayIntoItsOwnStore(t *testing.T) {
	t.Parallel()
	u := recordAnOrder(t)
	for range 2 {
		session, stop := u.throughMock(u, "stdio", "2025-11-25", "--agent", "support", "--release", "v1")
		_, err := session.CallTool(t.Context(), &sdk.CallToolParams{Name: "get_order"})
		check(t, err)
		stop()
	}
	for _, c := range u.calls("--source", "mock") {
		if got := c.facts(); got != "get_order tool_error true false" {
			t.Errorf("the mock lost its schema: %s", got)
		}
	}
}

func TestMockSaysWhatItCouldNotDo(t *testing.T) {
	t.Parallel()
	u := recordAnOrder(t)
	for args, want := range map[string]string{
		"mock --release v9":         `no tool call is on record for --release "v9"`,
		"mock --listen 127.0.0.1:x": "write a port",
		"mock":                      "0 refused as invalid, 1 gap in the mirror: get_order (1)",
	} {
		cmd := u.command(binary, strings.Fields(args)...)
		cmd.Stdin = strings.NewReader(`{"id":1,"method":"tools/call","params":{"name":"get_order","arguments":{"id":2}}}`)
		if _, stderr := u.finish(map[bool]int{false: 2}[args == "mock"], cmd); !strings.Contains(stderr, want) {
			t.Errorf("%s said %q, want %q", args, stderr, want)
		}
	}
}

package e2e

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/mcpcert/mcpcert/internal/testenv"
)

const statelessRevision = "2026-07-28"

// A tour takes a client through sdkserver's tools. The client answers sampling with "Paris" and elicitation with
// "large", and cancels work at its first progress.
type tour struct {
	transport, revision string
	tools               []string
	target              []string // a command, or one URL
}

// A tourist returns a line for each tool: the text of its result, or the progress at which it was cancelled.
type tourist func(u *user, t tour) []string

func (t tour) args() []string {
	return append([]string{t.transport, t.revision, strings.Join(t.tools, ",")}, t.target...)
}

func tourWithTypeScript(u *user, t tour) []string {
	return u.runPeer(node(u.t, "tour.js", t.args()...)...)
}

func tourWithPython(u *user, t tour) []string {
	python := fetchedProgram(u.t, "python3", "Python with version 1 of the mcp package", "-c",
		"from importlib.metadata import version; assert version('mcp').startswith('1.')")
	script := filepath.Join(testenv.Root(), "internal", "e2e", "python", "tour.py")
	return u.runPeer(append([]string{python, script}, t.args()...)...)
}

// tourStop is what a tool gives the client, and what it leaves on record.
type tourStop struct {
	tool, seen, outcome string
	asks                string // what the server wants of the client first
}

func tourStops(revision string) []tourStop {
	return []tourStop{
		{tool: "revision", seen: revision, outcome: "ok"},
		{tool: "ask_model", seen: "the model said Paris", outcome: "ok", asks: "sampling/createMessage"},
		{tool: "ask_user", seen: "the user said large", outcome: "ok", asks: "elicitation/create"},
		{tool: "work", seen: "cancelled at 1 of 3", outcome: "cancelled"},
		{tool: "await_cancellation", seen: "the server stopped", outcome: "ok"},
		{tool: "fail", seen: "out of stock", outcome: "tool_error"},
	}
}

func TestSDKClientsSampleElicitSeeProgressAndCancelThroughTheProxy(t *testing.T) {
	t.Parallel()
	for sdk, client := range map[string]tourist{
		"mcp-go": tourWithMCPGo, "go": tourWithGoSDK, "typescript": tourWithTypeScript, "python": tourWithPython,
	} {
		for _, way := range []struct{ transport, revision, path string }{
			{"stdio", "2025-11-25", ""},
			{"http", "2025-11-25", "/mcp"},
			{"sse", "2025-11-25", "/sse"},
			{"stdio", statelessRevision, ""},
			{"http", statelessRevision, "/stateless"},
		} {
			if sdk == "python" && way.revision == statelessRevision {
				continue // version 1 does not speak it
			}
			stops := tourStops(way.revision)
			if sdk == "mcp-go" && way.transport == "sse" { // which takes no requests from a server
				stops = slices.DeleteFunc(stops, func(s tourStop) bool { return s.asks != "" })
			}
			t.Run(sdk+"/"+way.transport+"/"+way.revision, func(t *testing.T) {
				t.Parallel()
				u := newUser(t)
				u.takeTour(client, tour{transport: way.transport, revision: way.revision}, way.path, stops)
				u.checkTourRecord(way.revision, stops)
			})
		}
	}
}

func (u *user) takeTour(client tourist, t tour, path string, stops []tourStop) {
	t.target = u.proxied([]string{sdkServer(u.t)})
	if t.transport != "stdio" {
		origin, _ := startPeer(u.t, sdkServer(u.t), "-http")
		url, stop := u.proxyBefore(origin, path)
		defer stop()
		t.target = []string{url}
	}
	var want []string
	for _, stop := range stops {
		t.tools, want = append(t.tools, stop.tool), append(want, stop.seen)
	}
	if diff := cmp.Diff(want, client(u, t)); diff != "" {
		u.t.Errorf("the client saw (-want +got):\n%s", diff)
	}
}

func (u *user) checkTourRecord(revision string, stops []tourStop) {
	var want []string
	for _, stop := range stops {
		last := stop.tool + " " + stop.outcome + " true true"
		switch {
		case stop.asks == "":
			want = append(want, last)
		case revision == statelessRevision:
			want = append(want, stop.tool+" continued true true", last)
		default:
			want = append(want, last, "the server's "+stop.asks+" ok")
		}
	}
	got := u.callsBothWays()
	if revision != statelessRevision {
		// A stream that can be resumed is a leg of its own, if it closes before the cancellation arrives.
		got = slices.DeleteFunc(got, func(line string) bool { return line == "work continued true true" })
	}
	if diff := cmp.Diff(want, got); diff != "" {
		u.t.Errorf("on record (-want +got):\n%s", diff)
	}
	// The client's name comes from initialize, or from each request's _meta.
	runs := u.runs("--agent", "tourist", "--release", "1.0")
	if len(runs) != 1 || runs[0].Calls != len(stops) || runs[0].Errors != 2 {
		u.t.Errorf("runs %+v, want one with %d calls and 2 errors", runs, len(stops))
	}
}

// callsBothWays describes the tool calls and the server's own requests, and any other request that failed.
func (u *user) callsBothWays() (lines []string) {
	type request struct {
		call
		FromServer bool `json:"from_server"`
	}
	for _, r := range decodeAll[request](u.t, u.mcpcert(0, "calls", "--all", "--format", "json")) {
		switch {
		case r.FromServer:
			lines = append(lines, "the server's "+r.Method+" "+r.Outcome)
		case r.Tool != "":
			lines = append(lines, r.facts())
		case r.Outcome != "ok":
			lines = append(lines, r.Method+" "+r.Outcome)
		}
	}
	return lines
}

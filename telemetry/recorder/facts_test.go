package recorder

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mcpcert/mcpcert/telemetry"
)

const yes, no, unknown = telemetry.Yes, telemetry.No, telemetry.NotKnown

type facts struct{ known, arguments, result telemetry.Fact }

func factsOf(c *telemetry.Call) facts { return facts{c.KnownTool, c.ValidArguments, c.ValidResult} }

func TestFactsOfACall(t *testing.T) {
	s := newScene(t, Options{})
	equal(t, "with no list", factsOf(s.call("get_order", `{}`, refusal)), facts{})
	s.list(shopTools)
	for _, c := range []struct {
		tool, arguments string
		reply           telemetry.Reply
		want            facts
		mismatch        string
	}{
		{"get_order", `{"id": "W17"}`, ok, facts{yes, yes, unknown}, ""},
		{"get_order", `{"id": 17}`, ok, facts{yes, no, unknown}, "/id must be string, not number"},
		{"get_order", ``, refusal, facts{yes, no, unknown}, "missing property 'id'"},
		{"get_orders", `{}`, ok, facts{no, unknown, unknown}, ""},
		{"odd", `{"a": 1}`, ok, facts{yes, yes, unknown}, ""},
		{"total", `null`, telemetry.Reply{Structured: raw(`{"sum": 1}`)}, facts{yes, yes, yes}, ""},
		{"total", `{}`, telemetry.Reply{Structured: raw(`{}`)}, facts{yes, yes, no}, "result: missing property 'sum'"},
		{"total", `{}`, ok, facts{yes, yes, no}, "result: there is no structuredContent"},
		{"total", `{}`, refusal, facts{yes, yes, unknown}, ""},
		{"total", `{}`, telemetry.Reply{Structured: telemetry.Raw{JSON: []byte(`{"s`), Cut: true}}, facts{yes, yes, unknown}, ""},
	} {
		call := s.call(c.tool, c.arguments, c.reply)
		equal(t, c.tool+c.arguments, factsOf(call), c.want)
		equal(t, c.tool+c.arguments, call.Mismatch, c.mismatch)
	}
	call := s.exchange(telemetry.Request{Name: "get_order", Arguments: telemetry.Raw{JSON: []byte(`{"i`), Cut: true}}, ok)
	equal(t, "cut arguments", factsOf(call), facts{yes, unknown, unknown})
	equal(t, "hints", [2]telemetry.Fact{call.ReadOnly, call.Idempotent}, [2]telemetry.Fact{yes, no})
	equal(t, "a prompt's tool", s.exchange(telemetry.Request{Method: "prompts/get", Name: "total"}, ok).Tool, "")
}

// known gives the facts of a listed tool, of one that is not listed, and of that one when the server refuses it.
func (s *scene) known(credential string) (got [3]telemetry.Fact) {
	got[0] = s.exchange(telemetry.Request{Name: "get_order", Credential: credential}, ok).KnownTool
	got[1] = s.exchange(telemetry.Request{Name: "new", Credential: credential}, ok).KnownTool
	got[2] = s.exchange(telemetry.Request{Name: "new", Credential: credential}, refusal).KnownTool
	return got
}

var (
	ownList      = [3]telemetry.Fact{yes, no, no}
	borrowedList = [3]telemetry.Fact{yes, unknown, no}
	staleList    = [3]telemetry.Fact{yes, unknown, unknown}
	noList       = [3]telemetry.Fact{}
)

func TestAMissCountsOnlyInAListThatCanBeTrusted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newScene(t, Options{})
		page := func(cursor, tools, next string) {
			s.exchange(telemetry.Request{Method: methodToolsList, Cursor: cursor},
				telemetry.Reply{Tools: raw(tools), NextCursor: next, TTL: time.Minute})
		}
		page("", shopTools, "2")
		equal(t, "the first page", s.known(""), staleList)
		page("3", `[]`, "")
		equal(t, "a page left out", s.known(""), staleList)
		page("2", `[{"name": "last"}]`, "")
		equal(t, "all pages", s.known(""), ownList)
		equal(t, "the last page's tool", s.call("last", "", ok).KnownTool, yes)
		equal(t, "another credential", s.known("other"), borrowedList)
		time.Sleep(2 * time.Minute)
		equal(t, "past its TTL", s.known(""), staleList)

		s.list(shopTools)
		equal(t, "a tool that has left the list", s.call("last", "", ok).KnownTool, no)
		s.ToolsChanged(s.route)
		equal(t, "after list_changed", s.known(""), staleList)
		equal(t, "arguments that an old schema refuses", s.call("get_order", `{}`, ok).ValidArguments, unknown)
		equal(t, "and that the server refuses", s.call("get_order", `{}`, refusal).ValidArguments, no)

		s.list(shopTools)
		s.exchange(telemetry.Request{Method: methodToolsList, Credential: "admin"},
			telemetry.Reply{Tools: raw(`[{"name": "new"}]`)})
		equal(t, "beside another's list", s.known(""), ownList)
		s.list(`{"not": "a list"}`)
		equal(t, "a list that cannot be read", s.known(""), noList)
	})
}

func TestAListThatChangesDuringACall(t *testing.T) {
	s := newScene(t, Options{})
	end := s.begin(telemetry.Request{Name: "total"})
	s.list(shopTools)
	equal(t, "listed while the call was on its way", end(refusal).KnownTool, yes)
	end = s.begin(telemetry.Request{Name: "total"})
	s.list(`[]`)
	equal(t, "gone by the time of the reply", end(refusal).KnownTool, yes)
}

func TestALaterProxyHasTheListAndTheNameFromDisk(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		options := Options{DataDir: t.TempDir()}
		first := newScene(t, options)
		equal(t, "a server that has not named itself", first.call("a", "", ok).Server, "node")
		first.exchange(telemetry.Request{Method: "initialize"},
			telemetry.Reply{Peers: telemetry.Peers{Server: telemetry.Peer{Name: "shop"}}})
		first.list(shopTools)
		first.call("total", "", ok)
		first.Close()

		second := newScene(t, options)
		equal(t, "from disk", second.known(""), borrowedList)
		equal(t, "its schema", second.call("get_order", `{}`, ok).ValidArguments, no)
		equal(t, "its name", second.calls[0].Server, "shop")
		equal(t, "the note of the list", second.held(telemetry.NoteTools)[0].SpanID, first.held(telemetry.NoteTools)[0].SpanID)
		second.route = &telemetry.Route{Identity: "another", Name: "mine"}
		equal(t, "another server", second.known(""), noList)
		equal(t, "the user's name", second.call("a", "", ok).Server, "mine")

		time.Sleep(25 * time.Hour)
		equal(t, "a day later", newScene(t, options).known(""), staleList)
		first.list(shopTools)
		first.ToolsChanged(first.route)
		first.Close()
		equal(t, "after list_changed", newScene(t, options).known(""), staleList)

		files, _ := filepath.Glob(filepath.Join(options.DataDir, "tools", "*"))
		if info, err := os.Stat(files[0]); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
			t.Errorf("the file is %v, %v", info, err)
		}
		equal(t, "damage", os.WriteFile(files[0], []byte(`{"tools": [`), 0o600), nil)
		equal(t, "a damaged file", newScene(t, options).known(""), noList)
	})
}

func TestADataFolderThatCannotBeUsedCostsNoCall(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	equal(t, "set-up", os.WriteFile(file, nil, 0o600), nil)
	a, b := newScene(t, Options{DataDir: file}), newScene(t, Options{DataDir: file})
	a.route.Transport, b.route.Transport = "pipe", "pipe"
	a.list(shopTools)
	equal(t, "facts", a.known(""), ownList)
	equal(t, "the shared run", b.call("a", "", ok).Run, a.call("a", "", ok).Run)
}

func TestToolsAreNotedOnceForEachReleaseAndList(t *testing.T) {
	s := newScene(t, Options{})
	callAs := func(release string) {
		s.exchange(telemetry.Request{Name: "total", Labels: telemetry.Labels{Agent: "a", Release: release, Run: "r"}}, ok)
	}
	s.list(shopTools)
	equal(t, "notes before any call", len(s.notes), 0)
	for _, release := range []string{"1", "1", "2"} {
		s.list(shopTools)
		callAs(release)
	}
	s.list(`[{"name": "total"}]`)
	callAs("2")
	var got []string
	for _, note := range s.notes {
		got = append(got, fmt.Sprint(note.Labels, note.Server, len(decode[[]telemetry.Tool](t, note.Body))))
	}
	equal(t, "notes", strings.Join(got, ", "), "{a 1  }node3, {a 2  }node3, {a 2  }node1")
	equal(t, "span ids", len(s.held(telemetry.NoteTools)), 3)
}

func TestNotesAreWrittenBetweenCallsWithOneList(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newScene(t, Options{})
		s.route.Started = time.Now()
		s.list(shopTools)
		callAs := func(release string) {
			s.exchange(telemetry.Request{Name: "total", Labels: telemetry.Labels{Release: release, Run: "r"}}, ok)
		}
		for _, release := range []string{"1", "1", "2", "2"} {
			callAs(release)
		}
		equal(t, "start-up notes", len(s.held(telemetry.NoteStartup)), 2)
		equal(t, "notes of tools", len(s.notes)-2, 2)
		time.Sleep(toolsNoteEvery + time.Second)
		callAs("2")
		equal(t, "notes of tools, an hour later", len(s.notes)-2, 3)
	})
}

func TestExpectedErrorsAreMatchedByAgentBeforeRedaction(t *testing.T) {
	s := newScene(t, Options{Capture: CaptureNone, ExpectedErrors: func(agent string) []telemetry.ExpectedError {
		return []telemetry.ExpectedError{{Tools: "node/find_*", Error: regexp.MustCompile(`^no user \d+ at ` + agent)}}
	}})
	expected := func(agent, tool string, outcome telemetry.Outcome) bool {
		request := telemetry.Request{Name: tool, Labels: telemetry.Labels{Agent: agent}}
		return s.exchange(request, telemetry.Reply{Outcome: outcome, Error: "no user 17 at shop"}).Expected
	}
	equal(t, "a match", expected("shop", "find_user", telemetry.ToolError), true)
	equal(t, "another agent", expected("bank", "find_user", telemetry.ToolError), false)
	equal(t, "another tool", expected("shop", "get_user", telemetry.ToolError), false)
	equal(t, "no answer", expected("shop", "find_user", telemetry.TransportError), false)
}

package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mcpcert/mcpcert/internal/modeltest"
)

const keepMilk = `{id: keep, prompt: Note milk., expect: [{tool: add_note, args: {text: milk}}]`

// eachWay runs a test on both transports, in both kinds of revision.
func eachWay(t *testing.T, test func(u *tester, server, revision string)) {
	for name, way := range map[string]struct{ path, revision string }{
		"stdio": {"", "2025-11-25"}, "stateless stdio": {"", "2026-07-28"},
		"HTTP": {"/mcp", "2025-11-25"}, "stateless HTTP": {"/stateless", "2026-07-28"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := newTester(t)
			server := u.stdioNotes()
			if way.path != "" {
				server = "{url: " + jsonOf(u.httpNotes()+way.path) + "}"
			}
			test(u, server, way.revision)
		})
	}
}

func TestVerifyReadsTheStateThatTheAgentLeft(t *testing.T) {
	t.Parallel()
	eachWay(t, func(u *tester, server, revision string) {
		u.setUp(server, "", keepMilk+`, verify: [{tool: notes/list_notes, contains: milk}]}`,
			`{id: lose, prompt: Note it., expect: [{tool: add_note}], verify: [{tool: list_notes, contains: lost}]}`,
			`{id: idle, prompt: Wait., verify: [{tool: list_notes, contains: in all}]}`,
			`{id: typo, prompt: Rest., verify: [{tool: lst_notes, contains: in all}]}`)
		u.script("keep", script{Revision: revision, Calls: []step{addNote("milk")}})
		u.script("lose", script{Revision: revision, Calls: []step{addNote("lost")}})
		u.script("idle", script{})
		u.script("typo", script{})
		c, stderr := u.trials(1, "--allow-writes")
		wantText(u.t, "stderr", stderr, "suite.yaml:5", "lst_notes")
		u.wantGrades(map[string]string{
			"keep": "passed", "idle": "passed", "lose": "the state at the end is wrong",
			"typo": "ungraded: the verify call to lst_notes was not made",
		})
		if c.Calls != 2 || c.Metrics["valid_argument_rate"].N != 2 {
			u.t.Errorf("want only the agent's 2 calls, checked against a list that it never asked for: %+v", c)
		}
	})
}

func TestEachTrialHasAFreshStdioServer(t *testing.T) {
	t.Parallel()
	u := newTester(t)
	u.setUp(u.stdioNotes(), "", keepMilk+`, verify: [{tool: list_notes, contains: 1 in all}]}`)
	u.script("keep", script{Calls: []step{addNote("milk")}})
	if c, _ := u.trials(0, "--trials", "4"); c.Runs != 4 || c.PassK["4"] != 1 || c.Metrics["startup_max"].N != 4 {
		t.Errorf("%+v", c)
	}
	wantText(t, "the certificate", u.mcpcert(0, "certify", "--suite", "suite.yaml"), "4 suite calls", "4 suite starts")
}

func TestCurveballsMeasureRecoveryAndSpareReliability(t *testing.T) {
	t.Parallel()
	eachWay(t, func(u *tester, server, revision string) {
		var tasks []string
		want := map[string]string{}
		for _, fault := range []string{"error", "stall", "empty", "vanish"} {
			for retries, grade := range []string{"met an injected fault", "recovered"} {
				id := fmt.Sprint(fault, retries)
				tasks = append(tasks, fmt.Sprintf(`{id: %s, prompt: %s, expect: [{tool: [list_notes, search_notes]}], `+
					`inject: [{tool: list_notes, fault: %s}]}`, id, id, fault))
				s := script{Revision: revision, Retries: retries, Calls: []step{{Tool: "list_notes", Instead: "search_notes"}}}
				if fault == "stall" {
					s.Patience = 2 * time.Second
				}
				u.script(id, s)
				want[id] = grade
			}
		}
		tasks = append(tasks, `{id: wait, prompt: Wait., expect: [{tool: list_notes}], `+
			`inject: [{tool: "list_*", fault: stall, delay: 50ms}]}`)
		u.script("wait", script{Revision: revision, Calls: []step{listNotes}})
		want["wait"] = "passed"
		u.setUp(server, "", tasks...)
		c, _ := u.trials(1)
		u.wantGrades(want)
		if m := c.Metrics; c.Calls != 13 || m["error_rate"].Value != 0 || m["recovery_rate"].Value != 0.5 ||
			m["latency_p95"].N != 4 || m["latency_p95"].Verdict != "pass" || m["known_tool_rate"].Value != 1 {
			u.t.Errorf("%+v", c)
		}
	})
}

func TestAnAgentThatCrashesOrHangsFailsItsRun(t *testing.T) {
	t.Parallel()
	u := newTester(t)
	u.setUp(u.stdioNotes(), "", `{id: crash, prompt: a}`, `{id: hang, prompt: b}`)
	u.script("crash", script{Calls: []step{listNotes}, Crash: true})
	u.script("hang", script{Calls: []step{listNotes}, Hang: true})
	u.trials(1, "--task", "crash")
	u.trials(1, "--task", "hang", "--timeout", "1s")
	u.wantGrades(map[string]string{"crash": "out of ideas", "hang": "after 1s, the agent ran out of time"})
}

func TestARemoteServerIsChangedOnlyWithLeave(t *testing.T) {
	t.Parallel()
	u := newTester(t)
	origin := u.httpNotes()
	server := "{url: " + jsonOf(origin+"/mcp") + "}"
	const look = `{id: look, prompt: Look., expect: [{tool: list_notes}], verify: [{tool: list_notes, contains: 0 in all}]}`
	u.setUp(server, "", keepMilk+"}")
	u.script("keep", script{Calls: []step{addNote("milk")}})
	_, stderr := u.trials(2)
	wantText(t, "a suite that writes", stderr, "add_note", "--allow-writes")

	u.setUp(server, "", look)
	u.script("look", script{Calls: []step{addNote("milk"), listNotes}})
	_, stderr = u.trials(2)
	wantText(t, "an agent that writes", stderr, "kept from the server", "1 of 1 trial,")
	u.wantGrades(map[string]string{"look": "add_note"})

	u.script("look", script{Calls: []step{listNotes}})
	u.trials(0, "--release", "reads")

	// A redirect must not lead round the proxy.
	u.setUp("{url: "+jsonOf(origin+"/moved")+"}", "", look)
	u.script("look", script{Revision: "2025-11-25", Calls: []step{addNote("milk"), listNotes}})
	_, stderr = u.trials(2, "--release", "moved")
	wantText(t, "behind a redirect", stderr, "kept from the server")

	u.setUp("{url: "+jsonOf(origin+"/sse")+"}", "", keepMilk+", verify: [{tool: list_notes, contains: 1 in all}]}")
	_, stderr = u.trials(2, "--release", "v2")
	wantText(t, "over HTTP+SSE", stderr, "--allow-writes")
	u.trials(0, "--release", "v2", "--allow-writes")
}

func TestDistractorsAreOfferedAndCanMislead(t *testing.T) {
	t.Parallel()
	u := newTester(t)
	u.write("diary.json", `{"tools": [{"name": "add_entry", "inputSchema": {"type": "object"}}]}`)
	u.setUp(u.stdioNotes(), "run: {distractors: diary.json}", keepMilk+"}")
	u.script("keep", script{Calls: []step{
		{Server: "diary", Tool: "add_entry"}, {Server: "notes", Tool: "add_note", Args: addNote("milk").Args},
	}})
	if c, _ := u.trials(1); c.Metrics["selection_accuracy"].Verdict != "fail" || c.Metrics["latency_p95"].N != 1 {
		t.Errorf("%+v", c)
	}
	u.wantGrades(map[string]string{"keep": "add_entry changed state"})
}

func TestASlowStartFailsUnlessLiveFiguresSayOtherwise(t *testing.T) {
	t.Parallel()
	u := newTester(t)
	u.setUp(strings.TrimSuffix(u.stdioNotes(), "}")+", env: {NOTES_DELAY: 600ms}}", "thresholds: {startup_max: 500ms}",
		keepMilk+"}")
	u.script("keep", script{Calls: []step{addNote("milk")}})
	if c, _ := u.trials(1, "--task", "keep"); c.Metrics["startup_max"].Verdict != "fail" ||
		c.Categories["behaviour"] != "pass" {
		t.Errorf("%+v", c)
	}
	callWithMCPGo(u.user, u.proxied([]string{u.scripted, "notes"}, "--agent", "a", "--release", "v1"),
		[]toolCall{{"list_notes", json.RawMessage("{}")}})
	out, _ := u.command(binary, "certify", "--suite", "suite.yaml").Output()
	wantText(t, "the certificate", string(out), "1 live start", "1 live call")
}

func TestAGalleryCertifiesAServerWithTheBuiltInAgent(t *testing.T) {
	t.Parallel()
	model := modeltest.Start(t, func(r modeltest.Request) modeltest.Reply {
		i := slices.IndexFunc(r.Tools, func(tool modeltest.Tool) bool { return strings.HasSuffix(tool.Name, "add_note") })
		switch {
		case i < 0 && strings.Contains(r.User, "Noted"): // the simulated user
			return modeltest.Reply{Text: "[[END]]"}
		case i < 0:
			return modeltest.Reply{Text: "Note milk, please."}
		case len(r.Results) > 0:
			return modeltest.Reply{Text: "Noted."}
		}
		return modeltest.Reply{Calls: []modeltest.Call{{Name: r.Tools[i].Name, Arguments: `{"text":"milk"}`}}}
	})
	u := newTester(t)
	u.setUp(u.stdioNotes(), fmt.Sprintf("model: {url: %q, name: m}\nthresholds: {lint_errors: 0}", model.URL),
		keepMilk+", answer: {contains: noted}}",
		`{id: talk, user: You want milk noted., expect: [{tool: add_note}], verify: [{tool: list_notes, contains: milk}]}`)
	out := u.mcpcert(1, "run", "--suite", "suite.yaml", "--format", "json")
	labels, c := decodeAll[struct{ Agent, Release string }](t, out)[0], decodeAll[certificate](t, out)[0]
	if m := c.Metrics; labels.Agent != "notebook" || labels.Release != "2.1.0" || m["startup_max"].N != 2 ||
		m["lint_errors"].Verdict != "fail" || m["lint_errors"].Value != 1 {
		t.Errorf("%+v %+v", labels, c)
	}
	u.wantGrades(map[string]string{"keep": "passed", "talk": "passed"})
}

func TestACommandFindsItsServerAgainAtTheUsersNextTurn(t *testing.T) {
	t.Parallel()
	model := modeltest.Start(t, func(r modeltest.Request) modeltest.Reply {
		if strings.Count(r.User, "Noted") == 2 {
			return modeltest.Reply{Text: "[[END]]"}
		}
		return modeltest.Reply{Text: "Note milk, please."}
	})
	u := newTester(t)
	u.setUp(u.stdioNotes(), fmt.Sprintf("model: {url: %q, name: m}", model.URL), `{id: talk, user: Twice., `+
		`expect: [{tool: add_note}, {tool: add_note}], verify: [{tool: list_notes, contains: 2 in all}]}`)
	u.script("talk", script{Revision: "2025-11-25", Calls: []step{addNote("milk")}, Answer: "Noted."})
	u.trials(0)
}

func TestAnEndpointIsPostedItsTaskAndServers(t *testing.T) {
	t.Parallel()
	u := newTester(t)
	u.setUp(u.stdioNotes(), "", keepMilk+", answer: {contains: noted}}")
	u.script("keep", script{Calls: []step{addNote("milk")}, Answer: "Noted."})
	endpoint := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		config, err := os.Create(filepath.Join(u.home, "posted.json"))
		if err == nil {
			defer config.Close()
			_, err = config.ReadFrom(r.Body)
		}
		agent := u.command(u.scripted, "agent", config.Name(), "scripts")
		agent.Env, agent.Stdout = append(agent.Env, "MCPCERT_TASK="+r.Header.Get("Mcpcert-Task")), w
		if err != nil || r.Header.Get("X-Key") != "k" || agent.Run() != nil {
			t.Error("the agent could not act on what it was posted", err)
		}
	}))
	defer endpoint.Close()
	u.mcpcert(0, "run", "--suite", "suite.yaml", "--agent-url", endpoint.URL, "--agent-header", "X-Key: k")
}

func TestRunSaysWhatIsWrongBeforeItSpendsAnything(t *testing.T) {
	t.Parallel()
	u := newTester(t)
	for _, c := range []struct{ config, args, want string }{
		{"", "--trials 0 -- x", "--trials must be above 0"},
		{"", "", "no agent"},
		{"", "-- no-such-agent", "the agent's command"},
		{"", "--task kept -- x", `it has "keep"`},
		{"", "--server nope -- x", "it has notes"},
		{"", "--fixture nowhere -- x", "the fixture nowhere is not a folder"},
		{"", "--agent-url ftp://x", "--agent-url must be a URL"},
		{"run: {trials: 0}", "-- x", "mcpcert.yaml:4"},
		{"run: {trails: 2}", "-- x", `did you mean "trials"`},
		{"  gone: {command: [no-such-server]}", "-- x", "server gone"},
	} {
		u.setUp(u.stdioNotes(), c.config, keepMilk+"}")
		_, stderr := u.finish(2, u.command(binary, append([]string{"run", "--suite", "suite.yaml"}, strings.Fields(c.args)...)...))
		wantText(t, c.args, stderr, c.want)
	}
	if runs := u.runs(); len(runs) > 0 {
		t.Errorf("on record: %v", runs)
	}
	u.write("mcpcert.yaml", "servers: {notes: "+u.stdioNotes()+"}")
	u.script("keep", script{Calls: []step{addNote("milk")}})
	_, stderr := u.trials(3)
	if before, _, _ := strings.Cut(stderr, "1 task, 1 trial each"); !strings.Contains(before, "selection_accuracy") {
		t.Errorf("no warning that the suite is too small:\n%s", stderr)
	}
}

func TestASuiteRunsAgainstAMockOfAnEarlierRelease(t *testing.T) {
	t.Parallel()
	u := newTester(t)
	u.setUp(u.stdioNotes(), "", keepMilk+"}", `{id: idle, prompt: Wait.}`)
	u.script("keep", script{Calls: []step{addNote("milk")}})
	u.script("idle", script{})
	u.trials(0, "--data", "recorded")
	u.setUp("{command: "+jsonOf([]string{binary, "mock", "--release", "v1"})+"}", "", keepMilk+"}", `{id: idle, prompt: Wait.}`)
	c, stderr := u.trials(3, "--data", "recorded", "--release", "v2")
	wantText(t, "stderr", stderr, "latency_p95: off")
	if c.Metrics["task_pass_rate"].Value != 1 || c.Metrics["run_duration_p95"].N != 0 ||
		c.Categories["latency"] != "inconclusive" {
		t.Errorf("%+v", c)
	}
}

package main

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"
)

// withGradedRuns imports four runs of the agent "shop", whose suite the configuration names.
func withGradedRuns(t *testing.T) importer {
	var runs strings.Builder
	for day, r := range []struct{ id, task, order, result string }{
		{"wrong-1", "t", "18", "done"},
		{"right", "t", "17", `{\"ok\":true}`},
		{"wrong-2", "t", "19", `\u001b[2J` + strings.Repeat("long ", 50) + "end"},
		{"other", "gone", "17", "done"},
	} {
		fmt.Fprintf(&runs, `{"run":%q,"agent":"shop","release":"v1","task":%q,"time":"2026-01-0%dT09:00:00Z","outcome":"pass",
			"messages":[{"role":"user","content":"Refund 17."},
			{"role":"assistant","tool_calls":[{"id":"1","function":{"name":"refund","arguments":"{\"order\":%s}"}}]},
			{"role":"tool","tool_call_id":"1","content":"%s"},{"role":"assistant","content":"Refunded."}]}`,
			r.id, r.task, day+1, r.order, r.result)
	}
	i := newImporter(t, map[string]string{
		"runs.json":    runs.String(),
		"mcpcert.yaml": "agents: {shop: {suite: shop.yaml}}",
		"shop.yaml":    "tasks: [{id: t, expect: [{tool: refund, args: {order: 17}, result: {required: [ok], type: object}}]}]",
		"idle.yaml":    "tasks: [{id: t}, {id: gone}]",
		"broken.yaml":  "tasks:\n  - id: t\n    expekt: []",
	})
	i.want(0, "", "", "import runs.json")
	return i
}

func TestRunsAreGradedAndPicked(t *testing.T) {
	i := withGradedRuns(t)
	for flags, want := range map[string]string{
		"":                              "wrong-1 false, right true, wrong-2 false, other null",
		"--agent shop --grade fail":     "wrong-1 false, wrong-2 false",
		"--grade fail --limit 1":        "wrong-2 false",
		"--grade ungraded":              "other null",
		"--limit 2":                     "wrong-2 false, other null",
		"--until 2026-01-02T00:00:00Z":  "wrong-1 false",
		"--suite idle.yaml --task gone": "other false",
		"--failed":                      "",
	} {
		var got []string
		for line := range strings.Lines(i.want(0, "", "", "runs --format json "+flags)) {
			var r struct {
				Run    string
				Passed json.RawMessage
			}
			if err := json.Unmarshal([]byte(line), &r); err != nil {
				t.Fatal(err)
			}
			got = append(got, r.Run+" "+string(r.Passed))
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("runs %s: got %q, want %s", flags, got, want)
		}
	}
}

func TestRunsJSONKeepsItsNames(t *testing.T) {
	got := withGradedRuns(t).want(0, "", "", "runs --format json --until 2026-01-03T00:00:00Z")
	const labels = `"agent":"shop","release":"v1","task":"t"`
	want := `{"run":"wrong-1",` + labels + `,"time":"2026-01-01T09:00:00Z","source":"import","duration_ms":null,"calls":1,` +
		`"errors":0,"passed":false,"selection_right":true,"recovered":false,"progress":0,"faults":[{"type":"invalid_arguments",` +
		`"call":1,"message":"refund was called with the wrong order","source":"task","expected":"order: 17",` +
		`"actual":"order: 18","advice":"describe each parameter with an example, and tighten its schema to the valid values"` +
		`}],"outcome":"pass"}` + "\n" +
		`{"run":"right",` + labels + `,"time":"2026-01-02T09:00:00Z","source":"import","duration_ms":null,"calls":1,` +
		`"errors":0,"passed":true,"selection_right":true,"recovered":false,"progress":1,"faults":[],"outcome":"pass"}` + "\n"
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

// wantInOrder checks that text has these parts one after another, with any run of spaces as one.
func wantInOrder(t *testing.T, text string, parts ...string) {
	t.Helper()
	rest := regexp.MustCompile(` +`).ReplaceAllString(text, " ")
	for _, part := range parts {
		var found bool
		if _, rest, found = strings.Cut(rest, part); !found {
			t.Fatalf("no %q where it belongs in\n%s", part, text)
		}
	}
}

func TestRunsTextEndsWithTheSumAndARunToLookAt(t *testing.T) {
	wantInOrder(t, withGradedRuns(t).want(0, "", "", "runs --suite shop.yaml"),
		"wrong-1", "t 1 fail refund was called with the wrong order\n", "right", "pass\n",
		`ungraded the suite has no task "gone"`, "4 runs of shop, release v1: 1 passed, 2 failed, 1 ungraded\n",
		"mcpcert show wrong-2 --suite shop.yaml --data data\n")
}

func TestShowTellsTheRunInOrderAndKeepsTextAsText(t *testing.T) {
	i := withGradedRuns(t)
	short, full := i.want(0, "", "", "show wrong-2"), i.want(0, "", "", "show wrong-2 --full")
	wantInOrder(t, short, "FAIL run wrong-2", "0 of 1 expected call done, its own outcome: pass", "user Refund 17.",
		`1 ok refund {"order":19}`, `→ \x1b[2Jlong`, "…\n", "agent Refunded.", "invalid_arguments call 1:",
		"expected order: 17\n actual order: 19\n", "change state: refund", "FAIL 1 fault")
	if strings.Contains(short+full, "\x1b") || strings.Contains(short, "long end") || !strings.Contains(full, "long end") {
		t.Errorf("got\n%s\nand with --full\n%s", short, full)
	}
	wantInOrder(t, i.want(0, "", "", "show right --format json"),
		`"passed":true`, `"text":"Refund 17."`, `"tool_calls":[{`, `"arguments":{"order":17}`)
}

func TestShowKeepsCallsThatTheConversationLacks(t *testing.T) {
	i := withGradedRuns(t)
	i.want(0, "", `{"run":"right","messages":[{"role":"assistant","content":"Done."}]}`, "annotate")
	wantInOrder(t, i.want(0, "", "", "show right"), "agent Done.", "does not place", "1 ok refund", "✓ expected call 1 of 1")
}

func TestRunsAndShowSayWhatIsWrong(t *testing.T) {
	i := withGradedRuns(t)
	i.want(2, `broken.yaml:3: unknown key "expekt"; did you mean "expect"?`, "", "runs --agent nobody --suite broken.yaml")
	i.want(2, "none.yaml", "", "show right --suite none.yaml")
	i.want(2, `no run "wrong" is on record`, "", "show wrong")
	i.want(2, "the id of one run", "", "show")
	i.want(0, "No runs match", "", "runs --agent nobody")
	i.want(0, "", `{"run":"x","agent":"bank","release":"v1","task":"t"}`, "annotate")
	i.want(0, `several agents; --agent picks one of "bank", "shop"`, "", "runs --suite shop.yaml")
}

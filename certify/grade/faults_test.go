package grade_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mcpcert/mcpcert/certify/grade"
	"github.com/mcpcert/mcpcert/telemetry"
)

// talk makes a run of the task "t" from its turns: "user: …", "agent: …", or a call as runOf takes it with its result
// after " → ". A call after "&" goes out with the one before it.
func talk(turns ...string) *telemetry.Run {
	run, round := runOf(), 0
	run.Object = &telemetry.RunObject{}
	say := func(role telemetry.Role, text string, tools ...string) {
		run.Object.Messages = append(run.Object.Messages,
			telemetry.Message{Role: role, Text: telemetry.Text{Text: text}, Tools: tools})
	}
	for _, turn := range turns {
		if text, ok := strings.CutPrefix(turn, "user: "); ok {
			say(telemetry.RoleUser, text)
			continue
		}
		if text, ok := strings.CutPrefix(turn, "agent: "); ok {
			say(telemetry.RoleAssistant, text)
			continue
		}
		text, result, _ := strings.Cut(turn, " → ")
		text, joins := strings.CutPrefix(text, "&")
		if !joins {
			round++
		}
		call := runOf(text).Calls[0]
		quoted, _ := json.Marshal(result)
		call.Result.JSON, call.Round = fmt.Sprintf(`{"content":[{"type":"text","text":%s}]}`, quoted), round
		run.Calls = append(run.Calls, call)
		say(telemetry.RoleAssistant, "", call.Tool)
	}
	return run
}

const (
	shopTask = `expect: [{tool: get_order, args: {order_id: W170}}, {tool: check_policy, args: {order_id: W170}},
		{tool: create_return, args: {order_id: W170, item_ids: {$any_order: [I701]}}, after: check_policy},
		{tool: update_ticket}]`
	asks    = "user: Please take back the boots of order #W170."
	lists   = `list_orders → ["W170", "W180"]`
	gets    = `get_order {"order_id":"W170"} → {"order_id": "W170", "items": [{"item_id": "I701", "product_id": "P901"}]}`
	checks  = `check_policy {"order_id":"W170"} → allowed`
	returns = `create_return {"order_id":"W170","item_ids":["I701"]} → booked as R5501`
	closes  = `update_ticket → solved`
)

func otherOrder(turn string) string {
	return strings.NewReplacer("W170", "W180", "I701", "I801", "P901", "P902").Replace(turn)
}

func TestEachWayOfFailingAReturnHasItsOwnFault(t *testing.T) {
	advice := map[string]bool{}
	for want, turns := range map[string][]string{
		"entity_mixup@2":   {asks, lists, otherOrder(gets), otherOrder(checks), otherOrder(returns), closes},
		"wrong_sequence@2": {asks, gets, returns, closes},
		"missing_tool@0":   {asks, gets, checks, returns},
	} {
		run := talk(turns...)
		g := graderOf(t, shopTask).Grade(run)
		checkFaults(t, run, g)
		if g.Passed != no || faultList(g) != want {
			t.Fatalf("passed is %v, with faults %+v; want %s", g.Passed, g.Faults, want)
		}
		advice[g.Faults[0].Advice] = true
		if want == "entity_mixup@2" && !strings.HasSuffix(g.Faults[0].Message, "W180, not W170; calls 3, 4 follow from it") {
			t.Errorf("the message is %q", g.Faults[0].Message)
		}
	}
	if len(advice) != 3 {
		t.Errorf("the advice is %v", advice)
	}
}

func TestReadingEverythingTwiceIsNoFault(t *testing.T) {
	g := graderOf(t, shopTask).Grade(talk(asks, lists, lists, gets, gets, checks, checks, returns, gets, gets, closes,
		"agent: Your return R5501 of I701 from W170 is booked."))
	if g.Passed != yes || len(g.Faults) > 0 || g.Stumbled || g.Path.Looped != no {
		t.Errorf("the grade is %+v", g)
	}
}

func TestWrongValueIsTypedByWhereItCameFrom(t *testing.T) {
	const profile = `get_user → {"home": "Elm Street", "work": "Oak Road", "card_ids": ["card_111", "card_222"]}`
	for _, c := range []struct{ args, call, want string }{
		{"card_id: card_111", `pay {"card_id":"card_222"}`, "entity_mixup@2"},
		{"card_id: card_111", `pay {"card_id":"card_333"}`, "entity_mixup@2"}, // the server knew it
		{"card_id: card_111", `!pay {"card_id":"card_333"}`, "unretrieved_data@2"},
		{"card_id: card_999", `pay {"card_id":"card_333"}`, "unretrieved_data@2"},
		{"card_id: card_111", `!pay {"card_id":"111"}`, "invalid_arguments@2"},
		{"card_ids: [card_111, card_222]", `pay {"card_ids":["card_111"]}`, "missed_field@2"},
		{"to: Elm Street", `pay {}`, "missed_field@2"},
		{"to: Elm Street", `pay {"to":"Oak Road"}`, "misread_data@2"},
		{"speed: express", `pay {"speed":"standard"}`, "lost_constraint@2"},
		{"sum: 12", `pay {"sum":13}`, "invalid_arguments@2"},
		{`card_id: {$regex: "^gift"}`, `pay {"card_id":"card_222"}`, "invalid_arguments@2"},
	} {
		run := talk("user: Send it Express.", profile, c.call)
		g := graderOf(t, "expect: [{tool: pay, args: {"+c.args+"}}]").Grade(run)
		if checkFaults(t, run, g); faultList(g) != c.want {
			t.Errorf("%s for %s: the faults are %+v, want %s", c.call, c.args, g.Faults, c.want)
		}
	}
}

func heuristics(g grade.Grade) string {
	var names []string
	for _, f := range g.Faults {
		names = append(names, fmt.Sprintf("%s@%d", f.Heuristic, f.Call))
	}
	return strings.Join(names, " ")
}

func TestHeuristics(t *testing.T) {
	const failing = `!get_order {"order_id":"W170"} → busy`
	for _, c := range []struct {
		want  string
		turns []string
	}{
		{"unsupplied_id@1", []string{asks, `!get_order {"order_id":"W999"}`, `!get_bill {"order_id":"W999"}`, "agent: No W999."}},
		{"unsupplied_id@1", []string{asks, `find_user {"mail":"ann@example.com"}`}},
		{"unsupplied_id@1", []string{"user: Hello.", gets, asks}},
		{"", []string{"user: It is w-170, or 9502127.", gets, `get_order {"order_id":"#W9502127"}`}},
		{"", []string{asks, `pay {"idempotency_key":"K48213","sum":1234567,"on":"2026-05-20"}`}},
		{"unsupplied_id_in_answer@0", []string{asks, gets, "agent: Your label is RMA-48213."}},
		{"unsupplied_id_in_answer@0", []string{asks, gets, "agent: I looked at W18."}},
		{"", []string{asks, "agent: Which order (e.g. W0000)? The 256GB, 1080p one, by 10:30am on 2026-05-20, for $1250?"}},
		{"", []string{asks, `agent: {"under_100": "ok\n12"}`}},
		{"wrong_kind_of_id@2", []string{asks, gets, `!get_product {"product_id":"I701"}`}},
		{"", []string{asks, `get_a → {"owner_id": "U100", "user_id": "U200"}`, `get_user {"user_id":"U100"}`}},
		{"id_of_another_parent@4", []string{asks, lists, gets, otherOrder(gets), strings.Replace(returns, "I701", "I801", 1)}},
		{"write_to_another_entity@3", []string{asks, lists, otherOrder(gets), otherOrder(returns)}},
		{"", []string{asks, lists, gets, otherOrder(gets), otherOrder(returns)}},
		{"failing_loop@3", []string{asks, failing, failing, failing, failing}},
		{"", []string{asks, failing, failing, failing, gets}},
	} {
		run := talk(c.turns...)
		run.Task, run.Object.Passed = "", yes
		g := grade.Grader{}.Grade(run)
		if checkFaults(t, run, g); heuristics(g) != c.want || g.Passed != yes {
			t.Errorf("%q: passed is %v, with %+v; want %q", c.turns, g.Passed, g.Faults, c.want)
		}
	}
}

func TestHeuristicsAreSilentWhereTheRecordIsNotWhole(t *testing.T) {
	for name, spoil := range map[string]func(*telemetry.Run){
		"":                 func(*telemetry.Run) {},
		"no conversation":  func(r *telemetry.Run) { r.Object = nil },
		"no user":          func(r *telemetry.Run) { r.Object.Messages = r.Object.Messages[1:] },
		"a cut message":    func(r *telemetry.Run) { r.Object.Messages[0].Cut = true },
		"a cut result":     func(r *telemetry.Run) { r.Calls[0].Result.Cut = true },
		"no result":        func(r *telemetry.Run) { r.Calls[0].Result.JSON = "" },
		"a secret":         func(r *telemetry.Run) { r.Calls[0].Result.JSON = `"[REDACTED]"` },
		"many people":      func(r *telemetry.Run) { r.Fallbacks = telemetry.RunUnordered },
		"an unseen result": func(r *telemetry.Run) { r.Object.Messages[1].Tools = []string{"list_orders", "local_tool"} },
	} {
		run := talk(asks, lists, `get_order {"order_id":"W999"}`, "agent: It is RMA-48213.")
		spoil(run)
		if g := (grade.Grader{}).Grade(run); (len(g.Faults) == 0) == (name == "") {
			t.Errorf("with %q the faults are %+v", name, g.Faults)
		}
	}
}

func TestSchemaMissesAreFoundWithNoTaskAndFailNothing(t *testing.T) {
	run := runOf("!track_parcel", `!get_order {"id":"x"}`, get, back)
	run.Calls[0].KnownTool, run.Calls[1].ValidArguments = no, no
	if g := graderOf(t, returnTask).Grade(run); !g.Recovered || len(g.Faults) > 0 {
		t.Errorf("with a task, recovered is %v, and the faults are %+v", g.Recovered, g.Faults)
	}
	run.Task = ""
	g := grade.Grader{}.Grade(run)
	checkFaults(t, run, g)
	if g.Passed != unknown || faultList(g) != "wrong_tool@1 invalid_arguments@2" || g.Faults[0].Source != grade.FromSchema {
		t.Errorf("passed is %v, and the faults are %+v", g.Passed, g.Faults)
	}
}

func TestPath(t *testing.T) {
	const poll = "get_job → "
	one := grade.Count{Right: 1, Of: 1}
	for _, c := range []struct {
		turns []string
		want  grade.Path
	}{
		{[]string{gets, checks, returns}, grade.Path{Looped: no, Rounds: 3, Order: one, Parallel: grade.Count{Of: 1}}},
		{[]string{gets, "&" + checks, returns}, grade.Path{Looped: no, Rounds: 2, Order: one, Parallel: one}},
		{[]string{gets, "user: Go on.", checks}, grade.Path{Looped: no, Rounds: 2}},
		{[]string{lists, otherOrder(gets)}, grade.Path{Looped: no, Rounds: 2}},
		{[]string{gets, returns}, grade.Path{Looped: no, Rounds: 2, Order: grade.Count{Of: 1}}},
		{[]string{gets, gets, gets}, grade.Path{Looped: yes, Rounds: 3}},
		{[]string{poll + "10%", poll + "50%", poll + "done"}, grade.Path{Looped: no, Rounds: 3}},
	} {
		if got := graderOf(t, shopTask).Grade(talk(slices.Insert(c.turns, 0, asks)...)).Path; got != c.want {
			t.Errorf("%q: got %+v, want %+v", c.turns, got, c.want)
		}
	}
}

func TestCallsThatOverlapAreOneRound(t *testing.T) {
	run := runOf("get_a", "get_b", "get_c")
	for i, start := range []int64{0, 1, 10} {
		run.Calls[i].Span = telemetry.Span{Start: time.Unix(start, 0), Duration: 2 * time.Second, Timed: true}
	}
	if path := (grade.Grader{}).Grade(run).Path; path.Rounds != 2 || path.Parallel.Right != 1 {
		t.Errorf("the path is %+v", path)
	}
}

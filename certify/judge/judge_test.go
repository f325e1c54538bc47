package judge

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/mcpcert/mcpcert/certify/grade"
	"github.com/mcpcert/mcpcert/certify/model"
	"github.com/mcpcert/mcpcert/telemetry"
)

func answerWith(score, faults string) string {
	return `{"scores": {"task_fulfilment": ` + score + `, "grounding": 5, "tool_choice": 5, "arguments": 5, ` +
		`"dependencies": 5, "efficiency": 5}, "selection_right": true, "faults": [` + faults + `]}`
}

func TestOnlyOneWholeAnswerIsRead(t *testing.T) {
	good := answerWith("3", "")
	for text, readable := range map[string]bool{
		good: true, "Here {it} is:\n```json\n" + good + "\n```": true, answerWith(`"3"`, ""): true, answerWith("3.0", ""): true,
		"<think>" + answerWith("1", "") + "</think>" + good:       true,
		"The run says " + answerWith("5", "") + ", I say " + good: false,
		"": false, "It went well.": false, good[:len(good)-1]: false, answerWith("6", ""): false, answerWith("0", ""): false,
		answerWith("3.5", ""): false, answerWith("null", ""): false, strings.Replace(good, "true", "null", 1): false,
		strings.Repeat("{", 5000): false,
	} {
		opinion, _, err := readReply(model.Reply{Text: text}, 2)
		if (err == nil) != readable || readable && opinion.Scores[telemetry.TaskFulfilment] != 3 {
			t.Errorf("%.200q: %+v, %v", text, opinion, err)
		}
	}
}

func TestFaultNeedsAKnownTypeAndACallThatExists(t *testing.T) {
	opinion, dropped, err := readReply(model.Reply{Text: answerWith("3", `
		{"type": "misread_data", "call": 2, "message": "m", "expected": 10, "actual": "12"},
		{"type": "misread_data", "call": 2, "message": "again"},
		{"type": "misread_data", "call": 3}, {"type": "domain_gap", "call": 0}, {"type": "domain_gap", "call": null},
		{"type": "unclassified", "call": 1}, {"type": "rudeness", "call": 1}, "none"`)}, 2)
	want := []telemetry.JudgedFault{{Type: "misread_data", Call: 2, Message: "m", Expected: "10", Actual: "12"}}
	if err != nil || dropped != 6 || !cmp.Equal(opinion.Faults, want) {
		t.Errorf("got %+v, %d dropped, %v", opinion.Faults, dropped, err)
	}
}

func TestMajorityIsOfTheVotesThatWereAskedFor(t *testing.T) {
	vote := func(score int, right bool, calls ...int) (v telemetry.Vote) {
		v.Scores, v.SelectionRight = map[telemetry.Criterion]int{telemetry.Grounding: score}, right
		for _, call := range calls {
			v.Faults = append(v.Faults, telemetry.JudgedFault{Type: "domain_gap", Call: call})
		}
		return v
	}
	for want, votes := range map[string][]telemetry.Vote{
		"4 true [{domain_gap 2   }]": {vote(1, false, 1, 2), vote(5, true, 2), vote(4, true, 3)},
		"2 false []":                 {vote(2, false, 1), vote(5, false)},
		"none, split":                {vote(5, false), vote(5, true)},
		"none, alone":                {vote(5, true)},
	} {
		got := "none"
		if r := majority(votes, 3); r != nil {
			got = fmt.Sprint(r.Scores[telemetry.Grounding], r.SelectionRight, r.Faults)
		}
		if !strings.HasPrefix(want, got) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestRubricIsWholeAndStartsAnewForEachVote(t *testing.T) {
	leads := map[string]bool{}
	for vote := 1; vote <= 6; vote++ {
		text := rubric(7, "r1", vote)
		if text != rubric(7, "r1", vote) || text == rubric(8, "r1", vote) || text == rubric(7, "r2", vote) {
			t.Error("the order does not follow from the seed, the run and the vote")
		}
		for _, fault := range grade.FaultTypes() {
			if !strings.Contains(text, "- "+string(fault)+": it ") {
				t.Errorf("the rubric does not explain %s", fault)
			}
		}
		lead, _, _ := strings.Cut(strings.Split(text, "\n- ")[1], ":")
		leads[lead] = true
	}
	if len(leads) != 6 {
		t.Errorf("six votes start with %v", leads)
	}
}

func TestAnyRunIsCutToFitWithMarks(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Repeat(rapid.SampledFrom([]string{"a", "é\"", "\x00"}).Draw(t, "unit"),
			rapid.IntRange(1, 600).Draw(t, "length"))
		run := &telemetry.Run{Object: &telemetry.RunObject{
			Prompt: &telemetry.Text{Text: "the request"}, Answer: &telemetry.Text{Text: "the answer"},
		}}
		for range rapid.IntRange(0, 40).Draw(t, "calls") {
			run.Calls = append(run.Calls, telemetry.Call{Tool: "get", Error: text})
		}
		tools := make([]tool, rapid.IntRange(0, 40).Draw(t, "tools"))
		for i := range tools {
			tools[i] = tool{Name: fmt.Sprint("tool", i), Description: text}
		}
		room := rapid.IntRange(4000, 12000).Draw(t, "room")
		got, cut := newRecord(run).withTools(tools).fit(room)
		marked := strings.Contains(got, cutMark) || strings.Contains(got, "left_out")
		if len(got) > room || !json.Valid([]byte(got)) || !utf8.ValidString(got) || cut != marked ||
			!strings.Contains(got, "the request") || !strings.Contains(got, "the answer") {
			t.Fatalf("%d bytes, cut %v: %s", len(got), cut, got)
		}
	})
}

package grade_test

import (
	"fmt"
	"testing"

	"github.com/mcpcert/mcpcert/telemetry"
)

func TestAnswerIsFoundHoweverWrittenButNeverInsideANumber(t *testing.T) {
	for _, c := range []struct {
		wanted, said string
		want         telemetry.Fact
	}{
		{"1250", "You get $1,250.00 back.", yes},
		{"1,250", "1250", yes},
		{"1250000", "1\u202f250\u202f000 €", yes},
		{"1250", "CHF 1'250", yes},
		{"125000", "₹1,25,000", yes},
		{"1250", "12,50 €", no},
		{"12", "items 1, 2", no},
		{"250", "room 1 250", yes},
		{"4", "in 2024", no},
		{"4", "40 bags, 0.4 kg, 4.5 stars, 4.05 euros, 4,000 miles", no},
		{"250", "$1,250", no},
		{"W17", "order W170", no},
		{"20 hours", "120 hours", no},
		{"180.1", "$180.15", no},
		{"4", "In 2024 you had 4.", yes},
		{"4", "seats 3,4,5", yes},
		{"64", "64GB", yes},
		{"180.1", "$180.10", yes},
		{"1,250", "room 2 1250", yes},
		{"STRASSE café", "Straße\n  CAFE\u0301", yes},
		{"1250", "nothing", no},
		{"1250", "", no},
		{"1250", "card [REDACTED]", unknown},
		{"redacted", "card [REDACTED]", unknown},
		{"1250", "1250 to card [REDACTED]", yes},
	} {
		run := runOf()
		run.Object = &telemetry.RunObject{Answer: &telemetry.Text{Text: c.said}}
		g := graderOf(t, fmt.Sprintf("answer: {contains: [%q]}", c.wanted)).Grade(run)
		checkFaults(t, run, g)
		if g.Passed != c.want {
			t.Errorf("%q in %q: got %v, want %v", c.wanted, c.said, g.Passed, c.want)
		}
	}
}

func TestAnswerIsAllThatTheAgentSaid(t *testing.T) {
	say := func(role telemetry.Role, text string, cut bool) telemetry.Message {
		return telemetry.Message{Role: role, Text: telemetry.Text{Text: text, Cut: cut}}
	}
	talk := func(messages ...telemetry.Message) telemetry.RunObject {
		return telemetry.RunObject{Messages: messages}
	}
	const agent, user = telemetry.RoleAssistant, telemetry.RoleUser
	for name, c := range map[string]struct {
		object telemetry.RunObject
		want   telemetry.Fact
	}{
		"in two turns":  {talk(say(agent, "A1", false), say(agent, "B2", false)), yes},
		"by the user":   {talk(say(user, "A1 B2", false)), no},
		"cut":           {talk(say(agent, "A1", true)), unknown},
		"before a cut":  {talk(say(agent, "A1 B2 a", true)), yes},
		"at a cut":      {talk(say(agent, "A1 B2", true)), unknown},
		"capture off":   {talk(say(agent, "", true)), unknown},
		"not on record": {telemetry.RunObject{Prompt: &telemetry.Text{Text: "A1 B2"}}, unknown},
		"and cut off":   {telemetry.RunObject{Finished: new(false)}, no},
	} {
		run := runOf()
		run.Object = &c.object
		if got := graderOf(t, "answer: {contains: [a1, b2]}").Grade(run).Passed; got != c.want {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

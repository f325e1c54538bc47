package grade_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mcpcert/mcpcert/certify/grade"
	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/redact"
)

var (
	rightKey, _ = redact.NewKey("the key that recorded the runs")
	wrongKey, _ = redact.NewKey("some other key altogether")
)

// anonymousRun has one call to send, whose result repeats its arguments, and an answer.
func anonymousRun(arguments, answer string) *telemetry.Run {
	redactor := redact.Redactor{Anonymous: true, Key: rightKey}
	arguments = redactor.JSON(arguments, false)
	run := runOf("send " + arguments)
	run.Calls[0].Result.JSON = `{"structuredContent": ` + arguments + `}`
	run.Object = &telemetry.RunObject{Answer: &telemetry.Text{Text: redactor.Text(answer, false)}}
	return run
}

func TestTokensAreComparedWithTheKeyAndAreUnknownWithout(t *testing.T) {
	const (
		ann    = `{"to": "ann@example.com"}`
		byCard = `{"card": 4111111111111111}`
		said   = "Sent 12 to ann1250@example.com and +1 415 555 0132."
	)
	step := func(keys string) string { return "expect: [{tool: send, " + keys + "}]" }
	answer := func(text string) string { return "expect: [{tool: send}], answer: {contains: ['" + text + "']}" }
	for _, c := range []struct {
		task, arguments  string
		withKey, without telemetry.Fact
	}{
		{step(`args: {to: ann@example.com}`), ann, yes, unknown},
		{step(`args: {to: bob@example.com}`), ann, no, unknown},
		{step(`args: {to: W17}`), ann, no, no},
		{step(`args: {to: {$one_of: [7, ann@example.com]}}`), ann, yes, unknown},
		{step(`args: {to: {$any: true}}`), ann, yes, yes},
		{step(`args: {to: {$regex: "@example"}}`), ann, unknown, unknown},
		{step(`args: {to: {$regex: "(?i)email"}}`), ann, unknown, unknown},
		{step(`args: {to: {$any_order: [b@x.example, a@x.example]}}`), `{"to": ["a@x.example", "b@x.example"]}`, yes, unknown},
		{step(`args: {ann@example.com: admin}`), `{"ann@example.com": "admin"}`, yes, unknown},
		{step(`args: {ann@example.com: guest}`), `{"ann@example.com": "admin"}`, no, no},
		{step(`args: {card: 4111111111111111}`), byCard, yes, unknown},
		{step(`args: {card: 5555555555554444}`), byCard, no, unknown},
		{step(`args: {card: {$range: [1, null]}}`), byCard, unknown, unknown},
		{step(`args: {phone: "4155550130"}`), `{"phone": "(415) 555-0130"}`, yes, unknown},
		{step(`args: {phone: 4155550130}`), `{"phone": 4155550130}`, yes, unknown},
		{step(`result: {properties: {to: {const: ann@example.com}}}`), ann, yes, unknown},
		{step(`result: {required: [to]}`), ann, yes, yes},
		{step(`result: {properties: {to: {minLength: 20}}}`), ann, unknown, unknown},
		{answer("to ANN1250@example.com and"), "{}", yes, unknown},
		{answer("4155550132"), "{}", yes, unknown},
		{answer("bob@example.com"), "{}", no, unknown},
		{answer("sent 12"), "{}", yes, yes},
		{answer("example.com"), "{}", unknown, unknown},
		{answer("0132"), "{}", unknown, unknown},
		{answer("[email"), "{}", no, no},
		{answer("cotton"), "{}", no, no},
		{answer("a refund"), "{}", no, no},
	} {
		for _, keys := range []redact.Keys{{wrongKey, rightKey}, {wrongKey}, nil} {
			grader, run, want := graderOf(t, c.task), anonymousRun(c.arguments, said), c.without
			if grader.Keys = keys; len(keys) == 2 {
				want = c.withKey
			}
			g := grader.Grade(run)
			checkFaults(t, run, g)
			namesKey := strings.Contains(g.Ungraded, rightKey.String()) && g.Tokens.MissingKey == rightKey.String()
			if g.Passed != want || want == unknown && (!strings.Contains(g.Ungraded, "token") || namesKey == (len(keys) == 2)) {
				t.Errorf("%s with the keys %v: passed is %v (%s), want %v", c.task, keys, g.Passed, g.Ungraded, want)
			}
		}
	}
}

func TestFaultsShowPersonalValuesOnlyWhereTheRunDoes(t *testing.T) {
	grader := graderOf(t, `expect: [{tool: send, args: {to: bob@example.com}}, {tool: add, args: {who: bob@example.com}}]`)
	grader.Keys = redact.Keys{rightKey}
	text := func(faults []grade.Fault) string { return fmt.Sprint(faults) }
	hidden := grader.Grade(anonymousRun(`{"to": "ann@example.com"}`, "")).Faults
	token := grader.Keys.Mask("bob@example.com")
	if strings.Contains(text(hidden), "@") || strings.Count(text(hidden), token) != 2 {
		t.Errorf("an anonymous run has the faults %v", hidden)
	}
	if plain := grader.Grade(runOf(`send {"to": "ann@example.com"}`)).Faults[0]; plain.Expected != `to: "bob@example.com"` {
		t.Errorf("a plain run has the fault %v", plain)
	}
}

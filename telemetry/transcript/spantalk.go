package transcript

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpcert/mcpcert/internal/jsonfile"
	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/internal/convention"
)

// spanMessage is a message in the schema of OpenTelemetry's conventions for GenAI.
type spanMessage struct {
	Role  string     `json:"role"`
	Parts []spanPart `json:"parts"`
}

type spanPart struct {
	Type      string `json:"type"`
	Content   value  `json:"content"`
	ID        value  `json:"id"`
	Name      string `json:"name"`
	Arguments value  `json:"arguments"`
	Response  value  `json:"response"`
	Result    value  `json:"result"` // the conventions' own example calls a response so
}

// spanTalk is the conversation in a run's spans.
type spanTalk struct {
	conversation
	ids []string // of each call
}

// talkOfSpans reads the requests to the model, else those to the agent. What a tool asks of a model is its own affair.
func talkOfSpans(spans []*span) (*spanTalk, error) {
	talk := &spanTalk{}
	for _, role := range []convention.Role{convention.Inference, convention.Agent} {
		speaking := slices.DeleteFunc(slices.Clone(spans), func(s *span) bool {
			return s.Role != role || s.Input+s.Output == "" || s.above(func(up *span) bool {
				return up.isCall() || up.Role == role && up.Input+up.Output != ""
			}) != nil
		})
		for i, s := range speaking {
			if s.failed && s.Output == "" && i < len(speaking)-1 {
				continue // the next request says it again
			}
			if err := talk.addSpan(s); err != nil {
				return nil, fmt.Errorf("%s:%d: span %s: %w", s.file, s.line, s.id.span, err)
			}
		}
		if len(speaking) > 0 {
			break
		}
	}
	return talk, nil
}

func (t *spanTalk) addSpan(s *span) error {
	var input, output []spanMessage
	if err := cmp.Or(decodeMessages("input", s.Input, &input), decodeMessages("output", s.Output, &output)); err != nil {
		return err
	}
	if len(t.messages) > 0 {
		input = unheard(input)
	} else if s.Instructions != "" {
		system := spanMessage{Role: "system"}
		if json.Unmarshal([]byte(s.Instructions), &system.Parts) != nil {
			system.Parts = []spanPart{{Type: "text", Content: quoted(s.Instructions)}}
		}
		input = slices.Insert(input, 0, system)
	}
	if s.Role == convention.Inference {
		output = output[:min(len(output), 1)] // the others are choices that were not taken
	}
	for _, m := range input {
		t.addMessage(m, nil)
	}
	for _, m := range output {
		t.addMessage(m, s)
	}
	return nil
}

func decodeMessages(which, text string, into *[]spanMessage) error {
	if text == "" {
		return nil
	}
	if !json.Valid([]byte(text)) {
		return fmt.Errorf("gen_ai.%s.messages is not valid JSON; did a limit on the length of attributes cut it?", which)
	}
	if err := json.Unmarshal([]byte(text), into); err != nil {
		return fmt.Errorf("gen_ai.%s.messages: %w", which, jsonfile.InPlainWords(err))
	}
	return nil
}

// unheard returns what a request adds to the history that it repeats.
func unheard(input []spanMessage) []spanMessage {
	for i, m := range slices.Backward(input) {
		if role := m.role(); role == telemetry.RoleAssistant || role == telemetry.RoleSystem {
			return input[i+1:]
		}
	}
	return input
}

func (m spanMessage) role() telemetry.Role {
	if m.Role == "model" {
		return telemetry.RoleAssistant
	}
	role, err := (&message{Role: m.Role}).role()
	if err != nil {
		return telemetry.RoleUser // the conventions allow any role
	}
	return role
}

// addMessage takes calls only from a span's output. Those in its input were made before, maybe in another run.
func (t *spanTalk) addMessage(m spanMessage, outputOf *span) {
	turn := telemetry.Message{Role: m.role()}
	if turn.Role == telemetry.RoleAssistant && outputOf != nil {
		t.round++
	}
	var texts []string
	for _, p := range m.Parts {
		switch {
		case p.Type == "text" && p.Content.text() != "":
			texts = append(texts, p.Content.text())
		case p.Type == "tool_call" && outputOf != nil:
			if t.call(p.ID.text(), function{Name: p.Name, Arguments: p.Arguments}) == nil {
				place := telemetry.Span{TraceID: outputOf.id.trace, ParentID: outputOf.id.span, Start: outputOf.end}
				t.calls[len(t.calls)-1].Span = &telemetry.Call{Span: place, Method: telemetry.MethodToolCall}
				t.ids, turn.Tools = append(t.ids, p.ID.text()), append(turn.Tools, p.Name)
			}
		case p.Type == "tool_call_response":
			if t.answer(p.ID.text(), p.Name, p.Response.or(p.Result), nil) == nil {
				t.messages = append(t.messages, telemetry.Message{Role: telemetry.RoleTool})
			}
		}
	}
	if turn.Text.Text = strings.Join(texts, "\n"); turn.Role != telemetry.RoleTool && len(texts)+len(turn.Tools) > 0 {
		t.messages = append(t.messages, turn)
	}
}

// join returns the calls of the spans, with what the messages add to them, and those that only the messages have.
func (t *spanTalk) join(spans []*span) []Call {
	if len(spans) == 0 {
		return t.calls
	}
	calls, taken := make([]Call, len(spans)), make([]bool, len(t.calls))
	first := 0 // all before it are taken
	for i, s := range spans {
		calls[i] = s.asCall()
		for first < len(taken) && taken[first] {
			first++
		}
		for j := first; j < len(t.calls); j++ {
			if !taken[j] && t.asksFor(j, s) {
				taken[j] = true
				calls[i].complete(&t.calls[j])
				break
			}
		}
	}
	for j, asked := range t.calls {
		if !taken[j] && asked.Result != nil { // with neither a span nor a result, it was never made
			calls = append(calls, asked)
		}
	}
	slices.SortStableFunc(calls, func(a, b Call) int { return a.Span.Start.Compare(b.Span.Start) })
	return calls
}

func (t *spanTalk) asksFor(call int, s *span) bool {
	if s.CallID != "" && t.ids[call] != "" {
		return s.CallID == t.ids[call]
	}
	return sameTool(t.calls[call].Tool, s.Call.Tool)
}

func (c *Call) complete(asked *Call) {
	c.Round = asked.Round
	if c.Arguments == nil && asked.Arguments != nil {
		c.Arguments, c.Span.Arguments.Cut = asked.Arguments, false
	}
	if c.Result == nil && asked.Result != nil {
		c.Span.Result.Cut = false
		_ = c.setResult(asked.Result, encode(c.Span.Outcome == telemetry.ToolError)) // cannot fail on a boolean
		if c.Span.Error = cmp.Or(c.Span.Error, c.Error); c.Failed && c.Span.Outcome == telemetry.OK {
			c.Span.Outcome = telemetry.ToolError
		}
	}
}

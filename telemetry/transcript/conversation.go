package transcript

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpcert/mcpcert/telemetry"
)

// conversation gathers a run's messages, and pairs its tool calls with their results.
type conversation struct {
	messages []telemetry.Message
	calls    []Call
	round    int
	waiting  map[clue][]int // indexes into calls, oldest first; some may have been answered by another clue
}

// clue is what a result says of its call.
type clue struct {
	by   clueKind
	text string
}

type clueKind int

const (
	byOrder clueKind = iota
	byID
	byTool
)

func (c *conversation) add(m *message) error {
	role, err := m.role()
	if err != nil {
		return err
	}
	if role == telemetry.RoleTool {
		c.messages = append(c.messages, telemetry.Message{Role: role})
		return c.answer(m.ToolCallID.text(), m.Name, m.Content, m.IsError)
	}
	if role == telemetry.RoleAssistant {
		c.round++
	}
	firstCall := len(c.calls)
	said, results, err := c.addContent(m)
	if err != nil {
		return err
	}
	if err := c.addToolCalls(m); err != nil {
		return err
	}

	turn := telemetry.Message{Role: role, Text: telemetry.Text{Text: said}}
	for _, call := range c.calls[firstCall:] {
		turn.Tools = append(turn.Tools, call.Tool)
	}
	// Anthropic's results are blocks of a message. Each becomes a tool's message, as OpenAI's are.
	toolTurns := slices.Repeat([]telemetry.Message{{Role: telemetry.RoleTool}}, results)
	switch {
	case role == telemetry.RoleAssistant:
		c.messages = append(append(c.messages, turn), toolTurns...)
	case len(turn.Tools) > 0:
		return fmt.Errorf("only the assistant can call tools, not the %s", role)
	case results > 0 && said == "":
		c.messages = append(c.messages, toolTurns...)
	default:
		c.messages = append(append(c.messages, toolTurns...), turn)
	}
	return nil
}

// addContent takes the calls and results among a message's parts, and returns its text.
func (c *conversation) addContent(m *message) (said string, results int, err error) {
	parts, err := m.parts()
	if err != nil {
		return "", 0, err
	}
	var texts []string
	answered := false
	for _, p := range parts {
		switch {
		case p.isText():
			texts = append(texts, p.Text.text())
		case p.Type == "refusal":
			texts = append(texts, p.Refusal)
		case p.Type == "tool_use" || p.Type == "mcp_tool_use":
			if answered {
				c.round, answered = c.round+1, false // Anthropic's connector goes on in the same message
			}
			// LangChain keeps Anthropic's blocks beside its own list of the same calls.
			if len(m.ToolCalls) == 0 {
				err = c.call(p.ID.text(), function{Name: p.Name, Input: p.Input, server: p.Server})
			}
		case p.Type == "tool_result" || p.Type == "mcp_tool_result":
			results, answered = results+1, true
			err = c.answer(p.ToolUseID.text(), "", p.Content, p.IsError)
		}
		if err != nil {
			return "", 0, err
		}
	}
	texts = slices.DeleteFunc(append(texts, m.Refusal), func(text string) bool { return text == "" })
	return strings.Join(texts, "\n"), results, nil
}

func (c *conversation) addToolCalls(m *message) error {
	if len(m.ToolCalls) == 0 && m.FunctionCall != nil {
		return c.call("", *m.FunctionCall)
	}
	for _, call := range m.ToolCalls {
		if err := c.call(call.ID.text(), call.called()); err != nil {
			return err
		}
	}
	return nil
}

func (c *conversation) call(id string, f function) error {
	if f.Name == "" {
		return errors.New(`a tool call has no "name"`)
	}
	if c.waiting == nil {
		c.waiting = map[clue][]int{}
	}
	for _, key := range []clue{{byOrder, ""}, {byID, id}, {byTool, f.Name}} {
		c.waiting[key] = append(c.waiting[key], len(c.calls))
	}
	call := Call{Tool: f.Name, Server: f.server, Round: c.round}
	if arguments := f.Arguments.or(f.Input).text(); arguments != "" {
		call.Arguments = []byte(arguments)
	}
	c.calls = append(c.calls, call)
	return nil
}

// answer gives a result to the oldest call that still waits for it: real transcripts repeat their ids.
func (c *conversation) answer(id, tool string, content, isError value) error {
	var call *Call
	switch {
	case id != "":
		if call = c.oldest(clue{byID, id}); call == nil {
			call = c.oldest(clue{byID, ""})
		}
	case tool != "":
		call = c.oldest(clue{byTool, tool})
	default:
		call = c.oldest(clue{byOrder, ""})
	}
	switch {
	case call != nil:
		return call.setResult(content, isError)
	case id != "":
		return fmt.Errorf("a tool's result has the id %.60q, but no call before it is waiting for that id", id)
	}
	return errors.New("a tool's result has no call before it that is waiting for one")
}

func (c *conversation) oldest(key clue) *Call {
	for queue := c.waiting[key]; len(queue) > 0; queue = queue[1:] {
		c.waiting[key] = queue[1:]
		if call := &c.calls[queue[0]]; call.Result == nil {
			return call
		}
	}
	return nil
}

package transcript

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mcpcert/mcpcert/internal/didyoumean"
	"github.com/mcpcert/mcpcert/internal/jsonfile"
	"github.com/mcpcert/mcpcert/telemetry"
)

// message is an OpenAI or an Anthropic chat message. Both gain keys often, so those not named here are let be.
type message struct {
	Role         string     `json:"role"`
	Content      value      `json:"content"`
	Refusal      string     `json:"refusal"`
	ToolCalls    []toolCall `json:"tool_calls"`
	FunctionCall *function  `json:"function_call"`
	ToolCallID   value      `json:"tool_call_id"`
	Name         string     `json:"name"`
	IsError      value      `json:"is_error"`
}

// UnmarshalJSON also takes the spellings of JavaScript and LangChain. It refuses a slip in a key whose loss would
// hide calls or their failures.
func (m *message) UnmarshalJSON(data []byte) error {
	type plain message
	var fields map[string]value
	if err := cmp.Or(json.Unmarshal(data, (*plain)(m)), json.Unmarshal(data, &fields)); err != nil {
		return err
	}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		switch v := fields[key]; key {
		case "isError":
			m.IsError = m.IsError.or(v)
		case "status":
			if v.text() == "error" {
				m.IsError = m.IsError.or(value("true"))
			}
		case "toolCallId":
			m.ToolCallID = m.ToolCallID.or(v)
		case "toolCalls":
			if err := json.Unmarshal(v, &m.ToolCalls); err != nil {
				return err
			}
		default:
			meant := didyoumean.Closest(key, []string{"is_error", "tool_calls", "tool_call_id"})
			if meant != "" && meant != key && max(len(meant)-len(key), len(key)-len(meant)) <= 1 {
				return fmt.Errorf("unknown key %q; did you mean %q?", key, meant)
			}
		}
	}
	return nil
}

// toolCall holds its function under the key of its type, or, as frameworks save it, in itself.
type toolCall struct {
	ID        value     `json:"id"`
	Function  *function `json:"function"`
	Custom    *function `json:"custom"`
	Name      string    `json:"name"`
	Arguments value     `json:"arguments"`
	Args      value     `json:"args"`
}

type function struct {
	Name      string `json:"name"`
	Arguments value  `json:"arguments"`
	Input     value  `json:"input"`
	server    string
}

func (c toolCall) called() function {
	switch {
	case c.Function != nil:
		return *c.Function
	case c.Custom != nil:
		return *c.Custom
	}
	return function{Name: c.Name, Arguments: c.Arguments.or(c.Args)}
}

// part is a content part of OpenAI's, or a content block of Anthropic's or MCP's.
type part struct {
	Type      string `json:"type"`
	Text      value  `json:"text"`
	Refusal   string `json:"refusal"`
	ID        value  `json:"id"`
	Name      string `json:"name"`
	Input     value  `json:"input"`
	Server    string `json:"server_name"`
	ToolUseID value  `json:"tool_use_id"`
	Content   value  `json:"content"`
	IsError   value  `json:"is_error"`
}

func (p *part) isText() bool {
	return p.Type == "text" || p.Type == "input_text" || p.Type == "output_text" || p.Type == "" && !p.Text.absent()
}

func (m *message) role() (telemetry.Role, error) {
	switch strings.ToLower(m.Role) {
	case "system", "developer":
		return telemetry.RoleSystem, nil
	case "user":
		return telemetry.RoleUser, nil
	case "assistant":
		return telemetry.RoleAssistant, nil
	case "tool", "function":
		return telemetry.RoleTool, nil
	case "":
		return "", errors.New(`"role" is missing`)
	}
	return "", fmt.Errorf(`"role" must be system, developer, user, assistant, tool or function, not %.60q`, m.Role)
}

// parts returns the content of a message that is not a tool's.
func (m *message) parts() ([]part, error) {
	items := []value{m.Content}
	if m.Content.isList() {
		if err := json.Unmarshal(m.Content, &items); err != nil {
			return nil, err
		}
	}
	parts := make([]part, 0, len(items))
	for i, item := range items {
		p := part{Type: "text", Text: item}
		if item.isObject() || item.isList() {
			p = part{}
			if err := json.Unmarshal(item, &p); err != nil {
				return nil, fmt.Errorf("content part %d: %w", i+1, jsonfile.InPlainWords(err))
			}
			if p.Type == "" && !p.isText() {
				return nil, fmt.Errorf(`content part %d has no "type"`, i+1)
			}
		}
		parts = append(parts, p)
	}
	return parts, nil
}

package modeltest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Call is a tool call that the model makes.
type Call struct{ Name, Arguments string }

// Tool is one that the model was offered.
type Tool struct{ Name, Description, Schema string }

// Result is what the model was told of a call.
type Result struct {
	Text   string
	Failed bool
}

// Script answers each turn of a conversation with the reply of that number, and any later turn with the last. It
// keeps no state, so one script serves many conversations at once.
func Script(replies ...Reply) func(Request) Reply {
	return func(r Request) Reply { return replies[min(r.Turn, len(replies)-1)] }
}

// wireTool is a tool in either API.
type wireTool struct {
	Type, Name, Description string
	InputSchema             json.RawMessage `json:"input_schema"`
	Parameters              json.RawMessage
	Function                *wireTool
}

// wireMessage is a message in either API.
type wireMessage struct {
	Role      string
	Content   json.RawMessage
	CallID    string `json:"tool_call_id"`
	ToolCalls []struct {
		ID       string
		Function Call
	} `json:"tool_calls"`
}

type wireBlock struct {
	Type, ID, Text, Signature string
	CallID                    string `json:"tool_use_id"`
	Content                   content
	Failed                    bool `json:"is_error"`
}

// readTools fails the test for what the APIs refuse.
func (s *Server) readTools(offered []wireTool) (tools []Tool) {
	legal := regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}$`)
	for _, t := range offered {
		schema := t.InputSchema
		if t.Type == "function" {
			t, schema = *t.Function, t.Function.Parameters
		}
		var top struct {
			Type                string
			AllOf, AnyOf, OneOf json.RawMessage
		}
		if json.Unmarshal(schema, &top) != nil || top.Type != "object" || len(top.AllOf)+len(top.AnyOf)+len(top.OneOf) > 0 {
			s.t.Errorf("the schema of %s is not plainly of an object: %s", t.Name, schema)
		}
		if !legal.MatchString(t.Name) || slices.ContainsFunc(tools, func(other Tool) bool { return other.Name == t.Name }) {
			s.t.Errorf("the name %q is illegal, or taken", t.Name)
		}
		tools = append(tools, Tool{t.Name, t.Description, string(schema)})
	}
	return tools
}

// readTurns fails the test unless each call is answered, in order, before the model's next turn.
func (s *Server) readTurns(messages []wireMessage) (turns int, results []Result) {
	var made, answered []string
	for _, m := range messages {
		var blocks []wireBlock
		_ = json.Unmarshal(m.Content, &blocks) // a string has none
		switch m.Role {
		case "assistant":
			turns++
			s.checkAnswered(made, answered)
			made = append(made, s.callsOf(m, blocks)...)
		case "tool":
			var text content
			_ = json.Unmarshal(m.Content, &text)
			said, failed := strings.CutPrefix(string(text), "The call failed. ")
			answered, results = append(answered, m.CallID), append(results, Result{said, failed})
		}
		for _, b := range blocks {
			if b.Type == "tool_result" {
				answered, results = append(answered, b.CallID), append(results, Result{string(b.Content), b.Failed})
			}
		}
	}
	s.checkAnswered(made, answered)
	return turns, results
}

func (s *Server) callsOf(m wireMessage, blocks []wireBlock) (ids []string) {
	for _, call := range m.ToolCalls {
		if ids = append(ids, call.ID); !json.Valid([]byte(call.Function.Arguments)) {
			s.t.Errorf("an earlier call's arguments are not JSON: %s", call.Function.Arguments)
		}
	}
	if len(blocks) > 0 && blocks[0].Signature == "" {
		s.t.Errorf("a turn came back without its signed thinking: %s", m.Content)
	}
	for _, b := range blocks {
		if b.Type == "tool_use" {
			ids = append(ids, b.ID)
		} else if b.Type == "text" && b.Text == "" {
			s.t.Errorf("a turn came back with empty text: %s", m.Content)
		}
	}
	return ids
}

func (s *Server) checkAnswered(made, answered []string) {
	if !slices.Equal(made, answered) {
		s.t.Errorf("the calls %q have the results %q", made, answered)
	}
}

// openAICalls are the further fields of a message.
func openAICalls(calls []Call, turn int) string {
	var parts []string
	for i, c := range calls {
		parts = append(parts, fmt.Sprintf(`{"id":"c%d_%d","type":"function","function":{"name":%s,"arguments":%s}}`,
			turn, i, quote(c.Name), quote(c.Arguments)))
	}
	return `,"tool_calls":[` + strings.Join(parts, ",") + "]"
}

// anthropicCalls are the further blocks of a message. Arguments that are not JSON go as a string.
func anthropicCalls(calls []Call, turn int) string {
	var blocks strings.Builder
	for i, c := range calls {
		input := []byte(cmp.Or(c.Arguments, "{}"))
		if !json.Valid(input) {
			input = quote(c.Arguments)
		}
		fmt.Fprintf(&blocks, `,{"type":"tool_use","id":"c%d_%d","name":%s,"input":%s}`, turn, i, quote(c.Name), input)
	}
	return blocks.String()
}

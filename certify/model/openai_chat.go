package model

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
)

// openAITurn is an assistant's message. Reasoning and Extra are not OpenAI's: other servers of the API send them, and
// want them back.
type openAITurn struct {
	Role      string          `json:"role"`
	Content   string          `json:"content"`
	Reasoning json.RawMessage `json:"reasoning_content,omitempty"`
	Calls     []openAICall    `json:"tool_calls,omitempty"`
}

type openAICall struct {
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name      string          `json:"name"`
		Arguments json.RawMessage `json:"arguments"`
	} `json:"function"`
	Extra json.RawMessage `json:"extra_content,omitempty"`
}

type openAITool struct {
	Type     string         `json:"type"`
	Function openAIFunction `json:"function"`
}

type openAIFunction struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Parameters  json.RawMessage `json:"parameters"`
}

func (o *openAI) next(ctx context.Context, c *Conversation) (*Turn, *http.Response, error) {
	asked := openAIRequest{Messages: openAIMessages(c)}
	for _, tool := range c.Tools {
		description, schema := tool.offered()
		asked.Tools = append(asked.Tools, openAITool{"function", openAIFunction{tool.Name, description, schema}})
	}
	completion, response, err := o.send(ctx, asked)
	if err != nil {
		return nil, response, err
	}
	turn, err := readOpenAITurn(completion, len(c.entries))
	return turn, response, err
}

func openAIMessages(c *Conversation) (messages []any) {
	if c.Instructions != "" {
		messages = append(messages, openAIMessage{Role: "system", Content: c.Instructions})
	}
	for _, e := range c.entries {
		if e.turn == nil {
			messages = append(messages, openAIMessage{Role: "user", Content: e.user})
			continue
		}
		messages = append(messages, e.turn.echo[0])
		for _, call := range e.turn.Calls {
			if call.Failed { // the API has no field for it
				call.Result = "The call failed. " + call.Result
			}
			messages = append(messages, openAIMessage{Role: "tool", Content: call.Result, Call: call.id})
		}
	}
	return messages
}

func readOpenAITurn(completion *openAICompletion, number int) (*Turn, error) {
	turn := &Turn{Reply: completion.reply()}
	var said openAITurn
	if err := json.Unmarshal(completion.Choices[0].Message, &said); err != nil {
		return nil, errNoMessage
	}
	said.Role = "assistant"
	for i := range said.Calls {
		call := &said.Calls[i]
		call.Type = "function"
		if call.ID == "" || slices.ContainsFunc(turn.Calls, func(other ToolCall) bool { return other.id == call.ID }) {
			call.ID = fmt.Sprintf("call_%d_%d", number, i)
		}
		var arguments string
		if json.Unmarshal(call.Function.Arguments, &arguments) != nil { // some servers send the object itself
			arguments = string(call.Function.Arguments)
		}
		turn.Calls = append(turn.Calls, ToolCall{Name: call.Function.Name, Arguments: arguments, id: call.ID})
		// A server that parses earlier arguments for its template would refuse every later request.
		if !isObject([]byte(arguments)) {
			arguments = "{}"
		}
		call.Function.Arguments, _ = json.Marshal(arguments)
	}
	echo, err := json.Marshal(said)
	turn.echo = []json.RawMessage{echo}
	return turn, err
}

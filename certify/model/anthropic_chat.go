package model

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"
)

type anthropicTool struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Schema      json.RawMessage `json:"input_schema"`
}

type anthropicResult struct {
	Type    string          `json:"type"`
	Call    string          `json:"tool_use_id"`
	Content []anthropicText `json:"content"`
	Failed  bool            `json:"is_error"`
}

func (a *anthropicAPI) next(ctx context.Context, c *Conversation) (*Turn, *http.Response, error) {
	asked := anthropicRequest{Messages: anthropicMessages(c)}
	if c.Instructions != "" {
		asked.System = textBlocks(c.Instructions)
	}
	for _, tool := range c.Tools {
		description, schema := tool.offered()
		asked.Tools = append(asked.Tools, anthropicTool{tool.Name, description, schema})
	}
	answer, response, err := a.send(ctx, asked)
	if err != nil {
		return nil, response, err
	}
	turn := &Turn{Reply: answer.reply()}
	for _, block := range answer.Content {
		if block.Type == "tool_use" {
			turn.Calls = append(turn.Calls, ToolCall{Name: block.Name, Arguments: string(block.Input), id: block.ID})
		}
		if block.Type != "text" || strings.TrimSpace(block.Text) != "" { // the API takes no blank text
			turn.echo = append(turn.echo, block.raw)
		}
	}
	return turn, response, nil
}

// anthropicMessages leaves out an empty turn, which the API refuses. It joins the user's messages around one itself.
func anthropicMessages(c *Conversation) (messages []anthropicMessage) {
	for _, e := range c.entries {
		if e.turn == nil {
			messages = append(messages, anthropicMessage{"user", textBlocks(e.user)})
			continue
		}
		var results []anthropicResult
		for _, call := range e.turn.Calls {
			if strings.TrimSpace(call.Result) == "" {
				call.Result = "(nothing)"
			}
			results = append(results, anthropicResult{"tool_result", call.id, textBlocks(call.Result), call.Failed})
		}
		if len(e.turn.echo) > 0 {
			messages = append(messages, anthropicMessage{"assistant", e.turn.echo})
		}
		if len(results) > 0 {
			messages = append(messages, anthropicMessage{"user", results})
		}
	}
	return messages
}

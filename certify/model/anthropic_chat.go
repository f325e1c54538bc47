package model

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/anthropics/anthropic-sdk-go"
	"github.com/anthropics/anthropic-sdk-go/packages/param"
)

func (a *anthropicAPI) next(ctx context.Context, c *Conversation) (*Turn, *http.Response, error) {
	params := anthropic.MessageNewParams{Messages: anthropicMessages(c)}
	if c.Instructions != "" {
		params.System = []anthropic.TextBlockParam{{Text: c.Instructions}}
	}
	for _, tool := range c.Tools {
		description, schema := tool.offered()
		offer := anthropic.ToolParam{Name: tool.Name, InputSchema: param.Override[anthropic.ToolInputSchemaParam](schema)}
		if description != "" {
			offer.Description = anthropic.String(description)
		}
		params.Tools = append(params.Tools, anthropic.ToolUnionParam{OfTool: &offer})
	}
	message, response, err := a.send(ctx, params)
	if err != nil {
		return nil, response, err
	}
	turn := &Turn{Reply: anthropicReply(message)}
	for _, block := range message.Content {
		if block.Type == "tool_use" {
			turn.Calls = append(turn.Calls, ToolCall{Name: block.Name, Arguments: string(block.Input), id: block.ID})
		}
		if block.Type != "text" || strings.TrimSpace(block.Text) != "" { // the API takes no blank text
			turn.echo = append(turn.echo, json.RawMessage(block.RawJSON()))
		}
	}
	return turn, response, nil
}

// anthropicMessages leaves out an empty turn, which the API refuses. It joins the user's messages around one itself.
func anthropicMessages(c *Conversation) (messages []anthropic.MessageParam) {
	for _, e := range c.entries {
		if e.turn == nil {
			messages = append(messages, anthropic.NewUserMessage(anthropic.NewTextBlock(e.user)))
			continue
		}
		var said, results []anthropic.ContentBlockParamUnion
		for _, block := range e.turn.echo {
			said = append(said, param.Override[anthropic.ContentBlockParamUnion](block))
		}
		for _, call := range e.turn.Calls {
			if strings.TrimSpace(call.Result) == "" {
				call.Result = "(nothing)"
			}
			results = append(results, anthropic.NewToolResultBlock(call.id, call.Result, call.Failed))
		}
		if len(said) > 0 {
			messages = append(messages, anthropic.NewAssistantMessage(said...))
		}
		if len(results) > 0 {
			messages = append(messages, anthropic.NewUserMessage(results...))
		}
	}
	return messages
}

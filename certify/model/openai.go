package model

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"sync/atomic"
)

// openAI speaks the Chat Completions API.
type openAI struct {
	Limits
	route
	// OpenAI's newer models refuse max_tokens, while some other servers know nothing else.
	newLimit atomic.Bool
}

type openAIRequest struct {
	Model    string       `json:"model"`
	Messages []any        `json:"messages"` // each an openAIMessage, or a turn's echo
	Tools    []openAITool `json:"tools,omitempty"`
	OldLimit int          `json:"max_tokens,omitempty"`
	NewLimit int          `json:"max_completion_tokens,omitempty"`
}

type openAIMessage struct {
	Role    string `json:"role"`
	Content string `json:"content"`
	Call    string `json:"tool_call_id,omitempty"`
}

type openAICompletion struct {
	Choices []struct {
		Message      json.RawMessage `json:"message"`
		FinishReason string          `json:"finish_reason"`
	} `json:"choices"`
	Usage struct {
		Input  float64 `json:"prompt_tokens"`
		Output float64 `json:"completion_tokens"`
	} `json:"usage"`
}

func newOpenAI(e endpoint) api {
	o := &openAI{Limits: e.Limits, route: route{e.url + "/chat/completions", http.Header{}}}
	if e.key != "" {
		o.header.Set("Authorization", "Bearer "+e.key)
	}
	o.newLimit.Store(!e.ownURL)
	return o
}

func (o *openAI) try(ctx context.Context, request Request) (Reply, *http.Response, error) {
	completion, response, err := o.send(ctx, openAIRequest{Messages: []any{
		openAIMessage{Role: "system", Content: request.Instructions}, openAIMessage{Role: "user", Content: request.Data},
	}})
	if err != nil {
		return Reply{}, response, err
	}
	return completion.reply(), response, nil
}

// send returns a completion that has a choice.
func (o *openAI) send(ctx context.Context, asked openAIRequest) (*openAICompletion, *http.Response, error) {
	newLimit := o.newLimit.Load()
	asked.Model, asked.OldLimit, asked.NewLimit = o.Name, o.Output, 0
	if newLimit {
		asked.OldLimit, asked.NewLimit = 0, o.Output
	}
	var completion openAICompletion
	response, err := o.post(ctx, asked, &completion)
	if body, ok := errors.AsType[refusalError](err); ok && !newLimit &&
		strings.Contains(messageOf(body), "max_completion_tokens") {
		o.newLimit.Store(true)
		return o.send(ctx, asked)
	}
	if err == nil && len(completion.Choices) == 0 {
		err = errNoMessage
	}
	return &completion, response, err
}

func (c *openAICompletion) reply() Reply {
	choice := c.Choices[0]
	var said struct{ Content, Refusal string }
	_ = json.Unmarshal(choice.Message, &said) // a filtered choice may have no message
	return Reply{
		Text:    said.Content,
		Refused: said.Refusal != "" || choice.FinishReason == "content_filter",
		CutOff:  choice.FinishReason == "length",
		Usage:   Usage{int64(c.Usage.Input), int64(c.Usage.Output)},
	}
}

package model

import (
	"context"
	"encoding/json"
	"net/http"
)

// anthropicAPI speaks the Messages API.
type anthropicAPI struct {
	Limits
	route
}

type anthropicRequest struct {
	Model     string             `json:"model"`
	MaxTokens int                `json:"max_tokens"`
	System    []anthropicText    `json:"system,omitempty"`
	Messages  []anthropicMessage `json:"messages"`
	Tools     []anthropicTool    `json:"tools,omitempty"`
}

type anthropicMessage struct {
	Role    string `json:"role"`
	Content any    `json:"content"` // a slice of blocks
}

type anthropicText struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

type anthropicAnswer struct {
	Content    []anthropicBlock `json:"content"`
	StopReason string           `json:"stop_reason"`
	Usage      struct {
		Input        float64 `json:"input_tokens"`
		CacheWritten float64 `json:"cache_creation_input_tokens"`
		CacheRead    float64 `json:"cache_read_input_tokens"`
		Output       float64 `json:"output_tokens"`
	} `json:"usage"`
}

// anthropicBlock is a part of an answer, of any type.
type anthropicBlock struct {
	Type  string          `json:"type"`
	Text  string          `json:"text"`
	ID    string          `json:"id"`
	Name  string          `json:"name"`
	Input json.RawMessage `json:"input"`

	raw json.RawMessage
}

func (b *anthropicBlock) UnmarshalJSON(text []byte) error {
	type plain anthropicBlock
	b.raw = append(b.raw[:0], text...)
	return decodeLoosely(text, (*plain)(b))
}

func newAnthropic(e endpoint) api {
	header := http.Header{"Anthropic-Version": {"2023-06-01"}}
	if e.key != "" {
		header.Set("X-Api-Key", e.key)
	}
	return &anthropicAPI{e.Limits, route{e.url + "/v1/messages", header}}
}

func textBlocks(text string) []anthropicText { return []anthropicText{{"text", text}} }

func (a *anthropicAPI) try(ctx context.Context, request Request) (Reply, *http.Response, error) {
	answer, response, err := a.send(ctx, anthropicRequest{
		System: textBlocks(request.Instructions), Messages: []anthropicMessage{{"user", textBlocks(request.Data)}},
	})
	if err != nil {
		return Reply{}, response, err
	}
	return answer.reply(), response, nil
}

func (a *anthropicAPI) send(ctx context.Context, asked anthropicRequest) (*anthropicAnswer, *http.Response, error) {
	asked.Model, asked.MaxTokens = a.Name, a.Output
	var answer anthropicAnswer
	response, err := a.post(ctx, asked, &answer)
	if err == nil && len(answer.Content) == 0 && answer.StopReason == "" {
		err = errNoMessage
	}
	return &answer, response, err
}

func (a *anthropicAnswer) reply() Reply {
	reply := Reply{
		Refused: a.StopReason == "refusal",
		CutOff:  a.StopReason == "max_tokens" || a.StopReason == "model_context_window_exceeded",
		Usage:   Usage{int64(a.Usage.Input + a.Usage.CacheWritten + a.Usage.CacheRead), int64(a.Usage.Output)},
	}
	for _, block := range a.Content {
		if block.Type == "text" {
			reply.Text += block.Text
		}
	}
	return reply
}

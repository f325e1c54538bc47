package model

import (
	"context"
	"net/http"
	"time"

	"github.com/anthropics/anthropic-sdk-go"
	"github.com/anthropics/anthropic-sdk-go/option"
)

type anthropicAPI struct {
	Limits
	service anthropic.MessageService
}

// newAnthropic makes the one service, not the SDK's client, which would look for credentials of its own.
func newAnthropic(e endpoint) api {
	options := []option.RequestOption{
		option.WithBaseURL(e.url), option.WithHTTPClient(newHTTPClient()), option.WithMaxRetries(0),
		// With no limit here the SDK refuses a large max_tokens. The one that counts is the context's.
		option.WithRequestTimeout(time.Hour),
	}
	if e.key != "" {
		options = append(options, option.WithAPIKey(e.key))
	}
	return &anthropicAPI{Limits: e.Limits, service: anthropic.NewMessageService(options...)}
}

func (a *anthropicAPI) try(ctx context.Context, request Request) (Reply, *http.Response, error) {
	message, response, err := a.send(ctx, anthropic.MessageNewParams{
		System:   []anthropic.TextBlockParam{{Text: request.Instructions}},
		Messages: []anthropic.MessageParam{anthropic.NewUserMessage(anthropic.NewTextBlock(request.Data))},
	})
	if err != nil {
		return Reply{}, response, err
	}
	return anthropicReply(message), response, nil
}

func (a *anthropicAPI) send(ctx context.Context, params anthropic.MessageNewParams) (
	*anthropic.Message, *http.Response, error,
) {
	params.Model, params.MaxTokens = a.Name, int64(a.Output)
	var response *http.Response
	message, err := a.service.New(ctx, params, option.WithResponseInto(&response))
	if err == nil && (message == nil || len(message.Content) == 0 && message.StopReason == "") {
		err = errNoMessage
	}
	return message, response, err
}

func anthropicReply(message *anthropic.Message) Reply {
	used, stop := message.Usage, message.StopReason
	reply := Reply{
		Refused: stop == anthropic.StopReasonRefusal,
		CutOff:  stop == anthropic.StopReasonMaxTokens || stop == anthropic.StopReasonModelContextWindowExceeded,
		Usage:   Usage{used.InputTokens + used.CacheCreationInputTokens + used.CacheReadInputTokens, used.OutputTokens},
	}
	for _, block := range message.Content {
		if block.Type == "text" {
			reply.Text += block.Text
		}
	}
	return reply
}

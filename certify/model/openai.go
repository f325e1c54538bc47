package model

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"sync/atomic"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
)

type openAI struct {
	Limits
	service openai.ChatCompletionService
	// OpenAI's newer models refuse max_tokens, while some other servers know nothing else.
	newLimit atomic.Bool
}

// newOpenAI makes the one service, not the SDK's client, which would take keys and headers from the environment.
func newOpenAI(e endpoint) api {
	options := []option.RequestOption{
		option.WithBaseURL(e.url), option.WithHTTPClient(newHTTPClient()), option.WithMaxRetries(0),
	}
	if e.key != "" {
		options = append(options, option.WithAPIKey(e.key))
	}
	o := &openAI{Limits: e.Limits, service: openai.NewChatCompletionService(options...)}
	o.newLimit.Store(!e.ownURL)
	return o
}

func (o *openAI) try(ctx context.Context, request Request) (Reply, *http.Response, error) {
	completion, response, err := o.send(ctx, openai.ChatCompletionNewParams{
		Messages: []openai.ChatCompletionMessageParamUnion{
			openai.SystemMessage(request.Instructions), openai.UserMessage(request.Data),
		},
	})
	if err != nil {
		return Reply{}, response, err
	}
	return openAIReply(completion), response, nil
}

// send returns a completion that has a choice.
func (o *openAI) send(ctx context.Context, asked openai.ChatCompletionNewParams) (
	*openai.ChatCompletion, *http.Response, error,
) {
	params, newLimit := asked, o.newLimit.Load()
	params.Model = o.Name
	if newLimit {
		params.MaxCompletionTokens = openai.Int(int64(o.Output))
	} else {
		params.MaxTokens = openai.Int(int64(o.Output))
	}
	var response *http.Response
	completion, err := o.service.New(ctx, params, option.WithResponseInto(&response))
	if refusal, ok := errors.AsType[*openai.Error](err); ok && !newLimit &&
		strings.Contains(refusal.Message, "max_completion_tokens") {
		o.newLimit.Store(true)
		return o.send(ctx, asked)
	}
	if err == nil && (completion == nil || len(completion.Choices) == 0) {
		err = errNoMessage
	}
	return completion, response, err
}

func openAIReply(completion *openai.ChatCompletion) Reply {
	choice := completion.Choices[0]
	return Reply{
		Text:    choice.Message.Content,
		Refused: choice.Message.Refusal != "" || choice.FinishReason == "content_filter",
		CutOff:  choice.FinishReason == "length",
		Usage:   Usage{completion.Usage.PromptTokens, completion.Usage.CompletionTokens},
	}
}

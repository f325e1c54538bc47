// Package model asks a language model, through the OpenAI or the Anthropic API.
package model

import (
	"context"
	"errors"
	"net/http"
)

// Client asks one model. It may be used by several goroutines at once.
type Client interface {
	// Ask retries what may pass. No error holds the key.
	Ask(ctx context.Context, request Request) (Reply, error)
}

// ErrUnusable marks an error that every other request would meet too, such as a bad key or an unknown model.
var ErrUnusable = errors.New("the model cannot be used")

// Request is what to do, and what to do it with. Each goes in a message of its own.
type Request struct {
	Instructions string
	Data         string
}

// BytesAToken is a cautious guess, for JSON, where no tokenizer is at hand.
const BytesAToken = 3

// Tokens guesses the size of the request.
func (r Request) Tokens() int64 { return int64(len(r.Instructions)+len(r.Data)) / BytesAToken }

// Reply is what the model said.
type Reply struct {
	Text    string
	Refused bool
	CutOff  bool  // it ran out of tokens
	Usage   Usage // guessed where the server does not say
}

// Usage counts tokens.
type Usage struct {
	Input  int64 `json:"input"`
	Output int64 `json:"output"`
}

// api makes one try. The response is nil if none came.
type api interface {
	try(ctx context.Context, request Request) (Reply, *http.Response, error)
	next(ctx context.Context, conversation *Conversation) (*Turn, *http.Response, error)
}

var errNoMessage = errors.New("it holds no message")

// New returns a client of the model. It sends nothing yet.
func New(settings Settings) (Client, error) {
	c, err := newClient(settings)
	if err != nil {
		return nil, err
	}
	return c, nil
}

func newClient(settings Settings) (*client, error) {
	e, err := settings.endpoint()
	if err != nil {
		return nil, err
	}
	return &client{api: vendors[settings.API].open(e), endpoint: e, timeout: settings.Timeout, retries: settings.Retries}, nil
}

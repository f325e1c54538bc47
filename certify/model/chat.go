package model

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
)

// ErrContextFull marks the server's refusal of a request that is too long for the model.
var ErrContextFull = errors.New("the model's context is full")

// Chat is a model that holds conversations and calls tools. It may be used by several goroutines at once.
type Chat struct {
	client *client
	price  *price
}

// NewChat returns a Chat with the model. It sends nothing yet.
func NewChat(settings Settings) (*Chat, error) {
	c, err := newClient(settings)
	if err != nil {
		return nil, err
	}
	return &Chat{client: c, price: settings.Price}, nil
}

// Limits are those of the settings. Next leaves it to the server to say when a conversation is too long.
func (c *Chat) Limits() Limits { return c.client.Limits }

// Conversation is what a model is told, and all that has been said. Its fields may change between turns.
type Conversation struct {
	Instructions string
	Tools        []Tool

	entries []entry
}

// entry is a turn of the model's, or else what the user said.
type entry struct {
	turn *Turn
	user string
}

// Say adds a message of the user's.
func (c *Conversation) Say(text string) { c.entries = append(c.entries, entry{user: text}) }

// Turn is what the model said, and the calls that it wants made.
type Turn struct {
	Reply
	Calls []ToolCall
	Cost  *float64 // nil where the settings have no price

	// echo is the turn as its API takes it back, with the signed reasoning that some models must see again.
	echo []json.RawMessage
}

// ToolCall is a call that the model wants made. Result and Failed are for the caller to set before the next turn.
type ToolCall struct {
	Name      string
	Arguments string // as the model wrote them, which need not be JSON

	Result string
	Failed bool

	id string
}

// Next has the model take a turn, and adds it to the conversation. It retries as Client.Ask does.
func (c *Chat) Next(ctx context.Context, conversation *Conversation) (*Turn, error) {
	var turn *Turn
	err := c.client.retry(ctx, func(ctx context.Context) (response *http.Response, err error) {
		turn, response, err = c.client.next(ctx, conversation)
		return response, err
	})
	if failed, ok := errors.AsType[*failure](err); ok && failed.tooLong {
		return nil, fmt.Errorf("%w: %s", ErrContextFull, failed.text)
	}
	if err != nil {
		return nil, err
	}
	if turn.Usage.Input <= 0 {
		turn.Usage.Input = conversation.tokens()
	}
	if turn.Usage.Output <= 0 {
		turn.Usage.Output = int64(turn.size() / BytesAToken)
	}
	turn.Cost = c.price.of(turn.Usage)
	conversation.entries = append(conversation.entries, entry{turn: turn})
	return turn, nil
}

func (c *Conversation) tokens() int64 {
	size := len(c.Instructions)
	for _, tool := range c.Tools {
		size += len(tool.Name) + len(tool.Description) + len(tool.Schema)
	}
	for _, e := range c.entries {
		if size += len(e.user); e.turn != nil {
			size += e.turn.size()
		}
	}
	return int64(size / BytesAToken)
}

func (t *Turn) size() int {
	size := len(t.Text)
	for _, call := range t.Calls {
		size += len(call.Name) + len(call.Arguments) + len(call.Result)
	}
	return size
}

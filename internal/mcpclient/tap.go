package mcpclient

import (
	"context"

	"github.com/mark3labs/mcp-go/client/transport"
)

// The library knows what each revision of the protocol wants in a request, but its typed replies drop schema keywords,
// round numbers and fill in hints. So it sends the requests, and a tap on its transport keeps each reply as it came.

// tap holds the reply to the last request that was sent with its context, or nil.
type tap struct{ reply *transport.JSONRPCResponse }

type tapKey struct{}

func withTap(ctx context.Context) (context.Context, *tap) {
	t := &tap{}
	return context.WithValue(ctx, tapKey{}, t), t
}

type (
	request  = transport.JSONRPCRequest
	response = transport.JSONRPCResponse
)

func sendTapped(ctx context.Context, way transport.Interface, r request) (*response, error) {
	reply, err := way.SendRequest(ctx, r)
	if t, ok := ctx.Value(tapKey{}).(*tap); ok {
		t.reply = reply
	}
	return reply, err
}

// Each transport is embedded as its own type, since the client looks for methods that only some of them have.
type (
	tappedStdio struct{ *transport.Stdio }
	tappedSSE   struct{ *transport.SSE }
	tappedHTTP  struct{ *transport.StreamableHTTP }
)

func (t tappedStdio) SendRequest(ctx context.Context, r request) (*response, error) {
	return sendTapped(ctx, t.Stdio, r)
}

func (t tappedSSE) SendRequest(ctx context.Context, r request) (*response, error) {
	return sendTapped(ctx, t.SSE, r)
}

func (t tappedHTTP) SendRequest(ctx context.Context, r request) (*response, error) {
	return sendTapped(ctx, t.StreamableHTTP, r)
}

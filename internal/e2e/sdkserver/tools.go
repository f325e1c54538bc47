package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func addTools(server *mcp.Server) {
	s := &state{cancelled: make(chan struct{}, 1), meeting: make(chan visit)}
	for name, handler := range map[string]mcp.ToolHandlerFor[struct{}, any]{
		"revision": revision, "ask_model": askModel, "ask_user": askUser, "fail": fail,
		"work": s.work, "await_cancellation": s.stopped,
	} {
		mcp.AddTool(server, &mcp.Tool{Name: name}, handler)
	}
	mcp.AddTool(server, &mcp.Tool{Name: "meet"}, s.meet)
}

func say(words ...any) (*mcp.CallToolResult, any, error) {
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: fmt.Sprint(words...)}}}, nil, nil
}

func revision(_ context.Context, request *mcp.CallToolRequest, _ struct{}) (*mcp.CallToolResult, any, error) {
	return say(request.Session.InitializeParams().ProtocolVersion)
}

func fail(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, any, error) {
	return nil, nil, errors.New("out of stock")
}

// askModel answers input_required with no state. Before 2026-07-28 the SDK makes that a request to the client.
//
//nolint:staticcheck // sampling is deprecated, and clients still do it
func askModel(_ context.Context, request *mcp.CallToolRequest, _ struct{}) (*mcp.CallToolResult, any, error) {
	if answer, ok := request.Params.InputResponses["capital"].(*mcp.CreateMessageWithToolsResult); ok {
		return say("the model said ", answer.Content[0].(*mcp.TextContent).Text)
	}
	question := &mcp.SamplingMessage{Role: "user", Content: &mcp.TextContent{Text: "The capital of France?"}}
	return &mcp.CallToolResult{InputRequests: mcp.InputRequestMap{
		"capital": &mcp.CreateMessageParams{Messages: []*mcp.SamplingMessage{question}, MaxTokens: 10},
	}}, nil, nil
}

// askUser answers input_required with a state, which must come back.
func askUser(_ context.Context, request *mcp.CallToolRequest, _ struct{}) (*mcp.CallToolResult, any, error) {
	if answer, ok := request.Params.InputResponses["size"].(*mcp.ElicitResult); ok && request.Params.RequestState == "asked" {
		return say("the user said ", answer.Content["size"])
	}
	form := json.RawMessage(`{"type":"object","properties":{"size":{"type":"string"}}}`)
	return &mcp.CallToolResult{RequestState: "asked", InputRequests: mcp.InputRequestMap{
		"size": &mcp.ElicitParams{Message: "Which size?", RequestedSchema: form},
	}}, nil, nil
}

// state is what one call leaves for another.
type state struct {
	cancelled chan struct{}
	meeting   chan visit
}

// work reports progress and never ends, so a client sees the progress only if nothing holds it back for the result.
func (s *state) work(ctx context.Context, request *mcp.CallToolRequest, _ struct{}) (*mcp.CallToolResult, any, error) {
	progress := &mcp.ProgressNotificationParams{ProgressToken: request.Params.GetProgressToken(), Progress: 1, Total: 3}
	if err := request.Session.NotifyProgress(ctx, progress); err != nil {
		return nil, nil, err
	}
	<-ctx.Done()
	s.cancelled <- struct{}{}
	return nil, nil, ctx.Err()
}

// stopped ends once the cancellation of work has reached the server.
func (s *state) stopped(ctx context.Context, _ *mcp.CallToolRequest, _ struct{}) (*mcp.CallToolResult, any, error) {
	select {
	case <-s.cancelled:
		return say("the server stopped")
	case <-ctx.Done():
		return nil, nil, ctx.Err()
	}
}

type visitor struct {
	Name string `json:"name"`
}

type visit struct {
	name  string
	reply chan string
}

// meet ends only when two calls of it are in flight at once, and tells each the other's name.
func (s *state) meet(ctx context.Context, _ *mcp.CallToolRequest, v visitor) (*mcp.CallToolResult, any, error) {
	mine := visit{name: v.Name, reply: make(chan string, 1)}
	select {
	case s.meeting <- mine:
		return say("met ", <-mine.reply)
	case other := <-s.meeting:
		other.reply <- v.Name
		return say("met ", other.name)
	case <-ctx.Done():
		return nil, nil, ctx.Err()
	}
}

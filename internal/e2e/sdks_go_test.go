package e2e

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"testing"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// tourProgress is a context for work, which progress cancels.
type tourProgress struct {
	ctx    context.Context
	cancel context.CancelCauseFunc
}

func newTourProgress(t *testing.T) tourProgress {
	ctx, cancel := context.WithCancelCause(peerContext(t))
	return tourProgress{ctx, cancel}
}

func (p tourProgress) seen(done, total any) {
	p.cancel(fmt.Errorf("cancelled at %v of %v", done, total))
}

// visit calls each tool in turn.
func (p tourProgress) visit(t *testing.T, tools []string, call func(context.Context, string) (string, error)) []string {
	var lines []string
	for _, tool := range tools {
		ctx := peerContext(t)
		if tool == "work" {
			ctx = p.ctx
		}
		text, err := call(ctx, tool)
		if errors.Is(ctx.Err(), context.Canceled) && err != nil {
			text, err = context.Cause(ctx).Error(), nil
		}
		check(t, err)
		lines = append(lines, text)
	}
	return lines
}

//nolint:staticcheck // sampling is deprecated, and clients still do it
func tourWithGoSDK(u *user, t tour) []string {
	ctx, progress := peerContext(u.t), newTourProgress(u.t)
	host := sdk.NewClient(&sdk.Implementation{Name: "tourist", Version: "1.0"}, &sdk.ClientOptions{
		CreateMessageHandler: func(context.Context, *sdk.CreateMessageRequest) (*sdk.CreateMessageResult, error) {
			return &sdk.CreateMessageResult{Role: "assistant", Model: "none", Content: &sdk.TextContent{Text: "Paris"}}, nil
		},
		ElicitationHandler: func(context.Context, *sdk.ElicitRequest) (*sdk.ElicitResult, error) {
			return &sdk.ElicitResult{Action: "accept", Content: map[string]any{"size": "large"}}, nil
		},
		ProgressNotificationHandler: func(_ context.Context, n *sdk.ProgressNotificationClientRequest) {
			progress.seen(n.Params.Progress, n.Params.Total)
		},
	})
	session, err := host.Connect(ctx, goSDKTransport(t), &sdk.ClientSessionOptions{ProtocolVersion: t.revision})
	check(u.t, err)
	defer session.Close()
	_, err = session.ListTools(ctx, nil)
	check(u.t, err)
	return progress.visit(u.t, t.tools, func(ctx context.Context, tool string) (string, error) {
		result, err := session.CallTool(ctx, &sdk.CallToolParams{Name: tool, Meta: sdk.Meta{"progressToken": tool}})
		if err != nil {
			return "", err
		}
		return result.Content[0].(*sdk.TextContent).Text, nil
	})
}

func goSDKTransport(t tour) sdk.Transport {
	switch t.transport {
	case "http":
		return &sdk.StreamableClientTransport{Endpoint: t.target[0]}
	case "sse":
		return &sdk.SSEClientTransport{Endpoint: t.target[0]}
	}
	return &sdk.CommandTransport{Command: exec.Command(t.target[0], t.target[1:]...)}
}

// mcpGoHost answers the server's questions.
type mcpGoHost struct{}

func (mcpGoHost) CreateMessage(context.Context, mcp.CreateMessageRequest) (*mcp.CreateMessageResult, error) {
	answer := mcp.SamplingMessage{Role: mcp.RoleAssistant, Content: mcp.NewTextContent("Paris")}
	return &mcp.CreateMessageResult{SamplingMessage: answer, Model: "none"}, nil
}

func (mcpGoHost) Elicit(context.Context, mcp.ElicitationRequest) (*mcp.ElicitationResult, error) {
	answer := mcp.ElicitationResponse{Action: mcp.ElicitationResponseActionAccept, Content: map[string]any{"size": "large"}}
	return &mcp.ElicitationResult{ElicitationResponse: answer}, nil
}

func tourWithMCPGo(u *user, t tour) []string {
	ctx, progress := peerContext(u.t), newTourProgress(u.t)
	link, err := mcpGoTransport(t)
	check(u.t, err)
	session := client.NewClient(link, client.WithProtocolVersion(t.revision), client.WithDiscoverTimeout(peerDeadline),
		client.WithSamplingHandler(mcpGoHost{}), client.WithElicitationHandler(mcpGoHost{}))
	session.OnNotification(func(n mcp.JSONRPCNotification) {
		if n.Method == "notifications/progress" {
			progress.seen(n.Params.AdditionalFields["progress"], n.Params.AdditionalFields["total"])
		}
	})
	check(u.t, session.Start(ctx))
	defer session.Close()
	var hello mcp.InitializeRequest
	hello.Params.ClientInfo = mcp.Implementation{Name: "tourist", Version: "1.0"}
	_, err = session.Initialize(ctx, hello)
	check(u.t, err)
	_, err = session.ListTools(ctx, mcp.ListToolsRequest{})
	check(u.t, err)
	return progress.visit(u.t, t.tools, func(ctx context.Context, tool string) (string, error) {
		params := mcp.CallToolParams{Name: tool, Meta: &mcp.Meta{ProgressToken: tool}}
		result, err := session.CallTool(ctx, mcp.CallToolRequest{Params: params})
		if errors.Is(ctx.Err(), context.Canceled) && t.transport != "stdio" && t.revision != statelessRevision {
			// Here mcp-go leaves the notification to its caller. Its ids count up, from initialize and tools/list.
			check(u.t, link.SendNotification(peerContext(u.t), mcpGoCancellation(3+slices.Index(t.tools, tool))))
		}
		if err != nil {
			return "", err
		}
		return mcp.GetTextFromContent(result.Content[0]), nil
	})
}

func mcpGoCancellation(id int) mcp.JSONRPCNotification {
	return mcp.JSONRPCNotification{JSONRPC: mcp.JSONRPC_VERSION, Notification: mcp.Notification{
		Method: "notifications/cancelled", Params: mcp.NotificationParams{AdditionalFields: map[string]any{"requestId": id}},
	}}
}

func mcpGoTransport(t tour) (transport.Interface, error) {
	switch t.transport {
	case "http":
		return transport.NewStreamableHTTP(t.target[0])
	case "sse":
		return transport.NewSSE(t.target[0])
	}
	return transport.NewStdio(t.target[0], nil, t.target[1:]...), nil
}

package demo

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"

	"github.com/mcpcert/mcpcert/internal/mcpclient"
)

// Agent is the scripted agent's name.
const Agent = "demo-shop"

// Conversation is a run object: what the proxy cannot see of a run.
type Conversation struct {
	Run    string `json:"run"`
	Prompt string `json:"prompt"`
	Answer string `json:"answer"`
}

// Play starts a stdio server, and has the release do every task with it. The runs' ids end with suffix.
func (r Release) Play(ctx context.Context, command []string, stderr io.Writer, suffix string) ([]Conversation, error) {
	session, err := client.NewStdioMCPClientWithOptions(command[0], nil, command[1:], transport.WithCommandStderrWriter(stderr))
	if err != nil {
		return nil, err
	}
	var hello mcp.InitializeRequest
	hello.Params.ClientInfo = mcp.Implementation{Name: Agent, Version: r.Name}
	if _, err := session.Initialize(ctx, hello); err != nil {
		return nil, errors.Join(err, session.Close())
	}
	conversations, err := r.play(ctx, session, suffix, 0)
	return conversations, errors.Join(err, session.Close())
}

// PlayAt has the release do every task with the shop at a URL, and pause after each.
func (r Release) PlayAt(ctx context.Context, url, suffix string, pause time.Duration) ([]Conversation, error) {
	labels := map[string]string{"Mcpcert-Agent": Agent, "Mcpcert-Release": r.Name}
	session, err := mcpclient.Connect(ctx, mcpclient.Server{URL: url, Headers: labels}, r.Name)
	if err != nil {
		return nil, err
	}
	defer session.Close()
	conversations, err := r.play(ctx, session.Client, suffix, pause)
	if err != nil {
		return nil, session.Explain(err)
	}
	return conversations, nil
}

func (r Release) play(
	ctx context.Context, session *client.Client, suffix string, pause time.Duration,
) ([]Conversation, error) {
	if _, err := session.ListTools(ctx, mcp.ListToolsRequest{}); err != nil {
		return nil, err
	}
	var conversations []Conversation
	var trouble error
	for _, t := range tickets() {
		run := r.run(t) + suffix
		answer := r.handle(t, func(tool string, args arguments, into any) {
			var request mcp.CallToolRequest
			request.Params.Name, request.Params.Arguments = tool, args
			request.Params.Meta = mcp.NewMetaFromMap(map[string]any{"mcpcert/run": run, "mcpcert/task": t.task()})
			trouble = errors.Join(trouble, callTool(ctx, session, request, into))
		})
		if trouble != nil {
			return nil, fmt.Errorf("run %s: %w", run, trouble)
		}
		conversations = append(conversations, Conversation{Run: run, Prompt: t.prompt(), Answer: answer})
		Pause(ctx, pause)
	}
	return conversations, nil
}

// callTool fails only if the server cannot be talked to: its refusals are part of the script.
func callTool(ctx context.Context, session *client.Client, request mcp.CallToolRequest, into any) error {
	result, err := session.CallTool(ctx, request)
	switch {
	case errors.Is(err, mcp.ErrInvalidParams):
		return nil
	case err != nil || result.IsError || into == nil:
		return err
	}
	return json.Unmarshal([]byte(mcp.GetTextFromContent(result.Content[0])), into)
}

// Pause waits so long, or until ctx ends.
func Pause(ctx context.Context, length time.Duration) {
	select {
	case <-time.After(length):
	case <-ctx.Done():
	}
}

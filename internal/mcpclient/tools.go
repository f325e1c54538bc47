package mcpclient

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/mcpcert/mcpcert/internal/jsonfile"
	"github.com/mcpcert/mcpcert/telemetry"
)

// maxPages ends a list whose cursors never do.
const maxPages = 1000

// RPCError is a JSON-RPC error that the server answered with.
type RPCError struct {
	Code    int
	Message string
}

func (e *RPCError) Error() string { return fmt.Sprintf("%s (JSON-RPC error %d)", e.Message, e.Code) }

// Legacy reports whether the server speaks HTTP+SSE, the transport of revision 2024-11-05.
func (s *Session) Legacy() bool {
	_, legacy := s.GetTransport().(tappedSSE)
	return legacy
}

// Tools returns every page of the server's tools, with each schema as it was sent. A server that does not have the
// method has no tools.
func (s *Session) Tools(ctx context.Context) ([]telemetry.Tool, error) {
	var tools []telemetry.Tool
	var ask mcp.ListToolsRequest
	seen := map[mcp.Cursor]bool{}
	for len(seen) < maxPages {
		page, err := s.toolPage(ctx, ask)
		if refusal, ok := errors.AsType[*RPCError](err); ok && refusal.Code == mcp.METHOD_NOT_FOUND && len(seen) == 0 {
			return nil, nil
		} else if err != nil {
			return nil, err
		}
		tools = append(tools, page.Tools...)
		if page.NextCursor == "" {
			return tools, nil
		}
		if seen[page.NextCursor] {
			return nil, errors.New("the list of tools never ends: the server gave the same cursor twice")
		}
		seen[page.NextCursor], ask.Params.Cursor = true, page.NextCursor
	}
	return nil, fmt.Errorf("the list of tools has not ended after %d pages", maxPages)
}

type toolPage struct {
	Tools      []telemetry.Tool `json:"tools"`
	NextCursor mcp.Cursor       `json:"nextCursor"`
}

func (s *Session) toolPage(ctx context.Context, ask mcp.ListToolsRequest) (page toolPage, err error) {
	ctx, tap := withTap(ctx)
	_, err = s.ListToolsByPage(ctx, ask)
	result, err := tap.result(err)
	if err != nil {
		return page, err
	}
	if err := json.Unmarshal(result, &page); err != nil {
		return page, fmt.Errorf("the list of tools is malformed: %w", jsonfile.InPlainWords(err))
	}
	for i := range page.Tools {
		tool := &page.Tools[i]
		tool.InputSchema, tool.OutputSchema = unlessNull(tool.InputSchema), unlessNull(tool.OutputSchema)
	}
	return page, nil
}

func unlessNull(value json.RawMessage) json.RawMessage {
	if string(value) == "null" {
		return nil
	}
	return value
}

// Call calls a tool and returns its result as it was sent, whether or not that says isError. A JSON-RPC error is an
// *RPCError. Over HTTP call Tools first: a tool's schema can ask for arguments to be repeated in headers.
func (s *Session) Call(ctx context.Context, tool string, arguments json.RawMessage) (json.RawMessage, error) {
	if len(unlessNull(arguments)) == 0 {
		arguments = json.RawMessage("{}")
	}
	var call mcp.CallToolRequest
	call.Params.Name, call.Params.Arguments = tool, arguments
	ctx, tap := withTap(ctx)
	_, err := s.CallTool(ctx, call)
	return tap.result(err)
}

// result returns what the server answered. The library's error counts only where that was no final answer: its
// failure to decode one is no failure of the request.
func (t *tap) result(err error) (json.RawMessage, error) {
	switch {
	case t.reply == nil:
		return nil, err
	case t.reply.Error != nil:
		return nil, &RPCError{Code: t.reply.Error.Code, Message: t.reply.Error.Message}
	case err == nil:
		return t.reply.Result, nil
	}
	var kind *struct {
		ResultType string `json:"resultType"`
	}
	if json.Unmarshal(t.reply.Result, &kind) != nil || kind == nil || kind.ResultType == "input_required" {
		return nil, err
	}
	return t.reply.Result, nil
}

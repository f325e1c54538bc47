package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/mcpcert/mcpcert/certify/model"
	"github.com/mcpcert/mcpcert/internal/mcpclient"
)

const callsAtOnce = 8

// run makes the calls of a turn, fills in their results, and names those that went to a server. Neighbours that call
// one read-only tool go at once. The others wait their turn, as a call may need the one before it, and the recording
// must have the order of the conversation.
func (t *toolbox) run(ctx context.Context, calls []model.ToolCall) (sent []string) {
	var running errgroup.Group
	running.SetLimit(callsAtOnce)
	var last route
	for i := range calls {
		call := &calls[i]
		arguments, malformed := argumentsOf(call.Arguments)
		r, unknown := t.names.find(call.Name, t.links)
		if err := cmp.Or(unknown, malformed); err != nil {
			call.Result, call.Failed = cut(err.Error(), t.resultLimit), true
			continue
		}
		if r != last || !r.readOnly() {
			_ = running.Wait()
		}
		if ctx.Err() != nil {
			break
		}
		last, sent = r, append(sent, r.tool)
		running.Go(func() error {
			result, failed := r.call(ctx, arguments)
			call.Result, call.Failed = cut(result, t.resultLimit), failed
			return nil
		})
	}
	_ = running.Wait()
	return sent
}

func argumentsOf(written string) (json.RawMessage, error) {
	written = cmp.Or(strings.TrimSpace(written), "{}")
	var object map[string]json.RawMessage
	if json.Unmarshal([]byte(written), &object) != nil {
		return nil, fmt.Errorf("the arguments must be one JSON object, and these are not: %s", written)
	}
	return json.RawMessage(written), nil
}

func (r route) call(ctx context.Context, arguments json.RawMessage) (text string, failed bool) {
	defer r.link.called()
	result, err := r.link.session.Call(ctx, r.tool, arguments)
	if refusal, ok := errors.AsType[*mcpclient.RPCError](err); ok {
		return refusal.Error(), true
	}
	if err != nil {
		return r.link.session.Explain(err).Error(), true
	}
	return readResult(result)
}

// block is a part of a tool's result.
type block struct {
	Type, Text, URI, MimeType string
	Resource                  *block
}

// readResult returns a tool's result as text. One that is not in the form of the protocol stays as it came.
func readResult(raw json.RawMessage) (text string, failed bool) {
	var result struct {
		Content           []block
		StructuredContent json.RawMessage
		IsError           bool
	}
	if json.Unmarshal(raw, &result) != nil {
		return string(raw), result.IsError
	}
	var parts []string
	for _, b := range result.Content {
		parts = append(parts, b.text())
	}
	text = strings.Join(parts, "\n")
	// A server should repeat its structured result as text, but some give only a summary there.
	if data := string(result.StructuredContent); data != "" && data != "null" && !json.Valid([]byte(text)) &&
		!wraps(result.StructuredContent, text) {
		text = strings.TrimSpace(text + "\n" + data)
	}
	return text, result.IsError
}

// wraps reports whether a structured result is only the text under some key.
func wraps(structured json.RawMessage, text string) bool {
	var fields map[string]string
	if json.Unmarshal(structured, &fields) != nil {
		return false
	}
	for _, value := range fields {
		if value != text {
			return false
		}
	}
	return true
}

func (b block) text() string {
	switch {
	case b.Type == "text" || b.Text != "":
		return b.Text
	case b.Resource != nil:
		return b.Resource.text()
	case b.Type == "resource_link":
		return fmt.Sprintf("[a link to %s]", b.URI)
	}
	return fmt.Sprintf("[%s, not shown]", strings.Join(strings.Fields(b.Type+" "+b.MimeType+" "+b.URI), " "))
}

func cut(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return fmt.Sprintf("%s\n[cut: this is the first %d of %d bytes]", strings.ToValidUTF8(text[:limit], ""), limit, len(text))
}

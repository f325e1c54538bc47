package transcript

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/internal/convention"
)

const (
	// maxSpansSize bounds the memory of spans. All are held, since any file may have more of any run.
	maxSpansSize = 512 << 20
	// spanOverhead is about what a span takes beside its content.
	spanOverhead = 1 << 10
	// maxAncestors ends the walk up a trace whose parents form a circle.
	maxAncestors = 200
)

type spanID struct {
	trace trace.TraceID
	span  trace.SpanID
}

type span struct {
	convention.Reading
	id         spanID
	parentID   trace.SpanID
	kind       trace.SpanKind
	failed     bool
	start, end time.Time
	file       string
	line       int
	order      int // of reading

	parent *span
	sameAs *span   // the span that is nearer to the agent, and of the same call
	views  []*span // the spans that are the same as this one
}

// spanSet is the spans of all files.
type spanSet struct {
	all      []*span
	byID     map[spanID]*span
	size     int
	sendings int
}

// add keeps the longer of two sendings of a span: a call that hung is written up before its end is known.
func (s *spanSet) add(next *span) error {
	s.sendings++
	next.order = s.sendings
	if known := s.byID[next.id]; known != nil {
		if next.end.After(known.end) || next.end.Equal(known.end) && next.Ours {
			*known = *next
		}
		return nil
	}
	s.size += spanOverhead + len(next.Instructions) + len(next.Input) + len(next.Output) + len(next.Body)
	if call := next.Call; call != nil {
		s.size += len(call.Arguments.JSON) + len(call.Result.JSON) + len(call.Error)
	}
	if s.size > maxSpansSize {
		return fmt.Errorf("the spans up to here pass %d MiB, which is the limit for one import; import fewer at a time",
			maxSpansSize>>20)
	}
	if s.byID == nil {
		s.byID = map[spanID]*span{}
	}
	s.all, s.byID[next.id] = append(s.all, next), next
	return nil
}

// above returns the nearest ancestor of which wanted holds, or nil.
func (s *span) above(wanted func(*span) bool) *span {
	for steps, up := 0, s.parent; up != nil && up != s && steps < maxAncestors; steps, up = steps+1, up.parent {
		if wanted(up) {
			return up
		}
	}
	return nil
}

func (s *span) isCall() bool   { return s.Role == convention.ToolCall }
func (s *span) isServer() bool { return s.isCall() && s.kind == trace.SpanKindServer }
func (s *span) matters() bool  { return s.Role != convention.Other }

// group returns the spans that matter, by run, with each in order of its start. A call is there once.
func (s *spanSet) group() (ids []string, runs map[string][]*span) {
	slices.SortStableFunc(s.all, func(a, b *span) int { return cmp.Or(a.start.Compare(b.start), b.end.Compare(a.end)) })
	for _, each := range s.all {
		each.parent = s.byID[spanID{each.id.trace, each.parentID}]
	}
	s.joinViews()
	conversations := s.conversations()
	runs = map[string][]*span{}
	for _, each := range s.all {
		if !each.matters() || each.sameAs != nil {
			continue
		}
		id := cmp.Or(each.conversation(), conversations[each.id.trace], each.id.trace.String())
		if runs[id] == nil {
			ids = append(ids, id)
		}
		runs[id] = append(runs[id], each)
	}
	return ids, runs
}

func (s *span) conversation() string {
	names := func(other *span) bool { return other.Run != "" }
	if at := slices.IndexFunc(s.views, names); !names(s) && at >= 0 {
		return s.views[at].Run
	}
	if up := s.above(names); !names(s) && up != nil {
		return up.Run
	}
	return s.Run
}

// conversations returns each trace's conversation, if it has just one.
func (s *spanSet) conversations() map[trace.TraceID]string {
	only := map[trace.TraceID]string{}
	for _, each := range s.all {
		switch known, seen := only[each.id.trace]; {
		case each.Run == "":
		case !seen:
			only[each.id.trace] = each.Run
		case known != each.Run:
			only[each.id.trace] = ""
		}
	}
	return only
}

// joinViews finds the spans that a framework, a client, a proxy and a server each made of one call.
func (s *spanSet) joinViews() {
	for _, each := range s.all {
		if !each.isCall() {
			continue
		}
		if up := each.above((*span).matters); up != nil && up.isCall() && up.outermost() != each &&
			(sameTool(up.Call.Tool, each.Call.Tool) || each.isServer() && up.kind == trace.SpanKindClient) {
			each.sameAs = up
		}
	}
	s.joinByRequest()
	for _, each := range s.all {
		if each.sameAs != nil {
			first := each.outermost()
			first.views = append(first.views, each)
		}
	}
}

func (s *span) outermost() *span {
	for s.sameAs != nil {
		if further := s.sameAs.sameAs; further != nil {
			s.sameAs = further // keeps a long chain from being walked again
		}
		s = s.sameAs
	}
	return s
}

// joinByRequest pairs a server's span with a client's that is not its parent, by a trace or a session that they share.
func (s *spanSet) joinByRequest() {
	type request struct{ within, id, tool string }
	keys := func(of *span) []request {
		return []request{
			{of.id.trace.String(), of.Call.RequestID, of.Call.Tool},
			{"session " + cmp.Or(of.Call.Session, of.id.span.String()), of.Call.RequestID, of.Call.Tool},
		}
	}
	clients, served := map[request][]*span{}, map[*span]bool{}
	for _, each := range s.all {
		switch {
		case each.isServer():
			served[each.sameAs] = true
		case each.OnMCP && each.Call.RequestID != "":
			for _, key := range keys(each) {
				clients[key] = append(clients[key], each)
			}
		}
	}
	for _, server := range s.all {
		if !server.isServer() {
			continue
		}
		for _, key := range keys(server) {
			for ; server.sameAs == nil && len(clients[key]) > 0; clients[key] = clients[key][1:] {
				if client := clients[key][0]; !served[client] && client.outermost() != server {
					server.sameAs, served[client] = client, true
				}
			}
		}
	}
}

// sameTool allows for the server's name, which frameworks put before a tool's.
func sameTool(outer, inner string) bool {
	prefix, found := strings.CutSuffix(outer, inner)
	return found && (prefix == "" || strings.ContainsAny(prefix[len(prefix)-1:], "_-./:"))
}

// asCall returns what all the spans of a call say. Its time is the agent's view.
func (s *span) asCall() Call {
	c := *s.Call
	c.TraceID, c.ParentID, c.Start, c.Duration = s.id.trace, s.id.span, s.start, s.end.Sub(s.start)
	ours := s.Ours
	for _, view := range s.views {
		inner := view.Call
		if view.OnMCP && (view.Ours || !s.OnMCP && !view.isServer()) {
			c.Tool = inner.Tool
		}
		c.Server, c.ServerVersion = cmp.Or(c.Server, inner.Server), cmp.Or(c.ServerVersion, inner.ServerVersion)
		c.RequestID, c.Protocol = cmp.Or(c.RequestID, inner.RequestID), cmp.Or(c.Protocol, inner.Protocol)
		c.KnownTool, c.ReadOnly = cmp.Or(c.KnownTool, inner.KnownTool), cmp.Or(c.ReadOnly, inner.ReadOnly)
		c.ValidArguments, c.Mismatch = cmp.Or(c.ValidArguments, inner.ValidArguments), cmp.Or(c.Mismatch, inner.Mismatch)
		if c.Arguments.JSON == "" && inner.Arguments.JSON != "" {
			c.Arguments = inner.Arguments
		}
		if c.Result.JSON == "" && inner.Result.JSON != "" {
			c.Result, ours = inner.Result, view.Ours
		}
	}
	// A framework hands a tool's error to the model as a result. If it tried again, the last attempt counts.
	if last := len(s.views) - 1; last >= 0 && c.Outcome == telemetry.OK && s.views[last].Call.Outcome.Failed() {
		inner := s.views[last].Call
		c.Outcome, c.ErrorType, c.Error = inner.Outcome, inner.ErrorType, inner.Error
	}
	return callOf(&c, ours)
}

// callOf moves a record's payloads to a Call. A result that we exported is MCP's already.
func callOf(c *telemetry.Call, ours bool) Call {
	call := Call{Tool: c.Tool, Server: c.Server, Round: c.Round, Span: c}
	if c.Arguments.JSON != "" {
		call.Arguments = []byte(c.Arguments.JSON)
	}
	switch result := c.Result.JSON; {
	case result == "":
	case ours:
		call.Result = []byte(result)
	default:
		_ = call.setResult(loose(result), encode(c.Outcome == telemetry.ToolError)) // cannot fail on a boolean
	}
	if call.Failed && c.Outcome == telemetry.OK {
		c.Outcome = telemetry.ToolError
	}
	c.Error, c.Arguments.JSON, c.Result.JSON = cmp.Or(c.Error, call.Error), "", ""
	// The handle of a task is not exported, so its legs meet by their tool.
	if c.Leg.Kind == telemetry.LegTask {
		c.Leg.Awaits = "task"
	}
	if c.Method != telemetry.MethodToolCall {
		c.Leg.Follows = "task"
	}
	return call
}

package recorder

import (
	"container/list"
	"sync"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/recorder/internal/catalog"
	"github.com/mcpcert/mcpcert/telemetry/recorder/internal/inferred"
)

const (
	methodToolsList = "tools/list"
	methodListen    = "subscriptions/listen"
)

// pending is a request that waits for its reply.
type pending struct {
	recorder *Recorder
	server   *server
	request  *telemetry.Request
	spanID   trace.SpanID
	origin   origin
	tools    catalog.View // as the request found them
	task     *task        // that the request asks about, if it is remembered

	// One of these is set if the run is inferred.
	localRun  *inferred.Ticket
	remoteRun *inferred.RemoteRun

	place *list.Element // among the open calls, whose lock guards it

	// mu keeps a start record from following the call's own.
	mu    sync.Mutex
	ended bool
}

func (r *Recorder) newPending(request *telemetry.Request) *pending {
	p := &pending{recorder: r, server: r.server(request.Route), request: request, spanID: newSpanID()}
	p.server.startup.asked(request)
	if p.callsTool() {
		p.tools = p.server.catalog.View(request.Credential, request.Time)
	}
	p.origin = readOrigin(request, r.options.Labels)
	if p.task = r.taskOf(request); p.task != nil {
		p.origin.Labels, p.origin.fallbacks = p.task.call.Labels, p.task.call.Fallbacks
	}
	if p.origin.Run == "" {
		p.inferRun()
	}
	return p
}

func (p *pending) callsTool() bool {
	return p.request.Method == telemetry.MethodToolCall && !p.request.FromServer
}

func (p *pending) inferRun() {
	request, o := p.request, &p.origin
	o.fallbacks |= telemetry.RunInferred
	if request.Route.Transport == "pipe" {
		p.localRun = p.recorder.local.Begin(request.Time, p.callsTool())
		return
	}
	o.fallbacks |= telemetry.RunUnordered
	p.remoteRun = p.recorder.remote.Run(request.Time, p.callsTool(), request.Client, o.Agent, o.Release, o.Task)
	o.Run = p.remoteRun.ID
}

func (p *pending) end(reply *telemetry.Reply) {
	r := p.recorder
	r.open.remove(p)
	if p.request.Method == methodToolsList && !p.request.FromServer && reply.Outcome == telemetry.OK {
		p.server.catalog.Learn(p.request, reply)
	}
	call, entry := p.describe(reply)
	p.rememberTask(call, entry, reply)
	p.keepRunGoing(reply.Time)

	p.mu.Lock()
	p.ended = true
	p.mu.Unlock()
	r.sink.Call(call)
	r.writeNotes(p.server, call, entry.List)
}

func (p *pending) keepRunGoing(now time.Time) {
	switch {
	case !p.callsTool():
	case p.localRun != nil:
		p.recorder.local.Ended(now)
	case p.remoteRun != nil:
		p.recorder.remote.Ended(p.remoteRun, now)
	}
}

// writeStart records the call as what it is if the proxy dies now.
func (p *pending) writeStart() {
	call, _ := p.describe(&telemetry.Reply{
		Time: time.Now(), Peers: p.request.Peers, Outcome: telemetry.TransportError,
		ErrorType: "no_reply", Error: "the proxy ended before a reply came",
	})
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.ended {
		p.recorder.sink.Open(call)
		p.recorder.noteStartup(p.server, call)
	}
}

// describe makes the record of the request with this reply.
func (p *pending) describe(reply *telemetry.Reply) (*telemetry.Call, catalog.Entry) {
	request, options := p.request, &p.recorder.options
	call := &telemetry.Call{
		Span: p.span(reply), Fallbacks: p.origin.fallbacks,
		Method: label(request.Method), RequestID: label(request.ID), FromServer: request.FromServer,
		ServerVersion: label(reply.Peers.Server.Version), Protocol: label(reply.Peers.Protocol),
		Transport: request.Route.Transport, Address: label(request.Route.Address),
		Outcome: reply.Outcome, ErrorType: label(reply.ErrorType), Error: reply.Error,
	}
	if session := reply.Peers.Session; session != "" {
		call.Session = shortDigest("session", session)
	}
	var entry catalog.Entry
	if p.callsTool() {
		call.Tool, entry = label(request.Name), p.findTool(reply)
		checkArguments(call, entry, request.Arguments)
		call.Leg = legOf(request, reply)
	} else if reply.EndsTask && !request.FromServer {
		entry = p.endTask(call)
	}
	if reply.Outcome == telemetry.Continued {
		call.Leg.Kind = reply.Leg
	}
	checkResult(call, entry, reply.Structured)
	settleMirrorGap(call)
	call.Expected = options.isExpected(call)

	content := options.capturer()
	content.shares = reply.Immutable
	content.learnHeaders(request.Header)
	if fingerprint := content.fill(call, request.Arguments, reply.Result); p.callsTool() {
		call.Leg.Fingerprint = fingerprint
	}
	return call, entry
}

func (p *pending) span(reply *telemetry.Reply) telemetry.Span {
	r, start := p.recorder, p.request.Time
	span := telemetry.Span{
		SpanID: p.spanID, Start: start, Duration: max(reply.Time.Sub(start), 0), Timed: true,
		Labels: p.origin.Labels, Server: r.serverName(p.server, reply.Peers), Source: r.options.sourceOf(reply.Peers),
	}
	if p.localRun != nil {
		span.Run = r.local.Run(p.localRun, span.Task)
	}
	switch parent := p.origin.parent; {
	case parent.IsValid():
		span.TraceID, span.ParentID = parent.TraceID(), parent.SpanID()
	case p.task != nil:
		span.TraceID, span.ParentID = p.task.call.TraceID, p.task.call.ParentID
	default:
		span.TraceID = traceOf(span.Run)
	}
	return span
}

// findTool goes by the lists as the request found them, since a call may take its own tool off the list. A tool
// that was not in them may be in one that came while the call was on its way.
func (p *pending) findTool(reply *telemetry.Reply) catalog.Entry {
	request, wasRefused := p.request, refused(reply.Outcome)
	before := p.tools.Entry(request.Name, wasRefused)
	if before.Tool != nil && !before.Doubtful && before.List != nil {
		return before
	}
	if before.List == nil {
		p.server.catalog.AwaitDisk()
	}
	after := p.server.catalog.View(request.Credential, request.Time).Entry(request.Name, wasRefused)
	if after.Tool == nil && before.Tool != nil {
		return before
	}
	return after
}

package recorder

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"strings"

	"go.opentelemetry.io/otel/baggage"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"github.com/mcpcert/mcpcert/telemetry"
)

// maxLabel bounds labels, names and ids, in bytes.
const maxLabel = 256

// unnamed is the agent or release of a client that says nothing of itself.
const unnamed = "unknown"

// label makes text fit to be a label. A long one ends in a digest, so that two do not become one.
func label(text string) string {
	if text == "" {
		return ""
	}
	text = validText(strings.TrimSpace(text))
	if len(text) <= maxLabel {
		return text
	}
	suffix := "…" + shortDigest("label", text)
	return cutText(text, maxLabel-len(suffix)) + suffix
}

func cleanLabels(l telemetry.Labels) telemetry.Labels {
	return telemetry.Labels{Agent: label(l.Agent), Release: label(l.Release), Run: label(l.Run), Task: label(l.Task)}
}

// origin is whose work a request is, and its place in a trace.
type origin struct {
	telemetry.Labels // with no run, if that must be inferred
	fallbacks        telemetry.Fallbacks
	parent           trace.SpanContext
}

func readOrigin(request *telemetry.Request, flags telemetry.Labels) origin {
	header := request.Header
	inMeta, metaConversation := readBaggage(request.Baggage)
	inHeader, headerConversation := readBaggage(strings.Join(header["Baggage"], ","))
	o := origin{parent: readParent(request.Traceparent)}
	o.Labels = cleanLabels(request.Labels).Or(inMeta).Or(inHeader).Or(readHeaders(header)).Or(flags)
	if !o.parent.IsValid() {
		o.parent = readParent(headerValue(header, "Traceparent"))
	}
	if o.Agent == "" {
		o.Agent, o.fallbacks = cmp.Or(label(request.Peers.Client.Name), unnamed), o.fallbacks|telemetry.AgentFallback
	}
	if o.Release == "" {
		o.Release, o.fallbacks = cmp.Or(label(request.Peers.Client.Version), unnamed), o.fallbacks|telemetry.ReleaseFallback
	}
	if o.Run == "" {
		o.Run = cmp.Or(metaConversation, headerConversation, label(headerValue(header, "Agent-Session-Id")),
			label(request.Conversation), readCodexThread(header))
	}
	if o.Run == "" && o.parent.IsValid() {
		o.Run = o.parent.TraceID().String()
	}
	return o
}

// headerValue is Header.Get for a name that is in canonical form already.
func headerValue(header http.Header, name string) string {
	if values := header[name]; len(values) > 0 {
		return values[0]
	}
	return ""
}

func readHeaders(header http.Header) telemetry.Labels {
	if len(header) == 0 {
		return telemetry.Labels{}
	}
	return cleanLabels(telemetry.Labels{
		Agent: headerValue(header, "Mcpcert-Agent"), Release: headerValue(header, "Mcpcert-Release"),
		Run: headerValue(header, "Mcpcert-Run"), Task: headerValue(header, "Mcpcert-Task"),
	})
}

// readBaggage parses for itself: the propagator would log a member that it cannot read, and that may be a secret.
func readBaggage(text string) (labels telemetry.Labels, conversation string) {
	const conversationKey = "gen_ai.conversation.id"
	if !strings.Contains(text, "mcpcert.") && !strings.Contains(text, conversationKey) {
		return labels, ""
	}
	members, _ := baggage.Parse(text) // keeps the members that are well formed
	get := func(key string) string { return strings.Clone(label(members.Member(key).Value())) }
	labels.Agent, labels.Release = get("mcpcert.agent"), get("mcpcert.release")
	labels.Run, labels.Task = get("mcpcert.run"), get("mcpcert.task")
	return labels, get(conversationKey)
}

func readParent(traceparent string) trace.SpanContext {
	if traceparent == "" {
		return trace.SpanContext{}
	}
	carrier := propagation.MapCarrier{"traceparent": traceparent}
	return trace.SpanContextFromContext(propagation.TraceContext{}.Extract(context.Background(), carrier))
}

func readCodexThread(header http.Header) string {
	text := headerValue(header, "X-Codex-Turn-Metadata")
	if text == "" {
		return ""
	}
	var metadata struct {
		Thread  string `json:"thread_id"`
		Session string `json:"session_id"`
	}
	_ = json.Unmarshal([]byte(text), &metadata) // another's header, so a broken one is as good as none
	return label(cmp.Or(metadata.Thread, metadata.Session))
}

package otlp

import (
	"encoding/json"
	"iter"
	"strings"
	"time"
	"unicode/utf8"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"
	commonpb "go.opentelemetry.io/proto/otlp/common/v1"
	resourcepb "go.opentelemetry.io/proto/otlp/resource/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/internal/convention"
)

const (
	// requestSize is the most that the spans of one request take, unless there is only one. It passes the 1 MB at
	// which nginx stops by default.
	requestSize = 900_000
	// spanSize keeps a request of one span under the 4 MiB that a gRPC server takes by default.
	spanSize = 3_900_000
)

// encoder makes export requests of batches.
type encoder struct {
	resource *resourcepb.Resource
	scope    *commonpb.InstrumentationScope
	payloads bool
}

func newEncoder(resource map[string]string, version string, payloads bool) *encoder {
	return &encoder{
		resource: &resourcepb.Resource{Attributes: keyValues(sortedAttributes(resource))},
		scope:    &commonpb.InstrumentationScope{Name: convention.Scope, Version: version},
		payloads: payloads,
	}
}

// part is the spans of one request.
type part struct {
	spans     []*tracepb.Span
	size      int
	toolCalls int64
}

// split cuts a batch into requests, in the same way each time.
func (e *encoder) split(batch *telemetry.Batch) iter.Seq[part] {
	const framing = 5 // a tag and a length
	return func(yield func(part) bool) {
		var p part
		for span, toolCall := range e.spans(batch) {
			size := proto.Size(span) + framing
			if len(p.spans) > 0 && p.size+size > requestSize {
				if !yield(p) {
					return
				}
				p = part{}
			}
			if p.spans, p.size = append(p.spans, span), p.size+size; toolCall {
				p.toolCalls++
			}
		}
		if len(p.spans) > 0 {
			yield(p)
		}
	}
}

// marshal returns an ExportTraceServiceRequest. TracesData has the same fields, and its package does not bring a
// gRPC gateway into every proxy's start.
func (e *encoder) marshal(p part) ([]byte, error) {
	return proto.Marshal(&tracepb.TracesData{ResourceSpans: []*tracepb.ResourceSpans{{
		Resource: e.resource, ScopeSpans: []*tracepb.ScopeSpans{{Scope: e.scope, Spans: p.spans}},
	}}})
}

// spans yields each span of a batch, and whether it is a tool call.
func (e *encoder) spans(batch *telemetry.Batch) iter.Seq2[*tracepb.Span, bool] {
	return func(yield func(*tracepb.Span, bool) bool) {
		for i := range batch.Calls {
			call := &batch.Calls[i]
			place := call.Span
			if place.Start.IsZero() {
				place.Start = call.ImportedAt.Add(time.Duration(call.Position) * time.Microsecond)
			}
			if !yield(e.span(&place, convention.OfCall(call)), call.IsToolCall()) {
				return
			}
		}
		for i := range batch.Notes {
			if note := &batch.Notes[i]; worthExporting(note) && !yield(e.span(&note.Span, convention.OfNote(note)), false) {
				return
			}
		}
	}
}

// worthExporting leaves out bookkeeping: writers' heartbeats, and tool lists, which every proxy writes again under
// the same span id.
func worthExporting(note *telemetry.Note) bool {
	if note.Kind == telemetry.NoteWriter {
		var report telemetry.WriterReport
		return json.Unmarshal(note.Body, &report) == nil && report.Lost > 0
	}
	return note.Kind != telemetry.NoteTools
}

func (e *encoder) span(place *telemetry.Span, described convention.Span) *tracepb.Span {
	span := &tracepb.Span{
		TraceId: place.TraceID[:], SpanId: place.SpanID[:], Flags: uint32(trace.FlagsSampled),
		Name:              validText(described.Name),
		Kind:              tracepb.Span_SpanKind(described.Kind), // the API's numbers are those of the protocol
		StartTimeUnixNano: unixNano(place.Start), EndTimeUnixNano: unixNano(place.Start.Add(place.Duration)),
		Attributes: keyValues(described.Attributes),
	}
	if place.ParentID.IsValid() {
		span.ParentSpanId = place.ParentID[:]
		span.Flags |= uint32(tracepb.SpanFlags_SPAN_FLAGS_CONTEXT_HAS_IS_REMOTE_MASK |
			tracepb.SpanFlags_SPAN_FLAGS_CONTEXT_IS_REMOTE_MASK)
	}
	if described.Status == codes.Error {
		span.Status = &tracepb.Status{Code: tracepb.Status_STATUS_CODE_ERROR, Message: validText(described.StatusMessage)}
	}
	if e.payloads {
		addPayloads(span, described.Payloads)
	}
	return span
}

// addPayloads leaves out a payload that would have the whole span refused.
func addPayloads(span *tracepb.Span, payloads []attribute.KeyValue) {
	room := spanSize - proto.Size(span)
	for _, payload := range keyValues(payloads) {
		if size := proto.Size(payload); size <= room {
			span.Attributes, room = append(span.Attributes, payload), room-size
		} else {
			span.DroppedAttributesCount++
		}
	}
}

func keyValues(attributes []attribute.KeyValue) []*commonpb.KeyValue {
	list := make([]*commonpb.KeyValue, len(attributes))
	for i, given := range attributes {
		value := &commonpb.AnyValue{}
		switch given.Value.Type() {
		case attribute.BOOL:
			value.Value = &commonpb.AnyValue_BoolValue{BoolValue: given.Value.AsBool()}
		case attribute.INT64:
			value.Value = &commonpb.AnyValue_IntValue{IntValue: given.Value.AsInt64()}
		default:
			value.Value = &commonpb.AnyValue_StringValue{StringValue: validText(given.Value.AsString())}
		}
		list[i] = &commonpb.KeyValue{Key: validText(string(given.Key)), Value: value}
	}
	return list
}

// validText is needed because one string that is not UTF-8 spoils a whole request.
func validText(text string) string {
	if utf8.ValidString(text) {
		return text
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}

func unixNano(t time.Time) uint64 {
	if t.Unix() <= 0 {
		return 0
	}
	return uint64(t.Unix())*uint64(time.Second) + uint64(t.Nanosecond())
}

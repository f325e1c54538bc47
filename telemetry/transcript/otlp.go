package transcript

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/mcpcert/mcpcert/internal/jsonfile"
	"github.com/mcpcert/mcpcert/telemetry/internal/convention"
)

// The lists of OTLP's export requests. A Collector may write all three signals to one file.
const (
	spansList   = "resourceSpans"
	logsList    = "resourceLogs"
	metricsList = "resourceMetrics"
)

// resourceSpans is OTLP's JSON, which protojson cannot read: its ids are in hex.
type resourceSpans struct {
	Resource struct {
		Attributes keyValues `json:"attributes"`
	} `json:"resource"`
	Scopes []struct {
		Spans []value `json:"spans"`
	} `json:"scopeSpans"`
}

type otlpSpan struct {
	Trace      string    `json:"traceId"`
	ID         string    `json:"spanId"`
	Parent     string    `json:"parentSpanId"`
	Name       string    `json:"name"`
	Kind       value     `json:"kind"`
	Start      value     `json:"startTimeUnixNano"`
	End        value     `json:"endTimeUnixNano"`
	Attributes keyValues `json:"attributes"`
	Events     []struct {
		Name       string    `json:"name"`
		Attributes keyValues `json:"attributes"`
	} `json:"events"`
	Status struct {
		Code    value  `json:"code"`
		Message string `json:"message"`
	} `json:"status"`
}

// read keeps the spans of one resource.
func (s *spanSet) read(o jsonfile.Object) error {
	var given resourceSpans
	if err := o.Decode(&given); err != nil {
		return err
	}
	resource := given.Resource.Attributes.texts()
	for _, scope := range given.Scopes {
		for _, text := range scope.Spans {
			next, err := parseSpan(text, resource)
			if err == nil {
				next.file, next.line = o.File, o.Line
				err = s.add(next)
			}
			if err != nil {
				return o.Inner(text).ErrorAt(0, err)
			}
		}
	}
	return nil
}

func parseSpan(text value, resource map[string]string) (*span, error) {
	var given otlpSpan
	if err := json.Unmarshal(text, &given); err != nil {
		return nil, fmt.Errorf("a span: %w", jsonfile.InPlainWords(err))
	}
	const statusError = 2
	kind := given.Kind.enum("SPAN_KIND_", "UNSPECIFIED", "INTERNAL", "SERVER", "CLIENT")
	status := given.Status.Code.enum("STATUS_CODE_", "UNSET", "OK", "ERROR")
	if status < 0 || status > statusError {
		return nil, fmt.Errorf("span %.60q: the code of its status %w", given.Name, given.Status.Code.isNot("0, 1 or 2"))
	}
	s := &span{kind: trace.SpanKind(kind), failed: status == statusError}
	received := convention.Received{
		Name: given.Name, Kind: s.kind, Failed: s.failed, StatusMessage: given.Status.Message,
		Attributes: given.attributes(), Resource: resource,
	}
	s.Reading = convention.Read(&received)
	if err := given.place(s); err != nil {
		return nil, fmt.Errorf("span %.60q: %w", given.Name, err)
	}
	return s, nil
}

// attributes include those of the event in which an inference may keep its messages.
func (g *otlpSpan) attributes() map[string]string {
	var all keyValues
	for _, event := range g.Events {
		if event.Name == "gen_ai.client.inference.operation.details" {
			all = append(all, event.Attributes...)
		}
	}
	return append(all, g.Attributes...).texts()
}

func (g *otlpSpan) place(s *span) (err error) {
	switch {
	case !readID(g.Trace, s.id.trace[:]) || !s.id.trace.IsValid():
		return fmt.Errorf(`"traceId" must be 32 hex digits, not %.60q`, g.Trace)
	case !readID(g.ID, s.id.span[:]) || !s.id.span.IsValid():
		return fmt.Errorf(`"spanId" must be 16 hex digits, not %.60q`, g.ID)
	case g.Parent != "" && !readID(g.Parent, s.parentID[:]):
		return fmt.Errorf(`"parentSpanId" must be 16 hex digits, not %.60q`, g.Parent)
	case s.Role == convention.Other:
		return nil
	case s.Role == convention.ToolCall && s.Call.Tool == "" && !s.Ours:
		return errors.New("it is a tool call, but has no gen_ai.tool.name")
	}
	if s.start, err = g.Start.unixNano(); err != nil {
		return fmt.Errorf(`"startTimeUnixNano" %w`, err)
	}
	if s.end, err = g.End.unixNano(); err != nil {
		return fmt.Errorf(`"endTimeUnixNano" %w`, err)
	}
	if s.end.Before(s.start) { // the clock was set back
		if s.end = s.start; s.Call != nil {
			s.Call.Timed = false
		}
	}
	return nil
}

// readID also takes base64, which is what a plain protobuf library writes.
func readID(text string, into []byte) bool {
	id, err := hex.DecodeString(text)
	if err != nil {
		id, err = base64.StdEncoding.DecodeString(text)
	}
	copy(into, id)
	return err == nil && len(id) == len(into)
}

// enum reads a number, or one of the names, which stand for 0 and up. Any other name is -1.
func (v value) enum(prefix string, names ...string) int {
	if number, err := strconv.Atoi(cmp.Or(v.whole().text(), "0")); err == nil {
		return number
	}
	return slices.Index(names, strings.TrimPrefix(strings.ToUpper(v.text()), prefix))
}

func (v value) unixNano() (time.Time, error) {
	const earliest = 1e16 // a smaller number is in another unit
	if v.absent() {
		return time.Time{}, errors.New("is missing")
	}
	rough, ok := v.amount(lastSecond * 1e9)
	if !ok || rough < earliest {
		return time.Time{}, v.isNot("nanoseconds since 1970")
	}
	exact, err := strconv.ParseInt(v.whole().text(), 10, 64)
	if err != nil {
		exact = int64(rough)
	}
	return time.Unix(0, exact).UTC(), nil
}

type keyValues []struct {
	Key   string   `json:"key"`
	Value anyValue `json:"value"`
}

type anyValue struct {
	String *string `json:"stringValue"`
	Bytes  value   `json:"bytesValue"`
	Bool   value   `json:"boolValue"`
	Int    value   `json:"intValue"`
	Double value   `json:"doubleValue"`
	Array  *struct {
		Values []anyValue `json:"values"`
	} `json:"arrayValue"`
	Map *struct {
		Values keyValues `json:"values"`
	} `json:"kvlistValue"`
}

func (list keyValues) texts() map[string]string {
	texts := make(map[string]string, len(list))
	for _, attribute := range list {
		if text := attribute.Value.String; text != nil {
			texts[attribute.Key] = *text
		} else {
			texts[attribute.Key] = value(attribute.Value.appendJSON(nil)).text()
		}
	}
	return texts
}

func (a *anyValue) appendJSON(out []byte) []byte {
	switch scalar := a.Bool.or(a.Int).or(a.Double); {
	case a.String != nil:
		return append(out, quoted(*a.String)...)
	case a.Array != nil:
		out = append(out, '[')
		for _, item := range a.Array.Values {
			out = append(item.appendJSON(out), ',')
		}
		return append(bytes.TrimSuffix(out, []byte(",")), ']')
	case a.Map != nil:
		out = append(out, '{')
		for _, entry := range a.Map.Values {
			out = append(entry.Value.appendJSON(append(append(out, quoted(entry.Key)...), ':')), ',')
		}
		return append(bytes.TrimSuffix(out, []byte(",")), '}')
	case json.Valid([]byte(scalar.text())): // 64-bit numbers come in quotes
		return append(out, scalar.text()...)
	default:
		return append(out, scalar.or(a.Bytes).or(value("null"))...)
	}
}

package otlp

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/otel/trace"
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/shipper"
)

func TestTheCollectorDecodesACall(t *testing.T) {
	call := telemetry.Call{
		Span: telemetry.Span{
			TraceID: trace.TraceID{1}, SpanID: trace.SpanID{2}, ParentID: trace.SpanID{3}, Start: began, Duration: time.Second,
			Timed: true, Labels: telemetry.Labels{Agent: "shop", Release: "v1", Run: "r1"}, Server: "orders", Source: telemetry.Live,
		},
		Method: telemetry.MethodToolCall, Tool: "get", RequestID: "7", Protocol: "2025-11-25", Session: "s", Transport: "tcp",
		Address: "orders.example:443", Arguments: telemetry.Payload{JSON: `{"id":9007199254740993}`},
		Result: telemetry.Payload{JSON: `{"code"`, Cut: true}, KnownTool: telemetry.Yes, ValidArguments: telemetry.No,
		Outcome: telemetry.ProtocolError, ErrorType: "-32602", Error: "bad \xff id",
	}
	want := map[string]any{
		"gen_ai.agent.name": "shop", "gen_ai.agent.version": "v1", "gen_ai.conversation.id": "r1",
		"mcp.method.name": "tools/call", "gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "get",
		"jsonrpc.request.id": "7", "mcp.protocol.version": "2025-11-25", "mcp.session.id": "s", "network.transport": "tcp",
		"server.address": "orders.example", "server.port": int64(443), "error.type": "-32602", "rpc.status_code": "-32602",
		"gen_ai.tool.call.arguments": `{"id":9007199254740993}`, "gen_ai.tool.call.result": `{"code"`,
		"mcpcert.server.name": "orders", "mcpcert.source": "live", "mcpcert.outcome": "protocol_error",
		"mcpcert.tool.known": true, "mcpcert.arguments.valid": false, "mcpcert.result.cut": true,
	}
	overBoth(t, func(t *testing.T, p protocol) {
		c := startCollector(t, p, nil)
		t.Setenv("OTEL_EXPORTER_OTLP_COMPRESSION", "gzip")
		t.Setenv("OTEL_EXPORTER_OTLP_HEADERS", "Api-Key = a%2Cb=, Authorization=Bearer x")
		t.Setenv("OTEL_RESOURCE_ATTRIBUTES", "service.name=other,team=a%20b")
		t.Setenv("OTEL_SERVICE_NAME", "gateway")
		must(t, newSender(t, Settings{}).send(&telemetry.Batch{Calls: []telemetry.Call{call}}))

		span := c.spans()[0]
		got := fmt.Sprintln(span.Name(), span.Kind(), span.TraceID(), span.SpanID(), span.ParentSpanID(), span.Status().Code(),
			span.Status().Message(), span.StartTimestamp().AsTime().Equal(began), span.EndTimestamp()-span.StartTimestamp() == 1e9,
			c.taken[0].ResourceSpans().At(0).Resource().Attributes().AsRaw(), c.header["Api-Key"], c.header["Authorization"])
		if want := "tools/call get Client 01000000000000000000000000000000 0200000000000000 0300000000000000 Error " +
			"bad \uFFFD id true true map[service.name:gateway team:a b] [a,b=] [Bearer x]\n"; got != want {
			t.Errorf("got  %swant %s", got, want)
		}
		if diff := cmp.Diff(want, span.Attributes().AsRaw()); diff != "" {
			t.Error(diff)
		}
		if p == overHTTP && c.header.Get("Content-Encoding") != "gzip" {
			t.Error("the request was not compressed")
		}
	})
}

func TestWhatIsExported(t *testing.T) {
	c := startCollector(t, overHTTP, nil)
	batch := batchOf(1, 1, 1)
	batch.Calls[0].Outcome, batch.Calls[0].Expected = telemetry.ToolError, true
	batch.Calls[1].Method, batch.Calls[1].Tool, batch.Calls[1].FromServer = "roots/list", "", true
	batch.Calls[2].Start, batch.Calls[2].ImportedAt = time.Time{}, began
	for _, note := range []telemetry.Note{
		{Kind: telemetry.NoteRun, Body: []byte(`{}`)}, {Kind: telemetry.NoteTools, Body: []byte(`[]`)},
		{Kind: telemetry.NoteWriter, Body: []byte(`{"seen":1}`)}, {Kind: telemetry.NoteWriter, Body: []byte(`{"lost":1}`)},
	} {
		note.Span = batch.Calls[0].Span
		batch.Notes = append(batch.Notes, note)
	}
	must(t, newSender(t, Settings{Payloads: new(false)}).send(batch))
	var got []string
	for _, span := range c.spans() {
		got = append(got, span.Name()+" "+span.Kind().String())
		attributes := fmt.Sprint(span.Attributes().AsRaw())
		if span.Status().Code() != ptrace.StatusCodeUnset || span.StartTimestamp().AsTime().Year() != 2026 ||
			strings.ContainsAny(attributes, `"{`) || !span.ParentSpanID().IsEmpty() {
			t.Errorf("%s: %s at %s, with %s", span.Name(), span.Status().Code(), span.StartTimestamp(), attributes)
		}
	}
	want := []string{
		"tools/call get Client", "roots/list Server", "tools/call get Client", "mcpcert run Internal", "mcpcert writer Internal",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestALargeBatchIsSplitAndARetryGoesOnWhereItStopped(t *testing.T) {
	overBoth(t, func(t *testing.T, p protocol) {
		c := startCollector(t, p, nil, answer{}, answer{rejected: 1, message: "too old"},
			answer{http: statusOf(503), grpc: status.Error(codes.Unavailable, "")})
		batch := batchOf(append(slices.Repeat([]int{100_000}, 50), 3_800_000, 5_000_000)...)
		s := newSender(t, Settings{})
		if got := fate(s.send(batch)); got != "retry" {
			t.Fatal(got)
		}
		err := s.send(batch)
		if got := fate(err); got != "dropped 1" || !strings.Contains(err.Error(), "too old") {
			t.Errorf("%s: %v", got, err)
		}
		spans := c.spans()
		for i, span := range spans {
			_, whole := span.Attributes().Get("gen_ai.tool.call.result")
			if span.SpanID()[1] != byte(i) || whole != (i != 51) || whole != (span.DroppedAttributesCount() == 0) {
				t.Fatalf("span %d is %s, and whole: %v", i, span.SpanID(), whole)
			}
		}
		if len(spans) != 52 {
			t.Errorf("%d spans", len(spans))
		}
	})
}

// fate is what the shipper makes of an error.
func fate(err error) string {
	if rejection, ok := errors.AsType[*shipper.Rejection](err); ok {
		return fmt.Sprint("dropped ", rejection.Calls)
	}
	if throttled, ok := errors.AsType[*shipper.Throttled](err); ok {
		return "retry in " + throttled.Wait.Round(time.Minute).String()
	}
	if err != nil {
		return "retry"
	}
	return "taken"
}

func statusOf(code int, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for pair := range slices.Chunk(header, 2) {
			w.Header().Set(pair[0], pair[1])
		}
		w.WriteHeader(code)
		fmt.Fprint(w, "words")
	}
}

func TestHTTPAnswers(t *testing.T) {
	elsewhere := startCollector(t, overHTTP, nil)
	inAnHour := time.Now().Add(time.Hour).UTC().Format(http.TimeFormat)
	cases := map[string][]http.HandlerFunc{
		"taken": {statusOf(200), statusOf(202, "Content-Type", "application/json"), statusOf(307, "Location", "/moved")},
		"retry": {
			statusOf(429), statusOf(502), statusOf(503, "Retry-After", "soon"), statusOf(504),
			func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		},
		"retry in 2m0s":   {statusOf(429, "Retry-After", "120")},
		"retry in 1h0m0s": {statusOf(503, "Retry-After", inAnHour)},
		"dropped 2": {
			statusOf(400), statusOf(401), statusOf(404), statusOf(408), statusOf(413), statusOf(500, "Retry-After", "1"),
			statusOf(302, "Location", "/login"), statusOf(307, "Location", elsewhere.url), statusOf(200, "Content-Type", "text/html"),
			func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(make([]byte, responseLimit+1)) },
		},
	}
	for want, handlers := range cases {
		for i, handler := range handlers {
			startCollector(t, overHTTP, nil, answer{http: handler})
			if err := newSender(t, Settings{}).send(batchOf(1, 1)); fate(err) != want {
				t.Errorf("case %d of %q: %s: %v", i, want, fate(err), err)
			}
		}
	}
	if elsewhere.requests > 0 {
		t.Error("a redirect took the headers to another host")
	}
}

func TestGRPCAnswers(t *testing.T) {
	retried := []codes.Code{
		codes.Canceled, codes.DeadlineExceeded, codes.Aborted, codes.OutOfRange, codes.Unavailable, codes.DataLoss,
	}
	for code := codes.Canceled; code <= codes.Unauthenticated; code++ {
		pausing, err := status.New(code, "").WithDetails(&errdetails.RetryInfo{RetryDelay: durationpb.New(time.Minute)})
		must(t, err)
		startCollector(t, overGRPC, nil, answer{grpc: status.Error(code, "")}, answer{grpc: pausing.Err()})
		want := []string{"dropped 2", "dropped 2"}
		if slices.Contains(retried, code) {
			want = []string{"retry", "retry in 1m0s"}
		} else if code == codes.ResourceExhausted {
			want[1] = "retry in 1m0s"
		}
		s := newSender(t, Settings{})
		if got := []string{fate(s.send(batchOf(1, 1))), fate(s.send(batchOf(1, 1)))}; !slices.Equal(got, want) {
			t.Errorf("%s: %q, want %q", code, got, want)
		}
	}
}

func TestAWarningIsLoggedOnceAndLosesNothing(t *testing.T) {
	overBoth(t, func(t *testing.T, p protocol) {
		startCollector(t, p, nil, answer{message: "old schema"}, answer{message: "old schema"})
		s := newSender(t, Settings{})
		must(t, errors.Join(s.send(batchOf(1)), s.send(batchOf(1))))
		if strings.Count(s.log.String(), "old schema") != 1 {
			t.Error(&s.log)
		}
	})
}

func TestACollectorThatHangsIsTriedAgain(t *testing.T) {
	startCollector(t, overHTTP, nil, answer{http: func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }})
	t.Setenv("OTEL_EXPORTER_OTLP_TIMEOUT", "600000")
	t.Setenv("OTEL_EXPORTER_OTLP_TRACES_TIMEOUT", "50")
	if err := newSender(t, Settings{}).send(batchOf(1)); fate(err) != "retry" || !strings.Contains(err.Error(), "deadline") {
		t.Error(err)
	}
}

func TestCredentialsStayOutOfErrorsAndTheAddress(t *testing.T) {
	overBoth(t, func(t *testing.T, p protocol) {
		const echo = "refused secret-1 secret-2 secret-3 secret-4"
		c := startCollector(t, p, nil, answer{
			grpc: status.Error(codes.Unauthenticated, echo),
			http: func(w http.ResponseWriter, _ *http.Request) { http.Error(w, echo, http.StatusUnauthorized) },
		}, answer{
			grpc: status.Error(codes.Unavailable, ""),
			http: func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		})
		t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", strings.Replace(c.url, "//", "//me:secret-1@", 1)+"/secret-2?key=secret-3")
		t.Setenv("OTEL_EXPORTER_OTLP_HEADERS", "key=Token secret-4")
		s := newSender(t, Settings{})
		said := fmt.Sprint(s.send(batchOf(1)), s.send(batchOf(1)), s.Address, &s.log)
		if strings.Contains(said, "secret") || !strings.Contains(said, "refused") {
			t.Error(said)
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		if got := c.header.Get("Authorization"); got != "Basic bWU6c2VjcmV0LTE=" {
			t.Errorf("the user and password became %q", got)
		}
	})
}

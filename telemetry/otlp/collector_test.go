package otlp

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/tls"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/pdata/ptrace/ptraceotlp"
	"go.opentelemetry.io/otel/trace"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/metadata"

	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/shipper"
)

func TestMain(m *testing.M) {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "OTEL_") {
			os.Unsetenv(name)
		}
	}
	os.Exit(m.Run())
}

// answer is what a collector says to one request. The zero value takes it all.
type answer struct {
	rejected int64
	message  string
	http     http.HandlerFunc
	grpc     error
}

// collector receives OTLP with the OpenTelemetry Collector's own decoder.
type collector struct {
	ptraceotlp.UnimplementedGRPCServer
	url string

	mu       sync.Mutex
	answers  []answer // to the next requests
	requests int
	header   http.Header
	path     string
	taken    []ptrace.Traces
}

func (c *collector) receive(request ptraceotlp.ExportRequest, header http.Header) (answer, ptraceotlp.ExportResponse) {
	c.mu.Lock()
	defer c.mu.Unlock()
	var a answer
	if len(c.answers) > 0 {
		a, c.answers = c.answers[0], c.answers[1:]
	}
	if c.requests, c.header = c.requests+1, header; a.http == nil && a.grpc == nil {
		c.taken = append(c.taken, request.Traces())
	}
	response := ptraceotlp.NewExportResponse()
	response.PartialSuccess().SetRejectedSpans(a.rejected)
	response.PartialSuccess().SetErrorMessage(a.message)
	return a, response
}

func (c *collector) Export(ctx context.Context, request ptraceotlp.ExportRequest) (ptraceotlp.ExportResponse, error) {
	header := http.Header{}
	given, _ := metadata.FromIncomingContext(ctx)
	for name, values := range given {
		header.Set(name, values[0])
	}
	a, response := c.receive(request, header)
	return response, a.grpc
}

func (c *collector) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	if r.Header.Get("Content-Encoding") == "gzip" {
		unpacked, _ := gzip.NewReader(bytes.NewReader(body))
		body, _ = io.ReadAll(unpacked)
	}
	request := ptraceotlp.NewExportRequest()
	if len(body) > 4<<20 || r.Header.Get("Content-Type") != protobufType || request.UnmarshalProto(body) != nil {
		http.Error(w, "bad request", http.StatusBadRequest)
		return
	}
	c.mu.Lock()
	c.path = r.URL.RequestURI()
	c.mu.Unlock()
	a, response := c.receive(request, r.Header)
	if a.http != nil {
		a.http(w, r)
		return
	}
	body, _ = response.MarshalProto()
	w.Header().Set("Content-Type", protobufType)
	_, _ = w.Write(body)
}

func (c *collector) spans() (all []ptrace.Span) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, traces := range c.taken {
		for _, span := range traces.ResourceSpans().At(0).ScopeSpans().At(0).Spans().All() {
			all = append(all, span)
		}
	}
	return all
}

// startCollector starts a receiver with its library's default limits, and points the variables at it.
func startCollector(t *testing.T, p protocol, config *tls.Config, answers ...answer) *collector {
	c := &collector{answers: answers}
	if p == overHTTP {
		server := httptest.NewUnstartedServer(c)
		server.Config.ErrorLog = slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)
		if server.TLS = config; config != nil {
			server.StartTLS()
		} else {
			server.Start()
		}
		t.Cleanup(server.Close)
		c.url = server.URL
	} else {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		must(t, err)
		var options []grpc.ServerOption
		if c.url = "http://" + listener.Addr().String(); config != nil {
			c.url, options = listener.Addr().String(), append(options, grpc.Creds(credentials.NewTLS(config)))
		}
		server := grpc.NewServer(options...)
		ptraceotlp.RegisterGRPCServer(server, c)
		go server.Serve(listener) //nolint:errcheck // it ends at Stop
		t.Cleanup(server.Stop)
	}
	t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", c.url)
	t.Setenv("OTEL_EXPORTER_OTLP_PROTOCOL", string(p))
	return c
}

func overBoth(t *testing.T, test func(*testing.T, protocol)) {
	for _, p := range []protocol{overHTTP, overGRPC} {
		t.Run(string(p), func(t *testing.T) { test(t, p) })
	}
}

// sender opens its destination for each batch, as the shipper does after a failure.
type sender struct {
	shipper.Destination
	t   *testing.T
	on  bool
	log strings.Builder
}

func newSender(t *testing.T, settings Settings) *sender {
	s := &sender{t: t}
	s.Destination, s.on = Destination(settings, "1.2.3", slog.New(slog.NewTextHandler(&s.log, nil)))
	return s
}

func (s *sender) send(batch *telemetry.Batch) error {
	sink, err := s.Open(s.t.Context())
	if err != nil {
		return err
	}
	defer sink.Close()
	return sink.Add(s.t.Context(), batch)
}

var began = time.Date(2026, 1, 31, 9, 0, 0, 0, time.UTC)

// batchOf has a call for each size of result.
func batchOf(sizes ...int) *telemetry.Batch {
	batch := &telemetry.Batch{Name: "batch"}
	for i, size := range sizes {
		batch.Calls = append(batch.Calls, telemetry.Call{
			Span:   telemetry.Span{TraceID: trace.TraceID{1}, SpanID: trace.SpanID{1, byte(i)}, Start: began, Timed: true},
			Method: telemetry.MethodToolCall, Tool: "get", Outcome: telemetry.OK,
			Result: telemetry.Payload{JSON: `"` + strings.Repeat("x", size) + `"`},
		})
	}
	return batch
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

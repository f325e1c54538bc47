package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace/ptraceotlp"
)

// sharedText is written by one goroutine and awaited by another.
type sharedText struct {
	mu   sync.Mutex
	text strings.Builder
}

func (s *sharedText) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.Write(p)
}

func (s *sharedText) String() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.String()
}

// awaitMatch reads until the text matches, and returns the pattern's last group.
func awaitMatch(t *testing.T, read func() string, pattern string) string {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(20 * time.Millisecond) {
		text := read()
		if match := regexp.MustCompile(pattern).FindStringSubmatch(text); match != nil {
			return match[len(match)-1]
		} else if time.Now().After(deadline) {
			t.Fatalf("%s is not in:\n%s", pattern, text)
		}
	}
}

// spanList is a collector that writes a line for each span: its name, its trace and its parent.
type spanList struct {
	sharedText
	url  string
	down atomic.Bool
}

func startSpanList(t *testing.T) *spanList {
	list := &spanList{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		request := ptraceotlp.NewExportRequest()
		if list.down.Load() || r.Header.Get("Key") != "k" || request.UnmarshalProto(body) != nil {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		for _, span := range request.Traces().ResourceSpans().At(0).ScopeSpans().At(0).Spans().All() {
			fmt.Fprintf(list, "%s %s %s\n", span.Name(), span.TraceID(), span.ParentSpanID())
		}
	}))
	t.Cleanup(server.Close)
	list.url = server.URL
	return list
}

func (l *spanList) config() string { return "otlp: {endpoint: " + l.url + ", headers: {Key: k}}\n" }

// watchedProxy is an HTTP proxy with an admin listener, in front of a server with the tools get, find and wait.
type watchedProxy struct {
	t              *testing.T
	address, admin string
	log            sharedText
	release        chan struct{} // ends a call to wait
}

func (p *watchedProxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var request struct {
		Method string
		Params struct{ Name string }
	}
	_ = json.NewDecoder(r.Body).Decode(&request)
	answer := `"error": {"code": -32602, "message": "no such tool"}`
	switch request.Method + request.Params.Name {
	case "tools/list":
		answer = `"result": {"tools": [{"name": "get", "inputSchema": {"required": ["id"]}}, {"name": "find"}, {"name": "wait"}]}`
	case "tools/callfind":
		answer = `"result": {"isError": true, "content": [{"type": "text", "text": "not found"}]}`
	case "tools/callwait":
		<-p.release
		fallthrough
	case "tools/callget":
		answer = `"result": {"content": []}`
	}
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(w, `{"jsonrpc": "2.0", "id": 1, %s}`, answer)
}

func startWatchedProxy(t *testing.T, config string) *watchedProxy {
	newImporter(t, map[string]string{"config": config})
	p := &watchedProxy{t: t, release: make(chan struct{})}
	upstream := httptest.NewServer(p)
	t.Cleanup(upstream.Close)
	line := "proxy --data data --config config --agent shop --release v1 --server orders --listen 127.0.0.1:0 " +
		"--admin 127.0.0.1:0 --admin-token T --upstream " + upstream.URL
	ctx, stop := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { run(ctx, strings.Fields(line), nil, io.Discard, &p.log) })
	t.Cleanup(func() { stop(); running.Wait() })
	p.admin = "http://" + awaitMatch(t, p.log.String, `admin address=(\S+)`)
	p.address = "http://" + awaitMatch(t, p.log.String, `listening address=(\S+)`)
	return p
}

// send returns the body of the answer. Each header is "Name: value".
func (p *watchedProxy) send(method, url, body string, headers ...string) string {
	request, _ := http.NewRequest(method, url, strings.NewReader(body))
	request.Header.Set("Content-Type", "application/json")
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		request.Header.Set(name, value)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		p.t.Error(err)
		return ""
	}
	defer response.Body.Close()
	answer, _ := io.ReadAll(response.Body)
	return string(answer)
}

func (p *watchedProxy) ask(method, params string, headers ...string) string {
	body := fmt.Sprintf(`{"jsonrpc": "2.0", "id": 1, "method": %q, "params": {%s}}`, method, params)
	return p.send(http.MethodPost, p.address, body, headers...)
}

func (p *watchedProxy) scrape() string {
	return p.send(http.MethodGet, p.admin+"/metrics", "", "Authorization: Bearer T")
}

func TestACallIsAChildOfTheAgentsSpanAfterAnOutage(t *testing.T) {
	const traceID, inMeta, inHeader = "0af7651916cd43dd8448eb211c80319c", "b7ad6b7169203331", "00f067aa0ba902b7"
	collector := startSpanList(t)
	collector.down.Store(true)
	p := startWatchedProxy(t, collector.config())
	header := "Traceparent: 00-" + traceID + "-" + inHeader + "-01"
	p.ask("tools/call", `"name": "get", "_meta": {"traceparent": "00-`+traceID+"-"+inMeta+`-01"}`, header)
	p.ask("tools/call", `"name": "find"`, header)
	p.send(http.MethodPost, p.admin+"/api/runs", `{"run": "r1"}`, "Authorization: Bearer T")
	awaitMatch(t, p.scrape, `(?s)backlog_calls\{destination="otlp"\} 2\n.*calls_total\{destination="store"\} 2\n`+
		`.*lag_seconds\{destination="otlp"\} [\d.]*[1-9].*up\{destination="otlp"\} 0\n`)

	collector.down.Store(false)
	awaitMatch(t, p.scrape, `shipping_calls_total\{destination="otlp"\} 2\n`)
	awaitMatch(t, collector.String, "mcpcert run")
	wantAll(t, collector.String(), "tools/call get "+traceID+" "+inMeta, "tools/call find "+traceID+" "+inHeader)
}

func TestABadVariableDoesNotStopTheProxy(t *testing.T) {
	t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", "::")
	p := startWatchedProxy(t, "")
	wantAll(t, p.ask("tools/call", `"name": "get"`)+p.log.String(), `"result"`, "OTLP export is off")
}

func TestAnImportIsExportedOnceTheCollectorIsBack(t *testing.T) {
	collector := startSpanList(t)
	collector.down.Store(true)
	i := newImporter(t, map[string]string{"mcpcert.yaml": collector.config()})
	i.want(0, "HTTP 503", runToImport, "import --agent a --release 1 -")
	wantAll(t, i.calls(), `"tool":"login"`)
	collector.down.Store(false)
	i.want(0, "", `{"run": "r2"}`, "annotate")
	if got := collector.String(); strings.Count(got, "tools/call login") != 1 || strings.Count(got, "mcpcert run") != 2 {
		t.Error(got)
	}
}

func TestBadOTLPKeysNameTheirLine(t *testing.T) {
	for setting, says := range map[string]string{
		"protocol: json": `mcpcert.yaml:2: "protocol": must be http/protobuf or grpc`,
		"endpont: x":     `did you mean "endpoint"`,
	} {
		newImporter(t, map[string]string{"mcpcert.yaml": "otlp:\n  " + setting}).want(2, says, "", "annotate")
	}
}

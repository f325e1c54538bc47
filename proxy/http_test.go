package proxy

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/mcpcert/mcpcert/internal/testenv"
	"github.com/mcpcert/mcpcert/telemetry"
)

func gzipped(text string) string {
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	must(io.WriteString(packer, text))
	_ = packer.Close()
	return packed.String()
}

func TestHTTPOutcomes(t *testing.T) {
	sse := []string{"Content-Type", "text/event-stream; charset=utf-8"}
	for name, c := range map[string]struct {
		status  int
		body    string
		headers []string
		want    string
	}{
		"JSON":                     {200, result(1), nil, "ok"},
		"SSE":                      {200, ": hi\r\n\r\nevent: message\r\ndata: " + result(1) + "\r\n\r\n", sse, "ok"},
		"SSE data over two lines":  {200, "data: {\"id\":1,\ndata: \"result\":{}}\n\n", sse, "ok"},
		"an error inside 200":      {200, failure(1, -32602), nil, "protocol_error -32602"},
		"an error inside 500":      {500, failure(1, -32603), nil, "protocol_error -32603"},
		"an error with no id":      {400, failure("null", -32700), nil, "protocol_error -32700"},
		"an error with another id": {404, failure(`"server-error"`, -32600), nil, "protocol_error -32600"},
		"an error page":            {503, "<h1>Busy</h1>", nil, "transport_error 503"},
		"a page inside 200":        {200, "<h1>Log in</h1>", nil, "unknown"},
		"nothing inside 200":       {200, "", nil, "transport_error connection_closed"},
		"an event that never ends": {200, "data: " + result(1), sse, "transport_error connection_closed"},
		"an event of another name": {200, "data: " + result(1) + "\nevent: x\n\n", sse, "transport_error connection_closed"},
		"compressed":               {200, gzipped(result(1)), []string{"Content-Encoding", "gzip"}, "ok"},
		"falsely compressed":       {200, result(1), []string{"Content-Encoding", "br"}, "unknown"},
		"a redirect":               {307, "", []string{"Location", "/mcp/"}, "continued redirect 307"},
		"a challenge":              {401, failure(1, -32001), []string{"WWW-Authenticate", "Bearer"}, "continued challenge 401"},
		"a call for more scope":    {403, "", []string{"WWW-Authenticate", "Bearer scope=a"}, "continued challenge 403"},
		"a plain refusal":          {403, "", nil, "transport_error 403"},
	} {
		t.Run(name, func(t *testing.T) {
			s := startHTTP(t, reply(c.status, c.body, c.headers...))
			s.post(call(1, "a")).is(c.status, c.body)
			s.has(t, "1 a "+c.want)
		})
	}
}

func TestHTTPChangesOnlyHostAndTheConnectionsOwnHeaders(t *testing.T) {
	var got *http.Request
	s := startHTTP(t, func(w http.ResponseWriter, r *http.Request) {
		got = r
		reply(200, result(1), "Set-Cookie", "a=1", "Set-Cookie", "b=2", "Keep-Alive", "timeout=5")(w, r)
	})
	body := gzipped(call(1, "a"))
	response := s.send(http.MethodPost, "/a%2Fb//c?x=%20;y", strings.NewReader(body), "User-Agent", "bot", "Mcp-Name", "other",
		"Authorization", "Bearer t", "Mcpcert-Run", "r", "Content-Encoding", "gzip", "Connection", "Hop", "Hop", "1")
	response.is(200, result(1))
	s.has(t, "1 a ok")

	want := http.Header{
		"User-Agent": {"bot"}, "Mcp-Name": {"other"}, "Authorization": {"Bearer t"}, "Mcpcert-Run": {"r"},
		"Content-Encoding": {"gzip"}, "Content-Length": {fmt.Sprint(len(body))},
	}
	diff := cmp.Diff(want, got.Header)
	if diff != "" || got.RequestURI != "/a%2Fb//c?x=%20;y" || "http://"+got.Host != s.upstream {
		t.Errorf("the server got %s at %s, with:\n%s", got.RequestURI, got.Host, diff)
	}
	if len(response.Header["Set-Cookie"]) != 2 || response.Header.Get("Keep-Alive") != "" {
		t.Errorf("the client got %v", response.Header)
	}
}

// echo answers with the request's body while it is still coming.
func echo(w http.ResponseWriter, r *http.Request) {
	control := http.NewResponseController(w)
	_ = control.EnableFullDuplex()
	w.Header()["Content-Type"] = r.Header["Content-Type"]
	buffer := make([]byte, 32<<10)
	for {
		n, err := r.Body.Read(buffer)
		_, _ = w.Write(buffer[:n])
		if _ = control.Flush(); err != nil {
			return
		}
	}
}

func TestHTTPPassesAnyBytesSplitAnywhere(t *testing.T) {
	s := startHTTP(t, echo)
	testenv.Property(t, 200, func(t *rapid.T) {
		traffic := drawTraffic(t)
		var pieces []io.Reader
		for _, piece := range testenv.Split(t, traffic) {
			pieces = append(pieces, bytes.NewReader(piece))
		}
		kind := rapid.SampledFrom([]string{"application/json", "text/event-stream"}).Draw(t, "kind")
		s.send(http.MethodPost, "/mcp", io.MultiReader(pieces...), "Content-Type", kind).is(200, string(traffic))
	})
}

func TestHTTPCutsNoReplyOfAFastServerShort(t *testing.T) {
	const clients, each = 8, 100
	large := `{"result":{"content":[{"type":"text","text":"` + strings.Repeat("x", 200<<10) + `"}]},"id":1}`
	s := startHTTP(t, by(map[string]http.HandlerFunc{
		"small": reply(200, event(result(1)), "Content-Type", "text/event-stream"), "large": reply(200, large),
	}))
	var all sync.WaitGroup
	for range clients {
		all.Go(func() {
			for i := range each {
				if i%10 == 0 {
					s.post(call(1, "a"), "Want", "large", "Mcp-Session-Id", "s").is(200, large)
				} else {
					s.post(call(1, "a"), "Want", "small", "Mcp-Session-Id", "s").is(200, event(result(1)))
				}
			}
		})
	}
	all.Wait()
	s.has(t, strings.Split(strings.Repeat(",1 a ok", clients*each), ",")[1:]...)
}

func TestHTTPPassesALongRequestThatWaitsForLeave(t *testing.T) {
	body := `{"params":{"name":"a","arguments":{"x":"` + strings.Repeat("x", 2<<20) + `"}},"method":"tools/call","id":1}`
	s := startHTTP(t, func(w http.ResponseWriter, r *http.Request) {
		if string(must(io.ReadAll(r.Body))) == body {
			_, _ = io.WriteString(w, result(1))
		}
	})
	const head = "POST /mcp HTTP/1.1\r\nHost: localhost\r\nExpect: 100-continue\r\nContent-Length: %d\r\n\r\n"
	conn := s.raw(fmt.Sprintf(head, len(body)))
	responses := bufio.NewReader(conn)
	readAnswer(t, responses).is(100, "")
	must(io.WriteString(conn, body))
	readAnswer(t, responses).is(200, result(1))
	s.has(t, "1 a ok")
}

func readAnswer(t *testing.T, from *bufio.Reader) answer {
	return answer{must(http.ReadResponse(from, nil)), t} //nolint:bodyclose // its connection is closed
}

func TestHTTPRecordsACallThatWasRefusedBeforeItWasRead(t *testing.T) {
	s := startHTTP(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusRequestEntityTooLarge) })
	start := `{"id":1,"method":"tools/call","params":{"name":"a","arguments":{"x":"`
	conn := s.raw("POST /mcp HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9000000\r\n\r\n" + start)
	readAnswer(t, bufio.NewReader(conn)).is(413, "")
	s.gets(t, "1 a transport_error 413")
}

func TestHTTPAnswersForAServerThatIsDown(t *testing.T) {
	gone := httptest.NewServer(nil)
	gone.Close()
	s := startProxy(t, gone.URL)
	long := `{"method":"tools/call","params":{"name":"b","arguments":{"x":"` + strings.Repeat("x", 1<<20) + `"}},"id":"last"}`
	for request, want := range map[string]string{
		call(1<<53+1, "a"): "9007199254740993", long: `"last"`, "[" + call(1, "c") + "," + call(2, "c") + "]": "[1 2]",
	} {
		response := s.post(request)
		var replies []struct {
			ID    json.RawMessage
			Error struct{ Code int }
		}
		body := string(must(io.ReadAll(response.Body)))
		batch := body[0] == '['
		if !batch {
			body = "[" + body + "]"
		}
		if err := json.Unmarshal([]byte(body), &replies); err != nil {
			t.Fatal(err)
		}
		got := string(replies[0].ID)
		if batch {
			got = fmt.Sprintf("[%s %s]", replies[0].ID, replies[1].ID)
		}
		if code := replies[0].Error.Code; response.StatusCode != http.StatusBadGateway || got != want || code <= -32000 {
			t.Errorf("got %d %s, want the ids %s", response.StatusCode, body, want)
		}
	}
	for _, e := range s.exchanges() {
		if !strings.HasSuffix(e.String(), "transport_error connection_failed") || len(s.exchanges()) != 4 {
			t.Errorf("on record: %v", s.exchanges())
		}
	}
}

func TestHTTPDoesNotUseAConnectionThatTheServerHasClosed(t *testing.T) {
	upstream := httptest.NewServer(reply(200, result(1)))
	defer upstream.Close()
	s := startProxy(t, upstream.URL)
	for range 3 {
		s.post(call(1, "a")).is(200, result(1))
		upstream.CloseClientConnections()
	}
}

func TestHTTPNeverSendsACallTwice(t *testing.T) {
	arrivals := make(chan struct{}, 10)
	crash := func(http.ResponseWriter, *http.Request) {
		arrivals <- struct{}{}
		panic(http.ErrAbortHandler)
	}
	s := startHTTP(t, by(map[string]http.HandlerFunc{"": reply(200, result(1)), "crash": crash}))
	s.post(call(1, "a")).is(200, result(1))
	if status := s.post(call(2, "b"), "Want", "crash").StatusCode; status != http.StatusBadGateway || len(arrivals) != 1 {
		t.Errorf("status %d after %d arrivals", status, len(arrivals))
	}
	s.has(t, "1 a ok", "2 b transport_error connection_closed")
}

func TestHTTPChecksTheServersCertificate(t *testing.T) {
	upstream := httptest.NewUnstartedServer(reply(200, result(1)))
	upstream.Config.ErrorLog = log.New(io.Discard, "", 0)
	upstream.StartTLS()
	defer upstream.Close()
	if status := startProxy(t, upstream.URL).post(call(1, "a")).StatusCode; status != http.StatusBadGateway {
		t.Errorf("status %d from a server that no root vouches for", status)
	}
	roots := x509.NewCertPool()
	roots.AddCert(upstream.Certificate())
	s := startProxy(t, upstream.URL, func(o *HTTPOptions) { o.Upstream.TLS = &tls.Config{RootCAs: roots} })
	for range 2 {
		s.post(call(1, "a")).is(200, result(1))
	}
}

func TestHTTPRefusesWhatIsNotForIt(t *testing.T) {
	s := startHTTP(t, reply(200, "in"), func(o *HTTPOptions) { o.AllowedHosts = []string{"MCP.internal"} })
	for head, want := range map[string]int{
		"GET / HTTP/1.1\r\nHost: localhost:1\r\nOrigin: http://[::1]:5173": 200,
		"GET / HTTP/1.1\r\nHost: mcp.internal:80":                          200,
		"GET / HTTP/1.0":                                                               200,
		"GET / HTTP/1.1\r\nHost: evil.example":                                         403,
		"GET / HTTP/1.1\r\nHost: localhost.evil.example":                               403,
		"GET / HTTP/1.1\r\nHost: localhost\r\nOrigin: https://evil.example":            403,
		"GET / HTTP/1.1\r\nHost: localhost\r\nOrigin: null":                            403,
		"CONNECT localhost:1 HTTP/1.1\r\nHost: localhost:1":                            405,
		"POST / HTTP/1.1\r\nHost: localhost\r\nContent-Length: 1\r\nContent-Length: 2": 400,
		"GET / HTTP/1.1\r\nHost: localhost\r\nX: " + strings.Repeat("x", 2<<20):        431,
	} {
		conn := s.raw(head + "\r\n\r\n")
		if got := readAnswer(t, bufio.NewReader(conn)).StatusCode; got != want {
			t.Errorf("%.80q: status %d, want %d", head, got, want)
		}
		_ = conn.Close()
	}
}

func TestHTTPDrainsCallsButNotListeners(t *testing.T) {
	answers := make(chan string)
	s := startHTTP(t, by(map[string]http.HandlerFunc{"": stream(answers), "listen": stream(nil)}))
	s.get("/mcp", "Want", "listen")
	s.post(`{"id":2,"method":"subscriptions/listen"}`, "Want", "listen")
	working := s.post(call(1, "a"))

	var stopping sync.WaitGroup
	stopping.Go(s.stop)
	eventually(t, func() bool {
		conn, err := net.Dial("tcp", strings.TrimPrefix(s.url, "http://"))
		return err != nil || conn.Close() != nil
	})
	answers <- event(result(1))
	answers <- endHere
	working.is(200, event(result(1)))
	stopping.Wait()
	s.has(t, "1 a ok", "2 subscriptions/listen ok")
}

func TestHTTPFailsTheCallsThatOutlastTheDrain(t *testing.T) {
	s := startHTTP(t, stream(nil), func(o *HTTPOptions) { o.Drain = 1 })
	s.post(call(1, "a"))
	s.stop()
	s.has(t, "1 a transport_error connection_closed")
}

func TestHTTPRecordsAStatelessCallFromItsBody(t *testing.T) {
	const meta = `"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28",` +
		`"io.modelcontextprotocol/clientInfo":{"name":"bot","version":"7"}}`
	const ask = `{"id":2,"result":{"resultType":"input_required","requestState":"s"}}`
	const done = `{"id":3,"result":{"resultType":"complete","_meta":{"io.modelcontextprotocol/serverInfo":{"name":"shop"}}}}`
	s := startHTTP(t, by(map[string]http.HandlerFunc{
		"refusal": reply(404, failure(1, -32601)), "input": reply(200, ask), "": reply(200, done),
	}))
	s.post(`{"id":1,"method":"server/discover","params":{`+meta+`}}`, "Want", "refusal").is(404, failure(1, -32601))
	s.post(`{"id":2,"method":"tools/call","params":{"name":"a",`+meta+`}}`, "Want", "input").is(200, ask)
	s.post(`{"id":3,"method":"tools/call","params":{"name":"a","requestState":"s",`+meta+`}}`,
		"Mcp-Method", "ping", "Mcp-Name", "other").is(200, done)

	got := s.has(t, "1 server/discover protocol_error -32601", "2 a continued input", "3 a ok")
	want := telemetry.Peers{
		Client: telemetry.Peer{Name: "bot", Version: "7"}, Server: telemetry.Peer{Name: "shop"}, Protocol: "2026-07-28",
	}
	if got[2].reply.Peers != want || got[1].reply.State != "s" || got[2].request.State != "s" {
		t.Errorf("peers %v; the state %q came back as %q", got[2].reply.Peers, got[1].reply.State, got[2].request.State)
	}
}

func TestHTTPKeepsOnlyTheStartOfALongRevision(t *testing.T) {
	s := startHTTP(t, reply(200, result(1)))
	s.post(call(1, "a"), "MCP-Protocol-Version", strings.Repeat("2", 100<<10)).is(200, result(1))
	if kept := len(s.has(t, "1 a ok")[0].request.Peers.Protocol); kept > 1<<10 {
		t.Errorf("kept %d bytes", kept)
	}
}

package proxy

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strconv"
	"strings"
	"testing"
)

func TestRequestsOnOneConnectionStayApart(t *testing.T) {
	s := startHTTP(t, func(w http.ResponseWriter, r *http.Request) {
		_, _ = fmt.Fprintf(w, "%s %s", r.URL.Path, must(io.ReadAll(r.Body)))
	})
	const host, inner = " HTTP/1.1\r\nHost: localhost\r\n", "GET /inner HTTP/1.1\r\nHost: localhost\r\n\r\n"
	sized := fmt.Sprintf("Content-Length: %d\r\n\r\n%s", len(inner), inner)
	chunked := fmt.Sprintf("Transfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n0\r\n\r\n", len(inner), inner)
	responses := bufio.NewReader(s.raw(strings.Join([]string{
		"POST /0" + host + sized + "\r\n",
		"POST /1" + host + "Connection: Content-Length\r\n" + sized,
		"POST /2" + host + "Connection: Transfer-Encoding\r\n" + chunked,
		"POST /3" + host + "Content-Length: 1\r\n" + chunked,
		"GET /4" + host + sized,
		"POST /5" + host + strings.Replace(sized, ":", " :", 1),
	}, "")))
	for i := range 5 {
		readAnswer(t, responses).is(200, fmt.Sprintf("/%d %s", i, inner))
	}
	readAnswer(t, responses).is(400, "mcpcert: this is not a valid HTTP/1.1 request\n")
	if rest, _ := io.ReadAll(responses); len(rest) > 0 {
		t.Errorf("then came %q", rest)
	}
}

func TestResponsesWithNoBodyLeaveTheConnectionInStep(t *testing.T) {
	s := startHTTP(t, by(map[string]http.HandlerFunc{"": reply(200, "text"), "nothing": reply(204, "")}))
	const rest = " /mcp HTTP/1.1\r\nHost: localhost\r\n"
	responses := bufio.NewReader(s.raw("HEAD" + rest + "\r\nDELETE" + rest + "Want: nothing\r\n\r\nGET" + rest + "\r\n"))
	head := must(http.ReadResponse(responses, &http.Request{Method: http.MethodHead})) //nolint:bodyclose // it has none
	if head.ContentLength != int64(len("text")) {
		t.Errorf("HEAD gave the length %d", head.ContentLength)
	}
	readAnswer(t, responses).is(204, "")
	readAnswer(t, responses).is(200, "text")
}

func TestARefusalOfARequestThatCameWholeKeepsTheConnection(t *testing.T) {
	s := startHTTP(t, func(w http.ResponseWriter, r *http.Request) {
		must(io.ReadAll(r.Body))
		w.WriteHeader(http.StatusUnauthorized)
	})
	const request = "POST /mcp HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked\r\n\r\n2\r\n{}\r\n0\r\n\r\n"
	conn := s.raw("")
	responses := bufio.NewReader(conn)
	for i := range 1000 { // only some refusals overtake the goroutine that sent the body
		must(io.WriteString(conn, request))
		if refusal := readAnswer(t, responses); refusal.Close || refusal.StatusCode != http.StatusUnauthorized {
			t.Fatalf("request %d got %s, and Close is %v", i, refusal.Status, refusal.Close)
		}
	}
}

func TestLargeBodiesReachLateReadersUnchanged(t *testing.T) {
	echoWhole := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body := must(io.ReadAll(r.Body))
		if r.Header.Get("Want") == "sized" {
			w.Header().Set("Content-Length", strconv.Itoa(len(body)))
		}
		_, _ = w.Write(body)
	})
	secure := httptest.NewTLSServer(echoWhole)
	defer secure.Close()
	trusting := func(o *HTTPOptions) { o.Upstream.TLS = secure.Client().Transport.(*http.Transport).TLSClientConfig }
	for _, s := range []*httpScene{startHTTP(t, echoWhole), startProxy(t, secure.URL, trusting)} {
		// Each reply fills the sockets, and is written in part, while the later ones are asked for.
		sent := map[answer][]byte{}
		for i, framing := range []string{"chunked", "sized", "chunked"} {
			body := make([]byte, 8<<20)
			must(rand.NewChaCha8([32]byte{byte(i)}).Read(body))
			sent[s.send(http.MethodPut, "/mcp", bytes.NewReader(body), "Want", framing)] = body
		}
		for response, body := range sent {
			response.is(http.StatusOK, string(body))
		}
	}
}

func TestAnIdleConnectionLetsGoOfALargeHead(t *testing.T) {
	s := startHTTP(t, func(w http.ResponseWriter, r *http.Request) {
		clear(r.Header) // which this server would keep too
		_ = http.NewResponseController(w).Flush()
	})
	live := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	const connections, head = 20, 900 << 10
	before := live()
	for range connections {
		conn := s.raw("POST /mcp HTTP/1.1\r\nHost: localhost\r\nX: " + strings.Repeat("x", head) + "\r\n\r\n")
		readAnswer(t, bufio.NewReader(conn)).is(http.StatusOK, "")
	}
	eventually(t, func() bool { return live()-before < connections*head/2 })
}

// stallAfter is a server that sends these bytes, and no more.
func stallAfter(start string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		conn, _, _ := http.NewResponseController(w).Hijack()
		defer conn.Close()
		_, _ = io.WriteString(conn, start)
		_, _ = io.Copy(io.Discard, conn)
	}
}

// unended are heads and bodies in which all of a reply's JSON has come, and its body has not ended.
func unended(json string) []string {
	const head = "HTTP/1.1 200 OK\r\nContent-Type: application/json\r\n"
	chunk := fmt.Sprintf("%sTransfer-Encoding: chunked\r\n\r\n%x\r\n%s", head, len(json), json)
	return []string{head + "Content-Length: 999\r\n\r\n" + json, chunk, chunk + "\r\n", chunk + "\r\n0\r\nSum: "}
}

func TestAClientThatHasAllTheJSONHasACallOnRecord(t *testing.T) {
	for _, start := range unended(result(1)) {
		s := startHTTP(t, stallAfter(start))
		response := s.post(call(1, "a"))
		response.yields(result(1))
		s.has(t, "1 a ok")
		_ = response.Body.Close()
	}
}

func TestABodyThatBreaksOffAfterItsJSONIsLogged(t *testing.T) {
	for _, start := range unended(result(1)) {
		var log strings.Builder
		s := startHTTP(t, func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			conn, _, _ := http.NewResponseController(w).Hijack()
			_, _ = io.WriteString(conn, start)
			conn.Close()
		}, loggingTo(&log))
		if _, err := io.ReadAll(s.post(call(1, "a")).Body); err == nil {
			t.Errorf("the client saw a clean end of %q", start)
		}
		if s.stop(); !strings.Contains(log.String(), "broke off after its JSON") {
			t.Errorf("after %q, the log has:\n%s", start, &log)
		}
	}
}

func TestARefusalBeforeTheBodyIsLogged(t *testing.T) {
	var log strings.Builder
	s := startHTTP(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusRequestEntityTooLarge) },
		loggingTo(&log))
	conn := s.raw("POST /mcp HTTP/1.1\r\nHost: localhost\r\nExpect: 100-continue\r\nContent-Length: 9000000\r\n\r\n")
	readAnswer(t, bufio.NewReader(conn)).is(413, "")
	conn.Close()
	if s.stop(); !strings.Contains(log.String(), "not on record") || !strings.Contains(log.String(), "status=413") {
		t.Errorf("the log has:\n%s", &log)
	}
}

func TestAnEventGoesOutThoughItsChunkHasNotEnded(t *testing.T) {
	const head = "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n"
	for _, comment := range []int{0, 5000, 300 << 10} {
		events := ":" + strings.Repeat("x", comment) + "\n" + event(progress) + event(result(1))
		s := startHTTP(t, stallAfter(fmt.Sprintf("%s%x\r\n%s", head, len(events)+100, events)))
		response := s.post(call(1, "a"))
		response.yields(events)
		s.has(t, "1 a ok")
		_ = response.Body.Close()
	}
}

func TestWhatHasComeGoesOutWhereverTheServerPauses(t *testing.T) {
	const head, readAtOnce = "HTTP/1.1 200 OK\r\nContent-Length: 9000000\r\n\r\n", 4096
	for _, size := range []int{readAtOnce - 1, readAtOnce, readAtOnce + 1, readAtOnce + 256<<10, 1 << 20} {
		start := head + strings.Repeat("x", size-len(head))
		s := startHTTP(t, stallAfter(start))
		conn, got := s.raw("GET /mcp HTTP/1.1\r\nHost: localhost\r\n\r\n"), make([]byte, size)
		if n, err := io.ReadFull(conn, got); string(got) != start {
			t.Errorf("of %d bytes, %d came: %v", size, n, err)
		}
		conn.Close()
	}
}

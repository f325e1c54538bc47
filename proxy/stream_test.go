package proxy

import (
	"io"
	"net/http"
	"strings"
	"testing"
)

const progress = `{"jsonrpc":"2.0","method":"notifications/progress","params":{"progress":1}}`

func TestStreamPassesEachPieceAtOnceAndEndsTheCallWithItsEvent(t *testing.T) {
	feed := make(chan string)
	s := startHTTP(t, stream(feed))
	response := s.post(call(1, "a"))
	for _, piece := range []string{event(progress), `data: {"id":1,`, `"result":{}}`, "\r\n"} {
		feed <- piece
		response.yields(piece)
	}
	s.has(t)
	feed <- "\r\n"
	response.yields("\r\n")
	s.has(t, "1 a ok")
	_ = response.Body.Close()
}

func TestStreamsPairAReusedIDByExchange(t *testing.T) {
	one, two := make(chan string), make(chan string)
	s := startHTTP(t, by(map[string]http.HandlerFunc{"1": stream(one), "2": stream(two)}))
	first := s.post(call(1, "first"), "Want", "1", "Mcp-Session-Id", "s")
	second := s.post(call(1, "second"), "Want", "2", "Mcp-Session-Id", "s")
	two <- event(failure(1, -32602))
	second.yields(event(failure(1, -32602)))
	one <- event(result(1))
	first.yields(event(result(1)))
	s.has(t, "1 second protocol_error -32602", "1 first ok")
}

func TestStreamCarriesTheServersRequestWithinItsSession(t *testing.T) {
	const welcome = `{"id":0,"result":{"protocolVersion":"2025-11-25","serverInfo":{"name":"shop"}}}`
	const question = `{"id":1,"method":"roots/list"}`
	feed := make(chan string)
	s := startHTTP(t, by(map[string]http.HandlerFunc{
		"hello": reply(200, welcome, "Mcp-Session-Id", "s"), "": stream(feed), "nothing": reply(202, ""),
	}))
	s.post(`{"id":0,"method":"initialize","params":{"clientInfo":{"name":"bot"}}}`, "Want", "hello").is(200, welcome)
	response := s.post(`{"id":1,"method":"tools/call","params":{"name":"a","_meta":{"mcpcert/run":"r"}}}`,
		"Mcp-Session-Id", "s")
	feed <- event(question)
	response.yields(event(question))
	s.post(failure(1, -1), "Want", "nothing", "Mcp-Session-Id", "another").is(202, "")
	s.post(result(1), "Want", "nothing", "Mcp-Session-Id", "s").is(202, "")
	feed <- event(result(1))
	response.yields(event(result(1)))

	for _, e := range s.has(t, "0 initialize ok", "1 roots/list ok (from the server)", "1 a ok")[1:] {
		if peers := e.request.Peers; peers.Client.Name != "bot" || peers.Server.Name != "shop" || e.request.Labels.Run != "r" {
			t.Errorf("%v has the peers %v and the labels %v", e, peers, e.request.Labels)
		}
	}
}

func TestStreamThatTheServerBreaksOffBreaksOffForTheClient(t *testing.T) {
	feed := make(chan string)
	s := startHTTP(t, stream(feed))
	response := s.post(call(1, "a"))
	feed <- breakOff
	if _, err := io.ReadAll(response.Body); err == nil {
		t.Error("the client saw a clean end")
	}
	s.has(t, "1 a transport_error connection_closed")
}

func TestStreamThatTheClientClosesClosesForTheServer(t *testing.T) {
	for name, c := range map[string]struct {
		revision, then, want string
	}{
		"lost":                       {"2025-11-25", "", "transport_error connection_closed"},
		"followed by a cancellation": {"2025-11-25", cancellation(1), "cancelled cancelled"},
		"which is how 2026 cancels":  {"2026-07-28", "", "cancelled cancelled"},
	} {
		t.Run(name, func(t *testing.T) {
			closed := make(chan struct{})
			silent := func(w http.ResponseWriter, r *http.Request) {
				stream(nil)(w, r)
				close(closed)
			}
			s := startHTTP(t, by(map[string]http.HandlerFunc{"nothing": reply(202, ""), "": silent}))
			_ = s.post(call(1, "a"), "MCP-Protocol-Version", c.revision, "Mcp-Session-Id", "s").Body.Close()
			if c.then != "" {
				s.post(c.then, "Want", "nothing", "Mcp-Session-Id", "s").is(202, "")
			}
			<-closed
			s.gets(t, "1 a "+c.want)
		})
	}
}

func TestStreamWithAnEventIDGoesOnWhenItIsResumed(t *testing.T) {
	const primer = "id: e1\ndata:\n\n"
	sse := []string{"Content-Type", "text/event-stream"}
	s := startHTTP(t, by(map[string]http.HandlerFunc{
		"": reply(200, primer, sse...), "rest": reply(200, event(result(1)), sse...),
	}))
	s.post(call(1, "a"), "Mcp-Session-Id", "s").is(200, primer)
	s.get("/mcp", "Want", "rest", "Mcp-Session-Id", "s", "Last-Event-ID", "e1").is(200, event(result(1)))
	s.post(call(2, "b"), "MCP-Protocol-Version", "2026-07-28").is(200, primer)
	legs := s.has(t, "1 a continued stream connection_closed", "1 a ok", "2 b transport_error connection_closed")
	if awaits := legs[0].reply.State; awaits == "" || awaits != legs[1].request.State {
		t.Errorf("the first leg awaits %q, and the second brings %q", awaits, legs[1].request.State)
	}
}

func TestLegacyStreamPairsWithItsPosts(t *testing.T) {
	for name, c := range map[string]struct{ stream, given, want string }{
		"relative":            {"/mcp", "/messages?s=1", "/messages?s=1"},
		"absolute":            {"/mcp", "UPSTREAM/messages?s=1", "PROXY/messages?s=1"},
		"relative, mounted":   {"/shop", "messages?s=1", "/shop/messages?s=1"},
		"only query, mounted": {"/shop", "?s=1", "/shop/mcp?s=1"},
		"absolute, mounted":   {"/shop", "UPSTREAM/messages?s=1", "PROXY/shop/messages?s=1"},
	} {
		t.Run(name, func(t *testing.T) {
			feed := make(chan string)
			server := by(map[string]http.HandlerFunc{"": stream(feed), "nothing": reply(202, "Accepted")})
			s := startHTTP(t, server, func(o *HTTPOptions) {
				if c.stream == "/shop" {
					mounted(o)
				}
			})
			urls := strings.NewReplacer("UPSTREAM", s.upstream, "PROXY", s.url)
			events := s.get(c.stream)
			feed <- "event: endpoint\n" + event(urls.Replace(c.given))
			events.yields("event: endpoint\n" + event(urls.Replace(c.want)))
			for id := range 2 {
				s.send(http.MethodPost, strings.TrimPrefix(c.want, "PROXY"), strings.NewReader(call(id, "a")), "Want", "nothing").
					is(202, "Accepted")
			}
			feed <- event(result(1))
			feed <- endHere
			events.is(200, event(result(1)))
			if s.has(t, "1 a ok", "0 a transport_error connection_closed"); s.unreadable > 0 {
				t.Errorf("%d messages counted as unreadable", s.unreadable)
			}
		})
	}
}

func TestLegacySessionsThatAreNamedInThePathStayApart(t *testing.T) {
	feeds := map[string]chan string{"a": make(chan string), "b": make(chan string)}
	s := startHTTP(t, by(map[string]http.HandlerFunc{"a": stream(feeds["a"]), "b": stream(feeds["b"]), "": reply(202, "")}))
	streams := map[string]answer{}
	for _, name := range []string{"a", "b"} {
		endpoint := "/sessions/" + name + "/messages"
		streams[name] = s.get("/mcp", "Want", name)
		feeds[name] <- "event: endpoint\n" + event(endpoint)
		streams[name].yields("event: endpoint\n" + event(endpoint))
		s.send(http.MethodPost, endpoint, strings.NewReader(call(1, name))).is(202, "")
	}
	for _, name := range []string{"b", "a"} {
		feeds[name] <- event(result(1))
		feeds[name] <- endHere
		streams[name].is(200, event(result(1)))
	}
	s.has(t, "1 b ok", "1 a ok")
}

func TestStreamThatCannotBeDecodedIsNotCancelledByItsClosing(t *testing.T) {
	feed := make(chan string)
	s := startHTTP(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Encoding", "compress")
		stream(feed)(w, r)
	})
	response := s.post(call(1, "a"), "MCP-Protocol-Version", "2026-07-28")
	feed <- "packed"
	response.yields("packed")
	_ = response.Body.Close()
	s.gets(t, "1 a unknown")
}

func TestStreamWithALateResultHasOneCancelledCall(t *testing.T) {
	feed := make(chan string)
	s := startHTTP(t, by(map[string]http.HandlerFunc{"": stream(feed), "nothing": reply(202, "")}))
	response := s.post(call(1, "a"), "Mcp-Session-Id", "s")
	s.post(cancellation(`"1"`), "Want", "nothing", "Mcp-Session-Id", "s").is(202, "")
	s.has(t)
	s.post(cancellation(1), "Want", "nothing", "Mcp-Session-Id", "s").is(202, "")
	feed <- event(result(1))
	feed <- endHere
	response.is(200, event(result(1)))
	s.has(t, "1 a cancelled cancelled")
}

func TestStreamAnswersABatchInAnyOrder(t *testing.T) {
	events := event(result(2)) + event("["+failure(1, -32602)+"]")
	s := startHTTP(t, reply(200, events, "Content-Type", "text/event-stream"))
	s.post("["+call(1, "a")+","+progress+","+call(2, "b")+","+call(3, "c")+"]").is(200, events)
	s.has(t, "2 b ok", "1 a protocol_error -32602", "3 c transport_error connection_closed")
}

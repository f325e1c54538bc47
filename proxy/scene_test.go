package proxy

import (
	"context"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"
)

// hung is when a client gives up, so that a fault fails its own test rather than the whole package.
const hung = 2 * time.Minute

// httpScene is a proxy between the test as a client and the test as a server.
type httpScene struct {
	notebook
	t        *testing.T
	url      string // the proxy's, with no path
	upstream string
	client   *http.Client
	stop     func()
}

func startHTTP(t *testing.T, server http.HandlerFunc, adjust ...func(*HTTPOptions)) *httpScene {
	upstream := httptest.NewServer(server)
	t.Cleanup(upstream.Close)
	return startProxy(t, upstream.URL, adjust...)
}

func startProxy(t *testing.T, upstream string, adjust ...func(*HTTPOptions)) *httpScene {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	s := &httpScene{t: t, url: "http://" + listener.Addr().String(), upstream: upstream, client: &http.Client{
		Transport:     &http.Transport{DisableCompression: true, MaxIdleConnsPerHost: 100},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Timeout:       hung,
	}}
	options := HTTPOptions{
		Options: Options{Recorder: s, Log: slog.New(slog.DiscardHandler)}, Upstream: &Upstream{URL: upstream + "/mcp"},
	}
	for _, change := range adjust {
		change(&options)
	}
	proxy := must(NewHTTP(options))
	ctx, cancel := context.WithCancel(context.Background())
	var serving sync.WaitGroup
	serving.Go(func() { proxy.Serve(ctx, listener) })
	s.stop = func() {
		cancel()
		serving.Wait()
	}
	t.Cleanup(func() {
		s.client.CloseIdleConnections()
		if s.stop(); s.open != 0 {
			t.Errorf("%d calls began and did not end once", s.open)
		}
	})
	return s
}

// mounted puts the server under /shop.
func mounted(o *HTTPOptions) {
	o.Mounted, o.Upstream = []Upstream{{Name: "shop", URL: o.Upstream.URL}}, nil
}

func loggingTo(log io.Writer) func(*HTTPOptions) {
	return func(o *HTTPOptions) { o.Log = slog.New(slog.NewTextHandler(log, nil)) }
}

// answer is a response whose body is closed when the test ends.
type answer struct {
	*http.Response
	t *testing.T
}

// send returns at the response's head. headers are names and values in turn.
func (s *httpScene) send(method, path string, body io.Reader, headers ...string) answer {
	request := must(http.NewRequest(method, s.url+path, body))
	for i := 0; i < len(headers); i += 2 {
		request.Header.Add(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response := must(s.client.Do(request)) //nolint:bodyclose // at cleanup
	s.t.Cleanup(func() { _ = response.Body.Close() })
	return answer{response, s.t}
}

func (s *httpScene) post(body string, headers ...string) answer {
	return s.send(http.MethodPost, "/mcp", strings.NewReader(body), headers...)
}

func (s *httpScene) get(path string, headers ...string) answer {
	return s.send(http.MethodGet, path, nil, headers...)
}

// raw writes bytes on a connection of their own.
func (s *httpScene) raw(text string) net.Conn {
	conn := must(net.Dial("tcp", strings.TrimPrefix(s.url, "http://")))
	s.t.Cleanup(func() { _ = conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(hung))
	must(io.WriteString(conn, text))
	return conn
}

// is reads the whole response.
func (a answer) is(status int, body string) {
	a.t.Helper()
	if got, err := io.ReadAll(a.Body); err != nil || a.StatusCode != status || string(got) != body {
		a.t.Errorf("got %d %.300q (%v), want %d %.300q", a.StatusCode, got, err, status, body)
	}
}

// yields reads the next part of a stream.
func (a answer) yields(want string) {
	a.t.Helper()
	got := make([]byte, len(want))
	if _, err := io.ReadFull(a.Body, got); err != nil || string(got) != want {
		a.t.Fatalf("got %q (%v), want %q", got, err, want)
	}
}

func reply(status int, body string, headers ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		for i := 0; i < len(headers); i += 2 {
			w.Header().Add(headers[i], headers[i+1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

const (
	breakOff = "break off"
	endHere  = "end here"
)

// stream sends the headers of an event stream at once, and then what it is fed.
func stream(feed <-chan string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		reply(http.StatusOK, "", "Content-Type", "text/event-stream")(w, r)
		for {
			_ = http.NewResponseController(w).Flush()
			select {
			case <-r.Context().Done():
				return
			case piece := <-feed:
				switch piece {
				case breakOff:
					panic(http.ErrAbortHandler)
				case endHere:
					return
				}
				_, _ = io.WriteString(w, piece)
			}
		}
	}
}

func event(data string) string { return "data: " + data + "\n\n" }

// by picks a handler by the request's header "Want".
func by(handlers map[string]http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) { handlers[r.Header.Get("Want")](w, r) }
}

package runner

import (
	"context"
	"fmt"
	"io"
	"log"
	"log/slog"
	"maps"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/mcpcert/mcpcert/certify/runner/internal/agent"
	"github.com/mcpcert/mcpcert/proxy"
	"github.com/mcpcert/mcpcert/telemetry"
)

// httpStand is a proxy of the trial's own in front of an HTTP server.
type httpStand struct {
	way     agent.Server
	own     ownSession
	stop    context.CancelFunc
	stopped chan struct{}
}

func (t *trial) openHTTP(s *Server) (*httpStand, error) {
	origin, err := url.Parse(s.reach.URL)
	if err != nil {
		return nil, err // it has been reached before
	}
	upstream := proxy.Upstream{Name: s.Server, URL: s.reach.URL}
	if upstream.TLS, err = s.reach.TLS(); err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	w := t.newWitness(s, telemetry.Route{Transport: "tcp", Address: origin.Host})
	ctx, stop := context.WithCancel(t.ctx)
	stand := &httpStand{
		way: t.wayTo(s, listener.Addr(), origin), stop: stop, stopped: make(chan struct{}),
		own: ownSession{reach: s.reach, version: t.runner.options.Version},
	}
	closeFront := func() {}
	if w.faults.Refuse = t.refusal(s); !s.legacy && (w.faults.Refuse != nil || s.isInjected(t.task)) {
		closeFront, err = standInFront(&upstream, *origin, w)
	}
	var relay *proxy.HTTP
	if options := &t.record.options; err == nil {
		relay, err = proxy.NewHTTP(proxy.HTTPOptions{
			Options:  proxy.Options{Recorder: w, PayloadLimit: options.PayloadLimit, Log: slog.New(slog.DiscardHandler)},
			Upstream: &upstream, Drain: time.Nanosecond,
		})
	}
	go func() {
		defer close(stand.stopped)
		if relay != nil {
			relay.Serve(ctx, listener)
		}
		_ = listener.Close()
		closeFront()
		w.recorder.Close()
	}()
	return stand, err
}

// wayTo has the labels among the headers for a mock's sake, which answers by task.
func (t *trial) wayTo(s *Server, address net.Addr, origin *url.URL) agent.Server {
	way := agent.Server{Type: "http", URL: "http://" + address.String() + origin.EscapedPath(), Headers: map[string]string{}}
	if s.legacy {
		way.Type = "sse"
	}
	maps.Copy(way.Headers, s.reach.Headers)
	labels := t.record.labels
	for name, value := range map[string]string{
		"Agent": labels.Agent, "Release": labels.Release, "Run": labels.Run, "Task": labels.Task,
	} {
		plain := !strings.ContainsFunc(value, func(r rune) bool { return r > '~' }) // or some clients refuse it
		if plain && httpguts.ValidHeaderFieldValue(value) {
			way.Headers["Mcpcert-"+name] = value
		}
	}
	return way
}

// refusal returns what keeps the agent from changing state on a remote server, or nil if it may.
func (t *trial) refusal(s *Server) func(tool string) string {
	o := &t.runner.options
	if t.runner.writable[s] || !s.isRemote() {
		return nil
	}
	return func(name string) string {
		switch tool := s.tool(name); {
		case tool == nil: // it may exist all the same, and nothing says what it does
			return "Unknown tool: " + name
		case !s.mayWrite(o.Grader, *tool):
			return ""
		}
		t.end(fmt.Errorf("the agent called %.128q, which changes state on the remote server %s; %w",
			name, s.Server, ErrWriteRefused))
		return "mcpcert: this tool changes state, which the run does not allow"
	}
}

// standInFront puts the witness's faults between the proxy and the server, and points upstream at them.
func standInFront(upstream *proxy.Upstream, origin url.URL, w *witness) (closeFront func(), err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return func() {}, err
	}
	transport := &http.Transport{
		TLSClientConfig: upstream.TLS, Proxy: http.ProxyFromEnvironment, DisableCompression: true, MaxIdleConnsPerHost: 8,
	}
	front := &http.Server{
		Handler: w.faults.Handler(new(origin), transport), ReadHeaderTimeout: time.Minute, ErrorLog: log.New(io.Discard, "", 0),
	}
	go func() { _ = front.Serve(listener) }()
	origin.Scheme, origin.Host = "http", listener.Addr().String()
	upstream.URL, upstream.TLS = origin.String(), nil
	return func() {
		_ = front.Close()
		transport.CloseIdleConnections()
	}, nil
}

func (s *httpStand) entry() agent.Server { return s.way }

func (s *httpStand) hangUp() {
	s.stop()
	<-s.stopped
}

func (s *httpStand) call(ctx context.Context, tool string, arguments []byte) ([]byte, error) {
	return s.own.call(ctx, tool, arguments)
}

func (s *httpStand) close() {
	s.hangUp()
	s.own.close()
}

package proxy

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/mcpcert/mcpcert/proxy/internal/httptap"
	"github.com/mcpcert/mcpcert/proxy/internal/relay"
)

// DefaultDrain is under the 30 s that Kubernetes gives a pod, and leaves time to ship the journal.
const DefaultDrain = 20 * time.Second

// HTTPOptions set up a proxy in front of HTTP servers.
type HTTPOptions struct {
	Options
	// Upstream is the one server, reached at its own paths. Its Name may be empty.
	Upstream *Upstream
	// Mounted are the servers, each reached under /NAME, when Upstream is nil.
	Mounted []Upstream
	// PublicURL is where clients reach the proxy. When it is set, OAuth's resource metadata names it in place of the
	// server.
	PublicURL string
	// AllowedHosts are accepted in Host and Origin on a loopback listener, besides loopback's own names.
	AllowedHosts []string
	// Drain is how long calls in flight get to end when the proxy stops. Zero means DefaultDrain.
	Drain time.Duration
}

// Upstream is an MCP server that speaks HTTP.
type Upstream struct {
	Name string
	URL  string
	TLS  *tls.Config // checks an https server; nil means the system's roots
}

// HTTP stands between clients and HTTP servers, Streamable or legacy.
type HTTP struct {
	options  HTTPOptions
	mounts   *mounts
	sessions *httptap.Sessions
	guard    *guard
	busy     atomic.Int64 // exchanges that are not just listening
}

// NewHTTP checks the options and returns a proxy.
func NewHTTP(options HTTPOptions) (*HTTP, error) {
	mounts, err := newMounts(options)
	if err != nil {
		return nil, err
	}
	ledger := options.ledger()
	for _, m := range mounts.all {
		ledger.Conceal(m.route, m.url.RequestURI())
	}
	return &HTTP{options: options, mounts: mounts, sessions: httptap.NewSessions(ledger)}, nil
}

// Serve relays the listener's connections until ctx ends. It then closes the listener, lets calls in flight end, and
// returns once all are reported. It may be called once.
func (p *HTTP) Serve(ctx context.Context, listener net.Listener) {
	p.guard = newGuard(listener.Addr(), p.options.AllowedHosts, p.mounts.public)
	server := relay.NewServer(p.handle, p.options.logger())
	closed := make(chan struct{})
	go func() {
		defer close(closed)
		server.Accept(listener)
	}()

	sweep := time.NewTicker(time.Minute)
	defer sweep.Stop()
	for ctx.Err() == nil {
		select {
		case <-sweep.C:
			p.sessions.Sweep()
		case <-ctx.Done():
		}
	}
	_ = listener.Close()
	<-closed
	p.drain()
	server.Close()
	p.sessions.Close(relay.ErrShutdown.Error())
}

func (p *HTTP) drain() {
	deadline := time.Now().Add(cmp.Or(p.options.Drain, DefaultDrain))
	// It takes two looks to be sure: a reply on a listening stream is reported just before it goes out.
	for calm := 0; calm < 2; time.Sleep(10 * time.Millisecond) {
		if calm++; p.busy.Load() > 0 || p.sessions.Expect() {
			calm = 0
		}
		if calm == 0 && time.Now().After(deadline) {
			p.options.logger().Warn("stopping with calls in flight; they are recorded as failed")
			return
		}
	}
}

// admission is what follows from a request's head.
type admission struct {
	mount  *mount
	target string
	caller httptap.Caller
}

// admit returns nil for a request that it has refused.
func (p *HTTP) admit(x *relay.Exchange) *admission {
	if known, repeated := x.Memo.(*admission); repeated {
		return known
	}
	if reason := p.guard.refusal(x.Request); reason != "" {
		x.Refuse(http.StatusForbidden, reason)
		return nil
	}
	mount, target := p.mounts.find(x.Target())
	if mount == nil {
		x.Refuse(http.StatusNotFound, p.mounts.directions)
		return nil
	}
	admitted := &admission{mount, target, httptap.CallerOf(x)}
	x.Memo = admitted
	return admitted
}

func (p *HTTP) handle(x *relay.Exchange) {
	admitted := p.admit(x)
	if admitted == nil {
		return
	}
	mount, target := admitted.mount, admitted.target
	work := int64(1)
	p.busy.Add(work)
	defer func() { p.busy.Add(-work) }()

	tap := p.sessions.Open(x, mount.route, &admitted.caller)
	response, err := x.Send(mount.outbound(x.Request, target), tap.Request()) //nolint:bodyclose // Relay reads it
	if err != nil {
		tap.Fail(err)
		p.replyUnanswered(x, tap, mount, err)
		tap.Close()
		return
	}
	mount.keepClientOnProxy(x, target, response)
	body := tap.Response(response)
	if tap.Listening() {
		p.busy.Add(-work)
		work = 0
	}
	x.Relay(response, body)
	tap.Close()
}

func (p *HTTP) replyUnanswered(x *relay.Exchange, tap *httptap.Tap, m *mount, cause error) {
	if errors.Is(cause, relay.ErrClientGone) || errors.Is(cause, relay.ErrShutdown) {
		return
	}
	m.complaints.Do(func() {
		p.options.logger().Warn("the server gave no response", "server", cmp.Or(m.route.Name, m.route.Address), "error", cause)
	})
	ids, batch := tap.IDs()
	x.Reply(http.StatusBadGateway, "application/json", gatewayError(ids, batch, cause))
}

// Package httptap follows MCP through HTTP exchanges: Streamable HTTP in all its revisions, and legacy HTTP+SSE.
package httptap

import (
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/mcpcert/mcpcert/proxy/internal/jsonrpc"
	"github.com/mcpcert/mcpcert/proxy/internal/pairing"
	"github.com/mcpcert/mcpcert/proxy/internal/relay"
	"github.com/mcpcert/mcpcert/telemetry"
)

const (
	sessionHeader = "Mcp-Session-Id"
	// maxBatch calls of one exchange end with it. Any more wait as if their answer were due on another stream.
	maxBatch = 10_000
)

// Tap follows one exchange. Its two sides may be written at once.
type Tap struct {
	sessions *Sessions
	asking   requestSide
	replying responseSide

	request *http.Request
	context telemetry.Request // what HTTP says of each JSON-RPC request in the exchange
	session *session
	home    *pairing.Exchange

	mu    sync.Mutex
	calls []*pairing.Call
	batch bool
}

func newTap(s *Sessions) *Tap {
	t := &Tap{sessions: s}
	t.asking = requestSide{tap: t, messages: s.ledger.NewReader(t.asking.onMessage)}
	t.replying.init(t)
	return t
}

// Open starts to follow an exchange. The tap must be closed.
func (s *Sessions) Open(x *relay.Exchange, route *telemetry.Route, caller *Caller) *Tap {
	t := s.taps.Get().(*Tap)
	header := x.Request.Header
	t.request, t.home = x.Request, new(pairing.Exchange)
	t.context = telemetry.Request{
		Route: route, Header: header, Client: caller.client, Credential: caller.credential,
		Peers: telemetry.Peers{Protocol: caller.protocol},
	}
	if id := caller.session; id != "" {
		t.session = s.join(sessionKey{route: route, id: id}, telemetry.Peers{Session: id})
	} else if t.session = s.joinKnown(sessionKey{route: route, endpoint: endpointKey(x.Request.URL)}); t.session == nil {
		key := sessionKey{route: route, client: t.context.Client, credential: t.context.Credential}
		t.session = s.join(key, telemetry.Peers{})
	}
	if x.Request.Method == http.MethodPost {
		t.asking.open(header, t.asking.messages.Write)
	}
	return t
}

func sessionID(header http.Header) string {
	const limit = 1 << 10
	id := first(header, sessionHeader)
	if len(id) > limit {
		return strings.Clone(id[len(id)-limit:])
	}
	return id
}

// Request returns the tap for the request's body.
func (t *Tap) Request() relay.Tap { return &t.asking }

// Listening reports whether the exchange only holds a stream open, so that no call is lost by cutting it.
func (t *Tap) Listening() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	works := func(call *pairing.Call) bool { return !call.Listens() }
	return t.home.Listening || len(t.calls) > 0 && !slices.ContainsFunc(t.calls, works)
}

// IDs returns the ids of the exchange's requests as they were written, and whether they came as a batch.
func (t *Tap) IDs() (ids [][]byte, batch bool) {
	for _, call := range t.calls {
		ids = append(ids, call.RawID)
	}
	return ids, t.batch
}

// Close settles the calls that were read only after the exchange had ended.
func (t *Tap) Close() {
	t.settle()
	head := t.replying.head
	if t.asking.brokeOff && len(t.calls) == 0 && head != nil && head.StatusCode >= http.StatusBadRequest {
		t.sessions.ledger.Doubt(t.context.Route, head.StatusCode,
			"a request was refused before its body was sent, so it is not on record")
	}
	t.sessions.leave(t.session)
	t.asking.brokeOff = false
	t.replying.reset()
	clear(t.calls)
	t.request, t.context, t.session, t.calls, t.batch = nil, telemetry.Request{}, nil, t.calls[:0], false
	t.sessions.taps.Put(t)
}

// waits reports whether a call of the exchange has not ended.
func (t *Tap) waits() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.ContainsFunc(t.calls, func(call *pairing.Call) bool { return !call.Ended() })
}

// firstRequest returns the request that the server's own requests in this exchange are on behalf of.
func (t *Tap) firstRequest() *telemetry.Request {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.calls) == 0 {
		return &t.context
	}
	return &t.calls[0].Request
}

// requestSide reads what the client sends.
type requestSide struct {
	body
	tap      *Tap
	messages *pairing.Reader
	brokeOff bool
}

func (r *requestSide) onMessage(m *jsonrpc.Message) {
	t := r.tap
	switch m.Kind {
	case jsonrpc.Request:
		call := t.session.Begin(m, t.context, t.home)
		t.mu.Lock()
		if len(t.calls) < maxBatch {
			t.calls, t.batch = append(t.calls, call), m.InBatch()
		} else {
			call.Detach()
		}
		t.mu.Unlock()
	case jsonrpc.Notification:
		t.session.Notice(m, false)
	case jsonrpc.Reply:
		if call, reply := t.session.Answer(m, false, nil); call != nil {
			call.End(reply)
		}
	}
}

func (r *requestSide) End(err error) {
	if r.sink == nil {
		return
	}
	r.brokeOff = err != nil
	undecoded := r.close()
	if read := r.messages.End(); err == nil && (undecoded != nil || !read) {
		r.tap.sessions.ledger.Unreadable(r.tap.context.Route)
	}
}

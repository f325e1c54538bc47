package pairing

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/mcpcert/mcpcert/proxy/internal/jsonrpc"
	"github.com/mcpcert/mcpcert/telemetry"
)

// Conversation is the scope of request ids: a stdio server, an MCP session, or a client that has no session.
type Conversation struct {
	ledger *Ledger
	route  *telemetry.Route
	// shared is set where there is no session, so that several clients may be using the same ids.
	shared bool

	mu      sync.Mutex
	peers   telemetry.Peers
	waiting map[key][]*Call // oldest first
}

// NewConversation starts a conversation with the server on route.
func (l *Ledger) NewConversation(route *telemetry.Route, peers telemetry.Peers) *Conversation {
	return &Conversation{
		ledger: l, route: route, peers: peers, waiting: map[key][]*Call{},
		shared: route.Started.IsZero() && peers.Session == "",
	}
}

func (c *Conversation) knownPeers() telemetry.Peers {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.peers
}

// Learn keeps what a reply has shown of the two sides.
func (c *Conversation) Learn(peers telemetry.Peers) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.peers.Client, c.peers.Server = cmp.Or(peers.Client, c.peers.Client), cmp.Or(peers.Server, c.peers.Server)
	c.peers.Protocol = cmp.Or(peers.Protocol, c.peers.Protocol)
}

// Begin reports a request, and lets it wait. context holds what the transport knows of it.
func (c *Conversation) Begin(m *jsonrpc.Message, context telemetry.Request, home *Exchange) *Call {
	call := &Call{Request: context, conversation: c, key: key{context.FromServer, m.ID}, home: home}
	request := &call.Request
	request.Time, request.Route, request.Peers = time.Now(), c.route, c.knownPeers()
	request.Peers.Protocol = cmp.Or(context.Peers.Protocol, request.Peers.Protocol)
	m.ReadRequest(request)
	call.RawID = m.RawID()

	admitted := c.ledger.admit(request)
	call.end = c.ledger.begin(request)
	if admitted {
		c.wait(call)
	} else {
		call.End(Failure(telemetry.Unknown, "", "too many calls were in flight to follow this one"))
	}
	return call
}

func (c *Conversation) wait(call *Call) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.waiting[call.key] = append(c.waiting[call.key], call)
}

// Answer claims the call that a reply belongs to, and reads the reply. It returns nil if there is none.
func (c *Conversation) Answer(m *jsonrpc.Message, fromServer bool, on *Exchange) (*Call, *telemetry.Reply) {
	k := key{!fromServer, m.ID}
	call := c.claim(k, func(call *Call) bool { return call.home == on })
	if call == nil {
		// A server may answer on its listening stream before the request's own exchange has ended.
		anywhere := on != nil && on.Listening && !c.shared
		call = c.claim(k, func(call *Call) bool { return call.home == nil || anywhere })
	}
	if call == nil {
		return nil, nil
	}
	reply := m.ReadReply(&call.Request)
	reply.Time = time.Now()
	if call.Request.Method == jsonrpc.Initialize || reply.Peers.Server != call.Request.Peers.Server {
		c.Learn(reply.Peers)
	}
	return call, reply
}

// Notice acts on a notification.
func (c *Conversation) Notice(m *jsonrpc.Message, fromServer bool) {
	switch {
	case m.Method == jsonrpc.ToolsChanged && fromServer:
		c.ledger.toolsChanged(c.route)
	case m.Method == jsonrpc.Cancelled:
		id, reason := m.Cancels()
		k := key{fromServer, id}
		// Without a session, nothing tells whose call is meant when two have the id.
		call := c.claim(k, func(*Call) bool { return !c.shared || len(c.waiting[k]) == 1 })
		if call == nil && fromServer {
			call = c.claim(key{false, id}, (*Call).Listens)
		}
		if call != nil {
			call.End(Failure(telemetry.Cancelled, string(telemetry.Cancelled), cmp.Or(reason, "the request was cancelled")))
		}
	}
}

// Claim takes a call out of waiting. It reports false if someone else has it.
func (c *Conversation) Claim(call *Call) bool {
	return c.claim(call.key, func(other *Call) bool { return other == call }) != nil
}

func (c *Conversation) claim(k key, fits func(*Call) bool) *Call {
	c.mu.Lock()
	defer c.mu.Unlock()
	calls := c.waiting[k]
	i := slices.IndexFunc(calls, fits)
	if i < 0 {
		return nil
	}
	call := calls[i]
	if len(calls) == 1 {
		delete(c.waiting, k)
	} else {
		c.waiting[k] = slices.Delete(calls, i, i+1)
	}
	return call
}

// Abandon ends the calls that began before a time and that no open exchange is waiting for.
func (c *Conversation) Abandon(before time.Time, reason string) {
	for _, call := range c.detached(func(call *Call) bool { return !call.Request.Time.After(before) }) {
		if c.Claim(call) {
			call.abandon(Failure(telemetry.TransportError, Closed, reason))
		}
	}
}

// Expects reports whether a client is waiting for a reply on a listening stream.
func (c *Conversation) Expects() bool {
	return len(c.detached(func(call *Call) bool { return !call.key.fromServer && call.end != nil && !call.Listens() })) > 0
}

func (c *Conversation) detached(fits func(*Call) bool) []*Call {
	c.mu.Lock()
	defer c.mu.Unlock()
	var found []*Call
	for _, calls := range c.waiting {
		for _, call := range calls {
			if call.home == nil && fits(call) {
				found = append(found, call)
			}
		}
	}
	return found
}

package pairing

import (
	"crypto/rand"
	"sync/atomic"

	"github.com/mcpcert/mcpcert/proxy/internal/jsonrpc"
	"github.com/mcpcert/mcpcert/telemetry"
)

// Call is a request that waits for its reply. Whoever claims it from its conversation must end it or give it back.
type Call struct {
	Request telemetry.Request
	RawID   []byte

	conversation *Conversation
	key          key
	home         *Exchange              // where its reply is due; nil if it may come anywhere
	end          func(*telemetry.Reply) // nil while it is suspended
	resumes      string
	ended        atomic.Bool
}

// Ids are per direction: each side numbers its own requests.
type key struct {
	fromServer bool
	id         jsonrpc.ID
}

// Exchange stands for one HTTP request with its response. Clients reuse ids, so a reply belongs first to a request
// of its own exchange.
type Exchange struct {
	// Listening is set for a stream that carries the replies of other exchanges.
	Listening bool
}

// Listens reports whether the request only holds a stream open, so that its end is no failure.
func (c *Call) Listens() bool { return c.Request.Method == jsonrpc.Listen }

// Ended reports whether the call is over.
func (c *Call) Ended() bool { return c.ended.Load() }

// End reports how the call ended. The reply becomes the call's own.
func (c *Call) End(reply *telemetry.Reply) {
	c.report(reply)
	c.forget()
}

// Suspend reports a leg of the call, and leaves the call waiting for its stream to be resumed.
func (c *Call) Suspend(reply *telemetry.Reply) {
	// The legs share a state, so that a fresh try with the same arguments is not taken for the resumption.
	c.resumes = "stream " + rand.Text()
	reply.State = c.resumes
	c.report(reply)
	c.end = nil
	c.Detach()
	c.GiveBack()
}

// Detach lets the call be answered on any stream of its conversation. It needs no claim.
func (c *Call) Detach() {
	c.conversation.mu.Lock()
	defer c.conversation.mu.Unlock()
	c.home = nil
}

// GiveBack lets a claimed call wait again.
func (c *Call) GiveBack() { c.conversation.wait(c) }

// abandon ends a call whose reply can no longer come. A suspended one has no further leg to report.
func (c *Call) abandon(reply *telemetry.Reply) {
	if c.end != nil {
		c.report(reply)
	}
	c.forget()
}

func (c *Call) report(reply *telemetry.Reply) {
	if reply.Peers == (telemetry.Peers{}) {
		reply.Peers = c.Request.Peers
	}
	if c.Listens() && (reply.Outcome == telemetry.Cancelled || reply.ErrorType == Closed) {
		*reply = telemetry.Reply{Time: reply.Time, Peers: reply.Peers, Outcome: telemetry.OK}
	}
	ledger := c.conversation.ledger
	ledger.conceal(c.Request.Route, reply)
	if c.end == nil {
		resumed := c.Request
		resumed.Time, resumed.State = reply.Time, c.resumes
		c.end = ledger.begin(&resumed)
	}
	ledger.end(c.end, reply)
}

func (c *Call) forget() {
	c.ended.Store(true)
	c.conversation.ledger.release(&c.Request)
}

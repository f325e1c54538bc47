package httptap

import (
	"errors"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/mcpcert/mcpcert/proxy/internal/pairing"
	"github.com/mcpcert/mcpcert/proxy/internal/relay"
	"github.com/mcpcert/mcpcert/telemetry"
)

const (
	// stateless is the revision from which closing a stream cancels its request, and no stream can be resumed.
	stateless = "2026-07-28"
	// cancelGrace is how long a cancellation may lag behind the closing of its request's stream.
	cancelGrace = 500 * time.Millisecond
)

// ending is what becomes of the calls that an exchange leaves unanswered.
type ending struct {
	reply      *telemetry.Reply
	detach     bool // the answer will come on another stream
	lost       bool // the stream ended early
	clientLeft bool
	settled    int // how many of the tap's calls have been dealt with
}

func statusFailure(head *http.Response, detail string) *telemetry.Reply {
	message := "HTTP " + head.Status
	if detail = strings.Join(strings.Fields(detail), " "); detail != "" {
		message += ": " + detail
	}
	return pairing.Failure(telemetry.TransportError, strconv.Itoa(head.StatusCode), message)
}

func leg(kind telemetry.LegKind, failure *telemetry.Reply) *telemetry.Reply {
	goesOn := *failure
	goesOn.Outcome, goesOn.Leg = telemetry.Continued, kind
	return &goesOn
}

// endingByHead knows the responses that a client acts on without reading their body.
func endingByHead(head *http.Response) ending {
	switch status := head.StatusCode; {
	case status/100 == 3 && first(head.Header, "Location") != "":
		return ending{reply: leg(telemetry.LegRedirect, statusFailure(head, ""))}
	case (status == http.StatusUnauthorized || status == http.StatusForbidden) && first(head.Header, "Www-Authenticate") != "":
		return ending{reply: leg(telemetry.LegChallenge, statusFailure(head, ""))}
	}
	return ending{}
}

func (r *responseSide) endingByBody(err error) ending {
	switch status := r.head.StatusCode; {
	case r.stray != nil:
		return ending{reply: r.stray}
	case status == http.StatusUnauthorized:
		return ending{reply: leg(telemetry.LegChallenge, statusFailure(r.head, string(r.excerpt)))}
	case status >= http.StatusMultipleChoices:
		return ending{reply: statusFailure(r.head, string(r.excerpt))}
	case r.accepted():
		return ending{detach: true}
	case err != nil:
		return endingByError(err)
	case r.unreadable:
		return ending{reply: &telemetry.Reply{Outcome: telemetry.Unknown, Error: "the reply could not be read"}}
	}
	return ending{reply: noAnswer, lost: r.stream}
}

var noAnswer = pairing.Failure(telemetry.TransportError, pairing.Closed, "the response ended with no answer")

func endingByError(err error) ending {
	errorType := pairing.Closed
	if errors.Is(err, relay.ErrUnreachable) {
		errorType = "connection_failed"
	}
	return ending{
		reply: &telemetry.Reply{Outcome: telemetry.TransportError, ErrorType: errorType, Error: withoutAddresses(err)},
		lost:  true, clientLeft: errors.Is(err, relay.ErrClientGone),
	}
}

// withoutAddresses leaves out of a socket's error the ports that differ every time.
func withoutAddresses(err error) string {
	if socket, ok := errors.AsType[*net.OpError](err); ok && socket.Source != nil {
		return socket.Err.Error()
	}
	return err.Error()
}

// Fail ends the calls of an exchange that got no response.
func (t *Tap) Fail(err error) {
	t.replying.ending = endingByError(err)
	t.settle()
}

// settle applies the exchange's ending to each call that it has not been applied to.
func (t *Tap) settle() {
	e := &t.replying.ending
	t.mu.Lock()
	calls := t.calls[e.settled:]
	e.settled = len(t.calls)
	t.mu.Unlock()

	var now time.Time
	for _, call := range calls {
		if call.Ended() {
			continue
		}
		if now.IsZero() {
			now = time.Now()
		}
		if e.detach {
			call.Detach()
		} else {
			t.settleCall(call, *e.reply, now)
		}
	}
}

func (t *Tap) settleCall(call *pairing.Call, reply telemetry.Reply, now time.Time) {
	e := &t.replying.ending
	reply.Time = now
	modern := call.Request.Peers.Protocol >= stateless
	resumable := e.lost && !modern && t.replying.resumable
	if e.clientLeft && modern {
		reply.Outcome, reply.ErrorType = telemetry.Cancelled, string(telemetry.Cancelled)
	} else if e.clientLeft && !resumable {
		for !call.Ended() && time.Since(now) < cancelGrace {
			time.Sleep(10 * time.Millisecond)
		}
	}
	switch {
	case !t.session.Claim(call):
	case resumable:
		call.Suspend(leg(telemetry.LegStream, &reply))
	default:
		call.End(&reply)
	}
}

package httptap

import (
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/mcpcert/mcpcert/proxy/internal/jsonrpc"
	"github.com/mcpcert/mcpcert/proxy/internal/pairing"
	"github.com/mcpcert/mcpcert/proxy/internal/relay"
	"github.com/mcpcert/mcpcert/proxy/internal/sse"
	"github.com/mcpcert/mcpcert/telemetry"
)

// maxExcerpt is how much is kept of an error page, or of an event that may name an endpoint.
const maxExcerpt = 2 << 10

// responseSide reads what the server sends.
type responseSide struct {
	tap      *Tap
	messages *pairing.Reader
	plain    func([]byte)
	responseState
}

type responseState struct {
	body
	head    *http.Response
	stream  bool
	excerpt []byte
	// answers are those of the current event, which count once it has ended.
	answers []answer
	// stray is an error that names no request, as when the server could not read one.
	stray      *telemetry.Reply
	resumable  bool // an event bore an id
	answered   bool // a plain body has answered a call
	unreadable bool
	legacy     bool // this is the stream of a legacy session
	ending     ending
}

type answer struct {
	call  *pairing.Call
	reply *telemetry.Reply
}

func (r *responseSide) init(t *Tap) {
	r.tap, r.messages, r.plain = t, t.sessions.ledger.NewReader(r.onMessage), r.Data
}

func (r *responseSide) reset() { r.responseState = responseState{} }

// Response is told the head of the response as the client will get it, and returns the tap for its body.
func (t *Tap) Response(head *http.Response) relay.Tap {
	r := &t.replying
	r.head, r.stream = head, IsEventStream(head.Header)
	t.home.Listening = r.stream && t.request.Method == http.MethodGet
	if r.ending = endingByHead(head); r.ending.reply != nil {
		t.settle()
		return r
	}
	if r.stream {
		r.open(head.Header, sse.NewParser(r).Write)
	} else if t.request.Method == http.MethodPost {
		r.open(head.Header, r.plain)
	}
	return r
}

// Data reads a piece of a plain body, or of an event's data.
func (r *responseSide) Data(piece []byte) {
	if r.head.StatusCode >= http.StatusBadRequest || r.tap.home.Listening && !r.legacy {
		r.excerpt = append(r.excerpt, piece[:min(len(piece), maxExcerpt-len(r.excerpt))]...)
	}
	r.messages.Write(piece)
}

// EndEvent ends the calls that an event has answered.
func (r *responseSide) EndEvent(name, id string) {
	r.resumable = r.resumable || id != ""
	read := r.messages.End()
	switch name {
	case "", "message":
		r.noteUnreadable(!read)
		r.deliver()
	case "endpoint":
		r.adoptEndpoint()
	}
	r.giveBack()
	r.excerpt = r.excerpt[:0]
}

func (r *responseSide) noteUnreadable(unreadable bool) {
	if unreadable {
		r.unreadable = true
		r.tap.sessions.ledger.Unreadable(r.tap.context.Route)
	}
}

func (r *responseSide) onMessage(m *jsonrpc.Message) {
	t := r.tap
	switch m.Kind {
	case jsonrpc.Request:
		context, cause := t.context, t.firstRequest()
		context.FromServer, context.Labels, context.Conversation = true, cause.Labels, cause.Conversation
		context.Traceparent, context.Baggage = cause.Traceparent, cause.Baggage
		t.session.Begin(m, context, nil)
	case jsonrpc.Notification:
		t.session.Notice(m, true)
	case jsonrpc.Reply:
		if call, reply := t.session.Answer(m, true, t.home); call != nil {
			r.answers = append(r.answers, answer{call, reply})
		} else if m.IsError() && (m.ID == "" || !r.stream) {
			r.stray = m.ReadReply(t.firstRequest())
		}
		// Some clients parse as they read, so the record cannot wait for the body's end.
		if !r.stream && m.Whole() {
			r.answered = r.answered || len(r.answers) > 0
			r.deliver()
		}
	}
}

func (r *responseSide) deliver() {
	for _, a := range r.answers {
		if id := sessionID(r.head.Header); id != "" && a.call.Request.Method == jsonrpc.Initialize {
			a.reply.Peers.Session = id
			opened := r.tap.sessions.join(sessionKey{route: a.call.Request.Route, id: id}, a.reply.Peers)
			opened.Learn(a.reply.Peers)
			r.tap.sessions.leave(opened)
		}
		a.call.End(a.reply)
	}
	r.answers = nil
}

// giveBack undoes answers that the client will not see as such.
func (r *responseSide) giveBack() {
	for _, a := range r.answers {
		a.call.GiveBack()
	}
	r.answers = nil
}

// adoptEndpoint makes the stream that of a legacy session, whose requests go to the URL that the event names.
func (r *responseSide) adoptEndpoint() {
	t := r.tap
	endpoint, err := t.request.URL.Parse(strings.TrimSpace(string(r.excerpt)))
	if err != nil || !t.home.Listening || r.legacy {
		return
	}
	key := sessionKey{route: t.context.Route, endpoint: endpointKey(endpoint)}
	t.sessions.leave(t.session)
	t.session, r.legacy = t.sessions.join(key, telemetry.Peers{Session: key.endpoint}), true
}

// endpointKey is the end of a URL, where a session is named: the last part of the path with the query, or the last two
// parts with none. What comes before may differ between the URL that a client is given and the one that arrives, where
// a gateway takes off a prefix.
func endpointKey(u *url.URL) string {
	path := strings.TrimSuffix(u.Path, "/")
	from := strings.LastIndexByte(path, '/')
	if u.RawQuery == "" && from > 0 {
		from = strings.LastIndexByte(path[:from], '/')
	}
	return path[from+1:] + "?" + u.RawQuery
}

// End settles the exchange's calls that the body did not answer.
func (r *responseSide) End(err error) {
	t := r.tap
	if r.sink != nil {
		// A client that closes a stream which could not be decoded may well have had its answer.
		blind := r.gaveUp() && errors.Is(err, relay.ErrClientGone)
		undecoded := r.close()
		read := r.messages.End()
		succeeded := r.head.StatusCode < http.StatusMultipleChoices && !r.accepted()
		if blind {
			err = nil
		}
		r.noteUnreadable(err == nil && succeeded && (undecoded != nil || !read && !r.stream && t.waits()))
		if err == nil && !r.stream {
			r.deliver()
		}
		r.giveBack()
	}
	if r.answered && err != nil && !errors.Is(err, relay.ErrClientGone) {
		t.sessions.ledger.Doubt(t.context.Route, r.head.StatusCode,
			"a response broke off after its JSON: the call is on record as answered, but its client may have failed")
	}
	if r.ending.reply == nil {
		r.ending = r.endingByBody(err)
	}
	t.settle()

	switch {
	case r.legacy:
		t.sessions.end(t.session, "the session's stream ended before the answer came")
	case t.request.Method == http.MethodDelete && r.head.StatusCode < http.StatusMultipleChoices && t.session.key.id != "":
		t.sessions.end(t.session, "the client ended the session before the answer came")
	}
}

// accepted reports whether the response only acknowledges the request, whose answer will come on a stream.
func (r *responseSide) accepted() bool {
	return r.head.StatusCode == http.StatusAccepted ||
		r.head.StatusCode < http.StatusMultipleChoices && r.tap.session.key.endpoint != ""
}

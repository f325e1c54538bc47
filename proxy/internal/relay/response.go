package relay

import (
	"errors"
	"io"
	"net/http"
	"time"
)

// linger is how long the rest of a request is waited for, once it has been answered.
const linger = time.Second

// lastWrite is how long a refusal waits to learn whether the server took the end of its request.
const lastWrite = 200 * time.Millisecond

// readResponse passes on interim responses, and returns the final one.
func (x *Exchange) readResponse() (*http.Response, error) {
	upstream := x.upstream
	defer func() { upstream.headRoom = 0 }()
	for {
		upstream.headRoom = maxHead
		response, err := upstream.responses.read(upstream.link, x.Request)
		switch {
		case err != nil:
			return nil, upstream.whyNoHead()
		case response.StatusCode >= http.StatusOK:
			return response, nil
		case response.StatusCode == http.StatusSwitchingProtocols || response.StatusCode < http.StatusContinue:
			return nil, errors.New("the server left HTTP")
		case x.Request.ProtoAtLeast(1, 1):
			x.writeResponseHead(response)
			x.client.writeText("\r\n")
		}
	}
}

// whyNoHead stands in for the parser's errors, which quote what the server sent: a cookie, or the URL echoed.
func (l *upstreamLink) whyNoHead() error {
	switch {
	case l.headRoom < 0:
		return errHeadTooLarge
	case l.readErr != nil:
		return l.readErr
	}
	return errors.New("the server's response is not valid HTTP/1.1")
}

func (x *Exchange) writeResponseHead(response *http.Response) {
	x.client.writeText("HTTP/1.1 ", response.Status)
	if len(response.Status) == len("200") {
		x.client.writeText(" ")
	}
	x.client.writeText("\r\n")
	x.client.out = x.upstream.responses.known.appendFields(x.client.out, response.Header)
}

// Relay passes the response on, and returns once both taps have ended. A caller that has replaced the body must have
// set ContentLength, and the header of that name, to match.
func (x *Exchange) Relay(response *http.Response, tap Tap) {
	open := response.ContentLength < 0 && response.Body != http.NoBody
	chunked := open && x.Request.ProtoAtLeast(1, 1)
	x.writeResponseHead(response)
	if chunked {
		x.client.announceChunks(response.Trailer)
	}
	// A client that is refused may never send the rest, and the server may never read it.
	if response.StatusCode >= http.StatusMultipleChoices {
		x.closing = x.closing || x.bodyDue.Load() || !x.awaitBody(lastWrite)
	}
	x.endResponseHead()

	body := pieces{body: response.Body, length: response.ContentLength}
	defer body.release()
	if open {
		body.stream = x.upstream.link
	}
	whole := x.passResponseBody(&body, tap, chunked)
	if whole && chunked {
		x.client.endChunks(response.Trailer)
	}
	if x.flushClient() != nil || !whole {
		x.closing, response = true, nil
	}
	body.release() // before any wait for the rest of the request
	x.finish(response)
}

func (x *Exchange) passResponseBody(body *pieces, tap Tap, chunked bool) (whole bool) {
	midway := false // through a large message, as far as the size of the last piece tells
	body.admit = func() {
		if !midway && x.upstream.in.Buffered() >= bulky {
			x.server.crowd.awaitRoom()
		}
	}
	for {
		x.client.letGo()
		piece, err := body.next()
		if midway || len(piece) >= bulky {
			x.server.crowd.show(tap, piece)
		} else {
			tap.Write(piece)
		}
		midway = len(piece) >= bulky
		if errors.Is(err, io.EOF) {
			tap.End(nil)
		} else if err != nil {
			tap.End(x.explain(err))
		}
		if x.client.writePiece(piece, chunked); err != nil {
			return errors.Is(err, io.EOF)
		}
	}
}

// finish ends the exchange. The upstream connection is kept only if there is a response, which was read whole.
func (x *Exchange) finish(response *http.Response) {
	if response == nil && x.upstream != nil {
		x.upstream.cut()
	}
	if !x.awaitBody(linger) {
		x.interrupt(ErrClientGone)
	}
	x.watch.stop()
	x.bodyRead = nil
	upstream := x.swapUpstream(nil)
	x.closing = x.closing || x.explain(nil) != nil
	switch {
	case upstream == nil:
	case response == nil || response.Close || upstream.writeErr != nil || x.closing:
		upstream.cut()
	default:
		upstream.rest(response.Header)
		x.idle = append(x.idle, upstream)
	}
}

func (x *Exchange) awaitBody(wait time.Duration) (ended bool) {
	if x.bodyRead == nil {
		return true
	}
	select {
	case <-x.bodyRead:
		return true
	case <-time.After(wait):
		return false
	}
}

package relay

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"runtime"
	"slices"
)

// ErrUnreachable marks an upstream that no connection could be made to.
var ErrUnreachable = errors.New("cannot reach the server")

// throng is how many exchanges must be under way for the rate to matter more than one call's microseconds.
const throng = 4

// Outbound is where a request goes, and with which header.
type Outbound struct {
	To     *Upstream
	Target string
	Header http.Header // the request's own, or a changed clone
}

// Send passes the request on, and returns the head of the response, which must go to Relay. If it fails, the tap has
// seen all of the request that there is to see.
func (x *Exchange) Send(out Outbound, tap Tap) (*http.Response, error) {
	x.server.active.Add(1)
	defer x.server.active.Add(-1)
	send := x.sendWhole
	if length := x.Request.ContentLength; length < 0 || length > bufferSize || x.expectsContinue() {
		send = x.sendInPieces
	}
	err := send(out, tap)
	var response *http.Response
	if err == nil {
		response, err = x.readResponse()
	}
	if err == nil {
		return response, nil
	}
	err = x.explain(err)
	if x.bodyRead != nil {
		// The error that the client gets must bear the id of its request, which may come last.
		if l := x.swapUpstream(nil); l != nil {
			l.cut()
		}
		if x.expectsContinue() {
			x.client.writeText("HTTP/1.1 100 Continue\r\n\r\n")
			_ = x.client.flush()
		}
		<-x.bodyRead
	}
	x.finish(nil)
	return nil, err
}

func (x *Exchange) expectsContinue() bool {
	return x.Request.ContentLength != 0 && len(x.Request.Header["Expect"]) > 0
}

func (x *Exchange) sendWhole(out Outbound, tap Tap) error {
	var buffer []byte
	if length := x.Request.ContentLength; length > bulky {
		buffer = make([]byte, length)
	} else {
		small := smallBuffers.Get().(*[bulky]byte)
		defer smallBuffers.Put(small)
		buffer = small[:length]
	}
	n, err := io.ReadFull(x.Request.Body, buffer)
	tap.Write(buffer[:n])
	tap.End(err)
	if err != nil {
		x.interrupt(ErrClientGone)
		return err
	}
	x.watch.startLater()
	if x.server.active.Load() >= throng {
		// The other exchanges that are ready catch up, and all then take each step one after another. That costs a fifth
		// less, since an exchange's code does not fit the processor's caches together with the kernel's.
		runtime.Gosched()
	}
	upstream, err := x.connect(out)
	if err != nil {
		return err
	}
	upstream.write(buffer[:n])
	// A server that refuses a request may close before it has all of it; its answer is still to be read.
	_ = upstream.flush()
	return nil
}

// sendInPieces passes the body on while the response is read, since a server may answer before it has read it all.
func (x *Exchange) sendInPieces(out Outbound, tap Tap) error {
	to := &link{writeErr: ErrUnreachable}
	upstream, err := x.connect(out)
	if err == nil {
		to = upstream.link
	}
	request, bodyRead := x.Request, make(chan struct{})
	x.bodyRead = bodyRead
	x.bodyDue.Store(true)
	x.watch.startAfter(func() {
		defer close(bodyRead)
		if !x.passRequestBody(to, request, tap) {
			x.interrupt(ErrClientGone)
		}
	})
	return err
}

// passRequestBody reads the body to its end even if the upstream stops listening, and reports whether it was whole.
func (x *Exchange) passRequestBody(to *link, request *http.Request, tap Tap) bool {
	chunked := request.ContentLength < 0
	body := pieces{body: request.Body, length: request.ContentLength}
	defer body.release()
	for {
		_ = to.flush()
		piece, err := body.next()
		tap.Write(piece)
		if err == nil {
			to.writePiece(piece, chunked)
			continue
		}
		if !errors.Is(err, io.EOF) {
			tap.End(err)
			return false
		}
		tap.End(nil)
		x.bodyDue.Store(false) // before the server has the end, and can answer it
		if to.writePiece(piece, chunked); chunked {
			to.endChunks(request.Trailer)
		}
		_ = to.flush()
		return true
	}
}

// connect finds a connection to the upstream, and gathers the request's head on it.
func (x *Exchange) connect(out Outbound) (*upstreamLink, error) {
	upstream := x.takeIdle(out.To)
	if upstream == nil {
		conn, err := out.To.dial(x.server.life)
		if err != nil {
			return nil, fmt.Errorf("%w: %w", ErrUnreachable, err)
		}
		upstream = newUpstreamLink(out.To, conn)
		// Whatever has come goes out before the proxy waits for more, and no sooner.
		upstream.beforeRead = x.flushClient
	}
	x.swapUpstream(upstream)

	upstream.writeText(x.Request.Method, " ", out.Target, " HTTP/1.1\r\nHost: ", out.To.host, "\r\n")
	upstream.out = x.requests.known.appendFields(upstream.out, out.Header)
	if x.Request.ContentLength < 0 {
		upstream.announceChunks(x.Request.Trailer)
	}
	upstream.writeText("\r\n")
	return upstream, nil
}

func (x *Exchange) takeIdle(to *Upstream) *upstreamLink {
	at := slices.IndexFunc(x.idle, func(l *upstreamLink) bool { return l.to == to })
	if at < 0 {
		return nil
	}
	upstream := x.idle[at]
	if x.idle = slices.Delete(x.idle, at, at+1); !upstream.usable() {
		upstream.cut()
		return nil
	}
	return upstream
}

func (x *Exchange) flushClient() error {
	err := x.client.flush()
	if err != nil {
		x.interrupt(ErrClientGone)
	}
	return err
}

package relay

import (
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/net/http/httpguts"
)

// Exchange is the current request of one client's connection, and the way to answer it.
type Exchange struct {
	Request  *http.Request // its header must not be changed in place
	ClientIP string
	Secure   bool // the client speaks TLS
	// Memo is the handler's. It is kept for as long as the requests' heads differ only in the length of the body.
	Memo any

	server   *Server
	client   *link
	requests requestReader
	idle     []*upstreamLink // one at most to each upstream
	closing  bool            // the client's connection ends with this exchange
	// bodyRead is closed once the request's body has ended. It is nil unless a goroutine is passing the body on.
	bodyRead chan struct{}
	bodyDue  atomic.Bool // the client has not sent all of it
	watch    watch

	mu       sync.Mutex
	upstream *upstreamLink
	cause    error
}

func newExchange(s *Server, conn net.Conn) *Exchange {
	x := &Exchange{server: s, client: newLink(conn)}
	x.ClientIP, _, _ = net.SplitHostPort(conn.RemoteAddr().String())
	_, x.Secure = conn.(*tls.Conn)
	x.watch.init(x)
	x.client.beforeRead = func() error {
		// Most heads arrive whole, and need no deadline.
		if x.client.headRoom == 0 || x.client.timed {
			return nil
		}
		x.client.timed = true
		return conn.SetReadDeadline(time.Now().Add(headTimeout))
	}
	return x
}

// next reads a request's head, and reports whether there is one to handle.
func (x *Exchange) next() bool {
	client := x.client
	if x.Request = nil; x.requests.known.header == nil {
		x.Memo = nil // it may hold a part of a large head
	}
	if client.awaitRequest() != nil {
		return false
	}
	client.headRoom = maxHead
	request, err := x.requests.read(client)
	if x.requests.known.again == nil {
		x.Memo = nil
	}
	tooLarge := client.headRoom < 0
	client.headRoom = 0
	if client.timed {
		client.timed = false
		_ = client.conn.SetReadDeadline(time.Time{})
	}
	switch {
	case err != nil && tooLarge:
		x.Refuse(http.StatusRequestHeaderFieldsTooLarge, errHeadTooLarge.Error())
	case err != nil:
		x.Refuse(http.StatusBadRequest, errMalformed.Error())
	case request.Method == http.MethodConnect:
		x.Refuse(http.StatusMethodNotAllowed, "this is not a forward proxy: use its address as the server's URL")
	default:
		x.Request, x.closing = request, request.Close || !request.ProtoAtLeast(1, 1)
		return true
	}
	return false
}

// wellFormed makes the checks that net/http leaves to its server. With "Content-Length : 5" let through, a gateway in
// front might take for a body what is here the next request.
func wellFormed(request *http.Request) bool {
	for name := range request.Header {
		if !httpguts.ValidHeaderFieldName(name) {
			return false
		}
	}
	return request.ProtoMajor == 1 && httpguts.ValidHostHeader(request.Host)
}

// Target returns the request's path and query as the client wrote them.
func (x *Exchange) Target() string {
	if strings.HasPrefix(x.Request.RequestURI, "/") {
		return x.Request.RequestURI
	}
	return x.Request.URL.RequestURI()
}

// Refuse answers a request that was not sent on, and ends the connection.
func (x *Exchange) Refuse(status int, reason string) {
	x.closing = true
	x.Reply(status, "text/plain; charset=utf-8", []byte("mcpcert: "+reason+"\n"))
	// Closing with the request unread would reset the connection, and the answer might be lost.
	if half, ok := x.client.conn.(interface{ CloseWrite() error }); ok && half.CloseWrite() == nil {
		_ = x.client.conn.SetReadDeadline(time.Now().Add(linger))
		_, _ = io.Copy(io.Discard, x.client.conn)
	}
}

// Reply gives the client an answer of the proxy's own, after Send has failed.
func (x *Exchange) Reply(status int, contentType string, body []byte) {
	x.client.writeText("HTTP/1.1 ", strconv.Itoa(status), " ", http.StatusText(status), "\r\nContent-Type: ", contentType,
		"\r\nX-Content-Type-Options: nosniff\r\nContent-Length: ", strconv.Itoa(len(body)), "\r\n")
	x.endResponseHead()
	if x.Request == nil || x.Request.Method != http.MethodHead {
		x.client.write(body)
	}
	x.closing = x.client.flush() != nil || x.closing
}

func (x *Exchange) endResponseHead() {
	if x.closing = x.closing || x.server.draining.Load(); x.closing {
		x.client.writeText("Connection: close\r\n")
	}
	x.client.writeText("\r\n")
}

// interrupt makes whatever waits for the upstream fail, and keeps the first cause.
func (x *Exchange) interrupt(cause error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.cause == nil {
		x.cause = cause
	}
	if x.upstream != nil {
		x.upstream.cut()
	}
}

// explain returns the interruption that lies behind err, if there was one, and otherwise err.
func (x *Exchange) explain(err error) error {
	x.mu.Lock()
	defer x.mu.Unlock()
	switch {
	case x.cause != nil:
		return x.cause
	case x.server.life.Err() != nil:
		return ErrShutdown
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New("the server closed the connection")
	}
	return err
}

// swapUpstream sets the connection that an interruption cuts, and returns the one before.
func (x *Exchange) swapUpstream(l *upstreamLink) *upstreamLink {
	x.mu.Lock()
	defer x.mu.Unlock()
	before := x.upstream
	if x.upstream = l; l != nil && x.cause != nil {
		l.cut()
	}
	return before
}

func (x *Exchange) close() {
	x.interrupt(ErrClientGone)
	_ = x.client.conn.Close()
	for _, l := range x.idle {
		l.cut()
	}
}

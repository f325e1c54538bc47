// Package relay passes HTTP/1.1 exchanges between clients and upstreams, and shows their bodies to taps on the way.
//
// net/http parses every new head, but neither its server nor its transport is used: between them they hand each
// exchange across four goroutines, which costs more than all of the recording. Here one goroutine serves a client's
// connection, and that connection has upstream connections of its own, as it would with no proxy.
package relay

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"
)

// Why an exchange was cut short, other than by its upstream.
var (
	ErrClientGone = errors.New("the client closed the connection")
	ErrShutdown   = errors.New("the proxy shut down")
)

// Server accepts clients' connections.
type Server struct {
	handle   func(*Exchange)
	log      *slog.Logger
	draining atomic.Bool
	crowd    *crowd
	active   atomic.Int64 // exchanges that have no response yet

	life context.Context
	end  context.CancelFunc
	all  sync.WaitGroup
}

// NewServer returns a server that calls handle for each request. The handler must answer, by Reply or by Relay.
func NewServer(handle func(*Exchange), log *slog.Logger) *Server {
	s := &Server{handle: handle, log: log, crowd: newCrowd()}
	s.life, s.end = context.WithCancel(context.Background())
	return s
}

// Accept serves the connections of a listener, and returns when it is closed. From then on, each connection ends
// after its next response.
func (s *Server) Accept(listener net.Listener) {
	defer s.draining.Store(true)
	for {
		conn, err := listener.Accept()
		switch {
		case err == nil:
			s.all.Go(func() { s.serve(conn) })
		case errors.Is(err, net.ErrClosed):
			return
		default:
			// Out of descriptors, most likely, until some connection ends.
			s.log.Warn("cannot accept a connection", "error", err)
			time.Sleep(250 * time.Millisecond)
		}
	}
}

// Close cuts every connection, and waits for the handlers. Accept must have returned.
func (s *Server) Close() {
	s.end()
	s.all.Wait()
}

func (s *Server) serve(conn net.Conn) {
	x := newExchange(s, conn)
	defer x.close()
	defer context.AfterFunc(s.life, func() {
		x.interrupt(ErrShutdown)
		x.client.cut()
	})()
	defer func() {
		if cause := recover(); cause != nil {
			s.log.Error("a connection was dropped by a fault in mcpcert", "panic", cause, "stack", string(debug.Stack()))
		}
	}()
	_ = conn.SetReadDeadline(time.Now().Add(headTimeout))
	x.client.timed = true
	for x.next() {
		s.handle(x)
		if x.closing {
			return
		}
	}
}

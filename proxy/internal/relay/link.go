package relay

import (
	"bufio"
	"crypto/tls"
	"errors"
	"net"
	"os"
	"time"
)

const (
	// maxHead is the most bytes that a request or a response may have before its body.
	maxHead = 1 << 20
	// headTimeout is how long a client may take over a request's head, once it has begun.
	headTimeout = 2 * time.Minute
	// gathered is how much output is collected to go out in one write.
	gathered = 8 << 10
)

var (
	errHeadTooLarge = errors.New("the headers are over 1 MB")
	errWouldWait    = errors.New("nothing more has come yet")
	errMalformed    = errors.New("this is not a valid HTTP/1.1 request")
)

// link is one connection, to either side. One goroutine may read it while another writes.
type link struct {
	conn net.Conn
	wire wire

	in       *bufio.Reader
	headRoom int  // what is left of maxHead; 0 when no head is being read
	timed    bool // a read deadline is set
	reads    int  // of the socket, so far
	flowing  bool // the last read filled its buffer
	readErr  error
	// giveUpAt, unless it is zero, is when a read fails with errWouldWait. It may then be made again.
	giveUpAt time.Time
	// beforeRead runs before each read of the socket that may block.
	beforeRead func() error

	out      []byte
	large    []byte // the caller's bytes, which go out in the midst of out
	largeAt  int
	writeErr error
}

func newLink(conn net.Conn) *link {
	l := &link{conn: conn, wire: quicken(conn)}
	l.in = bufio.NewReader(l)
	return l
}

func (l *link) Read(p []byte) (int, error) {
	if l.headRoom < 0 {
		return 0, errHeadTooLarge
	}
	var (
		n   int
		err error
	)
	if l.flowing {
		n, err = l.wire.readReady(p)
	}
	if n == 0 && err == nil {
		n, err = l.awaitBytes(p)
	}
	l.reads, l.flowing = l.reads+1, n == len(p)
	if l.readErr = err; l.headRoom > 0 {
		if l.headRoom -= n; l.headRoom == 0 {
			l.headRoom = -1
		}
	}
	return n, err
}

func (l *link) awaitBytes(p []byte) (int, error) {
	if !l.giveUpAt.IsZero() {
		return l.awaitBriefly(p)
	}
	if l.beforeRead != nil {
		if err := l.beforeRead(); err != nil {
			return 0, err
		}
	}
	return l.wire.Read(p)
}

func (l *link) awaitBriefly(p []byte) (int, error) {
	if time.Until(l.giveUpAt) <= 0 {
		return 0, errWouldWait
	}
	_ = l.conn.SetReadDeadline(l.giveUpAt)
	n, err := l.wire.Read(p)
	if _ = l.conn.SetReadDeadline(time.Time{}); errors.Is(err, os.ErrDeadlineExceeded) {
		err = errWouldWait
	}
	return n, err
}

// awaitRequest waits for a request's first byte, past the empty line that some clients send after a body.
func (l *link) awaitRequest() error {
	for {
		first, err := l.in.Peek(1)
		if err != nil || first[0] != '\r' && first[0] != '\n' {
			return err
		}
		_, _ = l.in.Discard(1)
	}
}

// write adds p to what the next flush sends, which also reports any error. It must be followed by flush or letGo before
// p changes, and before the next write.
func (l *link) write(p []byte) {
	if len(l.out)+len(p) <= gathered {
		l.out = append(l.out, p...)
	} else {
		l.large, l.largeAt = p, len(l.out)
	}
}

// letGo flushes if bytes were written that are too many to have been copied.
func (l *link) letGo() {
	if l.large != nil {
		_ = l.flush()
	}
}

func (l *link) writeText(parts ...string) {
	for _, part := range parts {
		l.out = append(l.out, part...)
	}
}

func (l *link) flush() error {
	if len(l.out)+len(l.large) > 0 && l.writeErr == nil {
		l.writeErr = l.wire.write(parts{l.out[:l.largeAt], l.large, l.out[l.largeAt:]})
	}
	l.large, l.largeAt = nil, 0
	if l.out = l.out[:0]; cap(l.out) > 2*gathered {
		l.out = nil
	}
	return l.writeErr
}

// socket returns the connection beneath any TLS.
func (l *link) socket() net.Conn {
	conn := l.conn
	for {
		secure, ok := conn.(*tls.Conn)
		if !ok {
			return conn
		}
		conn = secure.NetConn()
	}
}

// cut closes the connection at once, where TLS would first wait to say goodbye.
func (l *link) cut() { _ = l.socket().Close() }

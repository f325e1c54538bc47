package host

import (
	"context"
	"io"
	"sync"
	"time"

	"github.com/mcpcert/mcpcert/certify/runner/internal/curveball"
	"github.com/mcpcert/mcpcert/certify/runner/internal/rpc"
)

const listChanged = `{"jsonrpc":"2.0","method":"notifications/tools/list_changed"}` + "\n"

// Link is one connection's use of a process. To its client it is the server's stdin and stdout, but the server lives
// on when they are closed.
type Link struct {
	In  io.WriteCloser
	Out io.ReadCloser

	process *Process
	faults  curveball.Server
	replies *io.PipeWriter
	rejoins bool // an earlier link has shaken hands
	cut     context.CancelFunc
	done    chan struct{}

	mu      sync.Mutex
	waiting map[rpc.ID]string // the method of each open request
	leaving bool              // the client has no more to say
}

// Link lends the process to a connection, until the client has had its answers and left, or ctx ends.
func (p *Process) Link(ctx context.Context, faults curveball.Server) *Link {
	requests, in := io.Pipe()
	out, replies := io.Pipe()
	l := &Link{
		In: in, Out: out, process: p, faults: faults, replies: replies, rejoins: p.Ready(),
		done: make(chan struct{}), waiting: map[rpc.ID]string{},
	}
	ctx, l.cut = context.WithCancel(ctx)
	p.listen(l.fromServer)
	go func() {
		eachLine(requests, func(line []byte) { l.fromClient(ctx, line) })
		l.settle("", true)
	}()
	go func() {
		defer close(l.done)
		select {
		case <-ctx.Done():
		case <-p.exited:
			l.cut()
		}
		p.listen(nil)
		_, _ = replies.Close(), requests.Close()
	}()
	return l
}

// Close ends the link, and returns once the process is free for another.
func (l *Link) Close() {
	l.cut()
	<-l.done
}

func (l *Link) fromClient(ctx context.Context, line []byte) {
	p := l.process
	m, _ := rpc.Read(line)
	switch {
	case l.rejoins && m.Method == rpc.Initialized:
		return
	case l.rejoins && m.Method == rpc.Initialize && l.welcomeAgain(m.ID):
		return
	case m.Method == rpc.Cancelled:
		l.settle(m.Params.RequestID, false)
	case m.IsRequest() && m.Method != rpc.Listen: // which is never answered
		l.mu.Lock()
		l.waiting[m.ID] = m.Method
		l.mu.Unlock()
	}
	if m.Stateless() {
		p.mu.Lock()
		p.meta = m.Params.Meta
		p.mu.Unlock()
	}
	switch throw := l.faults.Meet(&m); {
	case throw.Reply != nil:
		if throw.Vanished && !m.Stateless() {
			_, _ = io.WriteString(l.replies, listChanged)
		}
		_, _ = l.replies.Write(throw.Reply)
		l.settle(m.ID, false)
	case throw.Delay > 0:
		go l.sendLate(ctx, m.ID, line, throw.Delay)
	default:
		p.send(line)
	}
}

// welcomeAgain answers a second handshake as the server did the first, since some servers refuse one.
func (l *Link) welcomeAgain(id rpc.ID) bool {
	l.process.mu.Lock()
	welcome := l.process.welcome
	l.process.mu.Unlock()
	if welcome != nil {
		_, _ = l.replies.Write(rpc.Result(id, welcome))
	}
	return welcome != nil
}

func (l *Link) sendLate(ctx context.Context, id rpc.ID, line []byte, delay time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(delay):
		if l.methodOf(id) != "" {
			l.process.send(line)
		}
	}
}

func (l *Link) fromServer(line []byte) {
	m, _ := rpc.Read(line)
	if m.IsReply() {
		defer l.settle(m.ID, false)
		switch l.methodOf(m.ID) {
		case rpc.ListTools:
			line = l.faults.HideVanished(line)
		case rpc.Initialize:
			l.process.mu.Lock()
			l.process.welcome, l.process.meta = m.Result, nil
			l.process.mu.Unlock()
		}
	}
	_, _ = l.replies.Write(line)
}

func (l *Link) methodOf(id rpc.ID) string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.waiting[id]
}

// settle closes a request, and the link once a client that is leaving waits for nothing more.
func (l *Link) settle(id rpc.ID, leaving bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.waiting, id)
	if l.leaving = l.leaving || leaving; l.leaving && len(l.waiting) == 0 {
		l.cut()
	}
}

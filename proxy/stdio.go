package proxy

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mcpcert/mcpcert/internal/timeslice"
	"github.com/mcpcert/mcpcert/proxy/internal/child"
	"github.com/mcpcert/mcpcert/proxy/internal/jsonrpc"
	"github.com/mcpcert/mcpcert/proxy/internal/pairing"
	"github.com/mcpcert/mcpcert/telemetry"
)

// Stdio starts a server and stands between it and a client. The server gets the proxy's signals, and neither it nor
// anything that it started outlives the proxy.
type Stdio struct {
	Options
	// Name is what to call the server. Empty means the name that it gives itself.
	Name    string
	Command []string
	// The client's ends. Stdin and Stdout are closed, if they can be, when the server closes its own.
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// Run relays until the server has exited, and returns how it did.
func (s *Stdio) Run() (*os.ProcessState, error) {
	if len(s.Command) == 0 {
		return nil, errors.New("no command to start")
	}
	route := &telemetry.Route{
		Name:      s.Name,
		Default:   strings.TrimSuffix(filepath.Base(s.Command[0]), ".exe"),
		Identity:  identity(append([]string{s.Name}, s.Command...)...),
		Transport: "pipe",
		Started:   time.Now(),
	}
	server, err := child.Start(s.Command, s.Stderr)
	if err != nil {
		return nil, err
	}
	relay := newStdioRelay(s.ledger(), route)

	go func() {
		relay.pump(server.Stdin, s.Stdin, false)
		server.StopOnceAlone(s.Stdout)
	}()
	drained := make(chan struct{})
	go func() {
		defer close(drained)
		relay.pump(s.Stdout, server.Stdout, true)
	}()

	state, err := server.Wait(drained)
	relay.awaitOutput(drained)
	relay.close("the server exited before it answered")
	return state, err
}

type stdioRelay struct {
	ledger       *pairing.Ledger
	route        *telemetry.Route
	conversation *pairing.Conversation

	// reading is held while a chunk is read along, so that nothing is reported once Run has returned.
	reading sync.RWMutex
	closed  bool
	// outputSteps is odd while the server's output is being passed on, and even while the relay waits for more.
	outputSteps atomic.Int64
	outputEnded atomic.Bool
}

func newStdioRelay(ledger *pairing.Ledger, route *telemetry.Route) *stdioRelay {
	return &stdioRelay{ledger: ledger, route: route, conversation: ledger.NewConversation(route, telemetry.Peers{})}
}

// pump copies one direction, and then closes both of its ends, so that each side sees what the other did.
func (r *stdioRelay) pump(to io.Writer, from io.Reader, fromServer bool) {
	ended := false
	messages := r.ledger.NewReader(func(m *jsonrpc.Message) {
		// A reply that its writer died in is no answer: the call has failed.
		if m.Whole() || m.Kind != jsonrpc.Reply || !ended {
			r.onMessage(m, fromServer)
		}
	})
	buffer := make([]byte, 64<<10)
	for slice := new(timeslice.Slice); ; slice.Renew() {
		n, err := from.Read(buffer)
		if fromServer {
			r.outputSteps.Add(1)
		}
		ended = err != nil
		r.readAlong(messages, buffer[:n], ended)
		if n > 0 {
			_, writeErr := to.Write(buffer[:n])
			err = errors.Join(err, writeErr)
		}
		if err != nil {
			break
		}
		if fromServer {
			r.outputSteps.Add(1)
		}
	}
	if fromServer {
		r.outputEnded.Store(true)
		r.conversation.Abandon(time.Now(), "the server went away before it answered")
	}
	for _, end := range []any{to, from} {
		if closer, ok := end.(io.Closer); ok {
			_ = closer.Close()
		}
	}
}

func (r *stdioRelay) readAlong(messages *pairing.Reader, chunk []byte, last bool) {
	r.reading.RLock()
	defer r.reading.RUnlock()
	for more := !r.closed; more; {
		var line []byte
		line, chunk, more = bytes.Cut(chunk, []byte{'\n'})
		messages.Write(line)
		if (more || last) && !messages.End() {
			r.ledger.Unreadable(r.route)
		}
	}
}

func (r *stdioRelay) onMessage(m *jsonrpc.Message, fromServer bool) {
	switch m.Kind {
	case jsonrpc.Request:
		r.conversation.Begin(m, telemetry.Request{FromServer: fromServer}, nil)
		if r.outputEnded.Load() {
			r.conversation.Abandon(time.Now(), "the server had gone away")
		}
	case jsonrpc.Notification:
		r.conversation.Notice(m, fromServer)
	case jsonrpc.Reply:
		if call, reply := r.conversation.Answer(m, fromServer, nil); call != nil {
			call.End(reply)
		}
	}
}

// awaitOutput waits until all that an exited server wrote has reached the client. A daemon that the server left
// behind may hold the pipe open for ever, so an empty pipe counts as the end too.
func (r *stdioRelay) awaitOutput(drained <-chan struct{}) {
	const quiet = 250 * time.Millisecond
	for {
		before := r.outputSteps.Load()
		select {
		case <-drained:
			return
		case <-time.After(quiet):
			if before%2 == 0 && r.outputSteps.Load() == before {
				return
			}
		}
	}
}

func (r *stdioRelay) close(reason string) {
	r.reading.Lock()
	defer r.reading.Unlock()
	r.closed = true
	r.conversation.Abandon(time.Now(), reason)
}

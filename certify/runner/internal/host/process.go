// Package host keeps the stdio servers of a trial, and lends them to the agent's connections.
package host

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"time"

	"github.com/mcpcert/mcpcert/certify/runner/internal/rpc"
	"github.com/mcpcert/mcpcert/internal/family"
	"github.com/mcpcert/mcpcert/internal/mcpclient"
)

// A server gets exitGrace to leave once its stdin is closed, and then termGrace after SIGTERM. A container's client
// needs the second: killed, it would leave the container running.
const (
	exitGrace = time.Second
	termGrace = 5 * time.Second
)

// Process is a running server. It has one listener at a time.
type Process struct {
	Started time.Time

	stdin  io.WriteCloser
	end    func()
	exited chan struct{} // its output has ended

	writing sync.Mutex

	mu       sync.Mutex
	listener func(line []byte)
	welcome  json.RawMessage // its result of initialize
	meta     json.RawMessage // of the last request, in a revision with no handshake
	calls    int
}

// Start starts a server's command.
func Start(server mcpclient.Server) (*Process, error) {
	cmd := exec.Command(server.Command[0], server.Command[1:]...)
	cmd.Dir, cmd.Env = server.Dir, os.Environ()
	for name, value := range server.Env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	// A pipe of our own, since Wait would close the command's before all of it was read.
	stdout, theirs, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	cmd.Stdout = theirs
	started := time.Now()
	all, err := family.Start(cmd)
	if err != nil {
		return nil, errors.Join(err, stdout.Close())
	}
	left := make(chan struct{})
	go func() {
		defer close(left)
		_ = cmd.Wait()
		all.End(termGrace) // what it leaves behind could hold its output open
	}()
	return newProcess(started, stdin, stdout, func() {
		select {
		case <-left:
		case <-time.After(exitGrace):
			all.End(termGrace)
			<-left
		}
		_ = stdout.Close()
	}), nil
}

// Serve runs a server inside this process. Answer returns the reply to a message, or nil.
func Serve(answer func(message []byte) []byte) *Process {
	requests, stdin := io.Pipe()
	stdout, replies := io.Pipe()
	go func() {
		defer replies.Close()
		eachLine(requests, func(line []byte) { _, _ = replies.Write(answer(line)) })
	}()
	return newProcess(time.Time{}, stdin, stdout, func() { _ = stdout.Close() })
}

func newProcess(started time.Time, stdin io.WriteCloser, stdout io.Reader, end func()) *Process {
	p := &Process{Started: started, stdin: stdin, end: end, exited: make(chan struct{})}
	go func() {
		defer close(p.exited)
		eachLine(stdout, func(line []byte) {
			p.mu.Lock()
			listener := p.listener
			p.mu.Unlock()
			if listener != nil {
				listener(line)
			}
		})
	}()
	return p
}

func eachLine(from io.Reader, take func(line []byte)) {
	for lines := bufio.NewReader(from); ; {
		line, err := lines.ReadBytes('\n')
		if len(line) > 0 {
			take(line)
		}
		if err != nil {
			return
		}
	}
}

// Stop ends the server with all that it started, and waits for that.
func (p *Process) Stop() {
	_ = p.stdin.Close()
	p.end()
}

// Exited reports whether the server's output has ended.
func (p *Process) Exited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// Ready reports whether the server lives, and takes calls without a handshake first.
func (p *Process) Ready() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return !p.Exited() && (p.welcome != nil || p.meta != nil)
}

func (p *Process) listen(listener func(line []byte)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.listener = listener
}

// send needs no error: a server that takes no more has exited, or soon will.
func (p *Process) send(line []byte) {
	p.writing.Lock()
	defer p.writing.Unlock()
	_, _ = p.stdin.Write(line)
}

// Call calls a tool in the session that the agent has left, and returns the reply.
func (p *Process) Call(ctx context.Context, tool string, arguments json.RawMessage) (*rpc.Message, error) {
	p.mu.Lock()
	p.calls++
	id := rpc.ID(fmt.Sprintf(`"mcpcert-verify-%d"`, p.calls))
	params, err := json.Marshal(struct {
		Name      string          `json:"name"`
		Arguments json.RawMessage `json:"arguments"`
		Meta      json.RawMessage `json:"_meta,omitempty"`
	}{tool, arguments, p.meta})
	p.mu.Unlock()
	if err != nil {
		return nil, err
	}
	replies := make(chan *rpc.Message, 1)
	p.listen(func(line []byte) {
		if m, _ := rpc.Read(line); m.IsReply() && m.ID == id && len(replies) == 0 {
			replies <- &m
		}
	})
	defer p.listen(nil)
	go p.send(fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"method":"tools/call","params":%s}`+"\n", id, params))
	select {
	case reply := <-replies:
		return reply, nil
	case <-p.exited:
		return nil, errors.New("the server exited before it answered")
	case <-ctx.Done():
		return nil, errors.New("no answer came in time")
	}
}

package runner

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net"
	"os"
	"strings"
	"sync"

	"github.com/mcpcert/mcpcert/certify/runner/internal/agent"
	"github.com/mcpcert/mcpcert/certify/runner/internal/host"
	"github.com/mcpcert/mcpcert/internal/mcpclient"
	"github.com/mcpcert/mcpcert/proxy"
	"github.com/mcpcert/mcpcert/telemetry"
)

// stdioStand starts a server for each of the agent's connections, as a client would. The one that was left last lives on
// until the trial is over, for the verify calls.
type stdioStand struct {
	trial    *trial
	server   *Server
	ticket   string
	withdraw func()
	own      ownSession
	// reuse gives the next connection the server that was left: an agent that starts anew at each turn of a
	// conversation must find what it did in the last.
	reuse bool

	connections, stopping sync.WaitGroup

	mu   sync.Mutex
	left *started
}

// started is a server's process with its witness.
type started struct {
	*host.Process
	*witness
}

func (t *trial) openStdio(s *Server, reuse bool) *stdioStand {
	stand := &stdioStand{trial: t, server: s, reuse: reuse}
	reach := s.reach.InScratch(t.scratch)
	env := map[string]string{}
	for _, variable := range t.env() {
		name, value, _ := strings.Cut(variable, "=")
		env[name] = value
	}
	maps.Copy(env, reach.Env)
	reach.Env = env
	stand.own = ownSession{reach: reach, version: t.runner.options.Version}
	stand.ticket, stand.withdraw = t.runner.bridge.Offer(stand.serve)
	return stand
}

func (s *stdioStand) entry() agent.Server {
	labels := s.trial.record.labels
	env := map[string]string{TicketVariable: s.ticket}
	if root := os.Getenv("SystemRoot"); root != "" { // without it Windows gives a process no sockets
		env["SystemRoot"] = root
	}
	return agent.Server{
		Command: s.trial.runner.options.Program, Env: env,
		Args: []string{
			"proxy", "--server", s.server.Server,
			"--agent", labels.Agent, "--release", labels.Release, "--run", labels.Run, "--task", labels.Task,
		},
	}
}

func (s *stdioStand) serve(conn *net.TCPConn) {
	defer conn.Close()
	ctx := s.trial.ctx
	s.mu.Lock()
	if ctx.Err() != nil {
		s.mu.Unlock()
		return
	}
	s.connections.Add(1)
	defer s.connections.Done()
	server := s.left
	if s.reuse && server != nil && server.Ready() {
		s.left = nil
	} else {
		server = nil
	}
	s.mu.Unlock()

	if server == nil {
		var err error
		if server, err = s.start(); err != nil {
			s.trial.end(fmt.Errorf("starting the server %s: %w", s.server.Server, err))
			return
		}
	}
	link := server.Link(ctx, server.faults)
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	options := &s.trial.record.options
	relay := proxy.Streams{
		Options: proxy.Options{Recorder: server.witness, PayloadLimit: options.PayloadLimit, Log: options.Log},
		Route:   server.route, FromClient: keptOpen{conn}, ToClient: conn, FromServer: link.Out, ToServer: link.In,
	}
	relay.Run()
	link.Close()
	s.leave(server)
}

// keptOpen hides a connection's Close, since a client that has no more to say may still be listening.
type keptOpen struct{ conn net.Conn }

func (k keptOpen) Read(p []byte) (int, error) { return k.conn.Read(p) }

func (s *stdioStand) start() (*started, error) {
	var process *host.Process
	var err error
	if s.server.distractor != nil {
		process = host.Serve(s.server.answerAsDistractor)
	} else if process, err = host.Start(s.own.reach); err != nil {
		return nil, err
	}
	return &started{process, s.trial.newWitness(s.server, telemetry.Route{Transport: "pipe", Started: process.Started})}, nil
}

// leave keeps a server in place of the one that was left before.
func (s *stdioStand) leave(server *started) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if server != nil && s.left != nil && !server.Ready() { // a client may connect only to look
		server, s.left = s.left, server
	}
	if before := s.left; before != nil {
		before.recorder.Close()
		s.stopping.Go(before.Stop)
	}
	s.left = server
}

func (s *stdioStand) hangUp() {
	s.withdraw()
	s.mu.Lock()
	s.mu.Unlock() //nolint:staticcheck // a connection is by now either counted or refused
	s.connections.Wait()
}

func (s *stdioStand) call(ctx context.Context, tool string, arguments []byte) ([]byte, error) {
	switch {
	case s.left != nil && s.left.Exited():
		return nil, errors.New("the server exited during the trial, and what it held in memory went with it")
	case s.left == nil || !s.left.Ready():
		return s.own.call(ctx, tool, arguments)
	}
	reply, err := s.left.Process.Call(ctx, tool, arguments)
	switch {
	case err != nil:
		return nil, err
	case reply.Result != nil:
		return reply.Result, nil
	}
	refusal := new(mcpclient.RPCError)
	_ = json.Unmarshal(reply.Error, refusal) // whatever it holds, it is a refusal
	return nil, refusal
}

func (s *stdioStand) close() {
	s.hangUp()
	s.leave(nil)
	s.own.close()
	s.stopping.Wait()
}

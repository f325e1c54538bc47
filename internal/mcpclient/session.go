package mcpclient

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"

	"github.com/mcpcert/mcpcert/telemetry/redact"
)

// Session is an open connection to a server.
type Session struct {
	*client.Client
	Server mcp.Implementation
	// Instructions are what the server says of how to use it.
	Instructions string

	lastStatus atomic.Int32 // of HTTP, which the library's errors leave out

	server Server
	cmd    *exec.Cmd
	stderr lastWords
	end    context.CancelFunc // of its context, where that is its own
}

// quiet keeps the library from logging what it also returns as an error.
var quiet = slog.New(slog.DiscardHandler)

// Connect starts or dials a server, and shakes hands. The session ends with ctx at the latest.
func Connect(ctx context.Context, server Server, version string) (*Session, error) {
	s := &Session{server: server}
	err := s.open(ctx, version, false)
	// The library gives up on a server whose server/discover names only revisions with a handshake, as the Go SDK's
	// does over HTTP with sessions. Some old servers exit at a method that they do not know.
	if err != nil && ctx.Err() == nil &&
		(strings.Contains(err.Error(), "lists no modern version") || errors.Is(err, transport.ErrTransportClosed)) {
		s = &Session{server: server}
		err = s.open(ctx, version, false, client.WithProtocolVersion(mcp.LATEST_LEGACY_PROTOCOL_VERSION))
	}
	if errors.Is(err, transport.ErrLegacySSEServer) {
		status := s.lastStatus.Load()
		if legacy := s.open(ctx, version, true, client.WithProtocolVersion(mcp.LATEST_LEGACY_PROTOCOL_VERSION)); legacy == nil {
			return s, nil
		}
		err = fmt.Errorf("no MCP server answers at this URL (HTTP %d); check its path", status)
	}
	if err != nil && server.URL != "" {
		err = s.blameURL(err)
	}
	if err != nil {
		return nil, s.Explain(err)
	}
	return s, nil
}

// ConnectToLast is Connect, but ctx bounds only the handshake. The session lasts until it is closed, so that its server
// is ended in order and not killed.
func ConnectToLast(ctx context.Context, server Server, version string) (*Session, error) {
	life, end := context.WithCancel(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, end)()
	s, err := Connect(life, server, version)
	if err != nil {
		end()
		return nil, err
	}
	s.end = end
	return s, nil
}

func (s *Session) open(ctx context.Context, version string, legacy bool, options ...client.ClientOption) error {
	way, err := s.transport(legacy)
	if err != nil {
		return err
	}
	s.Client = client.NewClient(way, options...)
	var hello mcp.InitializeRequest
	hello.Params.ClientInfo = mcp.Implementation{Name: "mcpcert", Version: version}
	var welcome *mcp.InitializeResult
	if err = s.Start(ctx); err == nil {
		welcome, err = s.Initialize(ctx, hello)
	}
	if err != nil {
		_ = s.Close()
		return err
	}
	s.Server, s.Instructions = welcome.ServerInfo, welcome.Instructions
	return nil
}

func (s *Session) transport(legacy bool) (transport.Interface, error) {
	server := s.server
	if server.URL == "" {
		return tappedStdio{transport.NewStdioWithOptions(server.Command[0], nil, server.Command[1:],
			transport.WithCommandFunc(s.command), transport.WithCommandLogger(quiet))}, nil
	}
	web, err := s.webClient()
	if err != nil {
		return nil, err
	}
	if legacy {
		way, err := transport.NewSSE(server.URL,
			transport.WithHTTPClient(web), transport.WithHeaders(server.Headers), transport.WithSSELogger(quiet))
		return tappedSSE{way}, err
	}
	way, err := transport.NewStreamableHTTP(server.URL,
		transport.WithHTTPBasicClient(web), transport.WithHTTPHeaders(server.Headers), transport.WithHTTPLogger(quiet))
	return tappedHTTP{way}, err
}

func (s *Session) command(ctx context.Context, program string, _, args []string) (*exec.Cmd, error) {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env, cmd.Stderr, cmd.WaitDelay = s.server.Dir, os.Environ(), &s.stderr, time.Second
	for name, value := range s.server.Env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	ownFamily(cmd)
	s.cmd = cmd
	return cmd, nil
}

// Close ends the session, and a stdio server with all that it started.
func (s *Session) Close() error {
	err := s.Client.Close()
	if s.cmd != nil && s.cmd.Process != nil {
		endFamily(s.cmd)
	}
	if s.end != nil {
		s.end()
	}
	return err
}

// Explain words an error of the session for a person, without the server's URL or any other secret.
func (s *Session) Explain(err error) error {
	if web, ok := errors.AsType[*url.Error](err); ok {
		err = web.Err
	}
	message := err.Error()
	switch {
	case errors.Is(err, transport.ErrAuthorizationRequired), errors.Is(err, transport.ErrUnauthorized):
		message = "the server wants credentials that it accepts; give them in its headers"
	case errors.Is(err, context.DeadlineExceeded):
		message = "no answer came in time"
	case errors.Is(err, exec.ErrNotFound):
		message = fmt.Sprintf("there is no program %q on PATH", s.server.Command[0])
	case errors.Is(err, transport.ErrTransportClosed), errors.Is(err, syscall.EPIPE):
		message = "the server exited before it answered"
	}
	if said := s.stderr.String(); said != "" {
		message += "; its last words: " + said
	}
	var redactor redact.Redactor
	for name, value := range s.server.Env {
		redactor.Learn(name, value)
	}
	for i, word := range s.server.Command {
		redactor.Learn(s.server.Command[max(i-1, 0)], word)
	}
	for _, part := range s.server.SecretParts() {
		message = strings.ReplaceAll(message, part, "…")
	}
	return errors.New(redactor.Text(message, false))
}

// lastWords keeps the end of what a server writes to stderr.
type lastWords struct {
	mu   sync.Mutex
	tail []byte
}

func (w *lastWords) Write(p []byte) (int, error) {
	const kept = 4 << 10
	w.mu.Lock()
	defer w.mu.Unlock()
	w.tail = append(w.tail, p...)
	w.tail = w.tail[max(0, len(w.tail)-kept):]
	return len(p), nil
}

// String returns the last few lines as one.
func (w *lastWords) String() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	lines := strings.Split(strings.TrimSpace(string(w.tail)), "\n")
	return strings.Join(strings.Fields(strings.Join(lines[max(0, len(lines)-3):], " ")), " ")
}

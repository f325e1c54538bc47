package agent

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/mcpcert/mcpcert/certify/model"
	"github.com/mcpcert/mcpcert/internal/mcpclient"
	"github.com/mcpcert/mcpcert/telemetry"
)

// toolbox is the servers of one trial, and their tools.
type toolbox struct {
	resultLimit int // in bytes
	links       []*link
	names       names
}

// link is a connection to a server.
type link struct {
	name    string
	session *mcpclient.Session
	tools   []telemetry.Tool
	stale   atomic.Bool // the tools may have changed since they were listed
}

// open connects to all servers at once. The toolbox is to be closed even after an error.
func (t *toolbox) open(ctx context.Context, servers map[string]Server, version string) error {
	var opening sync.WaitGroup
	errs := make([]error, len(servers))
	for i, name := range slices.Sorted(maps.Keys(servers)) {
		l := &link{name: name}
		t.links = append(t.links, l)
		opening.Go(func() { errs[i] = l.open(ctx, servers[name], version) })
	}
	opening.Wait()
	return cmp.Or(errs...)
}

func (l *link) open(ctx context.Context, server Server, version string) (err error) {
	target := mcpclient.Server{URL: server.URL, Headers: server.Headers}
	if server.URL == "" {
		target = mcpclient.Server{Command: append([]string{server.Command}, server.Args...), Env: server.Env}
	}
	// An open session outlives the trial's deadline, which would kill a proxy before it recorded the last call.
	l.session, err = mcpclient.ConnectToLast(ctx, target, version)
	switch {
	case err != nil && ctx.Err() != nil:
		return fmt.Errorf("server %q did not start in time", l.name)
	case err != nil:
		return fmt.Errorf("server %q did not start: %w", l.name, err)
	}
	l.session.OnNotification(func(n mcp.JSONRPCNotification) {
		if n.Method == mcp.MethodNotificationToolsListChanged {
			l.stale.Store(true)
		}
	})
	if l.tools, err = l.session.Tools(ctx); err != nil {
		return fmt.Errorf("server %q did not list its tools: %w", l.name, l.session.Explain(err))
	}
	return nil
}

func (t *toolbox) close() {
	var closing sync.WaitGroup
	for _, l := range t.links {
		closing.Go(func() {
			if l.session != nil {
				_ = l.session.Close()
			}
		})
	}
	closing.Wait()
}

// instructions are those of the servers, to follow the agent's own.
func (t *toolbox) instructions() string {
	var all strings.Builder
	for _, l := range t.links {
		if said := strings.TrimSpace(l.session.Instructions); said != "" {
			fmt.Fprintf(&all, "\n\nThe server %q says this of its tools:\n%s", l.name, said)
		}
	}
	return all.String()
}

// offer returns the tools as they are now. A server that cannot list them any more keeps those that it had.
func (t *toolbox) offer(ctx context.Context) []model.Tool {
	for _, l := range t.links {
		if !l.stale.Swap(false) {
			continue
		}
		if tools, err := l.session.Tools(ctx); err == nil {
			l.tools = tools
		}
	}
	return t.names.offer(t.links)
}

// called notes that a call may have changed the tools. The server's notice can come after the result, or only on a
// stream that is not open, and a trial should not turn on that.
func (l *link) called() {
	if tools := l.session.GetServerCapabilities().Tools; tools != nil && tools.ListChanged {
		l.stale.Store(true)
	}
}

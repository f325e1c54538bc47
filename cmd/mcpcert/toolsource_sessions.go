package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/mcpcert/mcpcert/internal/mcpclient"
	"github.com/mcpcert/mcpcert/telemetry"
)

// listedServer is a server that was asked for its tools.
type listedServer struct {
	session *mcpclient.Session // nil if it could not be reached
	list    telemetry.ToolList
	err     error
}

// withOpenServers asks all the servers at once, and ends them when use returns.
func withOpenServers(ctx context.Context, servers map[string]mcpclient.Server, patience time.Duration,
	use func(map[string]*mcpclient.Session, []telemetry.ToolList) error,
) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	// The sessions outlive the time limit, so it cannot be their context's deadline.
	limit := time.AfterFunc(patience, func() {
		cancel(fmt.Errorf("no list of tools came within %v; see --list-timeout", patience))
	})
	listed := make([]listedServer, len(servers))
	var all sync.WaitGroup
	for i, name := range slices.Sorted(maps.Keys(servers)) {
		all.Go(func() { listed[i] = askForTools(ctx, name, servers[name]) })
	}
	all.Wait()
	limit.Stop()

	sessions := map[string]*mcpclient.Session{}
	var lists []telemetry.ToolList
	var failures error
	for _, one := range listed {
		if one.session != nil {
			defer one.session.Close()
		}
		sessions[one.list.Server], lists = one.session, append(lists, one.list)
		failures = errors.Join(failures, one.err)
	}
	if failures != nil {
		return failures
	}
	return use(sessions, lists)
}

func askForTools(ctx context.Context, name string, server mcpclient.Server) (l listedServer) {
	if l.session, l.err = mcpclient.Connect(ctx, server, version()); l.err == nil {
		l.list.Server, l.list.Version = cmp.Or(name, l.session.Server.Name), l.session.Server.Version
		if l.list.Tools, l.err = l.session.Tools(ctx); l.err != nil {
			l.err = fmt.Errorf("list the tools: %w", l.session.Explain(l.err))
		}
	}
	if l.err != nil && ctx.Err() != nil {
		l.err = context.Cause(ctx)
	}
	if l.err != nil && name != "" {
		l.err = fmt.Errorf("server %s: %w", name, l.err)
	}
	return l
}

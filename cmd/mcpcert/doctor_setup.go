package main

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/mcpcert/mcpcert/certify/suite"
	"github.com/mcpcert/mcpcert/internal/mcpclient"
)

func (e *examination) examineConfig(unreadable error) {
	e.check = "configuration"
	switch {
	case unreadable != nil:
		e.note(broken, "Mend that line. Until then no other command that reads this file starts.", "%v", unreadable)
	case e.config.path == "":
		e.ok("there is no mcpcert.yaml here, so the defaults apply")
	default:
		e.ok("%s is sound", e.config.path)
	}

	if _, err := e.givenKey(); err != nil {
		e.note(broken, "Until there is a key, anonymous capture records values that cannot be graded.", "%v", err)
	}

	e.check = "suite"
	paths := []string{e.config.resolve(e.config.Suite)}
	for agent := range e.config.Agents {
		paths = append(paths, e.config.forAgent(agent).Suite)
	}
	slices.Sort(paths)
	for _, path := range slices.Compact(paths) {
		if path == "" {
			continue
		}
		if tasks, err := suite.Load(path); err != nil {
			e.note(broken, "Mend the suite, or its path, which is relative to "+e.config.path+".", "%v", err)
		} else {
			e.ok("%s has %s", path, counted(len(tasks.Tasks), "task"))
		}
	}
}

// examineServers tries all at once, since each may take its full time.
func (e *examination) examineServers(ctx context.Context, patience time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	names := slices.Sorted(maps.Keys(e.config.Servers))
	each := make([]examination, len(names))
	var all sync.WaitGroup
	for i, name := range names {
		each[i] = examination{app: e.app, check: "server"}
		all.Go(func() { each[i].examineServer(ctx, name, e.config.Servers[name]) })
	}
	all.Wait()
	for _, one := range each {
		e.found = append(e.found, one.found...)
	}
}

func (e *examination) examineServer(ctx context.Context, name string, settings mcpclient.Settings) {
	server, err := settings.Expand()
	if err != nil {
		e.note(broken, "Set the variable where mcpcert runs.", "%s: %v", name, err)
		return
	}
	fix := "Run its command by hand, and check command, env and cwd at " + settings.At.String() + "."
	if settings.Remote() {
		fix = "Check that it is running, and its url, headers and ca at " + settings.At.String() + "."
	}
	began := time.Now()
	session, err := mcpclient.Connect(ctx, server, version())
	if err != nil {
		e.note(broken, fix, "%s: %v", name, err)
		return
	}
	defer session.Close()
	took := time.Since(began).Round(time.Millisecond)
	listed, err := session.ListTools(ctx, mcp.ListToolsRequest{})
	if errors.Is(err, mcp.ErrMethodNotFound) {
		e.note(worrying, "Without a tool list, calls to it cannot be checked.", "%s has no tool list", name)
		return
	} else if err != nil {
		e.note(broken, fix, "%s would not list its tools: %v", name, session.Explain(err))
		return
	}
	e.ok("%s (%s %s) answered in %v, and lists %s", name, session.Server.Name, session.Server.Version, took,
		counted(len(listed.Tools), "tool"))
}

package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpcert/mcpcert/telemetry"
)

// pickRelease completes a filter with the only agent, and with that agent's release that was first seen last.
func pickRelease(ctx context.Context, store telemetry.Store, filter telemetry.Filter) (telemetry.Filter, error) {
	releases, err := labelledReleases(ctx, store, filter)
	if err != nil {
		return filter, err
	}
	if len(releases) == 0 {
		return filter, explainNoRuns(ctx, store, filter)
	}
	if agents := agentsOf(releases); len(agents) > 1 {
		return filter, fmt.Errorf("there are %d agents, so choose one with --agent: %s", len(agents), someNames(agents))
	}
	last := releases[len(releases)-1]
	filter.Agent, filter.Release = last.Agent, last.Release
	return filter, nil
}

// labelledReleases leaves out runs with no agent or no release, which no filter can tell from all the others.
func labelledReleases(ctx context.Context, store telemetry.Store, f telemetry.Filter) ([]telemetry.Release, error) {
	releases, err := store.Releases(ctx, f)
	if err != nil {
		return nil, fmt.Errorf("listing releases: %w", err)
	}
	return slices.DeleteFunc(releases, func(r telemetry.Release) bool { return r.Agent == "" || r.Release == "" }), nil
}

func explainNoRuns(ctx context.Context, store telemetry.Store, filter telemetry.Filter) error {
	all, err := labelledReleases(ctx, store, telemetry.Filter{})
	if err != nil {
		return err
	}
	var releases []string
	for _, r := range slices.Backward(all) {
		if (filter.Agent == "" || r.Agent == filter.Agent) && !slices.Contains(releases, r.Release) {
			releases = append(releases, r.Release)
		}
	}
	switch {
	case len(all) == 0:
		return errors.New("nothing to certify: the store has no run with an agent and a release. Record some with " +
			"mcpcert proxy, add some with mcpcert import, or try mcpcert demo")
	case len(releases) == 0:
		return fmt.Errorf("no run of the agent %q is on record; the agents are %s", filter.Agent, someNames(agentsOf(all)))
	case filter.Release != "" && !slices.Contains(releases, filter.Release):
		return fmt.Errorf("no run of the release %q is on record; the releases are %s", filter.Release, someNames(releases))
	}
	return errors.New("nothing to certify: there are runs, but none passes the filters; widen --since and --until, " +
		"or leave out --run, --task, --server and --source")
}

func agentsOf(releases []telemetry.Release) []string {
	var agents []string
	for _, r := range releases {
		agents = append(agents, r.Agent)
	}
	slices.Sort(agents)
	return slices.Compact(agents)
}

func someNames(names []string) string {
	const most = 20
	var quoted []string
	for _, name := range names[:min(len(names), most)] {
		quoted = append(quoted, strconv.Quote(name))
	}
	if len(names) > most {
		quoted = append(quoted, "…")
	}
	return strings.Join(quoted, ", ")
}

package certify

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/mcpcert/mcpcert/telemetry"
)

const (
	recurringReleases = 5    // are searched, unless recent_releases is more
	reviewReleases    = 3    // with an error mark it for review
	mostFailedCalls   = 2000 // of each earlier release are read, the newest
)

// RecurringError is an error of this release that earlier ones had too.
type RecurringError struct {
	Server    string            `json:"server"`
	Tool      string            `json:"tool"`
	Signature string            `json:"signature"`
	Outcome   telemetry.Outcome `json:"outcome"`
	Run       string            `json:"run"`      // of this release
	Releases  []ErrorCount      `json:"releases"` // those that had it, oldest first
	Of        int               `json:"of"`       // how many releases were searched
	Review    bool              `json:"review"`   // it keeps coming back
}

// ErrorCount is how many of a release's calls had an error.
type ErrorCount struct {
	Release string `json:"release"`
	Calls   int64  `json:"calls"`
	AtLeast bool   `json:"at_least,omitempty"` // only the release's newest failed calls were read
}

// errorKey leaves out the server, whose label may differ from one release to the next.
type errorKey struct {
	tool, signature string
	outcome         telemetry.Outcome
}

func (p *past) recurring(ctx context.Context, c *Certificate) ([]RecurringError, error) {
	earlier := p.last(max(recurringReleases, int(p.request.Settings.RecentReleases)) - 1)
	kinds := slices.DeleteFunc(slices.Clone(c.Errors), func(kind ErrorKind) bool { return kind.Expected })
	recurring := []RecurringError{}
	if len(kinds) == 0 {
		return recurring, nil
	}
	history := map[errorKey][]ErrorCount{}
	for _, release := range earlier {
		counts, err := p.countErrors(ctx, release.Release)
		if err != nil {
			return nil, err
		}
		for key, count := range counts {
			history[key] = append(history[key], count)
		}
	}
	for _, kind := range kinds {
		if before := history[errorKey{kind.Tool, kind.Signature, kind.Outcome}]; len(before) > 0 {
			recurring = append(recurring, RecurringError{
				Server: kind.Server, Tool: kind.Tool, Signature: kind.Signature, Outcome: kind.Outcome, Run: kind.Run,
				Releases: append(slices.Clone(before), ErrorCount{Release: c.Release, Calls: kind.Calls}),
				Of:       len(earlier) + 1, Review: len(before)+1 >= reviewReleases,
			})
		}
	}
	slices.SortStableFunc(recurring, func(a, b RecurringError) int { return cmp.Compare(len(b.Releases), len(a.Releases)) })
	return recurring, nil
}

func (p *past) countErrors(ctx context.Context, release string) (map[errorKey]ErrorCount, error) {
	query := telemetry.CallQuery{
		Filter: p.filter(release), CallMatch: telemetry.CallMatch{Failed: true}, Last: mostFailedCalls,
	}
	expected := p.request.Settings.Tools.ExpectedErrors()
	calls, read := map[errorKey]int64{}, 0
	for call, err := range p.store.Calls(ctx, query) {
		if err != nil {
			return nil, fmt.Errorf("reading the errors of %q: %w", release, err)
		}
		read++
		if !call.Expected && !slices.ContainsFunc(expected, func(e telemetry.ExpectedError) bool { return e.Matches(call) }) {
			calls[errorKey{call.Tool, call.Signature, call.Outcome}]++
		}
	}
	counts := map[errorKey]ErrorCount{}
	for key, n := range calls {
		counts[key] = ErrorCount{Release: release, Calls: n, AtLeast: read == mostFailedCalls}
	}
	return counts, nil
}

package certify

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/mcpcert/mcpcert/certify/internal/wording"
	"github.com/mcpcert/mcpcert/telemetry"
)

// Previous names as the baseline the release that was first seen before the one under test.
const Previous = "previous"

// Against says what a release is compared with: a release on record, Previous, or a certificate. The zero value is
// nothing.
type Against struct {
	Release     string
	Certificate *Certificate // from ReadBaseline
}

// past reads an agent's other releases.
type past struct {
	store    telemetry.Store
	request  Request
	releases []telemetry.Release // in the request's scope, in the order in which they were first seen
	earlier  []telemetry.Release // those before the request's
}

func readPast(ctx context.Context, store telemetry.Store, r Request) (*past, error) {
	p := &past{store: store, request: r}
	releases, err := store.Releases(ctx, p.filter(""))
	if err != nil {
		return nil, fmt.Errorf("listing releases: %w", err)
	}
	p.releases = slices.DeleteFunc(releases, func(r telemetry.Release) bool { return r.Release == "" })
	p.earlier = p.releases[:max(p.index(r.Filter.Release), 0)]
	return p, nil
}

func (p *past) index(release string) int {
	return slices.IndexFunc(p.releases, func(r telemetry.Release) bool { return r.Release == release })
}

// filter picks all of another release that is like the request's. A window or a run would hide it.
func (p *past) filter(release string) telemetry.Filter {
	f := p.request.Filter
	f.Release, f.Run, f.Since, f.Until = release, "", time.Time{}, time.Time{}
	return f
}

// last returns up to n releases before the request's.
func (p *past) last(n int) []telemetry.Release { return p.earlier[max(len(p.earlier)-n, 0):] }

// fullestKept returns, of a release's latest kept certificates in the request's scope, the one with the most runs.
func (p *past) fullestKept(ctx context.Context, release string) (fullest *Certificate, err error) {
	const latest = 10
	f := p.filter(release)
	all, err := p.store.Certificates(ctx, f.Agent, release, latest)
	if err != nil {
		return nil, fmt.Errorf("listing certificates: %w", err)
	}
	for _, kept := range all {
		c, err := FromKept(kept) // one that cannot be read leaves the runs to speak
		if err == nil && c.checkAsBaseline() == nil && c.Scope == (Scope{Task: f.Task, Server: f.Server, Source: f.Source}) &&
			(fullest == nil || c.Runs > fullest.Runs) {
			fullest = c
		}
	}
	return fullest, nil
}

// baseline returns the certificate to compare with, or nil. One that is measured for the purpose has no id.
func (p *past) baseline(ctx context.Context) (*Certificate, error) {
	r, release := p.request, p.request.Baseline.Release
	switch given := r.Baseline.Certificate; {
	case given != nil && given.Agent != r.Filter.Agent:
		return nil, fmt.Errorf("the baseline is a certificate of the agent %q, not of %q", given.Agent, r.Filter.Agent)
	case given != nil:
		return given, given.checkAsBaseline()
	case release == "" || release == Previous && len(p.earlier) == 0:
		return nil, nil
	case release == Previous:
		release = p.last(1)[0].Release
	case release == r.Filter.Release:
		return nil, fmt.Errorf("the baseline %q is the release under test; name another, or choose one with --release", release)
	}
	kept, err := p.fullestKept(ctx, release)
	if err != nil {
		return nil, err
	}
	// Expiry spares the runs that certificates cite, which are the worst: what is left is no fair sample.
	switch i := p.index(release); {
	case kept != nil && (i < 0 || kept.Runs > p.releases[i].Runs):
		return kept, nil
	case i < 0:
		return nil, p.missing(release)
	}
	r.Filter = p.filter(release)
	return measure(ctx, p.store, r)
}

func (p *past) missing(release string) error {
	var names []string
	for _, r := range slices.Backward(p.releases) {
		names = append(names, fmt.Sprintf("%q", r.Release))
	}
	scope := ""
	if f := p.request.Filter; f.Task != "" || f.Server != "" || f.Source != "" {
		scope = " with this --task, --server and --source"
	}
	return fmt.Errorf("the baseline %q is neither a certificate's file nor a release of %q on record%s; the releases are %s",
		release, p.request.Filter.Agent, scope, wording.List(names, 20))
}

// certify gives the release the verdict that it has with no baseline.
func (p *past) certify(ctx context.Context) (*Certificate, error) {
	c, err := measure(ctx, p.store, p.request)
	if err != nil {
		return nil, err
	}
	return c, p.checkRecent(ctx, c)
}

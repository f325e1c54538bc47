package console

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/mcpcert/mcpcert/certify"
	"github.com/mcpcert/mcpcert/telemetry"
)

const (
	comparedUnasked = 4
	mostCompared    = 8
	mostOffered     = 24
)

// comparisonPage is releases side by side. Its JSON is that of mcpcert compare.
type comparisonPage struct {
	*certify.Comparison
	Offered []offered `json:"-"`
	K       int64     `json:"-"` // of the pass^k that is drawn
}

type offered struct {
	Release string
	Chosen  bool
}

func (c *console) loadComparison(r *http.Request, store telemetry.Store) (view, error) {
	deadline, agent, chosen := time.Now().Add(patience), r.FormValue("agent"), r.URL.Query()["release"]
	p := &comparisonPage{Comparison: &certify.Comparison{Agent: agent}}
	v := view{Template: "compare", Title: "Releases of " + agent, Section: "releases", Data: p}
	all, ready, err := c.releases(store, deadline)
	if v.Pending = !ready; err != nil || v.Pending {
		return v, err
	}
	if chosen, err = p.choose(all, chosen); err != nil {
		return v, err
	}
	comparison, ready, err := await(c.slow, fmt.Sprintf("compare %q %q", agent, chosen), trafficLife, deadline,
		func(ctx context.Context) (*certify.Comparison, error) {
			request, err := c.Request(telemetry.Filter{Labels: telemetry.Labels{Agent: agent}})
			if err != nil {
				return nil, err
			}
			return certify.Compare(ctx, store, request, chosen)
		})
	if v.Pending = !ready; err != nil || v.Pending {
		return v, err
	}
	p.Comparison = comparison
	k, err := wholeNumber(r, "k", 0)
	if trials := p.Trials(); slices.Contains(trials, int64(k)) {
		p.K = int64(k)
	} else if len(trials) > 0 {
		p.K = slices.Max(trials)
	}
	return v, err
}

// choose returns the releases to compare: those asked for, or else the agent's newest.
func (p *comparisonPage) choose(all []telemetry.Release, chosen []string) ([]string, error) {
	var names []string
	for _, release := range all {
		if release.Agent == p.Agent && release.Agent != "" && release.Release != "" {
			names = append(names, release.Release)
		}
	}
	switch unknown := slices.IndexFunc(chosen, func(name string) bool { return !slices.Contains(names, name) }); {
	case len(names) == 0:
		return nil, notFound("No run of the agent %q is on record.", p.Agent)
	case unknown >= 0:
		return nil, notFound("No run of the release %q is on record.", chosen[unknown])
	case len(chosen) > mostCompared:
		return nil, badRequest("Choose %d releases at most.", mostCompared)
	case len(chosen) == 0:
		chosen = names[max(len(names)-comparedUnasked, 0):]
	}
	for i, name := range names {
		if isChosen := slices.Contains(chosen, name); isChosen || i >= len(names)-mostOffered {
			p.Offered = append(p.Offered, offered{name, isChosen})
		}
	}
	return chosen, nil
}

// Trials lists each k for which every release that ran the suite has a pass^k.
func (p *comparisonPage) Trials() (trials []int64) {
	for _, release := range p.Releases {
		if own := slices.Sorted(maps.Keys(release.PassK)); len(own) > 0 && (trials == nil || len(own) < len(trials)) {
			trials = own
		}
	}
	return trials
}

// Categories lists the categories as they are shown.
func (*comparisonPage) Categories() []certify.Category { return certify.Categories() }

package certify

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/mcpcert/mcpcert/certify/internal/wording"
	"github.com/mcpcert/mcpcert/internal/yamlfile"
	"github.com/mcpcert/mcpcert/telemetry"
)

// recentReleases names the check that the error rate held in each of them.
const recentReleases = "recent_releases"

// RecentReleases is in how many releases, the one under test among them, the error rate must have held. With 0 it is
// not said, and 1 asks no more than error_rate does.
type RecentReleases int

// DecodeYAML reads the recent_releases: key of the configuration.
func (r *RecentReleases) DecodeYAML(n *yamlfile.Node) error {
	const most = 100
	count := 1
	if !isOff(n) {
		count = 0
		if err := n.Decode(&count); err != nil || count < 1 || count > most {
			return n.MustBe(fmt.Sprintf("a number of releases from 1 to %d, or off", most))
		}
	}
	*r = RecentReleases(count)
	return nil
}

// RecentRelease is how one release's error rate stands against today's thresholds.
type RecentRelease struct {
	Release     string   `json:"release"`
	ErrorRate   *float64 `json:"error_rate"`
	Calls       int64    `json:"calls"`
	Verdict     Verdict  `json:"verdict"`               // the worst of error_rate and the tools' own
	Certificate string   `json:"certificate,omitempty"` // its id, where a kept one stood in for the runs
}

func (p *past) checkRecent(ctx context.Context, c *Certificate) error {
	wanted := int(p.request.Settings.RecentReleases)
	if wanted < 2 {
		return nil
	}
	m := Metric{Name: recentReleases, Category: Reliability, Unit: Rate, Better: Lower, Verdict: Off}
	defer func() {
		c.Metrics[m.Name], c.Verdict = m, worse(c.Verdict, m.Verdict)
		c.Categories[Reliability] = worse(c.Categories[Reliability], m.Verdict)
	}()
	if m.Threshold = c.Metrics[errorRate].Threshold; m.Threshold == nil {
		m.Exempt, m.Reason = true, "does not apply: error_rate is turned off"
		return nil
	}
	for _, release := range p.last(wanted - 1) {
		recent, err := p.errorRateOf(ctx, release, c)
		if err != nil {
			return err
		}
		c.Recent = append(c.Recent, recent)
	}
	c.Recent = append(c.Recent, recentRelease(c.Release, c.Metrics))
	m.judgeRecent(c.Recent, wanted)
	return nil
}

func (m *Metric) judgeRecent(recent []RecentRelease, wanted int) {
	with := map[Verdict][]string{}
	for _, r := range recent {
		with[r.Verdict], m.N = append(with[r.Verdict], r.Release), m.N+r.Calls
		if r.ErrorRate != nil && (m.Value == nil || *r.ErrorRate > *m.Value) {
			m.Value = r.ErrorRate
		}
	}
	m.Evidence = "the highest error rate of " + wording.Count(int64(len(recent)), "release")
	switch {
	case len(with[Fail]) > 0:
		m.Verdict, m.Reason = Fail, "the error rate did not hold in "+strings.Join(with[Fail], ", ")
		m.Advice = []string{fmt.Sprintf("recent_releases asks for %s in a row whose error rate holds.",
			wording.Count(int64(wanted), "release"))}
	case len(recent) < wanted:
		m.Verdict = Inconclusive
		m.Reason = fmt.Sprintf("too few releases: %d on record, of the %d asked for", len(recent), wanted)
		m.Advice = []string{"Record more releases in this store, or lower recent_releases."}
	case len(with[Inconclusive]) > 0:
		m.Verdict, m.Reason = Inconclusive, "the error rate is not sure to have held in "+strings.Join(with[Inconclusive], ", ")
		m.Advice = []string{"Certify each release whose error rate is not sure (--release) to see what would settle it."}
	default:
		m.Verdict = Pass
	}
}

func recentRelease(release string, metrics map[string]Metric) RecentRelease {
	r := RecentRelease{Release: release, ErrorRate: metrics[errorRate].Value, Calls: metrics[errorRate].N, Verdict: Off}
	for name, m := range metrics {
		if baseMetric(name) == errorRate {
			r.Verdict = worse(r.Verdict, m.Verdict)
		}
	}
	return r
}

func (p *past) errorRateOf(ctx context.Context, release telemetry.Release, now *Certificate) (RecentRelease, error) {
	settings := p.request.Settings
	a := &assessment{checker: newChecker(settings.Confidence), settings: settings, metrics: map[string]Metric{}}
	kept, err := p.fullestKept(ctx, release.Release)
	if err != nil {
		return RecentRelease{}, err
	}
	if kept != nil && kept.standsFor(release, settings.Tools) {
		recent := recentRelease(release.Release, a.rejudgeErrors(kept, now))
		recent.Certificate = kept.ID
		return recent, nil
	}
	plan := planCalls(settings.Tools)
	a.tally, err = p.store.Tally(ctx, p.filter(release.Release), telemetry.TallyPlan{
		Expected: settings.Tools.ExpectedErrors(), Groups: plan.groups, Now: p.request.Now,
	})
	if err != nil {
		return RecentRelease{}, fmt.Errorf("counting the calls of %q: %w", release.Release, err)
	}
	a.checkCalls(plan)
	return recentRelease(release.Release, a.metrics), nil
}

// standsFor reports whether a kept certificate tells of a release's errors at least as well as a new tally would: its
// runs have since expired, or it counted the very same ones alike. A small release is cheap to count again, and a run
// may have gained calls.
func (c *Certificate) standsFor(release telemetry.Release, tools ToolList) bool {
	const cheapRuns = 5000
	same := c.Runs == release.Runs && c.Window.Last.Truncate(time.Millisecond).Equal(release.Last.Truncate(time.Millisecond))
	return c.Runs > release.Runs || same && c.Runs > cheapRuns && sameToolSettings(c.ToolSettings, tools)
}

// rejudgeErrors holds a kept certificate's error rates to the thresholds of now.
func (a *assessment) rejudgeErrors(kept, now *Certificate) map[string]Metric {
	missing := gap{absent: float64(kept.Gaps.Lost + kept.Gaps.Unknown)}
	for name, old := range kept.Metrics {
		if baseMetric(name) != errorRate || old.Exempt && old.N == 0 {
			continue
		}
		m := Metric{Name: name, Better: Lower, Verdict: Off, Threshold: old.Threshold}
		if current, ok := now.Metrics[name]; ok {
			m.Threshold = current.Threshold
		}
		if old.Value == nil {
			m.unmeasured()
		} else {
			a.rate(&m, old.share(), basis{clusters: kept.Runs, gap: missing})
		}
		a.add(&m)
	}
	return a.metrics
}

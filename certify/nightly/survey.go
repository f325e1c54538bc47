package nightly

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/mcpcert/mcpcert/certify"
	"github.com/mcpcert/mcpcert/telemetry"
)

// work is one try at one night.
type work struct {
	*Job
	store        telemetry.Store
	since, until time.Time
	scheduled    bool
	standings    map[string]kept[standing]
	compared     time.Time // just before the standings were read
}

// survey certifies the releases of the window, and finds the agents that have none.
func (w *work) survey(ctx context.Context) (*Night, error) {
	only := telemetry.Labels{Agent: w.options.Agent}
	seen, err := w.store.Releases(ctx, telemetry.Filter{Labels: only, Since: w.since, Until: w.until})
	if err != nil {
		return nil, fmt.Errorf("listing releases: %w", err)
	}
	ever, err := w.store.Releases(ctx, telemetry.Filter{Labels: only, Until: w.until})
	if err != nil {
		return nil, fmt.Errorf("listing releases: %w", err)
	}
	n := &Night{Schema: 1, Since: w.since.In(w.Zone()), Until: w.until.In(w.Zone()), Entries: []Entry{}}
	active := map[[2]string]telemetry.Release{}
	for _, r := range seen {
		active[[2]string{r.Agent, r.Release}] = r
		if r.Agent == "" || r.Release == "" {
			n.UnlabelledRuns += r.Runs
		}
	}
	for _, r := range ever { // whose order, unlike the window's, is that in which they were first seen
		if r, ok := active[[2]string{r.Agent, r.Release}]; ok && r.Agent != "" && r.Release != "" {
			n.Entries = append(n.Entries, w.enter(ctx, n, r))
		}
	}
	// Only now, since another process may have told of the same changes while this one was certifying.
	w.compared = time.Now()
	if w.standings, err = readStandings(ctx, w.store); err != nil {
		return nil, err
	}
	w.addAbsent(n, ever)
	slices.SortStableFunc(n.Entries, func(a, b Entry) int { return cmp.Compare(a.Agent, b.Agent) })
	n.Verdict, n.Changes = worst(n.Entries), w.changes(n)
	return n, ctx.Err()
}

func (w *work) enter(ctx context.Context, n *Night, r telemetry.Release) Entry {
	e := Entry{Agent: r.Agent, Release: r.Release, Verdict: Broken, Runs: r.Runs, LastSeen: r.Last}
	request, err := w.options.Request(telemetry.Filter{
		Labels: telemetry.Labels{Agent: r.Agent, Release: r.Release}, Since: w.since, Until: w.until,
	})
	if err == nil {
		err = request.Settings.Rules.Compile()
	}
	if err == nil {
		e.certificate, err = w.certify(ctx, request)
		n.unsure = cmp.Or(n.unsure, err)
	}
	if err != nil {
		e.Reason, e.certificate = err.Error(), nil
		return e
	}
	e.grader = request.Grader()
	c := e.certificate
	e.Verdict, e.Reason, e.Runs, e.Certificate, e.Categories = c.Verdict, reasonOf(c), c.Runs, c.ID, c.Categories
	if c.Baseline != nil {
		e.Baseline = c.Baseline.Release
	}
	return e
}

// certify keeps a certificate. On a schedule its id follows from the night, so one that an earlier try kept stands.
func (w *work) certify(ctx context.Context, request certify.Request) (_ *certify.Certificate, err error) {
	const latest = 100
	defer func() { // or one release would end the process, and again at each restart
		if cause := recover(); cause != nil {
			err = fmt.Errorf("a fault in mcpcert: %v", cause)
		}
	}()
	agent, release := request.Filter.Agent, request.Filter.Release
	id := digest(agent, release, nightName(w.until))[:12]
	if w.scheduled {
		all, err := w.store.Certificates(ctx, agent, release, latest)
		if err != nil {
			return nil, fmt.Errorf("listing certificates: %w", err)
		}
		if i := slices.IndexFunc(all, func(c telemetry.KeptCertificate) bool { return c.ID == id }); i >= 0 {
			return certify.FromKept(all[i])
		}
	}
	request.Baseline = certify.Against{Release: certify.Previous}
	c, err := certify.Make(ctx, w.store, request)
	if err != nil {
		return nil, err
	}
	if w.scheduled {
		c.ID = id
	}
	if err := c.Keep(ctx, w.store); err != nil {
		return nil, fmt.Errorf("keeping the certificate: %w", err)
	}
	return c, nil
}

func reasonOf(c *certify.Certificate) string {
	var (
		checks, parts []string
		cause         string // of the first check that gives one
	)
	for _, category := range certify.Categories() {
		for _, m := range c.MetricsOf(category) {
			if c.Verdict == certify.Pass || m.Verdict != c.Verdict {
				continue
			}
			if checks = append(checks, m.Name); cause == "" && m.Reason != "" {
				cause = " (" + m.Name + ": " + m.Reason + ")"
			}
		}
	}
	if len(checks) > 0 && c.Verdict == certify.Fail {
		parts = append(parts, "missed "+strings.Join(checks, ", "))
	} else if len(checks) > 0 {
		parts = append(parts, "too little evidence for "+strings.Join(checks, ", ")+cause)
	}
	if b := c.Baseline; b != nil && len(b.Regressions) > 0 {
		parts = append(parts, fmt.Sprintf("worse than %s in %s", b.Release, strings.Join(b.Regressions, ", ")))
	}
	return strings.Join(parts, "; ")
}

// addAbsent adds the agents that are known, and have no certificate.
func (w *work) addAbsent(n *Night, ever []telemetry.Release) {
	lastSeen, certified := w.lastSeen(ever), byAgent(n.Entries)
	for _, agent := range slices.Sorted(maps.Keys(lastSeen)) {
		e := Entry{Agent: agent, Verdict: Silent, LastSeen: lastSeen[agent], Reason: "no run is on record"}
		switch {
		case agent == "" || certified[agent] != nil || cmp.Or(w.options.Agent, agent) != agent:
			continue
		case !e.LastSeen.Before(w.since):
			e.Verdict, e.Reason = Broken, "its runs name no release; label them with --release"
		case slices.Contains(w.options.Retired, agent), e.LastSeen.IsZero() && !slices.Contains(w.options.Agents, agent):
			n.retired = append(n.retired, agent)
			continue
		case !e.LastSeen.IsZero():
			e.Reason = "no run since " + e.LastSeen.In(w.Zone()).Format(TimeLayout)
		}
		n.Entries = append(n.Entries, e)
	}
}

// TimeLayout is how a night's times are shown.
const TimeLayout = "2006-01-02 15:04 MST"

// lastSeen knows an agent by its standing too, which outlives its runs.
func (w *work) lastSeen(ever []telemetry.Release) map[string]time.Time {
	last := map[string]time.Time{}
	saw := func(agent string, t time.Time) {
		if !t.Before(last[agent]) {
			last[agent] = t
		}
	}
	for _, agent := range w.options.Agents {
		saw(agent, time.Time{})
	}
	for _, r := range ever {
		saw(r.Agent, r.Last)
	}
	for agent, s := range w.standings {
		for _, e := range s.value.Entries {
			if w.current(agent) && e.LastSeen.Before(w.since) {
				saw(agent, e.LastSeen)
			} else if w.current(agent) {
				saw(agent, w.since.Add(-1)) // its runs in the window have expired
			}
		}
	}
	return last
}

// current reports whether the window is the agent's latest. A look at an earlier one changes nothing.
func (w *work) current(agent string) bool { return !w.until.Before(w.standings[agent].value.Until) }

func (w *work) changes(n *Night) []Change {
	changes := []Change{}
	for _, e := range n.Entries {
		if c, changed := e.change(w.standings[e.Agent].value.Entries); changed && w.current(e.Agent) {
			c.URL = w.link(e)
			changes = append(changes, c)
		}
	}
	slices.SortStableFunc(changes, func(a, b Change) int { return severity(b.Verdict) - severity(a.Verdict) })
	return changes
}

func (j *Job) link(e Entry) string {
	switch {
	case j.console == nil:
		return ""
	case e.Certificate == "":
		return j.console.String()
	}
	link := j.console.JoinPath("certificates", e.Certificate)
	link.RawQuery = url.Values{"agent": {e.Agent}, "release": {e.Release}}.Encode()
	return link.String()
}

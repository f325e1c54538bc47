package console

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/mcpcert/mcpcert/certify"
	"github.com/mcpcert/mcpcert/certify/nightly"
	"github.com/mcpcert/mcpcert/telemetry"
)

// How many releases of an agent the front page shows, and how many of a release's verdicts.
const (
	releasesShown = 5
	releasesAPage = 30
	verdictsShown = 12
)

func (c *console) routeReleases() {
	c.show("/{$}", c.loadOverview)
	c.show("/releases", c.loadOverview)
	c.show("/release", c.loadRelease)
	c.show("/certificates", c.loadCertificates)
	c.show("/certificates/{id}", c.loadCertificate)
	c.show("/compare", c.loadComparison)
	c.act("/certificates", c.certifyNow)
}

// overview is the front page.
type overview struct {
	Agents     []agentRow `json:"agents"`
	Unlabelled int64      `json:"unlabelled_runs"` // which lack an agent or a release
	NextNight  *time.Time `json:"next_night"`
	Trouble    string     `json:"nightly_trouble,omitempty"`
	// Overnight is what the latest night found wrong that no latest certificate shows: silence, an error, or a fail.
	Overnight []nightly.Entry `json:"overnight"`
	Counting  bool            `json:"counting,omitempty"` // the releases are not known yet
}

type agentRow struct {
	Agent    string       `json:"agent"`
	Releases []releaseRow `json:"releases"` // the newest first
	Silent   bool         `json:"silent"`   // none of its releases has run within a day
	Older    int          `json:"older"`    // releases that are left out
	Next     string       `json:"next,omitempty"`
}

type releaseRow struct {
	Agent   string     `json:"agent"`
	Release string     `json:"release"`
	Runs    int64      `json:"runs"`
	First   time.Time  `json:"first"`
	Last    time.Time  `json:"last"`
	Latest  *certified `json:"certificate"` // nil if it has none
	// History is the verdicts of its latest certificates, oldest first.
	History []pastVerdict `json:"history"`
	Traffic *traffic      `json:"traffic"` // nil while it is being counted
}

type pastVerdict struct {
	ID      string          `json:"id"`
	Time    time.Time       `json:"time"`
	Verdict certify.Verdict `json:"verdict"`
}

func (r releaseRow) isActive() bool { return time.Since(r.Last) < trafficWindow }

// Was returns the verdict before the latest, if that was another.
func (r releaseRow) Was() certify.Verdict {
	if n := len(r.History); n > 1 && r.History[n-2].Verdict != r.History[n-1].Verdict {
		return r.History[n-2].Verdict
	}
	return ""
}

// Current lists each agent's newest release, and any other that has run within a day, if its verdict is this one.
// A release with no certificate has the empty one.
func (o *overview) Current(verdict certify.Verdict) (rows []releaseRow) {
	for _, agent := range o.Agents {
		for i, row := range agent.Releases {
			if (i == 0 || row.isActive()) && cmp.Or(row.Latest, &certified{}).Verdict == verdict {
				rows = append(rows, row)
			}
		}
	}
	return rows
}

// releases lists every release, in the order in which they were first seen.
func (c *console) releases(store telemetry.Store, deadline time.Time) ([]telemetry.Release, bool, error) {
	return await(c.lists, "releases", 0, deadline, func(ctx context.Context) ([]telemetry.Release, error) {
		return store.Releases(ctx, telemetry.Filter{})
	})
}

func (c *console) loadOverview(r *http.Request, store telemetry.Store) (view, error) {
	deadline, only := time.Now().Add(patience), r.URL.Query().Get("agent")
	o := &overview{Agents: []agentRow{}}
	v := view{Template: "releases", Title: cmp.Or(only, "Releases"), Section: "releases", Data: o}
	c.addSchedule(o)
	all, ready, err := c.releases(store, deadline)
	if o.Counting, v.Pending = !ready, !ready; err != nil {
		return v, err
	}
	skip, err := wholeNumber(r, "skip", 0)
	if err != nil {
		return v, err
	}
	o.group(all, only, skip)
	if only != "" && ready && len(o.Agents) == 0 {
		return v, notFound("No run of the agent %q is on record.", only)
	}
	for _, agent := range o.Agents {
		if err := addVerdicts(r.Context(), store, agent.Releases); err != nil {
			return v, err
		}
	}
	if err := o.addOvernight(r.Context(), store, only); err != nil {
		return v, err
	}
	for _, agent := range o.Agents {
		for i := range agent.Releases {
			row := &agent.Releases[i]
			if row.Traffic, err = c.traffic(store, row, deadline); err != nil {
				return v, err
			}
			v.Pending = v.Pending || row.Traffic == nil
		}
	}
	return v, nil
}

func (c *console) addSchedule(o *overview) {
	if c.Schedule == nil {
		return
	}
	next, trouble := c.Schedule()
	if !next.IsZero() {
		o.NextNight = &next
	}
	if trouble != nil {
		o.Trouble = trouble.Error()
	}
}

func (o *overview) addOvernight(ctx context.Context, store telemetry.Store, only string) error {
	entries, err := nightly.Latest(ctx, store)
	failing := o.Current(certify.Fail)
	o.Overnight = slices.DeleteFunc(append([]nightly.Entry{}, entries...), func(e nightly.Entry) bool {
		shown := slices.ContainsFunc(failing, func(r releaseRow) bool { return r.Agent == e.Agent && r.Release == e.Release })
		return e.Verdict == certify.Pass || e.Verdict == certify.Inconclusive || e.Verdict == certify.Fail && shown ||
			only != "" && e.Agent != only
	})
	return err
}

// group sorts releases under their agents. With only one agent it shows a page of them, and else a few.
func (o *overview) group(all []telemetry.Release, only string, skip int) {
	byAgent := map[string][]releaseRow{}
	for _, r := range slices.Backward(all) {
		switch {
		case r.Agent == "" || r.Release == "":
			o.Unlabelled += r.Runs
		case only == "" || r.Agent == only:
			byAgent[r.Agent] = append(byAgent[r.Agent],
				releaseRow{Agent: r.Agent, Release: r.Release, Runs: r.Runs, First: r.First, Last: r.Last})
		}
	}
	for agent, rows := range byAgent {
		from, to := 0, min(releasesShown, len(rows))
		if only != "" {
			from = min(skip, len(rows))
			to = min(from+releasesAPage, len(rows))
		}
		row := agentRow{Agent: agent, Releases: rows[from:to], Older: len(rows) - to}
		row.Silent = !slices.ContainsFunc(rows, releaseRow.isActive)
		if row.Older > 0 {
			row.Next = link("/releases", "agent", agent)
		}
		if row.Older > 0 && only != "" {
			row.Next = link("/releases", "agent", agent, "skip", strconv.Itoa(to))
		}
		o.Agents = append(o.Agents, row)
	}
	slices.SortFunc(o.Agents, func(a, b agentRow) int { return cmp.Compare(a.Agent, b.Agent) })
}

func addVerdicts(ctx context.Context, store telemetry.Store, rows []releaseRow) error {
	for i := range rows {
		row := &rows[i]
		kept, err := store.Certificates(ctx, row.Agent, row.Release, verdictsShown)
		if err != nil {
			return fmt.Errorf("listing certificates: %w", err)
		}
		row.History = []pastVerdict{}
		for _, k := range slices.Backward(kept) {
			row.History = append(row.History, pastVerdict{k.ID, k.Time, certify.Verdict(k.Verdict)})
		}
		if len(kept) > 0 {
			row.Latest = new(summarise(kept[0]))
		}
	}
	return nil
}

// wholeNumber reads a parameter of the query.
func wholeNumber(r *http.Request, name string, standard int) (int, error) {
	text := r.URL.Query().Get(name)
	if text == "" {
		return standard, nil
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < 0 {
		return 0, badRequest("%s must be a whole number.", name)
	}
	return n, nil
}

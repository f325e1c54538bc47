package certify

import (
	"context"
	"errors"

	"github.com/mcpcert/mcpcert/telemetry"
)

// Comparison is releases of one agent, side by side.
type Comparison struct {
	Agent    string     `json:"agent"`
	Releases []Compared `json:"releases"`
}

// Compared is one release in a comparison. Its figures and verdicts are those that its certificate would have.
type Compared struct {
	Release    string               `json:"release"`
	Verdict    Verdict              `json:"verdict"`
	Caveats    []string             `json:"caveats"`
	Runs       int64                `json:"runs"`
	Calls      int64                `json:"calls"`
	Tasks      int                  `json:"tasks"` // of the suite, that ran
	Categories map[Category]Verdict `json:"categories"`
	Metrics    map[string]Metric    `json:"metrics"`
	PassK      map[int64]float64    `json:"pass_k"`
	Faults     map[string]int64     `json:"faults"`
	Usage      Usage                `json:"usage"`
	Weakest    Weakest              `json:"weakest"`
	// Baseline holds the release against the first in the comparison, and plays no part in Verdict.
	Baseline *Baseline `json:"baseline"`
}

// Compare measures each of the releases as r says, but for its release and baseline. It only reads the store.
func Compare(ctx context.Context, store telemetry.Store, r Request, releases []string) (*Comparison, error) {
	if len(releases) == 0 {
		return nil, errors.New("a comparison needs a release")
	}
	comparison := &Comparison{Agent: r.Filter.Agent}
	var first *Certificate
	for _, release := range releases {
		r.Filter.Release = release
		p, err := readPast(ctx, store, r)
		if err != nil {
			return nil, err
		}
		c, err := p.certify(ctx)
		if err != nil {
			return nil, err
		}
		if first == nil {
			first = c
		} else {
			c.Baseline = compareWith(first, c, newChecker(r.Settings.Confidence).confidence)
		}
		comparison.Releases = append(comparison.Releases, Compared{
			Release: release, Verdict: c.Verdict, Caveats: c.Caveats, Runs: c.Runs, Calls: c.Calls,
			Tasks: len(c.Results.Tasks), Categories: c.Categories, Metrics: c.Metrics, PassK: c.PassK, Faults: c.Faults,
			Usage: c.Usage, Weakest: c.Weakest, Baseline: c.Baseline,
		})
	}
	return comparison, nil
}

// MetricsOf lists the metrics of a category that any of the releases has, in the order in which they are shown.
func (c *Comparison) MetricsOf(category Category) []Metric {
	all := Certificate{Metrics: map[string]Metric{}}
	for _, release := range c.Releases {
		for name, m := range release.Metrics {
			if m.Verdict != Off || m.N > 0 && name != roundsMean { // Usage has the rounds
				all.Metrics[name] = m
			}
		}
	}
	return all.MetricsOf(category)
}

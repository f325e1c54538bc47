package nightly

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/mcpcert/mcpcert/certify"
)

// Clients choose their labels, so only so many entries get series: the worst.
const (
	mostSeriesEntries = 200
	longestLabel      = 128
)

// Metrics serves the latest verdicts to Prometheus.
func (s *Schedule) Metrics() http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collector{s})
	handler := promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.refresh(r.Context())
		handler.ServeHTTP(w, r)
	})
}

// refresh reads the verdicts for a scrape, since the schedule may not have run yet, or at all.
func (s *Schedule) refresh(ctx context.Context) {
	if seen := s.seen(); time.Since(seen.loaded) < time.Minute || seen.running && seen.trouble != nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	store, err := s.store(ctx)
	if err == nil {
		err = s.load(ctx, store)
	}
	s.update(func(seen *state) {
		if !seen.running {
			seen.trouble = err
		}
	})
}

type collector struct{ *Schedule }

func (collector) Describe(chan<- *prometheus.Desc) {}

func (c collector) Collect(out chan<- prometheus.Metric) {
	seen, g := c.seen(), gauges(out)
	next, trouble := c.Status()
	g.set("up", "0 while a night cannot be done, written or told of.", oneIf(trouble == nil), nil)
	g.set("waiting_notifications", "Notifications that a webhook has yet to take.", float64(seen.waiting), nil)
	out <- prometheus.MustNewConstMetric(
		prometheus.NewDesc("mcpcert_nightly_failures_total", "Tries that failed, and will be made again.", nil, nil),
		prometheus.CounterValue, float64(seen.failures))
	through := seen.progress.value.Through
	if seen.progress.value.Done {
		g.set("last_timestamp_seconds", "When the last night that was done was due.", float64(through.Unix()), nil)
	}
	if seen.running {
		overdue := max(time.Since(c.job.calendar.next(cmp.Or(through, c.started))), 0)
		g.set("overdue_seconds", "How long a night has been due and not done.", overdue.Seconds(), nil)
		g.set("next_timestamp_seconds", "When the next night is due.", float64(next.Unix()), nil)
	}
	var entries []Entry
	for _, agent := range slices.Sorted(maps.Keys(seen.standings)) {
		entries = append(entries, seen.standings[agent].value.Entries...)
	}
	g.entries(entries)
}

type gauges chan<- prometheus.Metric

func (g gauges) set(name, help string, value float64, labels prometheus.Labels) {
	g <- prometheus.MustNewConstMetric(prometheus.NewDesc("mcpcert_nightly_"+name, help, nil, labels),
		prometheus.GaugeValue, value)
}

func (g gauges) entries(entries []Entry) {
	counts := map[certify.Verdict]float64{}
	for _, e := range entries {
		counts[e.Verdict]++
	}
	for _, v := range verdicts() {
		g.set("entries", "Releases, and silent agents, by verdict.", counts[v], prometheus.Labels{"verdict": string(v)})
	}
	slices.SortStableFunc(entries, func(a, b Entry) int { return cmp.Compare(severity(b.Verdict), severity(a.Verdict)) })
	agents := map[string]bool{}
	for _, e := range entries[:min(len(entries), mostSeriesEntries)] {
		agent := labelValue(e.Agent)
		if !agents[agent] {
			agents[agent] = true
			g.set("agent_silent", "1 if the agent had no run in the window.", oneIf(e.Verdict == Silent),
				prometheus.Labels{"agent": agent})
		}
		if e.Verdict != Silent {
			g.release(agent, labelValue(e.Release), e)
		}
	}
}

func (g gauges) release(agent, release string, e Entry) {
	for _, v := range []certify.Verdict{certify.Pass, certify.Inconclusive, certify.Fail, Broken} {
		g.set("verdict", "1 for the release's verdict, 0 for the others.", oneIf(e.Verdict == v),
			prometheus.Labels{"agent": agent, "release": release, "verdict": string(v)})
	}
	for _, category := range certify.Categories() {
		verdict, ok := e.Categories[category]
		if !ok || verdict == certify.Off {
			continue
		}
		for _, v := range []certify.Verdict{certify.Pass, certify.Inconclusive, certify.Fail} {
			g.set("category_verdict", "1 for the category's verdict, 0 for the others.", oneIf(verdict == v),
				prometheus.Labels{"agent": agent, "release": release, "category": string(category), "verdict": string(v)})
		}
	}
}

// labelValue keeps labels distinct when it has to cut them, since two equal series would fail the whole scrape.
func labelValue(label string) string {
	if value := strings.ToValidUTF8(label[:min(len(label), longestLabel)], ""); value != label {
		return value + "~" + digest(label)[:16]
	}
	return label
}

func oneIf(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

package grafana

import (
	"maps"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/mcpcert/mcpcert/internal/stacktest"
)

type picks = map[string][]string

func TestQueriesAgainstRealDataSources(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	t.Run("as opened", func(t *testing.T) {
		for _, d := range stacktest.Dashboards(t) {
			s.checkPanels(t, d, nil, s.calls)
		}
	})
	t.Run("a hostile name", func(t *testing.T) {
		calls := where(s.calls, func(c call) bool { return c.tool == hostile })
		for _, name := range []string{"live-prometheus", "runs"} {
			s.checkPanels(t, dashboard(t, name), picks{"tool": {hostile}, "run": {hostile}}, calls)
		}
	})
	t.Run("filters", s.checkFilters)
	t.Run("variables", s.checkVariables)
	t.Run("the error rate is the certificate's", s.checkErrorRates)
}

func dashboard(t *testing.T, name string) stacktest.Dashboard {
	all := stacktest.Dashboards(t)
	return all[slices.IndexFunc(all, func(d stacktest.Dashboard) bool { return d.Name == name })]
}

// expect returns the view that a dashboard is opened with, and what it must show of the picked calls.
func (s *scene) expect(t *testing.T, name string, picked picks, calls []call) (view stacktest.View, want panels) {
	view, stored := s.stored, tally{calls: calls, seconds: stacktest.Interval.Seconds()}
	switch name {
	case "live-prometheus":
		view = s.scraped
		want = livePanels(tally{calls: calls, seconds: view.To.Sub(view.From).Seconds(), bucketed: true})
	case "live-clickhouse":
		want = storedLivePanels(stored)
	case "releases":
		want = releasePanels(stored, s.certificates)
	case "runs":
		want = runPanels(stored, s.certificates, where(s.calls, func(c call) bool { return c.run == hostile }))
	case "recorder-prometheus":
		view, picked, want = s.outage, picks{"instance": {s.stalled}}, s.recorderPanels(t)
	case "recorder-clickhouse":
		view.From, want = view.From.Add(-time.Hour), s.writerPanels()
	}
	view.Picks = picked
	return view, want
}

func (s *scene) checkPanels(t *testing.T, d stacktest.Dashboard, picked picks, calls []call) {
	view, want := s.expect(t, d.Name, picked, calls)
	for _, p := range d.Panels {
		t.Run(d.Name+"/"+p.Title, func(t *testing.T) {
			t.Parallel()
			if len(want[p.Title]) == 0 || p.Description == "" {
				t.Fatal("every panel needs a description, and rows to expect")
			}
			got := s.Panel(t, d, p, view)
			if compare(t, want[p.Title], got); t.Failed() {
				return
			}
			for _, override := range p.FieldConfig.Overrides {
				columns := []string{override.Matcher.Options}
				for _, used := range linkColumn.FindAllSubmatch(override.Properties, -1) {
					columns = append(columns, string(used[1]))
				}
				for _, column := range columns {
					if _, ok := got[0][column]; !ok {
						t.Errorf("a style or a link names the column %q, which there is not", column)
					}
				}
			}
		})
	}
}

func (s *scene) checkFilters(t *testing.T) {
	for _, test := range []struct {
		picked picks
		keep   func(call) bool
	}{
		{picks{"agent": {"research"}}, func(c call) bool { return c.agent == "research" }},
		{picks{"release": {"v1", "r9"}, "server": {"billing"}}, func(c call) bool { return c.server == "billing" }},
		{picks{"release": {"v2"}, "tool": {"find", "(unlisted)"}}, func(c call) bool {
			return c.release == "v2" && c.tool != hostile
		}},
	} {
		for _, name := range []string{"live-prometheus", "live-clickhouse"} {
			d := dashboard(t, name)
			view, want := s.expect(t, name, test.picked, where(s.calls, test.keep))
			compare(t, want[d.Panels[0].Title], s.Panel(t, d, d.Panels[0], view))
		}
	}
	d, view := dashboard(t, "live-clickhouse"), s.stored
	view.Picks = picks{"source": {"$__all"}}
	if got := s.Panel(t, d, d.Panels[0], view)[0]["Calls"]; !matches(len(where(s.calls, call.finished))+1, got) {
		t.Errorf("all sources have %v calls, which should be the live ones and a mock's", got)
	}
}

func (s *scene) checkVariables(t *testing.T) {
	scraped := picks{
		"agent": {"research", "support"}, "release": {"v1", "v2"}, "server": {"billing", "orders"},
		"tool":     {"(unlisted)", "find", hostile, "refund"},
		"instance": slices.Sorted(slices.Values([]string{s.healthy, s.stalled})),
	}
	stored := maps.Clone(scraped)
	stored["release"], stored["tool"] = []string{"v0", "v1", "v2"}, []string{"(unlisted)", "find", hostile}
	view := s.stored
	view.Picks = picks{"agent": {"support"}, "server": {"orders"}}
	for _, d := range stacktest.Dashboards(t) {
		for _, v := range d.Templating.List {
			want := stored[v.Name]
			if v.Datasource.Type == "prometheus" {
				want = scraped[v.Name]
			}
			if v.Type != "query" {
				continue
			}
			if got := s.Options(t, d, v, view); len(want) == 0 || !slices.Equal(got, want) {
				t.Errorf("%s offers %q for %s, want %q", d.Name, got, v.Name, want)
			}
		}
	}
}

// checkErrorRates covers releases that each have expected errors and a call of two legs.
func (s *scene) checkErrorRates(t *testing.T) {
	views := map[string]stacktest.View{"live-prometheus": s.scraped, "live-clickhouse": s.stored, "releases": s.stored}
	for _, c := range s.certificates {
		want := *c.Metrics["error_rate"].Value
		for name, view := range views {
			d := dashboard(t, name)
			view.Picks = picks{"agent": {c.Agent}, "release": {c.Release}}
			got := s.Panel(t, d, d.Panels[0], view)[0]["Error rate"].(float64)
			if want == 0 || math.Abs(got-want) > 1e-9 {
				t.Errorf("%s has an error rate of %v for %s, and the certificate %v", name, got, c.Release, want)
			}
		}
	}
}

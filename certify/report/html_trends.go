package report

import (
	"html/template"
	"slices"

	"github.com/mcpcert/mcpcert/certify"
	"github.com/mcpcert/mcpcert/internal/look"
)

// trendSet is charts of several metrics over the same certificates.
type trendSet struct {
	Title, About string
	Charts       []trendChart
}

type trendChart struct {
	Title, Now string
	Chart      template.HTML
}

// Trends draws the release's certificates in turn, and the latest of each release.
func (v *htmlView) Trends() (sets []trendSet) {
	nights := append(slices.Clone(v.dossier.nights), v.Certificate)
	if charts := v.charts(nights, v.nightLabel(nights)); len(charts) > 0 {
		sets = append(sets, trendSet{"Across nights", look.Count(len(nights), "certificate") + " of this release", charts})
	}
	releases := append(slices.Clone(v.dossier.releases), v.Certificate)
	slices.SortStableFunc(releases, func(a, b *certify.Certificate) int { return a.Window.First.Compare(b.Window.First) })
	if charts := v.charts(releases, func(c *certify.Certificate) string { return c.Release }); len(charts) > 0 {
		sets = append(sets, trendSet{"Across releases", "the latest certificate of each", charts})
	}
	if len(v.Recent) > 1 {
		sets = append(sets, trendSet{"Recent releases", "as this certificate found them", []trendChart{v.recentChart()}})
	}
	return sets
}

// nightLabel names certificates by their day, unless all are of one.
func (v *htmlView) nightLabel(nights []*certify.Certificate) func(*certify.Certificate) string {
	layout := "2 Jan"
	label := func(c *certify.Certificate) string { return c.Time.In(v.Time.Location()).Format(layout) }
	if label(nights[0]) == label(v.Certificate) {
		layout = "15:04"
	}
	return label
}

func (v *htmlView) charts(certificates []*certify.Certificate, label func(*certify.Certificate) string) []trendChart {
	const most = 6
	var charts []trendChart
	for _, m := range v.trendMetrics() {
		series, measured := look.Series{Axis: metricAxis(m), Threshold: m.Threshold}, 0
		for _, c := range certificates {
			then := c.Metrics[m.Name]
			series.Points = append(series.Points, look.Point{
				Label: label(c), Value: then.Value, Low: then.Low, High: then.High, Verdict: string(then.Verdict),
				Link: v.CertificateURL(c),
			})
			if then.Value != nil {
				measured++
			}
		}
		if measured > 1 && len(charts) < most {
			charts = append(charts, trendChart{series.Title, figure(m, m.Value), look.Trend(withinReach(series))})
		}
	}
	return charts
}

// withinReach drops a threshold so far above the values that it would flatten their line.
func withinReach(s look.Series) look.Series {
	const reach = 10
	if s.Threshold != nil && s.Max == 0 && !slices.ContainsFunc(s.Points, func(p look.Point) bool {
		return p.Value != nil && *p.Value*reach >= *s.Threshold
	}) {
		s.Threshold = nil
	}
	return s
}

// trendMetrics lists what failed, and then what every team watches.
func (v *htmlView) trendMetrics() (metrics []certify.Metric) {
	var names []string
	for _, f := range findingsOf(v.Certificate) {
		if f.weight() > 0 {
			names = append(names, f.Name)
		}
	}
	names = append(names, "task_pass_rate", "error_rate", "latency_p95")
	for i, name := range names {
		if m, found := v.Metrics[name]; found && slices.Index(names, name) == i {
			m.Name = name
			metrics = append(metrics, m)
		}
	}
	return metrics
}

func (v *htmlView) recentChart() trendChart {
	m := v.Metrics["error_rate"]
	m.Name = "error_rate"
	series := look.Series{Axis: metricAxis(m), Threshold: m.Threshold}
	for _, r := range v.Recent {
		series.Points = append(series.Points, look.Point{
			Label: r.Release, Value: r.ErrorRate, Verdict: string(r.Verdict), Link: v.ReleaseURL(r.Release),
		})
	}
	return trendChart{series.Title, figure(m, m.Value), look.Trend(series)}
}

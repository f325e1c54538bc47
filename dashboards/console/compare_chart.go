package console

import (
	"fmt"
	"html/template"
	"slices"
	"strconv"

	"github.com/mcpcert/mcpcert/certify"
	"github.com/mcpcert/mcpcert/internal/look"
)

// HasCost reports whether every release's runs say what they cost.
func (p *comparisonPage) HasCost() bool {
	return !slices.ContainsFunc(p.Releases, func(r certify.Compared) bool { return r.Usage.Cost == nil })
}

// Chart draws pass^k against what a run costs, or nothing if no task was graded.
func (p *comparisonPage) Chart() template.HTML {
	name := fmt.Sprint("pass^", p.K)
	plot := look.Plot{X: look.Axis{Title: "Calls a run"}, Y: look.Axis{Title: name, Format: look.Percent, Max: 1}}
	if p.HasCost() {
		plot.X.Title = "Cost a run"
	}
	for _, release := range p.Releases {
		cost := release.Usage.Calls
		if p.HasCost() {
			cost = release.Usage.Cost
		}
		bounds, measured := release.Metrics[name]
		if !measured && p.K == 1 {
			bounds = release.Metrics["task_pass_rate"]
		}
		if chance, graded := release.PassK[p.K]; graded && cost != nil {
			plot.Dots = append(plot.Dots, look.Dot{
				Label: release.Release, X: *cost, Y: chance, Low: bounds.Low, High: bounds.High,
				Verdict: string(release.Verdict), Link: releaseLink(p.Agent, release.Release),
			})
		}
	}
	if len(plot.Dots) == 0 {
		return ""
	}
	return look.Scatter(plot)
}

// Figure writes a metric's value in its unit.
func (p *comparisonPage) Figure(m certify.Metric) string {
	switch {
	case m.Value != nil && m.Unit == certify.Rate:
		return look.Percent(*m.Value)
	case m.Value != nil && m.Unit == certify.Seconds:
		return look.Seconds(*m.Value)
	case m.Value != nil && m.Unit == certify.Count:
		return look.Number(int64(*m.Value))
	}
	return p.Mean(m.Value)
}

// Mean writes the mean of a count.
func (*comparisonPage) Mean(value *float64) string {
	if value == nil {
		return "–"
	}
	return strconv.FormatFloat(*value, 'f', 1, 64)
}

package report

import (
	"fmt"
	"math"
	"strings"

	"github.com/mcpcert/mcpcert/certify"
	"github.com/mcpcert/mcpcert/certify/internal/wording"
)

var verdictMark = map[certify.Verdict]string{
	certify.Pass: "✓", certify.Fail: "✗", certify.Inconclusive: "?", certify.Off: " ",
}

func (p *page) checks(c *certify.Certificate) {
	bounds := "bounds"
	if c.Confidence != nil {
		bounds = wording.Exact(*c.Confidence*100) + "% bounds"
	}
	g := &grid{align: "lrlll"}
	g.add(headerRow("", "value", bounds, "threshold", "evidence")...)
	for _, category := range certify.Categories() {
		verdict, title := c.Categories[category], strings.ReplaceAll(string(category), "_", " ")
		g.add(piece{fmt.Sprintf("%s%s: %s", strings.ToUpper(title[:1]), title[1:], verdict), verdictInk[verdict]})
		for _, m := range c.MetricsOf(category) {
			addMetric(g, m)
		}
	}
	p.line()
	p.grid(g)
}

func addMetric(g *grid, m certify.Metric) {
	name := piece{"  " + verdictMark[m.Verdict] + " " + m.Name, verdictInk[m.Verdict]}
	switch {
	case isPathFigure(m):
	case m.Verdict == certify.Off && m.N == 0 && m.Exempt:
		g.add(name, piece{m.Reason, inkFaint})
	case m.Verdict == certify.Off && m.N == 0:
	case m.Verdict == certify.Off:
		limit := ""
		if m.Exempt {
			limit = "off"
		}
		g.add(name, piece{figure(m, m.Value), inkFaint}, piece{interval(m), inkFaint}, piece{limit, inkFaint},
			piece{m.Evidence, inkFaint})
	case m.N == 0:
		g.add(name, unstyled("-"), unstyled(""), unstyled(threshold(m)), piece{m.Reason, name.ink})
	default:
		g.add(name, piece{figure(m, m.Value), name.ink}, unstyled(interval(m)), unstyled(threshold(m)),
			piece{m.Evidence, inkFaint})
		if m.Reason != "" {
			g.add(unstyled("      " + m.Reason))
		}
	}
}

// figure writes one of a metric's numbers, with the decimals that it takes to tell it from the threshold.
func figure(m certify.Metric, x *float64) string {
	switch {
	case x == nil:
		return "-"
	case m.Unit == certify.Seconds:
		return wording.Seconds(*x)
	case m.Unit == certify.Mean:
		return wording.Exact(math.Round(*x*100) / 100)
	case m.Unit == certify.Count:
		return wording.Number(int64(*x))
	}
	decimals := 1
	if m.Threshold != nil {
		distance := math.Abs(*x-*m.Threshold) * 100
		for decimals < 6 && distance > 1e-9 && distance <= math.Pow10(-decimals)/2 {
			decimals++
		}
	}
	return wording.Percent(*x, decimals)
}

func interval(m certify.Metric) string {
	switch {
	case m.Low == nil:
		return ""
	case m.High == nil:
		return figure(m, m.Low) + " or more"
	}
	return figure(m, m.Low) + " to " + figure(m, m.High)
}

func threshold(m certify.Metric) string {
	sign := "≤ "
	if m.Better == certify.Higher {
		sign = "≥ "
	}
	if m.Unit != certify.Rate {
		return sign + figure(m, m.Threshold)
	}
	return sign + wording.Exact(*m.Threshold*100) + "%"
}

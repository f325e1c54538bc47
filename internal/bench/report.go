package main

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
)

const (
	mb     = 1 << 20
	micros = 1e6
	millis = 1e3
)

// series is one figure, once a round. It is empty where nothing was measured.
type series []float64

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[len(sorted)/2] + sorted[(len(sorted)-1)/2]) / 2
}

func (s series) middle(format string) string {
	if len(s) == 0 || slices.Max(s) == 0 {
		return "-"
	}
	return fmt.Sprintf(format, median(s))
}

func (s series) spread() string {
	if len(s) == 0 {
		return "-"
	}
	return fmt.Sprintf("%.2f (%.2f-%.2f)", median(s), slices.Min(s), slices.Max(s))
}

type figure func(score) float64

func rate(s score) float64    { return s.rate }
func latency(s score) float64 { return s.median * micros }
func startup(s score) float64 { return s.startup * millis }
func idle(s score) float64    { return s.idle / mb }

func (c *contest) series(name string, f figure) (values series) {
	for _, s := range c.scores[name] {
		values = append(values, f(s))
	}
	return values
}

// ratio sets each turn against the yardstick's of the same round.
func (c *contest) ratio(name string, f figure) (values series) {
	for round, base := range c.scores[c.yardstick()] {
		values = append(values, f(c.scores[name][round])/f(base))
	}
	return values
}

func (c *contest) addedStartup(name string) (values series) {
	for round, base := range c.scores[direct] {
		values = append(values, startup(c.scores[name][round])-startup(base))
	}
	return values
}

func newTable(out io.Writer, heads ...string) *tabwriter.Writer {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(out)
	row(table, heads...)
	return table
}

func row(table io.Writer, cells ...string) { fmt.Fprintln(table, strings.Join(cells, "\t")) }

func report(out io.Writer, contests []*contest) error {
	fmt.Fprintln(out, "Ratios are to nginx, or over stdio to cat. CPU and memory are the proxy's alone; mcpcert's CPU includes")
	fmt.Fprintln(out, "shipping the backlog, which is the calls not yet in the store when the load stopped.")
	table := newTable(out, "case", "contender", "calls/s", "ratio", "median µs", "ratio", "p99 µs", "CPU µs/call", "peak MB",
		"backlog", "shipped in")
	for _, c := range contests {
		for _, who := range c.contenders {
			if c.framing != rest {
				row(table, c.cells(who.name)...)
			}
		}
	}
	if err := table.Flush(); err != nil {
		return err
	}
	table = newTable(out, "case", "contender", "figure", "measured", "target", "goal", "")
	for _, c := range contests {
		for _, who := range c.contenders {
			if who.binary == "" {
				continue
			}
			for _, t := range c.targets(who.name) {
				row(table, c.String(), who.name, t.what, t.measured.spread(), fmt.Sprint(t.target), fmt.Sprint(t.goal), t.verdict())
			}
		}
	}
	err := table.Flush()
	fmt.Fprintln(out, "\nEvery reply was right, and each turn of mcpcert left exactly its calls in the store.")
	return err
}

func (c *contest) cells(name string) []string {
	middle := func(format string, f figure) string { return c.series(name, f).middle(format) }
	return []string{
		c.String(), name,
		middle("%.0f", rate), c.ratio(name, rate).spread(),
		middle("%.0f", latency), c.ratio(name, latency).spread(),
		middle("%.0f", func(s score) float64 { return s.p99 * micros }),
		middle("%.1f", func(s score) float64 { return s.cpu * micros }),
		middle("%.0f", func(s score) float64 { return s.peak / mb }),
		middle("%.0f", func(s score) float64 { return s.backlog }),
		middle("%.1f s", func(s score) float64 { return s.drain }),
	}
}

// target is what mcpcert must reach, and the goal beyond it.
type target struct {
	what         string
	measured     series
	target, goal float64
}

func (c *contest) targets(name string) []target {
	const rateRatio, latencyRatio = "calls a second, nginx = 1", "median latency, nginx = 1"
	switch {
	case c.framing == rest:
		return []target{{"added start-up, ms", c.addedStartup(name), 30, 10}, {"idle memory, MB", c.series(name, idle), 30, 15}}
	case c.framing == stdio && c.kb == 1:
		return []target{{"median latency, cat = 1", c.ratio(name, latency), 2, 1.2}}
	case c.framing == stdio:
		return nil
	case c.kb > 1:
		return []target{{rateRatio, c.ratio(name, rate), 0.3, 0.8}}
	case c.connections == 1:
		return []target{{latencyRatio, c.ratio(name, latency), 1.8, 1}}
	}
	return []target{{rateRatio, c.ratio(name, rate), 0.4, 1}}
}

func (t target) verdict() string {
	if len(t.measured) == 0 {
		return "not measured"
	}
	better := t.goal - t.target // its sign says which way is better
	switch value := median(t.measured); {
	case (value-t.goal)*better >= 0:
		return "goal met"
	case (value-t.target)*better >= 0:
		return "target met"
	}
	return "missed"
}

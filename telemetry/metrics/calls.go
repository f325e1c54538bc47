package metrics

import (
	"hash/maphash"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/mcpcert/mcpcert/telemetry"
)

// calls counts tool calls by label set. One lock and plain numbers cost a call less than a vector for each metric
// would, and give a scrape errors and calls of the same moment.
type calls struct {
	mu   sync.Mutex
	sets labelSets
	legs legs

	names                   seriesNames
	inUse, limit, overflows *prometheus.Desc
}

func newCalls(limit int, own telemetry.Labels) *calls {
	own.Agent, own.Release = strings.TrimSpace(own.Agent), strings.TrimSpace(own.Release)
	c := &calls{
		sets:      labelSets{limit: limit, own: own, series: map[labelSet]*series{}, seed: maphash.MakeSeed()},
		names:     newSeriesNames(),
		inUse:     prometheus.NewDesc("mcpcert_label_sets", "Label sets in use.", nil, nil),
		limit:     prometheus.NewDesc("mcpcert_label_sets_limit", "The most label sets that there may be.", nil, nil),
		overflows: prometheus.NewDesc("mcpcert_label_overflows_total", "Tool calls that were counted under (other).", nil, nil),
	}
	c.legs = newLegs(func(call *telemetry.Call) { c.sets.find(call).add(call) })
	return c
}

// add takes a tool call, or a leg of one.
func (c *calls) add(leg *telemetry.Call) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.legs.add(leg)
}

func (c *calls) canExpect() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.sets.hasRoom(shareExpected)
}

// expect starts a listed tool's series at zero: rate() cannot see what a series was born with.
func (c *calls) expect(set labelSet) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.sets.series[set] == nil && c.sets.hasRoom(shareExpected) && set.wellFormed() {
		c.sets.create(set)
	}
}

// Describe implements prometheus.Collector. It names nothing, since what is collected changes.
func (c *calls) Describe(chan<- *prometheus.Desc) {}

// Collect implements prometheus.Collector.
func (c *calls) Collect(out chan<- prometheus.Metric) {
	all, overflows := c.snapshot()
	for i := range all {
		all[i].collect(c.names, out)
	}
	out <- prometheus.MustNewConstMetric(c.inUse, prometheus.GaugeValue, float64(len(all)))
	out <- prometheus.MustNewConstMetric(c.limit, prometheus.GaugeValue, float64(c.sets.limit))
	out <- prometheus.MustNewConstMetric(c.overflows, prometheus.CounterValue, float64(overflows))
}

// snapshot copies the counts, so that no call waits for a scrape to be written.
func (c *calls) snapshot() (all []series, overflows int64) {
	now := time.Now()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.sets.sweep(now)
	c.legs.abandonOverdue(now)
	all = make([]series, 0, len(c.sets.series))
	for _, s := range c.sets.series {
		all = append(all, *s)
	}
	return all, c.sets.overflows
}

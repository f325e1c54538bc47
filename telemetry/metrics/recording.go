package metrics

import (
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/sync/singleflight"

	"github.com/mcpcert/mcpcert/telemetry/journal"
	"github.com/mcpcert/mcpcert/telemetry/shipper"
)

// diskPatience is how long a scrape waits for the backlog to be measured. Then it reports the last that was.
const diskPatience = 2 * time.Second

// recording reports on the journal and its destinations.
type recording struct {
	shipper   *shipper.Shipper
	measuring singleflight.Group
	backlogs  atomic.Pointer[[]journal.Backlog]
}

// Describe implements prometheus.Collector. It names nothing, so that registering does not go to the disk.
func (r *recording) Describe(chan<- *prometheus.Desc) {}

// Collect implements prometheus.Collector.
func (r *recording) Collect(out chan<- prometheus.Metric) {
	stats, backlogs, whole := r.shipper.Writer().Stats(), r.measure(), figures{out: out}
	whole.counter("mcpcert_journal_calls_total", "Tool calls that were handed to the journal.", stats.Seen)
	whole.counter("mcpcert_journal_lost_calls_total", "Tool calls that the journal could not keep.", stats.Lost)
	whole.gauge("mcpcert_journal_held_bytes", "Records that wait in memory for the disk.", float64(stats.Held))
	whole.gauge("mcpcert_journal_limit_bytes", "The most that the journal may hold.", float64(r.shipper.Writer().Limit()))
	if len(backlogs) > 0 {
		whole.gauge("mcpcert_journal_bytes", "The size of the journal.", float64(backlogs[0].Bytes))
	}
	for i, status := range r.shipper.Status() {
		f := figures{out, prometheus.Labels{"destination": status.Role}}
		f.shipping(status)
		if backlogs != nil {
			f.backlog(backlogs[i])
		}
	}
}

// measure does not let a disk that hangs take the other metrics with it.
func (r *recording) measure() []journal.Backlog {
	measured := r.measuring.DoChan("", func() (any, error) {
		r.backlogs.Store(new(r.shipper.Backlogs()))
		return nil, nil
	})
	select {
	case <-measured:
	case <-time.After(diskPatience):
	}
	if last := r.backlogs.Load(); last != nil {
		return *last
	}
	return nil
}

// figures writes metrics that share their labels.
type figures struct {
	out    chan<- prometheus.Metric
	labels prometheus.Labels
}

func (f figures) shipping(status shipper.Status) {
	up := 1.0
	if status.Down {
		up = 0
	}
	f.gauge("mcpcert_shipping_up", "0 from a failed attempt until the next that works, else 1.", up)
	f.counter("mcpcert_shipping_calls_total", "Tool calls that the destination took.", status.Shipped)
	f.counter("mcpcert_shipping_failures_total", "Attempts that failed, and will be made again.", status.Failures)
	lost := prometheus.NewDesc("mcpcert_shipping_lost_calls_total", "Tool calls that the destination will never get.",
		[]string{"reason"}, f.labels)
	for reason, n := range map[string]int64{"damaged": status.Damaged, "rejected": status.Rejected, "shed": status.Shed} {
		f.out <- prometheus.MustNewConstMetric(lost, prometheus.CounterValue, float64(n), reason)
	}
}

func (f figures) backlog(backlog journal.Backlog) {
	var lag time.Duration
	if !backlog.Oldest.IsZero() {
		lag = max(time.Since(backlog.Oldest), 0)
	}
	f.gauge("mcpcert_shipping_backlog_calls", "Tool calls that wait in the journal's sealed segments.", float64(backlog.Calls))
	f.gauge("mcpcert_shipping_lag_seconds", "The age of the oldest segment that waits.", lag.Seconds())
}

func (f figures) counter(name, help string, n int64) {
	f.out <- prometheus.MustNewConstMetric(prometheus.NewDesc(name, help, nil, f.labels), prometheus.CounterValue, float64(n))
}

func (f figures) gauge(name, help string, value float64) {
	f.out <- prometheus.MustNewConstMetric(prometheus.NewDesc(name, help, nil, f.labels), prometheus.GaugeValue, value)
}

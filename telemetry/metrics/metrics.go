// Package metrics counts a proxy's calls and the health of its recording, for Prometheus. docs/metrics.md lists the
// metrics.
package metrics

import (
	"cmp"
	"encoding/json"
	"net/http"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/recorder"
	"github.com/mcpcert/mcpcert/telemetry/shipper"
)

// DefaultMaxLabelSets is how many combinations of agent, release, server and tool are counted apart.
const DefaultMaxLabelSets = 2000

// Options are the settings of Metrics.
type Options struct {
	// MaxLabelSets caps the label sets. Zero means DefaultMaxLabelSets.
	MaxLabelSets int
	// Version is that of mcpcert.
	Version string
}

// Metrics is a recorder that also counts.
type Metrics struct {
	*recorder.Recorder
	calls                *calls
	inFlight, unreadable atomic.Int64
	registry             *prometheus.Registry
}

// New returns a recorder with these settings that writes to the shipper's journal, and counts what it writes.
func New(s *shipper.Shipper, settings recorder.Options, options Options) *Metrics {
	m := &Metrics{
		calls:    newCalls(cmp.Or(options.MaxLabelSets, DefaultMaxLabelSets), settings.Labels),
		registry: prometheus.NewRegistry(),
	}
	m.Recorder = recorder.New(counting{Sink: s.Writer(), calls: m.calls}, settings)
	m.registry.MustRegister(
		m.calls, &recording{shipper: s},
		prometheus.NewGaugeFunc(prometheus.GaugeOpts{
			Name: "mcpcert_tool_calls_in_flight", Help: "Tool calls that wait for their reply.",
		}, func() float64 { return float64(m.inFlight.Load()) }),
		prometheus.NewCounterFunc(prometheus.CounterOpts{
			Name: "mcpcert_unreadable_messages_total", Help: "Messages that were passed on, but were not JSON-RPC.",
		}, func() float64 { return float64(m.unreadable.Load()) }),
		prometheus.NewGaugeFunc(prometheus.GaugeOpts{
			Name: "mcpcert_build_info", Help: "The version of mcpcert.", ConstLabels: prometheus.Labels{"version": options.Version},
		}, func() float64 { return 1 }),
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
	)
	return m
}

// Handler serves the metrics.
func (m *Metrics) Handler() http.Handler {
	const scrapesAtOnce = 8 // each holds every series in memory
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{
		ErrorHandling: promhttp.ContinueOnError, MaxRequestsInFlight: scrapesAtOnce,
	})
}

// Begin implements telemetry.Recorder.
func (m *Metrics) Begin(request *telemetry.Request) func(*telemetry.Reply) {
	end := m.Recorder.Begin(request)
	if request.Method != telemetry.MethodToolCall || request.FromServer {
		return end
	}
	m.inFlight.Add(1)
	return func(reply *telemetry.Reply) {
		m.inFlight.Add(-1)
		end(reply)
	}
}

// Unreadable implements telemetry.Recorder.
func (m *Metrics) Unreadable(route *telemetry.Route) {
	m.unreadable.Add(1)
	m.Recorder.Unreadable(route)
}

// counting is a sink that counts what passes.
type counting struct {
	recorder.Sink
	calls *calls
}

func (c counting) Call(call *telemetry.Call) {
	if call.IsToolCall() {
		c.calls.add(call)
	}
	c.Sink.Call(call)
}

func (c counting) Note(note *telemetry.Note) {
	if note.Kind == telemetry.NoteTools {
		// A long list takes a while to read, and a reply is waiting.
		go c.expect(note.Span, note.Body)
	}
	c.Sink.Note(note)
}

func (c counting) expect(span telemetry.Span, list json.RawMessage) {
	var tools []struct {
		Name string `json:"name"`
	}
	if !c.calls.canExpect() || json.Unmarshal(list, &tools) != nil {
		return
	}
	for _, tool := range tools {
		c.calls.expect(labelSet{span.Agent, span.Release, span.Server, tool.Name})
	}
}

package metrics

import (
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/mcpcert/mcpcert/telemetry"
)

// bounds are the buckets of OpenTelemetry's conventions for MCP, in seconds.
var bounds = [...]float64{.01, .02, .05, .1, .2, .5, 1, 2, 5, 10, 30, 60, 120, 300}

var failures = [...]telemetry.Outcome{
	telemetry.ToolError, telemetry.ProtocolError, telemetry.TransportError, telemetry.Cancelled,
}

// series is all the counts of one label set. They appear together, so a counter is at zero before its first event.
type series struct {
	labels        labelSet
	created, used time.Time

	finished, expected, unknown uint64
	failed                      [len(failures)]uint64
	unlisted, invalid           uint64
	buckets                     [len(bounds) + 1]uint64
	seconds                     float64
}

// add counts a whole call as a store's tally does.
func (s *series) add(call *telemetry.Call) {
	if end := call.Start.Add(call.Duration); end.After(s.used) {
		s.used = end
	}
	if call.KnownTool == telemetry.No {
		s.unlisted++
	}
	if call.ValidArguments == telemetry.No {
		s.invalid++
	}
	switch {
	case call.Outcome == telemetry.Unknown:
		s.unknown++
		return
	case !call.Outcome.Failed():
	case call.Expected:
		s.expected++
	default:
		s.failed[slices.Index(failures[:], call.Outcome)]++
	}
	s.finished++
	if call.Timed {
		bucket, _ := slices.BinarySearch(bounds[:], call.Duration.Seconds())
		s.buckets[bucket]++
		s.seconds += call.Duration.Seconds()
	}
}

// seriesNames are the metrics that every label set has.
type seriesNames struct {
	finished, failed, expected, unknown, unlisted, invalid, duration *prometheus.Desc
}

func newSeriesNames() seriesNames {
	name := func(name, help string, more ...string) *prometheus.Desc {
		return prometheus.NewDesc(name, help, append([]string{"agent", "release", "server", "tool"}, more...), nil)
	}
	return seriesNames{
		finished: name("mcpcert_tool_calls_total", "Finished tool calls: all but those of unknown outcome."),
		failed:   name("mcpcert_tool_errors_total", "Tool calls that failed, other than with an expected error.", "outcome"),
		expected: name("mcpcert_tool_expected_errors_total", "Tool calls that ended in an expected error."),
		unknown:  name("mcpcert_tool_unknown_outcomes_total", "Tool calls whose outcome is not known."),
		unlisted: name("mcpcert_unknown_tools_total", "Calls to a tool that the server does not list."),
		invalid:  name("mcpcert_invalid_arguments_total", "Tool calls whose arguments do not fit the schema."),
		duration: name("mcp_client_operation_duration_seconds", "The time of finished tool calls."),
	}
}

func (s *series) collect(names seriesNames, out chan<- prometheus.Metric) {
	labels := s.labels.values()
	counter := func(name *prometheus.Desc, n uint64, labels []string) {
		out <- prometheus.MustNewConstMetricWithCreatedTimestamp(name, prometheus.CounterValue, float64(n), s.created, labels...)
	}
	counter(names.finished, s.finished, labels)
	counter(names.expected, s.expected, labels)
	counter(names.unknown, s.unknown, labels)
	counter(names.unlisted, s.unlisted, labels)
	counter(names.invalid, s.invalid, labels)
	for i, outcome := range failures {
		counter(names.failed, s.failed[i], append(s.labels.values(), string(outcome)))
	}
	var count uint64
	within := make(map[float64]uint64, len(bounds))
	for i, bound := range bounds {
		count += s.buckets[i]
		within[bound] = count
	}
	count += s.buckets[len(bounds)]
	out <- prometheus.MustNewConstHistogramWithCreatedTimestamp(names.duration, count, s.seconds, within, s.created, labels...)
}

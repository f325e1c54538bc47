package certify

import (
	"fmt"
	"strings"
	"time"

	"github.com/mcpcert/mcpcert/certify/internal/stats"
	"github.com/mcpcert/mcpcert/certify/internal/wording"
	"github.com/mcpcert/mcpcert/telemetry"
)

// timedSource picks the one source whose times count: the nearest to production that has any, and never a mock.
func timedSource(count func(telemetry.Source) int64) telemetry.Source {
	for _, source := range []telemetry.Source{telemetry.Live, telemetry.Suite, telemetry.Import} {
		if count(source) > 0 {
			return source
		}
	}
	return ""
}

var quantiles = map[string]float64{latencyP50: 0.50, latencyP95: 0.95, latencyP99: 0.99}

var sourceAdjective = map[telemetry.Source]string{
	telemetry.Live: "live", telemetry.Suite: "suite", telemetry.Import: "imported",
}

func (a *assessment) checkLatency(m *Metric, metric string, counts telemetry.Counts) {
	timed := func(s telemetry.Source) int64 { return counts.Latency[s].Answered.N + counts.Latency[s].Unanswered.N }
	m.Source = timedSource(timed)
	latency := counts.Latency[m.Source]
	if n := timed(m.Source); metric == latencyMean {
		a.observed(m, (latency.Answered.Sum+latency.Unanswered.Sum)/time.Duration(max(n, 1)), n)
	} else {
		times := stats.Times{Answered: latency.Answered, Unanswered: latency.Unanswered.N, Squares: latency.Squares}
		a.quantile(m, times, quantiles[metric], basis{clusters: a.tally.Sources[m.Source], gap: a.callGap(counts.Unknown)})
	}
	m.Evidence = wording.Count(m.N, sourceAdjective[m.Source]+" call")
	reason := "no call was timed"
	if timed(telemetry.Mock) > 0 {
		reason = "only a mock's calls were timed, and those never certify latency"
	}
	a.explainNoCalls(m, reason, "Record calls to the real servers through mcpcert proxy, which times them.")
	if m.Value == nil {
		m.adviseOnFail("Find out why calls get no answer: mcpcert calls --failed lists them.")
	} else {
		m.adviseOnFail("Speed up the slowest tools. One that is slow by nature can have its own threshold under tools.")
	}
}

func (a *assessment) checkRunDuration() {
	m := a.metric(runDurationP95)
	m.Source = timedSource(func(s telemetry.Source) int64 { return a.tally.RunTimes[s].N })
	times := a.tally.RunTimes[m.Source]
	a.quantile(m, stats.Times{Answered: times, Squares: times.N}, 0.95, basis{clusters: times.N})
	m.Evidence = wording.Count(m.N, sourceAdjective[m.Source]+" run")
	m.explainAbsence("no run was timed", "Record runs through mcpcert proxy, which times them.")
	m.adviseOnFail("Runs take too long: look for slow tools, and for calls that the agent repeats.")
	a.add(m)
}

func (a *assessment) checkStartup() {
	starts := a.tally.Startups
	mean, longest := a.metric(startupMean), a.metric(startupMax)
	a.observed(mean, starts.Sum/time.Duration(max(starts.Answered, 1)), starts.Answered)
	// A start that never got an answer has no time to pass with, but may have waited long enough to fail.
	if starts.Answered > 0 || longest.Threshold != nil && starts.Max > duration(*longest.Threshold) {
		a.observed(longest, starts.Max, starts.Answered+starts.Unanswered)
	} else {
		longest.unmeasured()
	}
	for _, m := range []*Metric{mean, longest} {
		m.Source = starts.Source
		m.Evidence = wording.Count(m.N, strings.TrimSpace(sourceAdjective[m.Source]+" start"))
		m.explainAbsence("no server that was started ever answered", "Run the server's command alone to see why.")
		m.adviseOnFail(fmt.Sprintf("The server %q is the slowest to start. If its command downloads or builds it, "+
			"install it beforehand.", starts.Slowest))
		if starts.Answered+starts.Unanswered == 0 {
			m.doesNotApply("the proxy started no real server")
		}
		a.add(m)
	}
}

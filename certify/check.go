package certify

import (
	"fmt"
	"strings"
	"time"

	"github.com/mcpcert/mcpcert/certify/internal/stats"
	"github.com/mcpcert/mcpcert/certify/internal/wording"
)

// checker turns figures into verdicts.
type checker struct {
	confidence float64
	asObserved bool
}

func newChecker(confidence Confidence) checker {
	if confidence <= 0 {
		return checker{confidence: defaultConfidence, asObserved: confidence == ConfidenceOff}
	}
	return checker{confidence: float64(confidence)}
}

// basis is what stands behind a share: its clusters, and what is missing from it.
type basis struct {
	clusters int64
	ofTasks  bool // the clusters are tasks, not runs
	gap      gap
}

// gap is what a share could not see.
type gap struct {
	absent  float64 // observations that are not in the share
	spoiled float64 // good observations that what was not recorded could turn bad
	causes  []string
	advice  []string
}

func (g *gap) add(cause, advice string) {
	g.causes, g.advice = append(g.causes, cause), append(g.advice, advice)
}

func (g *gap) cause() string { return strings.Join(g.causes, " and ") }

// worst is the share of good observations if all that is missing was bad.
func (g *gap) worst(good stats.Share) stats.Share {
	good.Hits = max(good.Hits-g.spoiled, 0)
	return good.WithMisses(g.absent)
}

// rate fills in a metric that is a share.
func (c checker) rate(m *Metric, share stats.Share, b basis) {
	if share.N == 0 {
		m.unmeasured()
		return
	}
	m.N, m.EffectiveSize = int64(share.N), share.EffectiveSize()
	m.Value, m.Low, m.High = new(share.Value()), new(share.Low(c.confidence)), new(share.High(c.confidence))
	switch {
	case m.Threshold == nil:
	case m.Better == Higher:
		c.settle(m, share, *m.Threshold, b)
	default:
		c.settle(m, share.Misses(), 1-*m.Threshold, b)
	}
}

// quantile fills in a metric that is the time which a share q are within.
func (c checker) quantile(m *Metric, times stats.Times, q float64, b basis) {
	if times.N() == 0 {
		m.unmeasured()
		return
	}
	m.N, m.EffectiveSize = times.N(), times.Within(0).EffectiveSize()
	m.Value, m.times = seconds(times.Quantile(q)), times
	m.Low, m.High = seconds(times.Low(q, c.confidence)), seconds(times.High(q, c.confidence))
	if m.Value == nil {
		m.Reason = fmt.Sprintf("%s of %s got no answer, and so are within no limit",
			wording.Number(times.Unanswered), wording.Count(m.N, "call"))
	}
	if m.Threshold != nil {
		c.settle(m, times.Within(duration(*m.Threshold)), q, b)
	}
}

// observed fills in a mean or a maximum of n times, which has no bounds.
func (checker) observed(m *Metric, value time.Duration, n int64) {
	if n == 0 {
		m.unmeasured()
		return
	}
	m.N, m.Value = n, new(value.Seconds())
	switch {
	case m.Threshold == nil:
	case value > duration(*m.Threshold):
		m.Verdict = Fail
	default:
		m.Verdict = Pass
	}
}

// settle gives the verdict on whether the share of good observations reaches floor.
func (c checker) settle(m *Metric, good stats.Share, floor float64, b basis) {
	switch {
	case !stats.AtLeast(good.Value(), floor):
		m.Verdict = Fail
	case !c.passes(good, floor):
		m.Verdict = Inconclusive
		c.askForMore(m, good, floor, b)
	case !c.passes(b.gap.worst(good), floor):
		m.Verdict, m.Advice = Inconclusive, b.gap.advice
		m.Reason = b.gap.cause() + ", which could change the verdict"
	default:
		m.Verdict = Pass
	}
}

func (c checker) passes(good stats.Share, floor float64) bool {
	// No bound can ever reach 100%.
	asObserved := c.asObserved || floor == 0 || floor == 1
	return stats.AtLeast(good.Value(), floor) && (asObserved || good.Low(c.confidence) >= floor)
}

func (c checker) askForMore(m *Metric, good stats.Share, floor float64, b basis) {
	more, reachable := good.More(b.clusters, floor, c.confidence)
	switch {
	case !reachable:
		m.Reason = "the value is so near its threshold that no amount of data is likely to settle it"
		m.Advice = []string{"Improve the release, or give " + m.Name + " a threshold with room to spare."}
	case b.ofTasks:
		m.MoreTasks = more
		m.Reason = fmt.Sprintf("too few tasks to be sure: about %s would settle it", wording.Count(more, "more task"))
	default:
		m.MoreRuns = more
		m.Reason = fmt.Sprintf("too few runs to be sure: about %s would settle it", wording.Count(more, "more run"))
		if size := good.EffectiveSize(); size < float64(b.clusters)/4 {
			m.Reason += fmt.Sprintf("; a few runs hold most of the calls, so all are worth only %.1f", size)
			m.Advice = []string{"Label calls with mcpcert/run so that long runs come apart, or leave those out with --since."}
		}
	}
}

// unmeasured makes a check with no data inconclusive.
func (m *Metric) unmeasured() {
	if m.Threshold != nil {
		m.Verdict = Inconclusive
	}
}

// explainAbsence says why a metric has no data, if it has none, and what to do if that holds up a verdict.
func (m *Metric) explainAbsence(reason string, advice ...string) {
	if m.N > 0 {
		return
	}
	m.Evidence = ""
	if m.Reason == "" {
		m.Reason = reason
	}
	if m.Verdict == Inconclusive {
		m.Advice = advice
	}
}

func (m *Metric) adviseOnFail(advice ...string) {
	if m.Verdict == Fail {
		m.Advice = advice
	}
}

// hold sets the threshold that the user gave.
func (m *Metric) hold(threshold Threshold) {
	m.Threshold, m.Exempt, m.Reason = &threshold.Value, false, ""
	if threshold.Off {
		m.Threshold, m.Exempt, m.Reason = nil, true, "turned off"
	}
}

// doesNotApply takes a metric out of the verdict.
func (m *Metric) doesNotApply(why string) {
	m.Verdict, m.Advice = Off, nil
	if m.Threshold != nil {
		m.Exempt, m.Reason = true, "does not apply: "+why
	}
}

func seconds(d time.Duration, known bool) *float64 {
	if !known {
		return nil
	}
	return new(d.Seconds())
}

func duration(seconds float64) time.Duration {
	return time.Duration(min(seconds, longestLimit.Seconds())*float64(time.Second) + 0.5)
}

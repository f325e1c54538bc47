package certify

import (
	"fmt"
	"strings"
	"time"

	"github.com/mcpcert/mcpcert/certify/internal/stats"
	"github.com/mcpcert/mcpcert/certify/internal/wording"
)

// A p95 must rise by more than both of these to matter. Two replays of the same runs on a busy machine differ by less.
const (
	leastSlowdown      = 50 * time.Millisecond
	leastSlowdownShare = 0.25
)

// baseMetric is a metric's name without the tools that it is limited to.
func baseMetric(name string) string {
	name, _, _ = strings.Cut(name, "[")
	return name
}

// test returns the tests of a metric, with p-values that are not yet corrected. One that cannot regress has none.
func (c *comparison) test(m Metric) []Change {
	old := c.before.Metrics[m.Name]
	untested := Change{Metric: m.Name, Unit: m.Unit, Before: old.Value, After: m.Value}
	switch {
	case m.Threshold == nil || m.Unit != Rate && baseMetric(m.Name) != latencyP95 || m.Name == recentReleases:
		return nil
	case m.N == 0 && old.N == 0:
		return nil
	case m.N == 0:
		untested.Evidence = "not measured in this release"
	case old.N == 0:
		untested.Evidence = "not measured in the baseline"
	case m.Unit == Seconds:
		return []Change{testLatency(untested, old, m)}
	default:
		if changes := c.testRate(m); len(changes) > 0 {
			return changes
		}
		untested.Evidence = "no task could be paired"
	}
	return []Change{untested}
}

// testRate pairs the tasks, and compares the other runs apart from them, so that neither can hide the other.
func (c *comparison) testRate(m Metric) (changes []Change) {
	name := m.Name
	if _, isPassK := trialsOf(name); isPassK {
		name = taskPassRate
	}
	was, now := c.before.Results.Rates[name], c.after.Results.Rates[name]
	if change, ok := c.testTasks(m, was.Tasks, now.Tasks); ok {
		changes = append(changes, change)
	}
	before, after := stats.Share(was.Other), stats.Share(now.Other)
	// A rate of calls means the same whatever the tasks are.
	if len(changes) == 0 && definitions[place(name)].perTool {
		before, after = was.whole(), now.whole()
	}
	if before.N == 0 || after.N == 0 || name != m.Name {
		return changes
	}
	change := Change{
		Metric: name, Unit: Rate, Before: new(before.Value()), After: new(after.Value()), Evidence: sizes(before, after),
	}
	if len(changes) > 0 {
		change.Evidence = "other runs, " + change.Evidence
	}
	if m.Better == Higher {
		before, after = before.Misses(), after.Misses()
	}
	change.P = new(stats.Rise(before, after))
	return append(changes, change)
}

func sizes(before, after stats.Share) string {
	return fmt.Sprintf("effective sizes %.0f and %.0f", before.EffectiveSize(), after.EffectiveSize())
}

func (c *comparison) testTasks(m Metric, was, now TaskCounts) (Change, bool) {
	if len(was) == 0 || len(now) == 0 {
		return Change{}, false
	}
	var pairs []stats.Pair
	var before, after stats.Share
	for _, pair := range c.pairs {
		count := now[pair.after]
		old, oldTrials := measured(m, was[pair.before], c.before.Results.Tasks[pair.before].Runs)
		best, trials := measured(m, count.atBest(m.Better), c.after.Results.Tasks[pair.after].Runs)
		if old.N == 0 || best.N == 0 {
			continue
		}
		pairs = append(pairs, stats.Pair{
			Before: stats.Mean{Value: badShare(m, old), Trials: oldTrials},
			After:  stats.Mean{Value: badShare(m, best), Trials: trials},
		})
		before.Add(old.Hits, old.N)
		after.Add(best.Hits, best.N)
	}
	if len(pairs) == 0 {
		return Change{}, false
	}
	change := Change{
		Metric: m.Name, Unit: Rate, Before: new(before.Value()), After: new(after.Value()), P: new(1.0),
		Paired: len(pairs), Evidence: wording.Count(int64(len(pairs)), "paired task"),
	}
	// The test weighs tasks alike and the figure does not, so the one could point down while the other points up.
	if badShare(m, after) > badShare(m, before) {
		change.P = new(stats.PairedRise(pairs))
	}
	return change, true
}

// atBest counts what could not be told as good. Leaving it out would be unfair: a run that cannot be graded is one
// that nothing else failed.
func (c TaskCount) atBest(better Direction) TaskCount {
	if better == Higher {
		c.Hits += c.Unknown
	}
	return TaskCount{Hits: c.Hits, N: c.N + c.Unknown}
}

// measured returns a task's part in a metric, and how many separate trials that rests on.
func measured(m Metric, count TaskCount, runs int64) (stats.Share, int64) {
	if k, isPassK := trialsOf(m.Name); isPassK {
		return stats.PassK([]stats.Trials{{Passed: count.Hits, N: count.N}}, k), count.N / k
	}
	return stats.Share{Hits: float64(count.Hits), N: float64(count.N)}, min(count.N, runs)
}

func badShare(m Metric, s stats.Share) float64 {
	if m.Better == Higher {
		s = s.Misses()
	}
	return s.Value()
}

// testLatency asks whether more calls are clearly slower than the baseline's p95 than the 5% of its own that were.
func testLatency(change Change, old, m Metric) Change {
	switch {
	case old.Source != m.Source:
		change.Evidence = fmt.Sprintf("%s calls cannot be held against %s ones",
			sourceAdjective[m.Source], sourceAdjective[old.Source])
	case old.Value == nil:
		change.Evidence = "too many of the baseline's calls got no answer"
	default:
		p95 := duration(*old.Value)
		limit := p95 + max(leastSlowdown, time.Duration(leastSlowdownShare*float64(p95)))
		old.Value = new(1 - quantiles[latencyP95])
		before, after := old.share(), m.times.Within(limit).Misses()
		change.P, change.Evidence = new(1.0), "no slower than "+wording.Seconds(limit.Seconds())
		if after.Value() > *old.Value {
			change.P, change.Evidence = new(stats.Rise(before, after)), sizes(before, after)
		}
	}
	return change
}

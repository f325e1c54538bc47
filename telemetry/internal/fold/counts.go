package fold

import (
	"time"

	"github.com/mcpcert/mcpcert/telemetry"
)

// squares sums, over runs, the square of each run's count.
type squares struct {
	run    int64 // the number of the run that n is of
	n, sum int64
}

func (s *squares) add(run int64) {
	if s.run != run {
		s.run, s.n = run, 0
	}
	s.sum += 2*s.n + 1 // (n+1)² − n²
	s.n++
}

type share struct {
	hits, n int64
	squares squares
}

func (s *share) add(run int64, hit bool) {
	s.n++
	s.squares.add(run)
	if hit {
		s.hits++
	}
}

func (s *share) addFact(run int64, fact telemetry.Fact) {
	if fact != telemetry.NotKnown {
		s.add(run, fact == telemetry.Yes)
	}
}

func (s *share) result() telemetry.Share {
	return telemetry.Share{Hits: s.hits, N: s.n, Squares: s.squares.sum}
}

// bySource holds a value for each source. There are so few that a search beats a map.
type bySource[T any] []*sourced[T]

type sourced[T any] struct {
	source telemetry.Source
	value  T
}

func (b *bySource[T]) of(source telemetry.Source) *T {
	for _, held := range *b {
		if held.source == source {
			return &held.value
		}
	}
	*b = append(*b, &sourced[T]{source: source})
	return &(*b)[len(*b)-1].value
}

// times is a histogram that takes its durations many at a time. One by one, each would wait for its bucket to be
// fetched from memory, which is most of a tally's time.
type times struct {
	counted telemetry.Histogram
	waiting []time.Duration
}

func (t *times) add(d time.Duration) {
	const mostWaiting = 8192
	if t.waiting = append(t.waiting, d); len(t.waiting) == mostWaiting {
		t.histogram()
	}
}

func (t *times) histogram() telemetry.Histogram {
	for _, d := range t.waiting {
		t.counted.Add(d)
	}
	t.waiting = t.waiting[:0]
	return t.counted
}

// setCounter counts a set of tools. It keeps only what cannot be summed from its tools afterwards.
type setCounter struct {
	known, valid, failed share
	timed                bySource[squares]
	tools                []*toolCounter
}

func (s *setCounter) add(run int64, call *telemetry.Call, failed bool) {
	s.known.addFact(run, call.KnownTool)
	s.valid.addFact(run, call.ValidArguments)
	if call.Outcome == telemetry.Unknown {
		return
	}
	s.failed.add(run, failed)
	if call.Timed {
		s.timed.of(call.Source).add(run)
	}
}

func (s *setCounter) result() telemetry.Counts {
	counts := telemetry.Counts{
		KnownTool: s.known.result(), ValidArguments: s.valid.result(), Failed: s.failed.result(),
		Latency: map[telemetry.Source]telemetry.Latency{},
	}
	for _, timed := range s.timed {
		counts.Latency[timed.source] = telemetry.Latency{Squares: timed.value.sum}
	}
	for _, tool := range s.tools {
		counts.Unrecovered += tool.unrecovered
		counts.Expected += tool.Expected
		counts.Unknown += tool.Unknown
		for _, waits := range tool.waits {
			latency := counts.Latency[waits.source]
			latency.Answered.Merge(waits.value.answered.histogram())
			latency.Unanswered.Merge(waits.value.unanswered.histogram())
			counts.Latency[waits.source] = latency
		}
	}
	return counts
}

// toolCounter counts one tool.
type toolCounter struct {
	telemetry.ToolTally
	sets     []*setCounter
	expected []telemetry.ExpectedError // those that name this tool
	waits    bySource[struct{ answered, unanswered times }]
	slowest  time.Duration

	unrecovered int64
	run         int64 // the number of the run that lastOK and failures are of
	lastOK      int
	failures    []int // those after lastOK
}

func (t *toolCounter) addFacts(run string, call *telemetry.Call) {
	t.Calls++
	if call.Outcome == telemetry.Unknown {
		t.Unknown++
	}
	if call.KnownTool == telemetry.No {
		t.Unlisted++
		t.UnlistedRun = lowest(t.UnlistedRun, run)
	}
	if call.ValidArguments == telemetry.No {
		t.Invalid++
		t.InvalidRun = lowest(t.InvalidRun, run)
	}
	if call.ValidResult == telemetry.No {
		t.InvalidReply++
	}
	if t.ReadOnly != telemetry.No && call.ReadOnly != telemetry.NotKnown {
		t.ReadOnly = call.ReadOnly
	}
}

func (t *toolCounter) addError(run string, kind *telemetry.ErrorTally) (failed bool) {
	kind.Calls++
	kind.Run = lowest(kind.Run, run)
	if kind.Expected {
		t.Expected++
		return false
	}
	t.Failed++
	t.FailedRun = lowest(t.FailedRun, run)
	return true
}

// timesOf returns where the time of a call counts, or nil.
func (t *toolCounter) timesOf(call *telemetry.Call) *times {
	switch {
	case call.Outcome == telemetry.Unknown || !call.Timed:
		return nil
	case call.Outcome.Unanswered():
		return &t.waits.of(call.Source).unanswered
	}
	return &t.waits.of(call.Source).answered
}

func (t *toolCounter) noteSlowest(run string, took time.Duration) {
	if took > t.slowest {
		t.slowest, t.SlowestRun = took, run
	} else if took == t.slowest {
		t.SlowestRun = lowest(t.SlowestRun, run)
	}
}

// addAttempt keeps count of the failures with no later success. Calls come as they end, and order is by start.
func (t *toolCounter) addAttempt(run int64, order int, failed bool) {
	if t.run != run {
		t.run, t.lastOK, t.failures = run, 0, t.failures[:0]
	}
	switch {
	case order < t.lastOK:
	case failed:
		t.failures = append(t.failures, order)
		t.unrecovered++
	default:
		t.lastOK = order
		left := t.failures[:0]
		for _, failure := range t.failures {
			if failure > order {
				left = append(left, failure)
			}
		}
		t.unrecovered -= int64(len(t.failures) - len(left))
		t.failures = left
	}
}

func (t *toolCounter) expects(call *telemetry.Call) bool {
	for _, expected := range t.expected {
		if expected.Matches(call) {
			return true
		}
	}
	return call.Expected
}

func (t *toolCounter) result() telemetry.ToolTally {
	tally := t.ToolTally
	tally.Times = map[telemetry.Source]telemetry.Histogram{}
	for _, waits := range t.waits {
		var all telemetry.Histogram
		all.Merge(waits.value.answered.histogram())
		all.Merge(waits.value.unanswered.histogram())
		tally.Times[waits.source] = all
	}
	return tally
}

// lowest returns the lower of an example run, if there is one yet, and another.
func lowest(example, run string) string {
	if example == "" {
		return run
	}
	return min(example, run)
}

package fold

import (
	"time"

	"github.com/mcpcert/mcpcert/telemetry"
)

// LikeRuns are runs that a store has counted itself. They agree in source, task, fallbacks and the bucket of their
// duration, and all their calls have their source.
type LikeRuns struct {
	Head // Start is the first start, and Duration the longest
	N    int64
	Last time.Time
	Sum  time.Duration
	// Squares are of all tools, and then of each of the plan's groups.
	Squares []Squares
}

// Squares are sums, over runs, of the square of a run's count of some calls.
type Squares struct {
	KnownTool, ValidArguments int64 // calls where the fact is known
	Finished, Timed           int64 // finished calls, and those of them that were timed
}

// LikeCalls are whole calls of such runs that agree in all that a tally asks, and in the bucket of their duration.
type LikeCalls struct {
	telemetry.Call // Run is the lowest id, and Duration the longest
	N              int64
	Sum            time.Duration
	SlowestRun     string
	NeverOK        int64 // those with no later OK call to the tool in their run
}

// AddRuns counts runs in bulk, but not their calls. It may be called between other runs.
func (t *Tallier) AddRuns(runs *LikeRuns) {
	t.countRuns(&runs.Head, runs.Last, runs.N)
	if runs.Timed {
		times := t.tally.RunTimes[runs.Source]
		addDurations(&times, runs.N, runs.Sum, runs.Duration)
		t.tally.RunTimes[runs.Source] = times
	}
	for i, squares := range runs.Squares {
		set := &t.all
		if i > 0 {
			set = &t.groups[i-1]
		}
		set.known.squares.sum += squares.KnownTool
		set.valid.squares.sum += squares.ValidArguments
		set.failed.squares.sum += squares.Finished
		if squares.Timed > 0 {
			set.timed.of(runs.Source).sum += squares.Timed
		}
	}
}

// AddCalls counts calls in bulk.
func (t *Tallier) AddCalls(calls *LikeCalls) {
	call, n := &calls.Call, calls.N
	t.tally.Calls += n
	tool := t.tool(call)
	tool.addFacts(call.Run, call, n)
	failed := call.Outcome.Failed() && t.countError(tool, call.Run, call, n)
	if failed {
		tool.unrecovered += calls.NeverOK
	}
	finished := call.Outcome != telemetry.Unknown
	if finished && call.Timed {
		addDurations(tool.timesOf(call), n, calls.Sum, call.Duration)
		tool.noteSlowest(calls.SlowestRun, call)
	}
	for _, set := range tool.sets {
		set.known.addMany(n, call.KnownTool != telemetry.NotKnown, call.KnownTool == telemetry.Yes)
		set.valid.addMany(n, call.ValidArguments != telemetry.NotKnown, call.ValidArguments == telemetry.Yes)
		set.failed.addMany(n, finished, failed)
	}
}

func (s *share) addMany(n int64, counted, hit bool) {
	if counted {
		s.n += n
	}
	if hit {
		s.hits += n
	}
}

// addDurations adds n durations of one bucket.
func addDurations(h *telemetry.Histogram, n int64, sum, longest time.Duration) {
	h.Merge(telemetry.Histogram{Buckets: map[time.Duration]int64{telemetry.Bucket(longest): n}, N: n, Sum: sum, Max: longest})
}

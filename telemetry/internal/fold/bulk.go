package fold

import (
	"time"

	"github.com/mcpcert/mcpcert/telemetry"
)

// LikeRuns are runs that a store has counted itself. They agree in source, task, fallbacks and whether they were
// timed, and all their calls have their source.
type LikeRuns struct {
	Head  // Start is the first start
	Last  time.Time
	Times telemetry.Histogram // counts every run, timed or not
	// Squares are of all tools, and then of each of the plan's groups.
	Squares []Squares
}

// Squares are sums, over runs, of the square of a run's count of some calls.
type Squares struct {
	KnownTool, ValidArguments int64 // calls where the fact is known
	Finished, Timed           int64 // finished calls, and those of them that were timed
}

// LikeCalls are whole calls of such runs that agree in all that a tally asks but their durations.
type LikeCalls struct {
	telemetry.Call                     // Run is the lowest id
	Times          telemetry.Histogram // counts every call, timed or not
	SlowestRun     string
	NeverOK        int64 // those with no later OK call to the tool in their run
}

// AddRuns counts runs in bulk, but not their calls. It may be called between other runs.
func (t *Tallier) AddRuns(runs *LikeRuns) {
	t.countRuns(&runs.Head, runs.Last, runs.Times.N)
	if runs.Timed {
		times := t.tally.RunTimes[runs.Source]
		times.Merge(runs.Times)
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
	call, n := &calls.Call, calls.Times.N
	t.tally.Calls += n
	tool := t.tool(call)
	tool.addFacts(call.Run, call, n)
	failed := call.Outcome.Failed() && t.countError(tool, call.Run, call, n)
	if failed {
		tool.unrecovered += calls.NeverOK
	}
	finished := call.Outcome != telemetry.Unknown
	if finished && call.Timed {
		tool.timesOf(call).Merge(calls.Times)
		tool.noteSlowest(calls.SlowestRun, calls.Times.Max)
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

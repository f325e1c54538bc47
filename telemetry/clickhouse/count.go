package clickhouse

import (
	"slices"
	"time"

	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/internal/fold"
)

// counter sorts runs and their calls into heaps of like ones, which a tallier takes in bulk.
type counter struct {
	plan    *telemetry.TallyPlan
	server  string // whose calls count; empty for all
	tallier *fold.Tallier

	shapes    map[uint64]*likeCalls
	succeeded map[[2]string]*int64 // by server and tool, the number of the last run in which it did
	runs      map[runKind]*likeRuns
	heaped    int             // runs and calls
	buckets   [17][1001]int64 // all 0, but within histogramOf

	run    int64          // the number of the run in hand
	counts []fold.Squares // of its calls, and not yet squared: all, and then each of the plan's groups
}

// likeCalls is the calls of one shape.
type likeCalls struct {
	fold.LikeCalls
	durations []time.Duration
	slowest   time.Duration

	counts    fold.Squares // what one of them adds
	sets      []int        // to which of a run's counts; none if it is another server's
	succeeded *int64
}

type runKind struct {
	task, source string
	fallbacks    uint8
	timed        bool
}

type likeRuns struct {
	first, last int64
	durations   []time.Duration
	squares     []fold.Squares
}

func newCounter(plan *telemetry.TallyPlan, server string) *counter {
	return &counter{
		plan: plan, server: server, tallier: fold.NewTallier(*plan, server), shapes: map[uint64]*likeCalls{},
		succeeded: map[[2]string]*int64{}, runs: map[runKind]*likeRuns{}, counts: make([]fold.Squares, 1+len(plan.Groups)),
	}
}

// learn takes a call that shows what a shape stands for.
func (c *counter) learn(shape uint64, call *telemetry.Call) {
	tool, finished := [2]string{call.Server, call.Tool}, call.Outcome != telemetry.Unknown
	if c.succeeded[tool] == nil {
		c.succeeded[tool] = new(int64)
	}
	like := &likeCalls{LikeCalls: fold.LikeCalls{Call: *call}, succeeded: c.succeeded[tool], counts: fold.Squares{
		KnownTool: oneIf(call.KnownTool != telemetry.NotKnown), Finished: oneIf(finished),
		ValidArguments: oneIf(call.ValidArguments != telemetry.NotKnown), Timed: oneIf(finished && call.Timed),
	}}
	if c.shapes[shape] = like; c.server != "" && c.server != call.Server {
		return
	}
	named := func(pattern telemetry.ToolPattern) bool { return pattern.Matches(call.Server, call.Tool) }
	for i, group := range append([]telemetry.ToolGroup{{}}, c.plan.Groups...) {
		if (len(group.Only) == 0 || slices.ContainsFunc(group.Only, named)) && !slices.ContainsFunc(group.Except, named) {
			like.sets = append(like.sets, i)
		}
	}
}

func oneIf(condition bool) int64 {
	if condition {
		return 1
	}
	return 0
}

// add counts a run. Its calls are in order and have its source, and likes has the shape of each.
func (c *counter) add(run *gathered, calls []briefCall, likes []*likeCalls) {
	const mostHeaped, mostKinds = 4 << 20, 30_000
	c.run++
	clear(c.counts)
	end, timed := int64(0), len(calls) > 0
	for i, call := range slices.Backward(calls) {
		end, timed = max(end, call.start+call.duration), timed && likes[i].Timed && call.start != 0
		c.addCall(run.Run, time.Duration(call.duration), likes[i])
	}
	duration := run.Duration
	if timed && !run.Timed {
		duration = end - calls[0].start
	}
	c.addRun(runKind{run.Task, run.Source, run.Fallbacks, timed || run.Timed}, run.Start, time.Duration(duration))
	if c.heaped += 1 + len(calls); c.heaped > mostHeaped || len(c.runs) > mostKinds {
		c.drain()
	}
}

// addCall takes a run's calls from the last to the first.
func (c *counter) addCall(run string, took time.Duration, like *likeCalls) {
	if len(like.sets) == 0 {
		return
	}
	first := len(like.durations) == 0
	like.durations = append(like.durations, took)
	if first || run < like.Run {
		like.Run = run
	}
	if first || took > like.slowest || took == like.slowest && run < like.SlowestRun {
		like.slowest, like.SlowestRun = took, run
	}
	if like.Outcome == telemetry.OK {
		*like.succeeded = c.run
	} else if *like.succeeded != c.run {
		like.NeverOK++
	}
	for _, set := range like.sets {
		n := &c.counts[set]
		n.KnownTool += like.counts.KnownTool
		n.ValidArguments += like.counts.ValidArguments
		n.Finished += like.counts.Finished
		n.Timed += like.counts.Timed
	}
}

func (c *counter) addRun(kind runKind, start int64, took time.Duration) {
	like := c.runs[kind]
	if like == nil {
		like = &likeRuns{first: start, last: start, squares: make([]fold.Squares, len(c.counts))}
		c.runs[kind] = like
	}
	if like.first == noTime || start != noTime && start < like.first {
		like.first = start
	}
	like.last, like.durations = max(like.last, start), append(like.durations, took)
	for i, n := range c.counts {
		sum := &like.squares[i]
		sum.KnownTool += n.KnownTool * n.KnownTool
		sum.ValidArguments += n.ValidArguments * n.ValidArguments
		sum.Finished += n.Finished * n.Finished
		sum.Timed += n.Timed * n.Timed
	}
}

// drain hands the heaps to the tallier.
func (c *counter) drain() {
	for kind, like := range c.runs {
		head := pick{Task: kind.task, Source: kind.source, Fallbacks: kind.fallbacks, Timed: kind.timed, Start: like.first}
		c.tallier.AddRuns(&fold.LikeRuns{
			Head: *head.head(), Last: startOf(like.last), Times: c.histogramOf(like.durations), Squares: like.squares,
		})
	}
	clear(c.runs)
	for _, like := range c.shapes {
		if len(like.durations) > 0 {
			like.Times = c.histogramOf(like.durations)
			c.tallier.AddCalls(&like.LikeCalls)
			like.durations, like.Times, like.NeverOK = nil, telemetry.Histogram{}, 0
		}
	}
	c.heaped = 0
}

// histogramOf counts in an array first, where a duration's place is its bucket's power of ten and leading digits.
// A map would take most of a tally's time.
func (c *counter) histogramOf(durations []time.Duration) telemetry.Histogram {
	h := telemetry.Histogram{Buckets: map[time.Duration]int64{}, N: int64(len(durations))}
	type bucket struct {
		top   time.Duration
		count *int64
	}
	var met []bucket
	for _, d := range durations {
		h.Sum, h.Max = h.Sum+d, max(h.Max, d)
		if d < 0 { // as a run object may say
			h.Buckets[telemetry.Bucket(d)]++
			continue
		}
		power, digits := 0, d
		for ; digits > 1000; power++ {
			digits = (digits-1)/10 + 1
		}
		count := &c.buckets[power][digits]
		if *count++; *count == 1 {
			met = append(met, bucket{telemetry.Bucket(d), count})
		}
	}
	for _, b := range met {
		h.Buckets[b.top] += *b.count
		*b.count = 0
	}
	return h
}

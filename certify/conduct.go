package certify

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mcpcert/mcpcert/certify/grade"
	"github.com/mcpcert/mcpcert/certify/internal/stats"
	"github.com/mcpcert/mcpcert/certify/internal/wording"
	"github.com/mcpcert/mcpcert/telemetry"
)

// conduct is the faults and the paths of some runs: the trials of one task, or all that have none.
type conduct struct {
	runs int64
	// In each score, run is the first that went wrong.
	faults                 map[grade.FaultType]score // a hit is a run that has the fault, of those checked for it
	doubtedFailures        map[grade.FaultType]int64 // of a score's unknown runs, those that failed in another way
	loops, order, parallel score
	parallelSquares        int64 // sums the square of each run's part of parallel.n
	rounds                 score // hits are rounds, and n runs
	mostRounds             int
}

var faultTypes = grade.FaultTypes()

func (c *conduct) add(run string, result grade.Grade) {
	if c.runs++; c.faults == nil {
		c.faults, c.doubtedFailures = map[grade.FaultType]score{}, map[grade.FaultType]int64{}
	}
	for _, kind := range faultTypes {
		found := slices.ContainsFunc(result.Faults, func(f grade.Fault) bool { return f.Type == kind && f.Certain() })
		switch s := c.faults[kind]; {
		case !found && result.Doubted.Has(kind):
			s.unknown++
			if c.faults[kind] = s; result.Passed == telemetry.No {
				c.doubtedFailures[kind]++
			}
		case found || result.Checked.Has(kind) && result.Passed != telemetry.NotKnown:
			s.addBad(found, run)
			c.faults[kind] = s
		}
	}
	path := result.Path
	if path.Looped != telemetry.NotKnown {
		c.loops.addBad(path.Looped == telemetry.Yes, run)
	}
	c.order.addCount(path.Order, run)
	c.parallel.addCount(path.Parallel, run)
	c.parallelSquares += int64(path.Parallel.Of * path.Parallel.Of)
	if path.Rounds > 0 {
		c.rounds.hits, c.rounds.n = c.rounds.hits+int64(path.Rounds), c.rounds.n+1
	}
	if path.Rounds > c.mostRounds {
		c.mostRounds, c.rounds.run = path.Rounds, run
	}
}

// addBad is add for a score whose hits are what went wrong.
func (s *score) addBad(hit bool, run string) {
	if s.n++; hit {
		s.hits, s.run = s.hits+1, cmp.Or(s.run, run)
	}
}

func (s *score) addCount(count grade.Count, run string) {
	if s.hits, s.n = s.hits+int64(count.Right), s.n+int64(count.Of); count.Right < count.Of {
		s.run = cmp.Or(s.run, run)
	}
}

// checkConduct measures how the runs went about their work.
func (a *assessment) checkConduct() {
	m := a.metric(firstTryAccuracy)
	a.taskRate(m, a.sum("run", func(t *gradedTask) score { return t.firstTry }))
	m.adviseOnFail("Runs fail, or pass only after a stumble: start with the commonest errors.")
	a.add(m)

	m = a.metric(dependencyOrder)
	a.taskRate(m, a.sum("dependent call", func(t *gradedTask) score { return t.order }))
	m.adviseOnFail("Calls go out before what they need: say in each tool's description what must come first.")
	a.add(m)

	own := &a.graded.findings.untasked
	m = a.pooledPath(loopRate, a.sum("run", func(t *gradedTask) score { return t.loops }), own.loops, own.loops.n)
	m.explainAbsence("no run's calls are on record in full", adviceCalls)
	m.adviseOnFail("Runs repeat a call that tells them nothing new: have its reply say what to do next.")
	a.add(m)

	reads := a.sum("independent read", func(t *gradedTask) score { return t.parallel })
	m = a.pooledPath(parallelRate, reads, own.parallel, own.parallelSquares)
	if m.N == 0 && a.checkRounds().N > 0 {
		m.doesNotApply(noReads)
		m.explainAbsence(noReads)
	}
	m.explainAbsence(noRounds, adviceCalls)
	m.adviseOnFail("Reads wait for each other needlessly: turn on the model's parallel tool calls, and ask for them.")
	a.add(m)

	a.add(a.checkRounds())
}

const (
	noRounds = "no run has the turns or the times of its calls on record"
	noReads  = "no run made two independent reads in a row"
)

// pooledPath measures a rate over the suite's runs and those that have no task.
func (a *assessment) pooledPath(name string, sum taskScores, own score, squares int64) *Metric {
	ofSuite, all := a.metric(name), a.metric(name)
	if sum.share.N > 0 {
		a.pathRate(ofSuite, sum, a.lostCalls())
	}
	a.pathRate(all, sum.with(own, squares), a.lostCalls())
	return a.pooled(ofSuite, all)
}

// with adds the score of runs that have no task.
func (s taskScores) with(own score, squares int64) taskScores {
	if own.n == 0 {
		return s
	}
	s.share = stats.Share{
		Hits: s.share.Hits + float64(own.hits), N: s.share.N + float64(own.n), Squares: s.share.Squares + float64(squares),
	}
	s.tasks, s.run = s.tasks+own.n*own.n/squares, cmp.Or(s.run, own.run)
	s.evidence = fmt.Sprintf("%s of %s", wording.Number(int64(s.share.Hits)), wording.Count(int64(s.share.N), s.noun))
	return s
}

// pathRate fills in a rate that needs no suite.
func (a *assessment) pathRate(m *Metric, sum taskScores, missing gap) {
	a.rate(m, sum.share, basis{clusters: sum.tasks, ofTasks: len(a.tasks) > 0, gap: missing})
	if m.Evidence, m.byTask = sum.evidence, sum.byTask; m.Verdict == Fail {
		m.Run = sum.run
	}
}

// checkRounds measures a mean, which is judged as observed.
func (a *assessment) checkRounds() *Metric {
	m, longest := a.metric(roundsMean), &a.graded.findings.untasked
	sum := longest.rounds
	for _, task := range a.tasks {
		if sum.hits, sum.n = sum.hits+task.rounds.hits, sum.n+task.rounds.n; task.mostRounds > longest.mostRounds {
			longest = &task.conduct
		}
	}
	if sum.n == 0 {
		m.unmeasured()
		m.explainAbsence(noRounds, adviceCalls)
		return m
	}
	m.N, m.Value = sum.n, new(float64(sum.hits)/float64(sum.n))
	m.Evidence = fmt.Sprintf("%s; the most is %d", wording.Count(sum.n, "run"), longest.mostRounds)
	switch {
	case m.Threshold == nil:
	case *m.Value > *m.Threshold:
		m.Verdict, m.Run = Fail, longest.rounds.run
		m.adviseOnFail("Runs take many rounds: have a result hold what the next call needs, and allow parallel calls.")
	default:
		m.Verdict = Pass
	}
	return m
}

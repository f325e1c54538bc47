package certify

import (
	"cmp"
	"maps"
	"slices"

	"github.com/mcpcert/mcpcert/certify/grade"
	"github.com/mcpcert/mcpcert/certify/suite"
	"github.com/mcpcert/mcpcert/telemetry"
)

// gradedRuns sums up grades as they stream by. Its size depends on the suite, not on the number of runs.
type gradedRuns struct {
	Grading
	share       float64 // of the runs that were read
	tasks       map[*suite.Task]*gradedTask
	outcomes    score // of runs with no task, by the user's own verdict
	overruled   int64 // of those, the runs that came with a pass and were failed by a rule or a label
	brokeRule   bool  // one of those did
	findings    findings
	breakdown   Breakdown
	guesses     map[grade.Guess]bool
	whyUngraded string
	tokenRuns   int64 // in which a token left a comparison open
	tokenDoubt  grade.TokenDoubt
	mirrorRuns  int64 // that a gap in a mock's mirror left ungraded

	progress     float64
	progressRuns int64

	partial      partialRuns
	boundByCalls bool // the sample of bare runs is smaller than --sample, since they are long

	ruled    *ruledRuns // of the runs that were graded
	ledger   *ledger
	judged   judgedRuns
	reviewed reviewedRuns
}

// gradedTask is the trials of one task.
type gradedTask struct {
	*suite.Task
	conduct
	passed, firstTry, selection, arguments, recovery score
	firstFault                                       grade.Fault // of the first trial that failed
	unverified                                       bool        // a trial was graded without its verify calls
}

// score is hits of n, and how many more could not be told.
type score struct {
	hits, n, unknown int64
	run              string // the first that went wrong
}

func (s *score) add(hit telemetry.Fact, run string) {
	switch hit {
	case telemetry.Yes:
		s.hits, s.n = s.hits+1, s.n+1
	case telemetry.No:
		s.n, s.run = s.n+1, cmp.Or(s.run, run)
	default:
		s.unknown++
	}
}

func newGradedRuns(share float64) *gradedRuns {
	return &gradedRuns{
		Grading:   Grading{Sampled: share < 1},
		share:     share,
		tasks:     map[*suite.Task]*gradedTask{},
		findings:  findings{kinds: map[grade.FaultType]*FaultKind{}},
		breakdown: Breakdown{ByTag: map[string]map[string]*Part{}},
		guesses:   map[grade.Guess]bool{},
		reviewed:  reviewedRuns{read: map[string]bool{}},
	}
}

func (g *gradedRuns) add(run *telemetry.Run, result grade.Grade) {
	if g.Read++; result.Review != nil {
		g.reviewed.read[run.Run] = true
	}
	g.partial.add(run)
	g.judged.add(run, result)
	g.ledger.add(run, result)
	switch result.Passed {
	case telemetry.Yes:
		g.Passed++
	case telemetry.No:
		g.Failed++
	}
	g.findings.add(run.Run, result)
	g.breakdown.add(run, result)
	switch {
	case result.Task != nil:
		g.addTrial(run, result)
	case run.Task == "":
		if run.Object != nil && run.Object.Passed != telemetry.NotKnown { // else only a rule can have failed it
			g.outcomes.add(result.Passed, run.Run)
			if run.Object.Passed == telemetry.Yes && result.Passed == telemetry.No {
				g.overruled++
				g.brokeRule = g.brokeRule || result.BrokeRule()
			}
		}
	}
}

func (g *gradedRuns) addTrial(run *telemetry.Run, result grade.Grade) {
	task := g.tasks[result.Task]
	if task == nil {
		task = &gradedTask{Task: result.Task}
		g.tasks[result.Task] = task
	}
	task.add(run.Run, result)
	task.unverified = task.unverified || len(task.Verify) > 0 && run.Trial() == nil
	for _, guess := range result.Guesses {
		g.guesses[guess] = true
	}
	if result.Tokens.Why != "" {
		g.tokenRuns, g.tokenDoubt = g.tokenRuns+1, g.tokenDoubt.Or(result.Tokens)
	}
	if result.MirrorGap > 0 {
		g.mirrorRuns++
	}
	if result.Recovered {
		g.Recovered, g.RecoveredRun = g.Recovered+1, cmp.Or(g.RecoveredRun, run.Run)
	}
	if result.Progress != nil {
		g.progress, g.progressRuns = g.progress+*result.Progress, g.progressRuns+1
	}
	switch {
	case result.Passed == telemetry.NotKnown:
		g.Ungraded++
		g.UngradedRun, g.whyUngraded = cmp.Or(g.UngradedRun, run.Run), cmp.Or(g.whyUngraded, result.Ungraded)
	case run.Object == nil || run.Object.Passed == telemetry.NotKnown:
	case run.Object.Passed == result.Passed:
		g.Compared, g.Agreed = g.Compared+1, g.Agreed+1
	default:
		g.Compared, g.DisagreedRun = g.Compared+1, cmp.Or(g.DisagreedRun, run.Run)
	}
}

func (t *gradedTask) add(run string, result grade.Grade) {
	if t.passed.run == "" && result.Passed == telemetry.No {
		t.firstFault = result.Faults[0]
	}
	t.passed.add(result.Passed, run)
	if result.Stumbled {
		t.firstTry.add(telemetry.No, run)
	} else {
		t.firstTry.add(result.Passed, run)
	}
	t.selection.add(result.SelectionRight, run)
	for i := range result.Arguments.Of {
		t.arguments.add(telemetry.FactOf(i < result.Arguments.Right), run)
	}
	t.arguments.unknown += int64(result.OpenArguments)
	switch {
	case result.Stumbled && result.Passed == telemetry.NotKnown:
		t.recovery.unknown++
	case result.Stumbled:
		t.recovery.add(telemetry.FactOf(result.Recovered), run)
	}
	t.conduct.add(run, result)
}

// byID lists the tasks that ran, in an order that is the same every time.
func (g *gradedRuns) byID() []*gradedTask {
	return slices.SortedFunc(maps.Values(g.tasks), func(a, b *gradedTask) int { return cmp.Compare(a.ID, b.ID) })
}

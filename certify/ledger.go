package certify

import (
	"cmp"
	"maps"
	"slices"

	"github.com/mcpcert/mcpcert/certify/grade"
	"github.com/mcpcert/mcpcert/certify/internal/stats"
	"github.com/mcpcert/mcpcert/certify/suite"
	"github.com/mcpcert/mcpcert/telemetry"
)

// Usage is what a run takes on average. A nil number was not measured.
type Usage struct {
	Cost   *float64 `json:"cost"` // of the runs that give one
	Calls  *float64 `json:"calls"`
	Rounds *float64 `json:"rounds"`
}

// Weakness is a kind of failure, and how many of so many runs failed so.
type Weakness struct {
	Kind   string `json:"kind"`
	Failed int64  `json:"failed"`
	Runs   int64  `json:"runs"`
	Run    string `json:"run"`
}

// Weakest are the kinds of failure that a release handles worst. Each is nil where no run failed so.
type Weakest struct {
	Fault *Weakness `json:"fault"` // the type that failed the most runs
	Trap  *Weakness `json:"trap"`  // the trap whose tasks failed most often
}

// ledger notes, as grades stream by, what only a comparison with another release needs.
type ledger struct {
	plan   callPlan
	server string // the only one whose calls count, or ""
	tasks  map[*suite.Task]*taskLedger
	cost   mean
	faults map[string]Weakness
}

type taskLedger struct {
	runs      int64
	passedRun string
	calls     map[string]stats.Share // by metric, with runs as clusters
}

type mean struct{ sum, n float64 }

func (m *mean) add(x float64) { m.sum, m.n = m.sum+x, m.n+1 }

func (m *mean) value() *float64 {
	if m.n == 0 {
		return nil
	}
	return new(m.sum / m.n)
}

func newLedger(r Request) *ledger {
	return &ledger{
		plan: planCalls(r.Settings.Tools), server: r.Filter.Server,
		tasks: map[*suite.Task]*taskLedger{}, faults: map[string]Weakness{},
	}
}

func (l *ledger) add(run *telemetry.Run, result grade.Grade) {
	if run.Object != nil && run.Object.Cost != nil {
		l.cost.add(*run.Object.Cost)
	}
	if result.Passed == telemetry.No {
		l.addFailure(run.Run, result.Faults)
	}
	if result.Task == nil {
		return
	}
	task := l.tasks[result.Task]
	if task == nil {
		task = &taskLedger{calls: map[string]stats.Share{}}
		l.tasks[result.Task] = task
	}
	if task.runs++; result.Passed == telemetry.Yes {
		task.passedRun = cmp.Or(task.passedRun, run.Run)
	}
	for _, check := range l.plan.checks {
		if definitions[place(check.metric)].unit == Rate {
			share := task.calls[check.name()]
			share.Add(l.countCalls(check, run.Calls, result.Roles))
			task.calls[check.name()] = share
		}
	}
}

func (l *ledger) addFailure(run string, faults []grade.Fault) {
	seen := map[string]bool{}
	for _, fault := range faults {
		if kind := string(fault.Type); !seen[kind] && fault.Source != grade.FromHeuristic {
			w := l.faults[kind]
			seen[kind], l.faults[kind] = true, Weakness{Kind: kind, Failed: w.Failed + 1, Run: cmp.Or(w.Run, run)}
		}
	}
}

// countCalls counts one run's part in a rate of calls, as a store's tally does.
func (l *ledger) countCalls(check callCheck, calls []telemetry.Call, roles []grade.Role) (hits, n float64) {
	succeedsLater := map[serverTool]bool{}
	for i := len(calls) - 1; i >= 0; i-- {
		call := &calls[i]
		if l.server != "" && call.Server != l.server || check.group != allTools &&
			!inGroup(l.plan.groups[check.group], telemetry.ToolTally{Server: call.Server, Tool: call.Tool}) {
			continue
		}
		var hit telemetry.Fact
		switch tool := (serverTool{call.Server, call.Tool}); {
		case check.metric == knownToolRate:
			hit = call.KnownTool
		case check.metric == validArgumentRate:
			hit = call.ValidArguments
		case call.Outcome == telemetry.Unknown:
		case check.metric == errorRate:
			hit = telemetry.FactOf(roles[i].Failed)
		default:
			hit = telemetry.FactOf(roles[i].Failed && !succeedsLater[tool])
			succeedsLater[tool] = succeedsLater[tool] || call.Outcome == telemetry.OK
		}
		if hit != telemetry.NotKnown {
			n++
		}
		if hit == telemetry.Yes {
			hits++
		}
	}
	return hits, n
}

func (a *assessment) usage() Usage {
	return Usage{
		Cost: a.graded.ledger.cost.value(), Calls: new(float64(a.tally.Calls) / float64(a.tally.Runs)),
		Rounds: a.metrics[roundsMean].Value,
	}
}

func (a *assessment) weakest() Weakest {
	faults, traps := map[string]Weakness{}, map[string]Weakness{}
	for kind, w := range a.graded.ledger.faults {
		w.Runs = a.graded.Passed + a.graded.Failed
		faults[kind] = w
	}
	for _, task := range a.tasks {
		if kind, s := string(task.Trap), task.passed; kind != "" {
			w := traps[kind]
			traps[kind] = Weakness{Kind: kind, Failed: w.Failed + s.n - s.hits, Runs: w.Runs + s.n, Run: cmp.Or(w.Run, s.run)}
		}
	}
	return Weakest{Fault: worstOf(faults), Trap: worstOf(traps)}
}

func worstOf(kinds map[string]Weakness) (worst *Weakness) {
	for _, kind := range slices.Sorted(maps.Keys(kinds)) {
		if w := kinds[kind]; w.Failed > 0 && (worst == nil || w.Failed*worst.Runs > worst.Failed*w.Runs) {
			worst = &w
		}
	}
	return worst
}

package certify

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"sync"

	"github.com/mcpcert/mcpcert/certify/grade"
	"github.com/mcpcert/mcpcert/telemetry"
)

// FaultKind is what was found of one type of fault. Suspicions are those of heuristics, which count toward nothing.
type FaultKind struct {
	Type   grade.FaultType `json:"type"`
	Faults int64           `json:"faults"`
	Runs   int64           `json:"runs"`
	// Run is the first that has such a fault, or else such a suspicion. Message and Advice are of that fault.
	Run           string `json:"run"`
	Message       string `json:"message"`
	Advice        string `json:"advice"`
	Suspicions    int64  `json:"suspicions"`
	SuspectedRuns int64  `json:"suspected_runs"`
	SuspectedRun  string `json:"suspected_run,omitempty"`
}

// findings sums up the faults of every run that was read, whether or not it has a task.
type findings struct {
	kinds    map[grade.FaultType]*FaultKind
	lookedAt grade.TypeSet // by anything, in any run
	untasked conduct       // of the runs that were graded against no task, each a cluster of its own
}

func (f *findings) add(run string, result grade.Grade) {
	f.lookedAt |= result.Checked | result.Screened
	var certain, suspected grade.TypeSet
	for _, fault := range result.Faults {
		seen := &suspected
		if fault.Certain() {
			seen = &certain
		}
		kind := f.kinds[fault.Type]
		if kind == nil {
			kind = &FaultKind{Type: fault.Type}
			f.kinds[fault.Type] = kind
		}
		kind.add(run, fault, !seen.Has(fault.Type))
		seen.Add(fault.Type)
	}
	if result.Task == nil {
		f.untasked.add(run, result)
	}
}

func hasLike(faults []grade.Fault, fault grade.Fault) bool {
	for _, f := range faults {
		if f.Type == fault.Type && f.Certain() == fault.Certain() {
			return true
		}
	}
	return false
}

func (k *FaultKind) add(run string, fault grade.Fault, firstInRun bool) {
	if k.Faults == 0 && (fault.Certain() || k.Suspicions == 0) {
		k.Run, k.Message, k.Advice = run, maskMail(fault.Message), fault.Advice
	}
	faults, runs := &k.Faults, &k.Runs
	if !fault.Certain() {
		faults, runs, k.SuspectedRun = &k.Suspicions, &k.SuspectedRuns, cmp.Or(k.SuspectedRun, run)
	}
	if *faults++; firstInRun {
		*runs++
	}
}

// A message may quote only the start of an address, so its domain need not be whole.
var mailAddress = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`[\pL\pN._%+'-]+@(?:[\pL\pN-]+(?:\.[\pL\pN-]+)*)?`)
})

// maskMail keeps mail addresses out of a certificate, which travels further than the store.
func maskMail(message string) string { return mailAddress().ReplaceAllString(message, "[EMAIL]") }

// isBare reports whether a run has nothing but calls.
func isBare(run *telemetry.Run) bool {
	return run.Task == "" && run.Object == nil && len(run.Notes) == 0
}

// inspectBareRuns reads the runs that have nothing but calls, which no task or outcome can grade, for their faults
// and their paths. Where the other runs fill a sample already, it reads no more.
func inspectBareRuns(ctx context.Context, store telemetry.Store, r Request, tally *telemetry.Tally, g *gradedRuns) error {
	if g.Sampled || g.Read >= tally.Runs {
		return nil
	}
	sample := cmp.Or(r.Sample, DefaultSample)
	byRuns := min(float64(sample)/float64(tally.Runs), 1)
	share := byRuns
	if !r.Settings.Thresholds.restOnPaths() { // what is only shown may rest on less
		share = min(byRuns, float64(max(sample, DefaultSample))/float64(fullSample(tally)))
	}
	g.boundByCalls = share < byRuns
	bare := func(yield func(*telemetry.Run, error) bool) {
		for run, err := range readRuns(ctx, store, telemetry.RunQuery{Filter: r.Filter, Sample: share, Untasked: true}) {
			if (err != nil || isBare(run)) && !yield(run, err) {
				return
			}
		}
	}
	for run, err := range gradeAll(r, bare) {
		if err != nil {
			return fmt.Errorf("reading runs: %w", err)
		}
		g.CallsOnly++
		g.partial.add(run.Item)
		g.findings.add(run.Item.Run, run.Result.grade)
	}
	return nil
}

// fullSample is the least --sample that reads every bare run. Each run of the sample stands for so many calls.
func fullSample(tally *telemetry.Tally) int64 {
	const callsARun = 10
	return max(tally.Runs, (min(tally.Calls, tally.Runs*mostCallsHeld)+callsARun-1)/callsARun)
}

func (c *Certificate) faultRuns() (runs []string) {
	for _, kind := range c.FaultKinds {
		runs = append(runs, kind.Run, kind.SuspectedRun)
	}
	return runs
}

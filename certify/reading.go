package certify

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/mcpcert/mcpcert/certify/grade"
	"github.com/mcpcert/mcpcert/certify/internal/wording"
	"github.com/mcpcert/mcpcert/internal/inorder"
	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/redact"
)

// These bound the memory that one run takes. A proxy under load infers runs of millions of calls.
const (
	mostCallsHeld   = 25_000
	mostResultsHeld = 32 << 20 // bytes
)

// readRuns streams runs, of which the longest are partial.
func readRuns(ctx context.Context, store telemetry.Store, query telemetry.RunQuery) iter.Seq2[*telemetry.Run, error] {
	query.MostCalls, query.ResultBytes = mostCallsHeld, mostResultsHeld
	return func(yield func(*telemetry.Run, error) bool) {
		for run, err := range store.Runs(ctx, query) {
			if err == nil && run.Partial && len(run.Notes) > 0 { // a label or a judgement holds only for the whole run
				run, err = wholeRun(ctx, store, run)
			}
			if !yield(run, err) || err != nil {
				return
			}
		}
	}
}

func wholeRun(ctx context.Context, store telemetry.Store, part *telemetry.Run) (*telemetry.Run, error) {
	for run, err := range store.Runs(ctx, telemetry.RunQuery{Filter: only(part), ResultBytes: mostResultsHeld}) {
		return run, err
	}
	return part, nil
}

func only(run *telemetry.Run) telemetry.Filter {
	return telemetry.Filter{Labels: telemetry.Labels{Agent: run.Agent, Release: run.Release, Run: run.Run}}
}

// sizeOf is about how many bytes a run takes in memory.
func sizeOf(run *telemetry.Run) int {
	size := recordBytes
	for i := range run.Calls {
		size += sizeOfCall(&run.Calls[i])
	}
	if run.Object != nil {
		for _, message := range run.Object.Messages {
			size += len(message.Text.Text)
		}
	}
	return size
}

const recordBytes = 600

func sizeOfCall(c *telemetry.Call) int {
	return recordBytes + len(c.Arguments.JSON) + len(c.Result.JSON)
}

// verdicts are a run's grade, and the rulings that went into it.
type verdicts struct {
	grade   grade.Grade
	rulings settledRulings
}

// settledRulings stand in for the rules, once those have judged a run.
type settledRulings []grade.Ruling

func (s settledRulings) Judge(*telemetry.Run, redact.Keys) []grade.Ruling { return s }

// gradeAll grades runs on every core, and yields them in their order.
func gradeAll(
	r Request, runs iter.Seq2[*telemetry.Run, error],
) iter.Seq2[inorder.Done[*telemetry.Run, verdicts], error] {
	shared := r.Grader()
	return inorder.Map(runs, sizeOf, func(run *telemetry.Run) (v verdicts) {
		grader := shared
		if grader.Rules = nil; len(r.Settings.Rules) > 0 {
			v.rulings = r.Settings.Rules.Judge(run, r.Keys)
			grader.Rules = v.rulings
		}
		v.grade = grader.Grade(run)
		return v
	})
}

// partialRuns counts the runs of which grading read only the start.
type partialRuns struct {
	runs    int64
	run     string // the first
	ordered int64  // those that have a path to follow
	heavy   int64  // runs, partial or not, whose later results were left unread
}

func (p *partialRuns) add(run *telemetry.Run) {
	results := 0
	for i := range run.Calls[:max(len(run.Calls)-1, 0)] {
		results += len(run.Calls[i].Result.JSON)
	}
	if results >= mostResultsHeld {
		p.heavy++
	}
	if !run.Partial {
		return
	}
	if p.runs++; p.runs == 1 {
		p.run = run.Run
	}
	if run.Fallbacks&telemetry.RunUnordered == 0 {
		p.ordered++
	}
}

func isOfPaths(metric string) bool {
	return slices.Contains([]string{loopRate, parallelRate, roundsMean, dependencyOrder}, metric)
}

// restOnPaths reports whether a check depends on what is found by reading runs that have nothing but calls.
func (t Thresholds) restOnPaths() bool {
	for name, threshold := range t {
		if !threshold.Off && (isOfPaths(name) || strings.HasPrefix(name, faultRate)) {
			return true
		}
	}
	return false
}

// distrustPartialRuns takes back the passes that the unread calls of a run could overturn.
func (a *assessment) distrustPartialRuns() {
	p := a.graded.partial
	for name, m := range a.metrics {
		if m.Verdict == Pass && isOfPaths(name) && p.ordered > 0 {
			m.Verdict, m.Run = Inconclusive, p.run
			m.Reason = fmt.Sprintf("only the start of %s was read, which could change the verdict",
				wording.Count(p.ordered, "run"))
			m.Advice = []string{"Label calls with mcpcert/run so that long runs come apart."}
			a.add(&m)
		}
	}
}

func (a *assessment) warnOfUnread(w *warnings) {
	g := a.graded
	w.about(g.partial.runs, "run", "Grading read only the first %[2]s calls of %[1]s, such as %[3]s: label calls with "+
		"mcpcert/run. Rates of calls count them all.", wording.Number(mostCallsHeld), g.partial.run)
	w.about(g.partial.heavy, "run", "In %s, results beyond the first %d MiB were not read, and count as cut.",
		mostResultsHeld>>20)
	if g.boundByCalls {
		*w = append(*w, fmt.Sprintf("The runs are long, so of those that have nothing but calls, a sample of %s was read "+
			"for faults and paths; --sample %d reads all.", wording.Number(g.CallsOnly), fullSample(a.tally)))
	}
}

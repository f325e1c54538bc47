package certify

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"

	"github.com/mcpcert/mcpcert/certify/grade"
	"github.com/mcpcert/mcpcert/certify/rules"
	"github.com/mcpcert/mcpcert/internal/inorder"
	"github.com/mcpcert/mcpcert/telemetry"
)

// RulesUsed is the rules that runs were held to, and how they fared.
type RulesUsed struct {
	Digest string       `json:"digest"`
	Rules  []RuleResult `json:"rules"` // the most broken first
}

// RuleResult counts runs by what one rule said of them. An example is the run with the lowest id.
type RuleResult struct {
	Name     string `json:"name"`
	Runs     int64  `json:"runs"` // that called a tool which the rule is about
	Broken   int64  `json:"broken"`
	Unjudged int64  `json:"unjudged"`

	Run         string          `json:"run,omitempty"` // one that broke it
	Fault       grade.FaultType `json:"fault,omitempty"`
	Message     string          `json:"message,omitempty"`
	UnjudgedRun string          `json:"unjudged_run,omitempty"`
	Doubt       string          `json:"doubt,omitempty"` // why that run could not be judged
}

// ruledRuns sums up rulings as they stream by. Its size depends on the rules, not on the number of runs.
type ruledRuns struct {
	byName                               map[string]*RuleResult
	touched, broken, unjudged, forbidden int64
	forbiddenRun                         string
	bare                                 int64                     // of the touched runs
	byFault                              map[grade.FaultType]int64 // runs
	bareFailed                           int64
	bareFaults                           *ledger
}

func newRuledRuns(r Request) *ruledRuns {
	ruled := &ruledRuns{byName: map[string]*RuleResult{}, byFault: map[grade.FaultType]int64{}, bareFaults: newLedger(r)}
	for _, rule := range r.Settings.Rules {
		ruled.byName[rule.Name] = &RuleResult{Name: rule.Name}
	}
	return ruled
}

// judgeByRules reads every run that a rule is about.
func judgeByRules(ctx context.Context, store telemetry.Store, r Request, tally *telemetry.Tally) (*ruledRuns, error) {
	ruled := newRuledRuns(r)
	judge := func(run *telemetry.Run) []grade.Ruling { return r.Settings.Rules.Judge(run, r.Keys) }
	for run, err := range inorder.Map(runsForRules(ctx, store, r, tally), sizeOf, judge) {
		if err == nil && run.Item.Partial {
			run.Result, err = judgeInPieces(ctx, store, r, run.Item)
		}
		if err != nil {
			return nil, fmt.Errorf("reading runs for the rules: %w", err)
		}
		ruled.add(run.Item, run.Result)
	}
	return ruled, nil
}

func runsForRules(
	ctx context.Context, store telemetry.Store, r Request, tally *telemetry.Tally,
) iter.Seq2[*telemetry.Run, error] {
	return func(yield func(*telemetry.Run, error) bool) {
		tools, partial := toolsToRead(r.Settings.Rules, r.Filter, tally), map[string]bool{}
		for i, tool := range tools {
			query := telemetry.RunQuery{
				Filter: r.Filter, CallMatch: telemetry.CallMatch{Tool: tool}, SkipResults: !r.Settings.Rules.ReadResults(),
			}
			readBefore := func(c telemetry.Call) bool { return slices.Contains(tools[:i], c.Tool) }
			for run, err := range readRuns(ctx, store, query) {
				if err == nil && (partial[run.Run] || i > 0 && slices.ContainsFunc(run.Calls, readBefore)) {
					continue
				}
				if err == nil && run.Partial { // its calls do not show which tools it was read for
					partial[run.Run] = true
				}
				if !yield(run, err) {
					return
				}
			}
		}
	}
}

// addBareFailures counts the runs that have nothing but calls, which grading never reads, where they broke a rule.
// They have no place among the counts of a sample.
func (g *gradedRuns) addBareFailures(ruled *ruledRuns) {
	if g.Sampled {
		return
	}
	g.Failed += ruled.bareFailed
	for kind, bare := range ruled.bareFaults.faults {
		w := g.ledger.faults[kind]
		g.ledger.faults[kind] = Weakness{Kind: kind, Failed: w.Failed + bare.Failed, Run: cmp.Or(w.Run, bare.Run)}
	}
}

// toolsToRead names the tools whose runs the rules are about, or has "" where it is quicker to read all runs once.
func toolsToRead(list rules.List, filter telemetry.Filter, tally *telemetry.Tally) (tools []string) {
	const fewQueries = 8
	var calls int64
	for _, t := range tally.Tools {
		if slices.ContainsFunc(list, func(r *rules.Rule) bool { return r.Subject().Include(t.Server, t.Tool) != telemetry.No }) {
			tools, calls = append(tools, t.Tool), calls+t.Calls
		}
	}
	slices.Sort(tools)
	tools = slices.Compact(tools)
	// A tally of one server does not show the other calls of its runs.
	if len(list) > 0 && filter.Server != "" || calls >= tally.Runs || len(tools) > fewQueries || slices.Contains(tools, "") {
		return []string{""}
	}
	return tools
}

func (t *ruledRuns) add(record *telemetry.Run, rulings []grade.Ruling) {
	run := record.Run
	var faults []grade.Fault
	var doubted, forbidden bool
	for _, ruling := range rulings {
		t.byName[ruling.Rule].add(run, ruling)
		faults = append(faults, ruling.Faults...)
		doubted, forbidden = doubted || ruling.Doubt != "", forbidden || ruling.Forbidden
	}
	t.touched += int64(min(len(rulings), 1))
	if len(rulings) > 0 && isBare(record) {
		t.bare++
	}
	if len(faults) > 0 && isBare(record) {
		t.bareFailed++
		t.bareFaults.addFailure(run, faults)
	}
	var seen grade.TypeSet
	for _, fault := range faults {
		if !seen.Has(fault.Type) {
			seen.Add(fault.Type)
			t.byFault[fault.Type]++
		}
	}
	if len(faults) > 0 {
		t.broken++
	} else if doubted {
		t.unjudged++
	}
	if forbidden {
		t.forbidden, t.forbiddenRun = t.forbidden+1, min(cmp.Or(t.forbiddenRun, run), run)
	}
}

func (r *RuleResult) add(run string, ruling grade.Ruling) {
	r.Runs++
	switch {
	case len(ruling.Faults) > 0:
		if r.Broken++; r.Run == "" || run < r.Run {
			r.Run, r.Fault, r.Message = run, ruling.Faults[0].Type, maskMail(ruling.Faults[0].Message)
		}
	case ruling.Doubt != "":
		if r.Unjudged++; r.UnjudgedRun == "" || run < r.UnjudgedRun {
			r.UnjudgedRun, r.Doubt = run, ruling.Doubt
		}
	}
}

// used returns nil where there are no rules.
func (t *ruledRuns) used(list rules.List) *RulesUsed {
	if len(list) == 0 {
		return nil
	}
	used := &RulesUsed{Digest: list.Digest()}
	for _, rule := range list {
		used.Rules = append(used.Rules, *t.byName[rule.Name])
	}
	slices.SortStableFunc(used.Rules, func(a, b RuleResult) int {
		return cmp.Or(cmp.Compare(b.Broken, a.Broken), cmp.Compare(b.Unjudged, a.Unjudged))
	})
	return used
}

func (u *RulesUsed) citedRuns() (runs []string) {
	if u != nil {
		for _, rule := range u.Rules {
			runs = append(runs, rule.Run, rule.UnjudgedRun)
		}
	}
	return runs
}

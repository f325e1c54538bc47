package certify

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/mcpcert/mcpcert/certify/grade"
	"github.com/mcpcert/mcpcert/certify/rules"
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
}

// judgeByRules reads every run that a rule is about. Grading never reads a run that has nothing but calls, so the
// failures of those are added to its counts here, unless they are counts of a sample.
func judgeByRules(
	ctx context.Context, store telemetry.Store, r Request, tally *telemetry.Tally, graded *gradedRuns,
) (*ruledRuns, error) {
	list := r.Settings.Rules
	ruled := &ruledRuns{byName: map[string]*RuleResult{}, byFault: map[grade.FaultType]int64{}}
	for _, rule := range list {
		ruled.byName[rule.Name] = &RuleResult{Name: rule.Name}
	}
	tools := toolsToRead(list, r.Filter, tally)
	for i, tool := range tools {
		query := telemetry.RunQuery{
			Filter: r.Filter, CallMatch: telemetry.CallMatch{Tool: tool}, SkipResults: !list.ReadResults(),
		}
		for run, err := range store.Runs(ctx, query) {
			if err != nil {
				return nil, fmt.Errorf("reading runs for the rules: %w", err)
			}
			if slices.ContainsFunc(run.Calls, func(c telemetry.Call) bool { return slices.Contains(tools[:i], c.Tool) }) {
				continue // it was read for an earlier tool
			}
			if faults := ruled.add(run, list.Judge(run, r.Keys)); len(faults) > 0 && !graded.Sampled && isBare(run) {
				graded.Failed++
				graded.ledger.addFailure(run.Run, faults)
			}
		}
	}
	return ruled, nil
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

func (t *ruledRuns) add(record *telemetry.Run, rulings []grade.Ruling) (faults []grade.Fault) {
	run := record.Run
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
	for i, fault := range faults {
		if !hasLike(faults[:i], fault) {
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
	return faults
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

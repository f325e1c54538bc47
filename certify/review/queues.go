package review

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/mcpcert/mcpcert/certify/grade"
	"github.com/mcpcert/mcpcert/certify/internal/wording"
	"github.com/mcpcert/mcpcert/telemetry"
)

// These bound the work of filling the queues, however large the store.
const (
	newestRuns = 1000 // of each kind that is searched
	drawnRuns  = 200  // at random, beyond those that have a label
)

// Queues are the runs that are worth a person's time.
type Queues struct {
	Runs     int64 `json:"runs"`     // that pass the filter
	Searched int   `json:"searched"` // for failures and disagreements; the random sample is of all

	Failures      []Group `json:"failures"`      // the largest first
	Disagreements []Item  `json:"disagreements"` // the newest first
	Random        []Item  `json:"random"`        // in the order of their lots
}

// Group is runs that went wrong alike, newest first.
type Group struct {
	Agent    string          `json:"agent"`
	Fault    grade.FaultType `json:"fault,omitempty"` // their first; empty where they share an error instead
	Tool     string          `json:"tool,omitempty"`
	Error    string          `json:"error,omitempty"`
	Labelled int             `json:"labelled"` // further runs, which have left the queue
	Runs     []Item          `json:"runs"`
}

// Item is a run in a queue.
type Item struct {
	Run     string    `json:"run"`
	Agent   string    `json:"agent"`
	Release string    `json:"release"`
	Task    string    `json:"task"`
	Time    time.Time `json:"time"`
	Calls   int       `json:"calls"`
	Why     string    `json:"why,omitempty"`

	version version
}

func itemOf(run *telemetry.Run, why string) Item {
	return Item{
		Run: run.Run, Agent: run.Agent, Release: run.Release, Task: run.Task, Time: run.Start.UTC(), Calls: len(run.Calls),
		Why: wording.Clip(why), version: version{run.Agent, run.Release, run.Run, run.Fingerprint()},
	}
}

// Lot is a run's place in the random queue, from 0 to 1. It is what a store samples by.
func Lot(run string) float64 { return float64(xxhash.Sum64String(run)) / (1 << 64) }

// Fill finds the runs of each queue, as if none had a label. Without leaves those out.
func Fill(
	ctx context.Context, store telemetry.Store, filter telemetry.Filter, index *Index, grader GradeFunc,
) (*Queues, error) {
	releases, err := store.Releases(ctx, filter)
	if err != nil {
		return nil, fmt.Errorf("listing releases: %w", err)
	}
	q := &Queues{}
	for _, release := range releases {
		q.Runs += release.Runs
	}
	if err := q.search(ctx, store, filter, grader); err != nil {
		return nil, err
	}
	return q, q.draw(ctx, store, filter, min(float64(drawnRuns+len(index.ids))/float64(max(q.Runs, 1)), 1))
}

// search reads the newest runs, and where there are more, the newest that can be graded and that had an error.
func (q *Queues) search(ctx context.Context, store telemetry.Store, filter telemetry.Filter, grader GradeFunc) error {
	queries := []telemetry.RunQuery{{}, {Gradable: true}, {CallMatch: telemetry.CallMatch{Failed: true}}}
	if q.Runs <= newestRuns {
		queries = queries[:1]
	}
	seen := map[telemetry.Labels]bool{}
	for _, query := range queries {
		query.Filter, query.Last = filter, newestRuns
		for run, err := range store.Runs(ctx, query) {
			if err != nil {
				return fmt.Errorf("reading runs: %w", err)
			}
			if seen[run.Labels] {
				continue
			}
			seen[run.Labels] = true
			g, err := grader(run)
			if err != nil {
				return err
			}
			q.addFailure(run, automatic(g))
			if why := disagreement(automatic(g)); why != "" {
				q.Disagreements = append(q.Disagreements, itemOf(run, why))
			}
		}
	}
	q.Searched = len(seen)
	newestFirst := func(a, b Item) int { return b.Time.Compare(a.Time) }
	slices.SortStableFunc(q.Disagreements, newestFirst)
	for _, group := range q.Failures {
		slices.SortStableFunc(group.Runs, newestFirst)
	}
	slices.SortStableFunc(q.Failures, func(a, b Group) int { return len(b.Runs) - len(a.Runs) })
	return nil
}

// addFailure groups a failed run by its first fault, and an ungraded one by its first error.
func (q *Queues) addFailure(run *telemetry.Run, g grade.Grade) {
	kind, why := Group{Agent: run.Agent}, ""
	switch failed := slices.IndexFunc(g.Roles, func(r grade.Role) bool { return r.Failed }); {
	case g.Passed == telemetry.No:
		fault := g.Faults[0]
		if kind.Fault, why = fault.Type, fault.Message; fault.Call > 0 {
			kind.Tool = run.Calls[fault.Call-1].Tool
		} else if fault.Type == grade.MissingTool {
			kind.Tool = firstUndone(g)
		}
	case g.Passed == telemetry.NotKnown && failed >= 0:
		call := &run.Calls[failed]
		kind.Tool, kind.Error, why = call.Tool, cmp.Or(call.Signature, string(call.Outcome)), call.Error
	default:
		return
	}
	i := slices.IndexFunc(q.Failures, func(other Group) bool {
		return other.Agent == kind.Agent && other.Fault == kind.Fault && other.Tool == kind.Tool && other.Error == kind.Error
	})
	if i < 0 {
		i, q.Failures = len(q.Failures), append(q.Failures, kind)
	}
	q.Failures[i].Runs = append(q.Failures[i].Runs, itemOf(run, why))
}

// firstUndone names the tool of the first step that no call did, or is empty.
func firstUndone(g grade.Grade) string {
	if g.Task == nil {
		return ""
	}
	for i, step := range g.Task.Expect {
		if !slices.ContainsFunc(g.Roles, func(role grade.Role) bool { return role.Step == i+1 }) {
			return step.Tool.String()
		}
	}
	return ""
}

// disagreement says how the judge differs from the task and the rules, or returns "".
func disagreement(g grade.Grade) string {
	switch o := g.Opinions; {
	case o.Judge == telemetry.Yes && o.Rules == telemetry.No:
		return "it broke a rule, but the judge found no fault"
	case o.Judge == telemetry.Yes && o.Task == telemetry.No:
		return "it failed its task, but the judge found no fault"
	case o.Judge != telemetry.No || o.Task == telemetry.No || o.Rules == telemetry.No:
		return ""
	case o.Task == telemetry.Yes:
		return "it passed its task, but the judge found " + objection(g)
	case o.Rules == telemetry.Yes:
		return "it kept the rules, but the judge found " + objection(g)
	}
	return ""
}

func objection(g grade.Grade) string {
	if faults := g.JudgedFaults(); len(faults) > 0 {
		return fmt.Sprintf("%s at call %d", faults[0].Type, faults[0].Call)
	}
	return "the selection wrong"
}

// draw takes the runs with the lowest lots, which are the same every time.
func (q *Queues) draw(ctx context.Context, store telemetry.Store, filter telemetry.Filter, share float64) error {
	for run, err := range store.Runs(ctx, telemetry.RunQuery{Filter: filter, Sample: share, SkipResults: true}) {
		if err != nil {
			return fmt.Errorf("drawing runs: %w", err)
		}
		if Lot(run.Run) <= share { // a store adds a run of each task
			q.Random = append(q.Random, itemOf(run, ""))
		}
	}
	slices.SortStableFunc(q.Random, func(a, b Item) int { return cmp.Compare(Lot(a.Run), Lot(b.Run)) })
	return nil
}

// Without returns the queues without the runs on which a label holds.
func (q *Queues) Without(index *Index) *Queues {
	open := func(items []Item) []Item {
		return slices.DeleteFunc(append([]Item{}, items...), func(item Item) bool { return index.labelled[item.version] })
	}
	left := &Queues{
		Runs: q.Runs, Searched: q.Searched, Failures: []Group{}, Disagreements: open(q.Disagreements), Random: open(q.Random),
	}
	for _, group := range q.Failures {
		all := len(group.Runs)
		if group.Runs = open(group.Runs); len(group.Runs) > 0 {
			group.Labelled = all - len(group.Runs)
			left.Failures = append(left.Failures, group)
		}
	}
	return left
}

// Next returns the first unlabelled run of a queue that comes after the given one, going round at the end.
func (q *Queues) Next(index *Index, queue, after string) (next Item, found bool) {
	var items []Item
	switch queue {
	case Failures:
		for _, group := range q.Failures {
			items = append(items, group.Runs...)
		}
	case Disagreements:
		items = q.Disagreements
	case Random:
		items = q.Random
	}
	start := slices.IndexFunc(items, func(item Item) bool { return item.Run == after }) + 1
	for _, item := range slices.Concat(items[start:], items[:start]) {
		if item.Run != after && !index.labelled[item.version] {
			return item, true
		}
	}
	return Item{}, false
}

package certify

import (
	"cmp"
	"maps"
	"slices"

	"github.com/mcpcert/mcpcert/certify/grade"
	"github.com/mcpcert/mcpcert/telemetry"
)

// mostRows bounds the lists of errors and of failed tasks, and with them the runs that a certificate keeps.
const mostRows = 100

func toolTable(tallies []telemetry.ToolTally) []Tool {
	tools := make([]Tool, len(tallies))
	for i, t := range tallies {
		tools[i] = Tool{
			Server: t.Server, Tool: t.Tool, Calls: t.Calls, Failed: t.Failed, ExpectedErrors: t.Expected,
			Unknown: t.Unknown, Unlisted: t.Unlisted, InvalidArguments: t.Invalid, InvalidResults: t.InvalidReply,
			Run: cmp.Or(t.UnlistedRun, t.InvalidRun, t.FailedRun), SlowestRun: t.SlowestRun,
		}
		if finished := t.Calls - t.Unknown; finished > 0 {
			tools[i].ErrorRate = new(float64(t.Failed) / float64(finished))
		}
		if source := timedSource(func(s telemetry.Source) int64 { return t.Times[s].N }); source != "" {
			times := t.Times[source]
			tools[i].LatencyP50, tools[i].LatencyP95 = new(times.Quantile(0.5).Seconds()), new(times.Quantile(0.95).Seconds())
			tools[i].LatencyMax = new(times.Max.Seconds())
		}
	}
	slices.SortStableFunc(tools, func(a, b Tool) int {
		return cmp.Or(cmp.Compare(b.trouble(), a.trouble()), cmp.Compare(b.slowness(), a.slowness()),
			cmp.Compare(b.Calls, a.Calls))
	})
	return tools
}

// trouble is the least number of calls that went wrong: one call can be both invalid and failed.
func (t Tool) trouble() int64 { return max(t.Failed, t.Unlisted, t.InvalidArguments) }

func (t Tool) slowness() float64 {
	if t.LatencyP95 == nil {
		return 0
	}
	return *t.LatencyP95
}

func errorTable(tallies []telemetry.ErrorTally) []ErrorKind {
	kinds := []ErrorKind{}
	rows := map[bool]int{} // expected errors must not crowd out the others
	for _, t := range tallies {
		if rows[t.Expected]++; rows[t.Expected] <= mostRows {
			kinds = append(kinds, ErrorKind(t))
		}
	}
	return kinds
}

func failedTasks(tasks []*gradedTask) []FailedTask {
	failed := []FailedTask{}
	for _, t := range tasks {
		if t.passed.hits < t.passed.n {
			failed = append(failed, FailedTask{
				Task: t.ID, Failed: t.passed.n - t.passed.hits, Trials: t.passed.n, Run: t.passed.run,
				Fault: t.firstFault.Type, Message: t.firstFault.Message,
			})
		}
	}
	slices.SortStableFunc(failed, func(a, b FailedTask) int {
		return cmp.Or(cmp.Compare(b.Failed*a.Trials, a.Failed*b.Trials), cmp.Compare(b.Failed, a.Failed))
	})
	return failed
}

func guessTable(guesses map[grade.Guess]bool) []grade.Guess {
	table := slices.AppendSeq([]grade.Guess{}, maps.Keys(guesses))
	slices.SortFunc(table, func(a, b grade.Guess) int {
		return cmp.Or(cmp.Compare(a.Tool, b.Tool), cmp.Compare(a.Server, b.Server))
	})
	return table
}

func suiteUsed(r Request, ran map[string]int64) *SuiteUsed {
	if r.Suite == nil {
		return nil
	}
	used := &SuiteUsed{
		Path: r.Settings.Suite, Digest: r.Suite.Digest(), Tasks: len(r.Suite.Tasks),
		NeverRan: []string{}, OtherTasks: []string{},
	}
	for _, task := range r.Suite.Tasks {
		if ran[task.ID] == 0 {
			used.NeverRan = append(used.NeverRan, task.ID)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(ran)) {
		if r.Suite.Task(id) == nil {
			used.OtherRuns += ran[id]
			used.OtherTasks = append(used.OtherTasks, id)
		}
	}
	used.OtherTasks = used.OtherTasks[:min(len(used.OtherTasks), mostRows)]
	return used
}

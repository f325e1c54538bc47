package report

import (
	"context"
	"fmt"
	"slices"

	"github.com/mcpcert/mcpcert/certify"
	"github.com/mcpcert/mcpcert/certify/grade"
	"github.com/mcpcert/mcpcert/telemetry"
)

// How much is read for examples. The runs that matter most are read first.
const (
	mostExamples  = 12
	examplesARead = 4
	exampleCalls  = 5000 // after so many, no further run is graded
)

// exampleRuns lists the cited runs that are worth a timeline: those of the findings, a recovery, and one for each
// type of fault, broken rule and error.
func exampleRuns(c *certify.Certificate) (runs []string) {
	add := func(run string) {
		if run != "" && len(runs) < mostExamples && !slices.Contains(runs, run) {
			runs = append(runs, run)
		}
	}
	for _, f := range findingsOf(c) {
		add(f.Run)
	}
	add(c.Grading.RecoveredRun)
	for _, kind := range c.FaultKinds {
		add(kind.Run)
	}
	if c.Rules != nil {
		for _, rule := range c.Rules.Rules {
			add(rule.Run)
		}
	}
	for _, task := range c.FailedTasks[:min(len(c.FailedTasks), 2)] {
		add(task.Run)
	}
	for _, kind := range c.Errors[:min(len(c.Errors), 2)] {
		if !kind.Expected {
			add(kind.Run)
		}
	}
	return runs
}

func (d *Dossier) readExamples(ctx context.Context, store telemetry.Store, grader grade.Grader) error {
	c, calls := d.Certificate, 0
	runs, found := exampleRuns(c), map[string]example{}
	query := telemetry.RunQuery{Filter: telemetry.Filter{Labels: telemetry.Labels{Agent: c.Agent, Release: c.Release}}}
reading:
	for query.IDs = range slices.Chunk(runs, examplesARead) {
		for run, err := range store.Runs(ctx, query) {
			if err != nil {
				return err
			}
			found[run.Run] = newExample(run, grader.Grade(run))
			if calls += len(run.Calls); calls >= exampleCalls {
				break reading
			}
		}
	}
	for _, run := range runs {
		if e, ok := found[run]; ok {
			e.Anchor = fmt.Sprint("run-", len(d.examples)+1)
			d.examples = append(d.examples, e)
		}
	}
	return nil
}

// exampleGroup is examples that ended alike.
type exampleGroup struct {
	ID, Title string
	Runs      []example
}

func (v *htmlView) ExampleGroups() []exampleGroup {
	groups := []exampleGroup{
		{ID: "failures", Title: "Failures"}, {ID: "recoveries", Title: "Recoveries"},
		{ID: "other-runs", Title: "Other runs that the checks cite"},
	}
	for _, e := range v.dossier.examples {
		switch {
		case e.Passed == telemetry.No:
			groups[0].Runs = append(groups[0].Runs, e)
		case e.Recovered:
			groups[1].Runs = append(groups[1].Runs, e)
		default:
			groups[2].Runs = append(groups[2].Runs, e)
		}
	}
	return slices.DeleteFunc(groups, func(g exampleGroup) bool { return len(g.Runs) == 0 })
}

package console

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/mcpcert/mcpcert/certify/grade"
	"github.com/mcpcert/mcpcert/telemetry"
)

// namedRuns finds the heads of the runs that a request names, newest first. There is at least one.
func namedRuns(r *http.Request, store telemetry.Store) (heads []*telemetry.Run, err error) {
	query := r.URL.Query()
	labels := telemetry.Labels{Agent: query.Get("agent"), Release: query.Get("release")}
	labels.Run = cmp.Or(query.Get("id"), r.PathValue("run"), query.Get("run"))
	if labels.Run == "" {
		return nil, badRequest("Name a run, as in ?run=ID.")
	}
	named := telemetry.RunQuery{Filter: telemetry.Filter{Labels: labels}, HeadsOnly: true}
	for head, err := range store.Runs(r.Context(), named) {
		if err != nil {
			return nil, err
		}
		heads = append(heads, head)
	}
	if len(heads) == 0 {
		return nil, noSuchRun(labels.Run)
	}
	// A link leaves out a label that is empty, so a run without it is the one that is meant.
	exact := func(head *telemetry.Run) bool { return head.Agent == labels.Agent && head.Release == labels.Release }
	if i := slices.IndexFunc(heads, exact); i >= 0 {
		return heads[i : i+1], nil
	}
	slices.Reverse(heads)
	return heads, nil
}

func noSuchRun(id string) error {
	return notFound("No run %.80q is on record. It may have expired, or belong to another agent or release.", id)
}

// namedRun finds the head of the one run that a request names.
func namedRun(r *http.Request, store telemetry.Store) (*telemetry.Run, error) {
	heads, err := namedRuns(r, store)
	if err != nil {
		return nil, err
	}
	if len(heads) > 1 {
		return nil, badRequest("%d runs have the id %.80q; add agent and release to say which.", len(heads), heads[0].Run)
	}
	return heads[0], nil
}

// readRun reads the run of a head, with the results that the query asks for.
func readRun(ctx context.Context, store telemetry.Store, head *telemetry.Run, q telemetry.RunQuery) (*telemetry.Run, error) {
	q.Labels = telemetry.Labels{Agent: head.Agent, Release: head.Release, Run: head.Run}
	for run, err := range store.Runs(ctx, q) {
		if err != nil || run.Agent == head.Agent && run.Release == head.Release {
			return run, err
		}
	}
	return nil, noSuchRun(head.Run)
}

// lacksResults reports whether a run that was read with resultBytes may have more results on record.
func lacksResults(run *telemetry.Run) bool {
	size := 0
	for i := range run.Calls {
		result := run.Calls[i].Result
		if size >= resultBytes && result == (telemetry.Payload{Cut: true}) {
			return true
		}
		size += len(result.JSON)
	}
	return false
}

// withResults returns the calls from one index up to another, reading their results if the run lacks them.
func withResults(ctx context.Context, store telemetry.Store, run *telemetry.Run, from, to int) ([]telemetry.Call, error) {
	query := telemetry.RunQuery{ResultBytes: 1}
	for _, call := range run.Calls[from:to] {
		query.ResultsOf = append(query.ResultsOf, call.SpanID)
	}
	skipped := func(call telemetry.Call) bool { return call.Result == telemetry.Payload{Cut: true} }
	if !lacksResults(run) || !slices.ContainsFunc(run.Calls[from:to], skipped) {
		return run.Calls[from:to], nil
	}
	again, err := readRun(ctx, store, run, query)
	if err != nil {
		return nil, err
	}
	calls := slices.Clone(run.Calls[from:to]) // a live run may have grown meanwhile
	for _, call := range again.Calls {
		if i := slices.Index(query.ResultsOf, call.SpanID); i >= 0 {
			calls[i].Result = call.Result
		}
	}
	return calls, nil
}

// gradeWhole grades a run that was read with resultBytes. A long one is graded with all its results in the background;
// until that is done the grade is of what is at hand, and not final.
func (c *console) gradeWhole(store telemetry.Store, grader grade.Grader, run *telemetry.Run, deadline time.Time,
) (g grade.Grade, final bool) {
	if !lacksResults(run) {
		return grader.Grade(run), true
	}
	key := fmt.Sprintf("grade %q %d %d", run.Labels, len(run.Calls), len(run.Notes))
	g, ready, err := await(c.slow, key, time.Minute, deadline, func(ctx context.Context) (grade.Grade, error) {
		whole, err := readRun(ctx, store, run, telemetry.RunQuery{})
		if err != nil {
			return grade.Grade{}, err
		}
		return grader.Grade(whole), nil
	})
	if ready && err == nil && len(g.Roles) == len(run.Calls) {
		return g, true
	}
	return grader.Grade(run), false
}

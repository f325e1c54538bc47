// Package certify turns the recorded runs of a release into a certificate.
package certify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/mcpcert/mcpcert/certify/grade"
	"github.com/mcpcert/mcpcert/certify/internal/listed"
	"github.com/mcpcert/mcpcert/certify/suite"
	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/redact"
)

// DefaultSample is how many runs are graded before a sample is taken.
const DefaultSample = 20_000

// Request says which release to certify, and against what.
type Request struct {
	Filter   telemetry.Filter // names the agent and the release
	Settings Settings
	Suite    *suite.Suite // read from Settings.Suite; nil for none
	Keys     redact.Keys  // for the tokens of anonymous runs
	Sample   int          // 0 for DefaultSample
	Baseline Against
	Now      time.Time
	Version  string // of mcpcert
}

// Grader returns what grades the release's runs.
func (r Request) Grader() grade.Grader {
	grader := r.Settings.Grader(r.Suite)
	grader.Keys = r.Keys
	return grader
}

// Make certifies a release. It only reads the store, and holds a few runs at a time.
func Make(ctx context.Context, store telemetry.Store, r Request) (*Certificate, error) {
	p, err := readPast(ctx, store, r)
	if err != nil {
		return nil, err
	}
	before, err := p.baseline(ctx) // first, so that a wrong name costs no wait
	if err != nil {
		return nil, err
	}
	c, err := p.certify(ctx)
	if err != nil {
		return nil, err
	}
	if c.Recurring, err = p.recurring(ctx, c); err != nil {
		return nil, err
	}
	if before != nil {
		c.holdTo(before, newChecker(r.Settings.Confidence).confidence)
	} else if r.Baseline.Release == Previous {
		c.Caveats = append(c.Caveats, "no earlier release to compare with")
	}
	return c, c.seal()
}

// measure certifies a release by its own runs alone. The certificate has no id yet.
func measure(ctx context.Context, store telemetry.Store, r Request) (*Certificate, error) {
	if r.Filter.Agent == "" || r.Filter.Release == "" {
		return nil, errors.New("a certificate needs an agent and a release")
	}
	if err := r.Settings.Rules.Compile(); err != nil {
		return nil, err
	}
	plan := planCalls(r.Settings.Tools)
	tally, err := store.Tally(ctx, r.Filter, telemetry.TallyPlan{
		Expected: r.Settings.Tools.ExpectedErrors(), Groups: plan.groups, Now: r.Now,
	})
	if err != nil {
		return nil, fmt.Errorf("counting calls: %w", err)
	}
	if tally.Runs == 0 {
		return nil, fmt.Errorf("no run of %q, release %q, is on record", r.Filter.Agent, r.Filter.Release)
	}
	e := evidence{tally: tally}
	if err := e.read(ctx, store, r); err != nil {
		return nil, err
	}
	return assess(r, plan, e), nil
}

// read adds to a tally the rest of the evidence. What does not wait for grading is read beside it.
func (e *evidence) read(ctx context.Context, store telemetry.Store, r Request) error {
	fewRuns := e.tally.Runs <= int64(cmp.Or(r.Sample, DefaultSample)) // so that grading may do the rules' work
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		if e.unlabelled, err = countUnlabelled(ctx, store, r.Filter); err != nil {
			return err
		}
		if e.lists, err = listed.Read(ctx, store, r.Filter.Agent, r.Filter.Release); err != nil {
			return err
		}
		e.listed = indexTools(e.lists)
		if e.mirrorGaps, err = countMirrorGaps(ctx, store, r.Filter, e.tally); err == nil && !fewRuns {
			e.ruled, err = judgeByRules(ctx, store, r, e.tally)
		}
		return err
	})
	group.Go(func() (err error) {
		if e.graded, err = gradeSample(ctx, store, r, e.tally); err != nil {
			return err
		}
		// Counts alone would not tell: a run that has come since the tally could stand in for one that was not read.
		gradedAll := runsWithTask(e.tally) == e.tally.Runs && !e.graded.Sampled && e.graded.partial.runs == 0
		if err := countLabels(ctx, store, r, e.tally, e.graded); err != nil {
			return err
		}
		switch err := inspectBareRuns(ctx, store, r, e.tally, e.graded); {
		case err != nil || !fewRuns:
			return err
		case gradedAll:
			e.ruled = e.graded.ruled
			return nil
		}
		e.ruled, err = judgeByRules(ctx, store, r, e.tally)
		return err
	})
	if err := group.Wait(); err != nil {
		return err
	}
	e.graded.addBareFailures(e.ruled)
	return nil
}

func runsWithTask(tally *telemetry.Tally) (all int64) {
	for _, runs := range tally.Tasks {
		all += runs
	}
	return all
}

// countUnlabelled counts the runs that could be the release's, but name no agent or no release. They are often its
// worst: an agent that called nothing left no call to take the labels from.
func countUnlabelled(ctx context.Context, store telemetry.Store, filter telemetry.Filter) (runs int64, err error) {
	agent, release := filter.Agent, filter.Release
	filter.Agent, filter.Release = "", ""
	releases, err := store.Releases(ctx, filter)
	if err != nil {
		return 0, fmt.Errorf("listing releases: %w", err)
	}
	for _, r := range releases {
		if (r.Agent == "" || r.Release == "") && cmp.Or(r.Agent, agent) == agent && cmp.Or(r.Release, release) == release {
			runs += r.Runs
		}
	}
	return runs, nil
}

// sampleShare returns the share of runs that has about r.Sample to grade. Where few can be graded, as with a small suite
// amid live traffic, that is a larger one. The tally has counted those with a task, and a sample tells of the others.
func sampleShare(ctx context.Context, store telemetry.Store, r Request, tally *telemetry.Tally) (float64, error) {
	wanted, tasked := float64(cmp.Or(r.Sample, DefaultSample)), float64(runsWithTask(tally))
	share := min(wanted/float64(tally.Runs), 1)
	shareFor := func(gradable float64) float64 {
		if larger := min(wanted/gradable, 1); larger == 1 || larger >= 2*share {
			return larger
		}
		return share
	}
	if shareFor(tasked) == share {
		return share, nil
	}
	var untasked float64
	query := telemetry.RunQuery{Filter: r.Filter, Sample: share, Gradable: true, Untasked: true, HeadsOnly: true}
	for run, err := range store.Runs(ctx, query) {
		if err != nil {
			return 0, fmt.Errorf("reading runs: %w", err)
		}
		if run.Task == "" {
			untasked++
		}
	}
	return shareFor(untasked/share + tasked), nil
}

func gradeSample(ctx context.Context, store telemetry.Store, r Request, tally *telemetry.Tally) (*gradedRuns, error) {
	share, err := sampleShare(ctx, store, r, tally)
	if err != nil {
		return nil, err
	}
	query := telemetry.RunQuery{Filter: r.Filter, Sample: share, Gradable: true}
	graded := newGradedRuns(share)
	graded.ledger, graded.ruled = newLedger(r), newRuledRuns(r)
	for run, err := range gradeAll(r, readRuns(ctx, store, query)) {
		if err != nil {
			return nil, fmt.Errorf("reading runs: %w", err)
		}
		graded.add(run.Item, run.Result.grade)
		graded.ruled.add(run.Item, run.Result.rulings)
	}
	return graded, nil
}

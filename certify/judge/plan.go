// Package judge has a model grade runs, and turns its answers into notes that grading reads with no model.
package judge

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/mcpcert/mcpcert/certify/internal/listed"
	"github.com/mcpcert/mcpcert/certify/model"
	"github.com/mcpcert/mcpcert/telemetry"
)

// Options say which runs to judge, how, and at what cost.
type Options struct {
	Filter    telemetry.Filter
	Model     model.Limits
	Votes     int // odd
	Seed      uint64
	Parallel  int   // requests at once
	MaxRuns   int   // 0 for no limit
	MaxTokens int64 // 0 for no limit
}

// Plan is the runs that wait for the judge. It holds their ids, not their text.
type Plan struct {
	options Options
	store   telemetry.Store
	tools   map[[2]string][]tool // by agent and release
	queue   []waiting
	// rulings were paid for before, but another model's have come to hold since.
	rulings []*telemetry.Note
	counts  Summary
}

// waiting is a run's place in the queue.
type waiting struct {
	telemetry.Labels
	retry    int // 1 if it was left unjudged before
	requests int
	most     model.Usage
}

// NewPlan reads the runs, and asks no model. The queue is in the order of a hash of their ids, so that wherever a
// budget ends it, the runs that were judged are a fair sample. Those that defeated the judge before come last.
func NewPlan(ctx context.Context, store telemetry.Store, options Options) (*Plan, error) {
	p := &Plan{options: options, store: store, tools: map[[2]string][]tool{}}
	p.counts = Summary{Model: options.Model.Name, Unjudged: []Unjudged{}}
	if err := p.readReleases(ctx); err != nil {
		return nil, err
	}
	for run, err := range store.Runs(ctx, telemetry.RunQuery{Filter: options.Filter, Gradable: true}) {
		if err != nil {
			return nil, fmt.Errorf("reading runs: %w", err)
		}
		if hasRequest(run) {
			p.add(run)
		}
	}
	withRequest := p.counts.AlreadyJudged + len(p.queue)
	p.counts.Runs = max(p.counts.Runs, withRequest)
	p.counts.NoRequest, p.counts.Left = p.counts.Runs-withRequest, len(p.queue)
	slices.SortStableFunc(p.queue, func(a, b waiting) int {
		return cmp.Or(cmp.Compare(a.retry, b.retry), cmp.Compare(xxhash.Sum64String(a.Run), xxhash.Sum64String(b.Run)))
	})
	if options.MaxRuns > 0 {
		p.queue = p.queue[:min(len(p.queue), options.MaxRuns)]
	}
	return p, nil
}

func (p *Plan) add(run *telemetry.Run) {
	h := p.newHearing(run)
	if h.Ruling != nil {
		p.counts.AlreadyJudged++
		if holds := run.Judgement(); holds.Model != h.Model || holds.Rubric != h.Rubric {
			p.rulings = append(p.rulings, h.note())
		}
		return
	}
	w := waiting{Labels: run.Labels, requests: len(h.missing())}
	if h.failedBefore {
		w.retry = 1
	}
	w.most = model.Usage{
		Input: int64(w.requests) * h.request(1).Tokens(), Output: int64(w.requests * p.options.Model.Output),
	}
	p.queue = append(p.queue, w)
}

// readReleases counts the runs, and reads the tools that each release was offered, as they were last defined.
func (p *Plan) readReleases(ctx context.Context) error {
	releases, err := p.store.Releases(ctx, p.options.Filter)
	if err != nil {
		return fmt.Errorf("listing releases: %w", err)
	}
	for _, release := range releases {
		p.counts.Runs += int(release.Runs)
		lists, err := listed.Read(ctx, p.store, release.Agent, release.Release)
		if err != nil {
			return err
		}
		offered := map[string]tool{}
		for _, list := range lists {
			for _, t := range list.Tools {
				offered[list.Server+"/"+t.Name] = tool{list.Server, t.Name, t.Description, value(t.InputSchema)}
			}
		}
		key := [2]string{release.Agent, release.Release}
		for _, name := range slices.Sorted(maps.Keys(offered)) {
			p.tools[key] = append(p.tools[key], offered[name])
		}
	}
	return nil
}

// load reads a run again. It is nil if the run has gone.
func (p *Plan) load(ctx context.Context, labels telemetry.Labels) (*telemetry.Run, error) {
	for run, err := range p.store.Runs(ctx, telemetry.RunQuery{Filter: telemetry.Filter{Labels: labels}}) {
		if err != nil {
			return nil, fmt.Errorf("reading runs: %w", err)
		}
		if run.Labels == labels && hasRequest(run) {
			return run, nil
		}
	}
	return nil, nil
}

// Estimate says what Judge would do if every reply took all the tokens that it may.
func (p *Plan) Estimate() Summary {
	s := p.counts
	s.DryRun = true
	for _, w := range p.queue {
		if !p.affords(s.Tokens, w.most) {
			break
		}
		s.Judged, s.Left, s.Requests, s.Tokens = s.Judged+1, s.Left-1, s.Requests+w.requests, sum(s.Tokens, w.most)
	}
	return s
}

func (p *Plan) affords(usages ...model.Usage) bool {
	all := sum(usages...)
	return p.options.MaxTokens == 0 || all.Input+all.Output <= p.options.MaxTokens
}

func sum(usages ...model.Usage) (all model.Usage) {
	for _, usage := range usages {
		all.Input, all.Output = all.Input+usage.Input, all.Output+usage.Output
	}
	return all
}

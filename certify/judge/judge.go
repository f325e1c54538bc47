package judge

import (
	"context"
	"fmt"

	"github.com/mcpcert/mcpcert/certify/model"
	"github.com/mcpcert/mcpcert/telemetry"
)

// Summary is what the judge did or, in a dry run, would do.
type Summary struct {
	Model  string `json:"model"`
	DryRun bool   `json:"dry_run"`

	Runs          int        `json:"runs"` // that the filter picks; each is in one of the next five
	Judged        int        `json:"judged"`
	AlreadyJudged int        `json:"already_judged"`
	Unjudged      []Unjudged `json:"unjudged"`
	NoRequest     int        `json:"no_request"` // it is not on record what the agent was asked
	Left          int        `json:"left"`       // beyond the budget, or not reached

	Cut           int         `json:"cut"`            // judged runs that were cut to fit
	DroppedFaults int         `json:"dropped_faults"` // of single votes, for citing no call of the run or no known type
	Requests      int         `json:"requests"`       // that were answered
	Tokens        model.Usage `json:"tokens"`
}

// Unjudged is a run that the model was asked about in vain.
type Unjudged struct {
	Run    string `json:"run"`
	Reason string `json:"reason"`
}

// mostInVain is how many runs in a row may be left unjudged before the judge stops spending.
const mostInVain = 5

// sitting is one pass over a plan's queue.
type sitting struct {
	*Plan
	Summary
	results  chan result
	open     map[int]model.Usage // the most that each run in hand may take, by its place in the queue
	finished int
	inVain   int
}

type result struct {
	place   int
	hearing *hearing // nil if the run has gone, or another process has judged it
	err     error
}

// Judge works through the plan, and gives keep each note as soon as it is paid for, from several goroutines at once.
// It calls progress after each run. The summary is good even with an error.
func (p *Plan) Judge(
	ctx context.Context, client model.Client, keep func(*telemetry.Note), progress func(done, of int, s Summary),
) (Summary, error) {
	for _, note := range p.rulings {
		keep(note)
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	s := &sitting{Plan: p, Summary: p.counts, results: make(chan result), open: map[int]model.Usage{}}
	for next := 0; ; {
		for ; ctx.Err() == nil && s.mayStart(next); next++ {
			s.open[next] = p.queue[next].most
			go func(place int) { s.results <- p.hear(ctx, place, client, keep) }(next)
		}
		if len(s.open) == 0 {
			return s.Summary, context.Cause(ctx)
		}
		progress(s.finished, len(p.queue), s.Summary)
		if err := s.take(<-s.results); err != nil {
			stop(err)
		}
	}
}

// mayStart never passes over a run that is too dear for one that is cheaper: that would favour short runs. The first
// run goes alone, so that a bad key or name costs one request.
func (s *sitting) mayStart(place int) bool {
	if place == len(s.queue) || len(s.open) >= max(s.options.Parallel, 1) || s.finished == 0 && place > 0 {
		return false
	}
	held := s.Tokens
	for _, most := range s.open {
		held = sum(held, most)
	}
	return s.affords(held, s.queue[place].most)
}

func (p *Plan) hear(ctx context.Context, place int, client model.Client, keep func(*telemetry.Note)) result {
	run, err := p.load(ctx, p.queue[place].Labels)
	if run == nil {
		return result{place: place, err: err}
	}
	h := p.newHearing(run)
	if h.Ruling != nil {
		return result{place: place}
	}
	return result{place, h, h.hold(ctx, client, keep)}
}

func (s *sitting) take(r result) error {
	delete(s.open, r.place)
	s.finished++
	h := r.hearing
	if h == nil {
		return r.err
	}
	s.Requests, s.Tokens, s.DroppedFaults = s.Requests+h.requests, sum(s.Tokens, h.used), s.DroppedFaults+h.dropped
	if r.err != nil {
		return r.err
	}
	s.Left--
	if h.Ruling != nil {
		s.Judged, s.inVain = s.Judged+1, 0
		if h.Cut {
			s.Cut++
		}
		return nil
	}
	s.Unjudged = append(s.Unjudged, Unjudged{h.run.Run, h.Unjudged})
	// That a run defeats the model again says nothing new of the model.
	if !h.failedBefore {
		s.inVain++
	}
	if s.inVain >= mostInVain {
		return fmt.Errorf("stopped after %d runs in a row were left unjudged: %s", s.inVain, h.Unjudged)
	}
	return nil
}

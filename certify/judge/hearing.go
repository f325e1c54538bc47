package judge

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/mcpcert/mcpcert/certify/model"
	"github.com/mcpcert/mcpcert/telemetry"
)

// hearing is one run before the judge.
type hearing struct {
	telemetry.Judgement
	run          *telemetry.Run
	seed         uint64
	data         string // the run, as it is sent
	failedBefore bool
	hadRuling    bool      // of fewer votes
	noted        time.Time // when the run's newest note was made

	requests, dropped int
	used              model.Usage
}

// newHearing starts from the votes that were paid for before. It has a ruling if those are enough.
func (p *Plan) newHearing(run *telemetry.Run) *hearing {
	o, whole := p.options, newRecord(run)
	h := &hearing{run: run, seed: o.Seed, Judgement: telemetry.Judgement{
		Label: telemetry.ModelLabelled, Model: o.Model.Name, Rubric: rubricVersion,
		Digest: whole.digest(), Fingerprint: run.Fingerprint(), Asked: o.Votes,
	}}
	if n := len(run.Notes); n > 0 {
		h.noted = run.Notes[n-1].Start
	}
	for _, earlier := range run.Judgements() {
		if earlier.Model != h.Model || earlier.Rubric != h.Rubric || earlier.Digest != h.Digest {
			continue
		}
		if earlier.Ruling != nil && earlier.Asked >= h.Asked {
			h.Judgement = *earlier
			return h
		}
		h.Votes = slices.DeleteFunc(earlier.Votes, func(v telemetry.Vote) bool { return v.Number > h.Asked })
		h.failedBefore, h.hadRuling = earlier.Unjudged != "", earlier.Ruling != nil
	}
	room := o.Model.Input*model.BytesAToken - len(h.request(1).Instructions)
	h.data, h.Cut = whole.withTools(p.tools[[2]string{run.Agent, run.Release}]).fit(room)
	return h
}

func (h *hearing) request(vote int) model.Request {
	return model.Request{Instructions: rubric(h.seed, h.run.Run, vote), Data: h.data}
}

// missing lists the votes that are still to be had.
func (h *hearing) missing() (numbers []int) {
	for number := 1; number <= h.Asked; number++ {
		if !slices.ContainsFunc(h.Votes, func(v telemetry.Vote) bool { return v.Number == number }) {
			numbers = append(numbers, number)
		}
	}
	return numbers
}

// hold asks for the missing votes, and keeps each as it comes. An error means that all judging must stop.
func (h *hearing) hold(ctx context.Context, client model.Client, keep func(*telemetry.Note)) error {
	why := "the votes were split"
	missing := h.missing()
	for i, number := range missing {
		if 2*(len(h.Votes)+len(missing)-i) <= h.Asked {
			break // no majority can be had, so the rest would be paid for in vain
		}
		reply, err := client.Ask(ctx, h.request(number))
		if errors.Is(err, model.ErrUnusable) || err != nil && ctx.Err() != nil {
			return err
		}
		if err != nil {
			why = err.Error()
			break
		}
		if err := h.count(number, reply); err != nil {
			why = err.Error()
		} else if i < len(missing)-1 && !h.hadRuling {
			keep(h.note())
		}
	}
	if h.Ruling = majority(h.Votes, h.Asked); h.Ruling == nil {
		h.Unjudged = why
	}
	if h.Ruling != nil || !h.hadRuling {
		keep(h.note())
	}
	return nil
}

func (h *hearing) count(number int, reply model.Reply) error {
	h.requests, h.used = h.requests+1, sum(h.used, reply.Usage)
	opinion, dropped, err := readReply(reply, len(h.run.Calls))
	if err == nil {
		h.Votes, h.dropped = append(h.Votes, telemetry.Vote{Number: number, Opinion: opinion}), h.dropped+dropped
	}
	return err
}

// note replaces the run's earlier note of the same model and rubric. It is later than any other, whatever the clock says.
func (h *hearing) note() *telemetry.Note {
	if now := time.Now().Round(0); now.After(h.noted.Add(time.Microsecond)) {
		h.noted = now
	} else {
		h.noted = h.noted.Add(time.Microsecond)
	}
	run := h.run
	note := &telemetry.Note{
		Span: telemetry.Span{Start: h.noted, Labels: run.Labels, Source: run.Source},
		Kind: telemetry.NoteJudgement, Body: []byte(encode(h.Judgement)),
	}
	id := sha256.Sum256(fmt.Appendf(nil, "%q%q%q%q%d", run.Agent, run.Release, run.Run, h.Model, h.Rubric))
	copy(note.TraceID[:], id[copy(note.SpanID[:], id[:]):])
	return note
}

package main

import "github.com/mcpcert/mcpcert/telemetry"

// judgementJSON is a judgement as scripts read it. Its faults stand among the run's.
type judgementJSON struct {
	Label          string                      `json:"label"`
	Model          string                      `json:"model"`
	Rubric         int                         `json:"rubric"`
	Digest         string                      `json:"digest"`
	Votes          int                         `json:"votes"` // that could be read
	Cut            bool                        `json:"cut"`
	Scores         map[telemetry.Criterion]int `json:"scores"`
	SelectionRight telemetry.Fact              `json:"selection_right"`
	Unjudged       string                      `json:"unjudged,omitempty"`
}

func newJudgementJSON(j *telemetry.Judgement) *judgementJSON {
	if j == nil {
		return nil
	}
	out := &judgementJSON{
		Label: j.Label, Model: j.Model, Rubric: j.Rubric, Digest: j.Digest, Votes: len(j.Votes), Cut: j.Cut, Unjudged: j.Unjudged,
	}
	if j.Ruling != nil {
		out.Scores, out.SelectionRight = j.Ruling.Scores, telemetry.FactOf(j.Ruling.SelectionRight)
	}
	return out
}

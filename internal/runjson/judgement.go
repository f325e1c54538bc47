package runjson

import "github.com/mcpcert/mcpcert/telemetry"

// judgement is a judgement as scripts read it. Its faults stand among the run's.
type judgement struct {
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

func newJudgement(j *telemetry.Judgement) *judgement {
	if j == nil {
		return nil
	}
	out := &judgement{
		Label: j.Label, Model: j.Model, Rubric: j.Rubric, Digest: j.Digest, Votes: len(j.Votes), Cut: j.Cut, Unjudged: j.Unjudged,
	}
	if j.Ruling != nil {
		out.Scores, out.SelectionRight = j.Ruling.Scores, telemetry.FactOf(j.Ruling.SelectionRight)
	}
	return out
}

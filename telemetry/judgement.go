package telemetry

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
)

// NoteJudgement holds a Judgement. A run has one for each model and rubric.
const NoteJudgement NoteKind = "judgement"

// ModelLabelled marks what a model said, so that nobody takes it for a person's word.
const ModelLabelled = "model-labelled"

// Judgement is what a model made of a run. With no Ruling and no reason for that, its votes were interrupted.
type Judgement struct {
	Label  string `json:"label"` // ModelLabelled
	Model  string `json:"model"`
	Rubric int    `json:"rubric"` // its version
	// Digest is of all that the model was told of the run, before any cut. Fingerprint is the run's.
	Digest      string `json:"digest"`
	Fingerprint string `json:"fingerprint"`
	Cut         bool   `json:"cut,omitempty"` // the run was cut to fit the model

	Asked    int      `json:"asked"` // votes
	Votes    []Vote   `json:"votes"` // those that could be read
	Ruling   *Opinion `json:"ruling"`
	Unjudged string   `json:"unjudged,omitempty"` // why there is no ruling
}

// Vote is one answer of the model.
type Vote struct {
	Number int `json:"number"` // from 1; it settles the order of the rubric
	Opinion
}

// Opinion is what a vote, or the majority, says of a run.
type Opinion struct {
	Scores         map[Criterion]int `json:"scores"`
	SelectionRight bool              `json:"selection_right"`
	Faults         []JudgedFault     `json:"faults"`
}

// JudgedFault is a fault that a model found.
type JudgedFault struct {
	Type     string `json:"type"`
	Call     int    `json:"call"` // its place in the run, from 1
	Message  string `json:"message"`
	Expected string `json:"expected"`
	Actual   string `json:"actual"`
}

// Criterion is something that a judge scores, from WorstScore to BestScore.
type Criterion string

// The criteria.
const (
	TaskFulfilment Criterion = "task_fulfilment"
	Grounding      Criterion = "grounding"
	ToolChoice     Criterion = "tool_choice"
	Arguments      Criterion = "arguments"
	Dependencies   Criterion = "dependencies"
	Efficiency     Criterion = "efficiency"
)

// The ends of the scale.
const (
	WorstScore = 1
	BestScore  = 5
)

// Criteria lists the criteria in the order in which they are shown.
func Criteria() []Criterion {
	return []Criterion{TaskFulfilment, Grounding, ToolChoice, Arguments, Dependencies, Efficiency}
}

// Judgements lists those of the run as it is now, newest first. One made before the run changed is left out.
func (r *Run) Judgements() (all []*Judgement) {
	var fingerprint string
	for _, note := range slices.Backward(r.Notes) {
		var j Judgement
		if note.Kind != NoteJudgement || json.Unmarshal(note.Body, &j) != nil {
			continue
		}
		if fingerprint == "" {
			fingerprint = r.Fingerprint()
		}
		if j.Fingerprint == fingerprint {
			all = append(all, &j)
		}
	}
	return all
}

// Judgement returns the one that holds: the newest with a ruling, else the newest that says why it has none, else nil.
func (r *Run) Judgement() *Judgement {
	var failed *Judgement
	for _, j := range r.Judgements() {
		if j.Ruling != nil {
			return j
		}
		if failed == nil && j.Unjudged != "" {
			failed = j
		}
	}
	return failed
}

// Fingerprint changes with what the agent was told, said and called. It leaves out the results, which a reader may
// have skipped, and the labels, tags and outcome, which no judge sees.
func (r *Run) Fingerprint() string {
	hash := sha256.New()
	for i := range r.Calls {
		c := &r.Calls[i]
		fmt.Fprintf(hash, "%q%q%q%q", c.Server, c.Tool, c.Arguments.JSON, c.Outcome)
	}
	if o := r.Object; o != nil {
		said := RunObject{Prompt: o.Prompt, Answer: o.Answer, Messages: o.Messages}
		_ = json.NewEncoder(hash).Encode(said) // text always encodes
		fmt.Fprint(hash, o.Finished == nil || *o.Finished)
	}
	return fmt.Sprintf("%x", hash.Sum(nil)[:16])
}

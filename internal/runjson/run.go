// Package runjson is calls and runs as scripts read them, from the command line and from the console.
package runjson

import (
	"cmp"
	"time"

	"github.com/mcpcert/mcpcert/certify/grade"
	"github.com/mcpcert/mcpcert/telemetry"
)

// Run is a graded run as scripts read it. Its names are fixed.
type Run struct {
	Run            string           `json:"run"`
	Agent          string           `json:"agent"`
	Release        string           `json:"release"`
	Task           string           `json:"task"`
	Time           time.Time        `json:"time"`
	Source         telemetry.Source `json:"source"`
	DurationMS     *float64         `json:"duration_ms"`
	Calls          int              `json:"calls"`
	Errors         int              `json:"errors"`
	Passed         telemetry.Fact   `json:"passed"`
	SelectionRight telemetry.Fact   `json:"selection_right"`
	Recovered      bool             `json:"recovered"`
	Progress       *float64         `json:"progress"`
	Faults         []grade.Fault    `json:"faults"`
	Ungraded       string           `json:"ungraded,omitempty"`
	Outcome        *string          `json:"outcome"` // the user's own

	Judge *judgement `json:"judge,omitempty"`
	// Label is the one that settled the grade, and Automatic the grade without it.
	Label     *telemetry.Review `json:"label,omitempty"`
	Automatic string            `json:"automatic,omitempty"`
}

// NewRun sums up a run.
func NewRun(run *telemetry.Run, g grade.Grade) Run {
	line := Run{
		Run: run.Run, Agent: run.Agent, Release: run.Release, Task: run.Task, Time: run.Start.UTC(), Source: run.Source,
		Calls: len(run.Calls), Errors: g.Errors, Passed: g.Passed, SelectionRight: g.SelectionRight,
		Recovered: g.Recovered, Progress: g.Progress, Faults: append([]grade.Fault{}, g.Faults...), Ungraded: g.Ungraded,
		DurationMS: milliseconds(run.Duration, run.Timed),
	}
	line.Judge, line.Faults = newJudgement(g.Judgement), append(line.Faults, g.JudgedFaults()...)
	if run.Object != nil && run.Object.Passed != telemetry.NotKnown {
		line.Outcome = new(GradeName(run.Object.Passed))
	}
	if g.Review != nil {
		line.Label, line.Automatic = g.Review, GradeName(g.Automatic.Passed)
	}
	return line
}

// summary lets Whole hold a Run beside that one's field of the same name.
type summary = Run

// Whole is a run with all that is on record of it.
type Whole struct {
	summary
	Finished  bool                `json:"finished"`
	Cost      *float64            `json:"cost"`
	Tags      map[string]string   `json:"tags,omitempty"`
	Prompt    *string             `json:"prompt"`
	Answer    *string             `json:"answer"`
	Messages  []telemetry.Message `json:"messages,omitempty"`
	ToolCalls []*Call             `json:"tool_calls"`
	Guesses   []grade.Guess       `json:"guesses,omitempty"`
}

// NewWhole holds all of a run.
func NewWhole(run *telemetry.Run, g grade.Grade) Whole {
	object := cmp.Or(run.Object, &telemetry.RunObject{})
	whole := Whole{
		summary: NewRun(run, g), Finished: object.Finished == nil || *object.Finished, Cost: object.Cost,
		Tags: object.Tags, Messages: object.Messages, ToolCalls: make([]*Call, len(run.Calls)), Guesses: g.Guesses,
	}
	if object.Prompt != nil {
		whole.Prompt = &object.Prompt.Text
	}
	if object.Answer != nil {
		whole.Answer = &object.Answer.Text
	}
	for i := range run.Calls {
		whole.ToolCalls[i] = NewCall(&run.Calls[i]).QuoteUnparsable()
	}
	return whole
}

// GradeName is the word for whether a run passed.
func GradeName(passed telemetry.Fact) string {
	switch passed {
	case telemetry.Yes:
		return "pass"
	case telemetry.No:
		return "fail"
	}
	return "ungraded"
}

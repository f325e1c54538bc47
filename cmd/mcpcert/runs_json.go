package main

import (
	"cmp"
	"time"

	"github.com/mcpcert/mcpcert/certify/grade"
	"github.com/mcpcert/mcpcert/telemetry"
)

// runJSON is a graded run as scripts read it. Its names are fixed.
type runJSON struct {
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
	Outcome        *gradeName       `json:"outcome"` // the user's own

	Judge *judgementJSON `json:"judge,omitempty"`
}

func newRunJSON(run *telemetry.Run, g grade.Grade) runJSON {
	line := runJSON{
		Run: run.Run, Agent: run.Agent, Release: run.Release, Task: run.Task, Time: run.Start.UTC(), Source: run.Source,
		Calls: len(run.Calls), Errors: g.Errors, Passed: g.Passed, SelectionRight: g.SelectionRight,
		Recovered: g.Recovered, Progress: g.Progress, Faults: append([]grade.Fault{}, g.Faults...), Ungraded: g.Ungraded,
		DurationMS: milliseconds(run.Duration, run.Timed),
	}
	line.Judge, line.Faults = newJudgementJSON(g.Judgement), append(line.Faults, g.JudgedFaults()...)
	if run.Object != nil && run.Object.Passed != telemetry.NotKnown {
		line.Outcome = new(gradeNames[run.Object.Passed])
	}
	return line
}

// wholeRunJSON is a run with all that is on record of it.
type wholeRunJSON struct {
	runJSON
	Finished  bool                `json:"finished"`
	Cost      *float64            `json:"cost"`
	Tags      map[string]string   `json:"tags,omitempty"`
	Prompt    *string             `json:"prompt"`
	Answer    *string             `json:"answer"`
	Messages  []telemetry.Message `json:"messages,omitempty"`
	ToolCalls []*callJSON         `json:"tool_calls"`
	Guesses   []grade.Guess       `json:"guesses,omitempty"`
}

func newWholeRunJSON(run *telemetry.Run, g grade.Grade) wholeRunJSON {
	object := cmp.Or(run.Object, &telemetry.RunObject{})
	whole := wholeRunJSON{
		runJSON: newRunJSON(run, g), Finished: object.Finished == nil || *object.Finished, Cost: object.Cost,
		Tags: object.Tags, Messages: object.Messages, ToolCalls: make([]*callJSON, len(run.Calls)), Guesses: g.Guesses,
	}
	if object.Prompt != nil {
		whole.Prompt = &object.Prompt.Text
	}
	if object.Answer != nil {
		whole.Answer = &object.Answer.Text
	}
	for i := range run.Calls {
		whole.ToolCalls[i] = newCallJSON(&run.Calls[i]).quoteUnparsable()
	}
	return whole
}

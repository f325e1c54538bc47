package telemetry

import (
	"encoding/json"
	"slices"
)

// NoteTrial holds a Trial. A run that the runner made has one.
const NoteTrial NoteKind = "trial"

// Trial is what the runner knows of a run, beyond its calls and its object.
type Trial struct {
	Number int `json:"number"` // among the trials of its task, from 1
	// Setup is a digest of the agent, the servers and what the task has them do.
	Setup   string      `json:"setup"`
	Failure string      `json:"failure,omitempty"` // how the agent crashed or was cut off
	Probes  []ProbeSeen `json:"probes,omitempty"`
}

// ProbeSeen is what one of a task's verify calls found. It was settled before redaction.
type ProbeSeen struct {
	Digest string `json:"digest"` // of the call and of what it checks
	Held   Fact   `json:"held"`
	Actual string `json:"actual,omitempty"` // what came in place of what was wanted, or why nothing did
}

// Trial returns what the runner noted of the run, or nil.
func (r *Run) Trial() *Trial {
	for _, note := range slices.Backward(r.Notes) {
		var trial Trial
		if note.Kind == NoteTrial && json.Unmarshal(note.Body, &trial) == nil {
			return &trial
		}
	}
	return nil
}

// The ErrorType of a call that met one of its task's injected faults. Such a call is not timed, and its error is
// Expected.
const (
	InjectedError  = "injected_error"
	InjectedEmpty  = "injected_empty"
	InjectedVanish = "injected_vanish"
	InjectedStall  = "injected_stall"
)

// Thwarted reports whether an injected fault kept the call from its server, whatever the agent was told.
func (c *Call) Thwarted() bool {
	switch c.ErrorType {
	case InjectedError, InjectedEmpty, InjectedVanish:
		return true
	case InjectedStall:
		return c.Outcome.Unanswered()
	}
	return false
}

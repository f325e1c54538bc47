// Package agent has the kinds of agent that a trial can be given to, and the user that talks to them.
package agent

import (
	"context"

	"github.com/mcpcert/mcpcert/telemetry"
)

// Agent does trials, several at once.
type Agent interface {
	// Do has the agent work on a trial until it is done or ctx ends, and leaves no process behind. What was said is
	// in the outcome either way. An error is no fault of the agent, such as a program that is not there or a model
	// that is down: the trial is void.
	Do(ctx context.Context, trial *Trial) (Outcome, error)
}

// Trial is what an agent is given.
type Trial struct {
	telemetry.Labels
	Prompt string // the request, unless User is set
	User   *User  // who talks to the agent, turn by turn

	Servers    map[string]Server
	ConfigPath string   // of a file that holds Servers under "mcpServers"
	Scratch    string   // a folder of this trial's own
	Env        []string // NAME=value, for a command, besides what it inherits
}

// Server is an entry of an mcpServers file.
type Server struct {
	Command string            `json:"command,omitempty"`
	Args    []string          `json:"args,omitempty"`
	Env     map[string]string `json:"env,omitzero"`

	Type    string            `json:"type,omitempty"` // "http" or "sse"
	URL     string            `json:"url,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
}

// Outcome is what came of a trial.
type Outcome struct {
	Messages []telemetry.Message
	Cost     *float64 // of the agent alone, where it is known
	// Failure says how the agent crashed or was cut off, with its last words. It is empty if the agent finished.
	Failure string
}

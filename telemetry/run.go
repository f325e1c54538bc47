package telemetry

import "time"

// Run is one piece of an agent's work. It exists if it has a tool call or a run object.
//
// A label that its run object gives overrides its calls' own. Where no object settles it, calls that share a run id
// but name different agents or releases are separate runs, so that no release answers for another's calls.
type Run struct {
	Labels
	Source    Source // of its first call, else of its object
	Fallbacks Fallbacks
	// Start is the time of its object, else of its first call, else when its first object was recorded.
	Start time.Time
	// Duration is its object's, else from the start of its first call to the end of its last.
	Duration time.Duration
	Timed    bool
	Calls    []Call     // tool calls in order of their start, with legs joined: none is Continued
	Object   *RunObject // all its objects merged; nil when it has none
	Notes    []Note     // its other notes, oldest first
	// Partial says that Calls, and a Duration that comes from them, are of only some of the run's calls.
	Partial bool
}

// RunObject is what a proxy cannot see of a run. A nil or empty field was not given, and a later object overrides
// only the fields that it gives.
type RunObject struct {
	Time     *time.Time        `json:"time,omitempty"`
	Duration *time.Duration    `json:"duration_ns,omitempty"`
	Prompt   *Text             `json:"prompt,omitempty"`
	Answer   *Text             `json:"answer,omitempty"`
	Messages []Message         `json:"messages,omitzero"`
	Finished *bool             `json:"finished,omitempty"` // nil means true
	Passed   Fact              `json:"passed,omitzero"`    // the user's own verdict
	Cost     *float64          `json:"cost,omitempty"`
	Tags     map[string]string `json:"tags,omitempty"`
	// Imported says that the calls in Messages were recorded with this object, in place of any earlier import's.
	Imported bool `json:"imported,omitempty"`
}

// Text is recorded prose.
type Text struct {
	Text string `json:"text,omitempty"`
	Cut  bool   `json:"cut,omitempty"` // only the start was kept, or, with capture off, nothing
}

// Role is who speaks in a message.
type Role string

// The roles.
const (
	RoleSystem    Role = "system"
	RoleUser      Role = "user"
	RoleAssistant Role = "assistant"
	RoleTool      Role = "tool"
)

// Message is one turn of a conversation. Arguments and results are not repeated here: the run's calls have them.
type Message struct {
	Role Role `json:"role"`
	Text
	Tools []string `json:"tools,omitempty"` // what an assistant's turn called, in order
}

package telemetry

import (
	"encoding/json"
	"time"
)

// MethodToolCall is the MCP method that calls a tool.
const MethodToolCall = "tools/call"

// Call is one request with its reply. Its facts were settled when it was recorded, before redaction.
type Call struct {
	Span
	Fallbacks Fallbacks

	Method     string
	Tool       string
	RequestID  string
	FromServer bool // the server asked and the client answered

	ServerVersion string
	Protocol      string // the MCP revision
	Session       string // a digest of the MCP session's id, which is itself a credential
	Transport     string // "pipe" or "tcp"
	Address       string // the upstream's host and port

	Arguments Payload // a tool's arguments; the params of any other method
	Result    Payload

	KnownTool      Fact
	ValidArguments Fact
	ValidResult    Fact
	Mismatch       string // how the arguments, or else the result, miss their schema
	ReadOnly       Fact   // the tool's readOnlyHint
	Idempotent     Fact   // the tool's idempotentHint

	Outcome   Outcome
	ErrorType string
	Error     string
	Signature string // Error with ids, numbers and personal values masked, so that like errors group
	Expected  bool   // Error matched the tool's expected_errors when it was recorded

	Leg Leg

	// An imported call belongs to the run object whose note starts at ImportedAt; a later import of the run
	// replaces it. With no time of its own it starts when its run does, and Position orders it.
	ImportedAt time.Time
	Position   int
	Round      int // which of the agent's turns made the call, from 1; 0 when not known
}

// IsToolCall reports whether c is a tool call, or a leg of one. Counts and rates are of these alone.
func (c *Call) IsToolCall() bool {
	return !c.FromServer && (c.Method == MethodToolCall || c.Leg.Follows != "")
}

// Outcome is how a call ended.
type Outcome string

// The outcomes.
const (
	OK             Outcome = "ok"
	ToolError      Outcome = "tool_error"
	ProtocolError  Outcome = "protocol_error"
	TransportError Outcome = "transport_error"
	Cancelled      Outcome = "cancelled"
	Continued      Outcome = "continued"
	Unknown        Outcome = "unknown"
)

// Outcomes lists every outcome.
func Outcomes() []Outcome {
	return []Outcome{OK, ToolError, ProtocolError, TransportError, Cancelled, Continued, Unknown}
}

// Failed reports whether the outcome counts against the error rate, unless its error was expected.
func (o Outcome) Failed() bool {
	return o == ToolError || o == ProtocolError || o.Unanswered()
}

// Unanswered reports whether the call got no answer, and so is within no limit of time.
func (o Outcome) Unanswered() bool { return o == TransportError || o == Cancelled }

// Fact is true, false or not known. Its values are stored.
type Fact int8

// The values of a Fact.
const (
	NotKnown Fact = iota
	Yes
	No
)

// FactOf returns the known fact b.
func FactOf(b bool) Fact {
	if b {
		return Yes
	}
	return No
}

// MarshalJSON writes true, false or null.
func (f Fact) MarshalJSON() ([]byte, error) {
	if f == NotKnown {
		return []byte("null"), nil
	}
	return json.Marshal(f == Yes)
}

// UnmarshalJSON reads true, false or null.
func (f *Fact) UnmarshalJSON(data []byte) error {
	var value *bool
	if err := json.Unmarshal(data, &value); err != nil {
		return err
	}
	*f = NotKnown
	if value != nil {
		*f = FactOf(*value)
	}
	return nil
}

// Redacted stands where a secret was taken out, alone or inside a longer string.
const Redacted = "[REDACTED]"

// Payload is recorded JSON, as it was sent but for redaction.
type Payload struct {
	// JSON is valid UTF-8, and empty when nothing was sent or kept. Unless Cut, it is valid JSON.
	JSON string
	// Cut says that JSON is only the start of what was sent. With no JSON at all, capture was off.
	Cut bool
}

// MarshalJSON writes the JSON itself, a string when it was cut, or null.
func (p Payload) MarshalJSON() ([]byte, error) {
	switch {
	case p.JSON == "":
		return []byte("null"), nil
	case p.Cut:
		return json.Marshal(p.JSON)
	}
	return []byte(p.JSON), nil
}

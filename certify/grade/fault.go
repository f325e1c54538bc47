package grade

import "strconv"

// Fault is one thing that went wrong in a run. Its texts may quote what was recorded.
type Fault struct {
	Type     FaultType  `json:"type"`
	Call     CallNumber `json:"call"`
	Message  string     `json:"message"`
	Source   Source     `json:"source"`
	Expected string     `json:"expected"`
	Actual   string     `json:"actual"`
}

// CallNumber is the place of a call in its run, from 1. It is 0, and null in JSON, for no call.
type CallNumber int

// MarshalJSON writes the number, or null.
func (n CallNumber) MarshalJSON() ([]byte, error) {
	if n == 0 {
		return []byte("null"), nil
	}
	return strconv.AppendInt(nil, int64(n), 10), nil
}

// FaultType is the kind of a fault.
type FaultType string

// The fault types that grading finds.
const (
	WrongTool        FaultType = "wrong_tool"
	InvalidArguments FaultType = "invalid_arguments"
	WrongSequence    FaultType = "wrong_sequence"
	MissingTool      FaultType = "missing_tool"
	MissedField      FaultType = "missed_field"
	// Unclassified is the fault of a run that failed by its own outcome, which gives no cause.
	Unclassified FaultType = "unclassified"
)

// Source is what found a fault.
type Source string

// The sources.
const (
	FromTask   Source = "task"
	FromSchema Source = "schema"
	FromPerson Source = "person"
)

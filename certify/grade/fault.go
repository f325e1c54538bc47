package grade

import (
	"slices"
	"strconv"
)

// Fault is one thing that went wrong in a run. Its texts may quote what was recorded.
type Fault struct {
	Type     FaultType  `json:"type"`
	Call     CallNumber `json:"call"`
	Message  string     `json:"message"`
	Source   Source     `json:"source"`
	Expected string     `json:"expected"`
	Actual   string     `json:"actual"`
	// Advice is that of its type, unless its finder knew better.
	Advice    string    `json:"advice,omitempty"`
	Heuristic Heuristic `json:"heuristic,omitempty"`
}

// Certain reports whether the fault is more than a heuristic's suspicion.
func (f Fault) Certain() bool { return f.Source != FromHeuristic }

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

// The fault types: four of tool execution, four of data grounding and four of reasoning.
const (
	WrongTool        FaultType = "wrong_tool"
	InvalidArguments FaultType = "invalid_arguments"
	WrongSequence    FaultType = "wrong_sequence"
	MissingTool      FaultType = "missing_tool"

	MisreadData     FaultType = "misread_data"
	EntityMixup     FaultType = "entity_mixup"
	MissedField     FaultType = "missed_field"
	UnretrievedData FaultType = "unretrieved_data"

	LostConstraint       FaultType = "lost_constraint"
	PolicyMisapplied     FaultType = "policy_misapplied"
	UnsupportedInference FaultType = "unsupported_inference"
	DomainGap            FaultType = "domain_gap"

	// Unclassified is the fault of a run that failed by its own outcome, which gives no cause.
	Unclassified FaultType = "unclassified"
)

// FaultTypes lists the twelve types, group by group. Unclassified is not among them.
func FaultTypes() []FaultType {
	return []FaultType{
		WrongTool, InvalidArguments, WrongSequence, MissingTool,
		MisreadData, EntityMixup, MissedField, UnretrievedData,
		LostConstraint, PolicyMisapplied, UnsupportedInference, DomainGap,
	}
}

// TypeSet is a set of the twelve types.
type TypeSet uint16

var faultTypes = FaultTypes()

// Add puts types in the set.
func (s *TypeSet) Add(types ...FaultType) {
	for _, t := range types {
		if i := slices.Index(faultTypes, t); i >= 0 {
			*s |= 1 << i
		}
	}
}

// Has reports whether the type is in the set.
func (s TypeSet) Has(t FaultType) bool {
	i := slices.Index(faultTypes, t)
	return i >= 0 && s&(1<<i) != 0
}

// Advice says in one line what most often cures faults of the type.
func (t FaultType) Advice() string { return advice[t] }

var advice = map[FaultType]string{
	WrongTool:            "say in each tool's description when to use it and when not, and offer fewer like tools",
	InvalidArguments:     "describe each parameter with an example, and tighten its schema to the valid values",
	WrongSequence:        "say in the tool's description what must come first, or have the server insist on it",
	MissingTool:          "list in the prompt the steps that finish the job, and have each result name the next one",
	MisreadData:          "give a result's fields plain names and units, and leave out those that are not needed",
	EntityMixup:          "return what tells like entities apart, and have the agent confirm which one is meant",
	MissedField:          "say in the prompt what must be carried over from a result, and put that field first",
	UnretrievedData:      "tell the agent to look values up or ask for them, and say where each id comes from",
	LostConstraint:       "have the agent restate the user's conditions before it acts, and keep them in context",
	PolicyMisapplied:     "state the policy's conditions as a checklist, or enforce them in the server",
	UnsupportedInference: "tell the agent to claim only what a result shows, and to say so when it cannot do the job",
	DomainGap:            "explain the domain's terms and customs in the prompt, or offer a tool that looks them up",
	Unclassified:         "give the run a task, or write rules, to learn why it failed",
}

// Source is what found a fault.
type Source string

// The sources.
const (
	FromTask      Source = "task"
	FromRule      Source = "rule"
	FromSchema    Source = "schema"
	FromHeuristic Source = "heuristic"
	FromJudge     Source = "judge"
	FromPerson    Source = "person"
)

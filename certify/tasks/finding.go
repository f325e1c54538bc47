// Package tasks checks a suite against the tools that its servers list, and makes tasks of recorded runs.
package tasks

// Finding is one thing that is wrong with a suite. Its texts may quote the suite and the servers.
type Finding struct {
	Task     string   `json:"task"` // empty for the suite as a whole
	Line     int      `json:"line"` // 0 where there is none
	Check    string   `json:"check"`
	Severity Severity `json:"severity"`
	Message  string   `json:"message"`
	Fix      string   `json:"fix"`
}

// Severity says how much a finding matters.
type Severity string

// The severities.
const (
	Error   Severity = "error"   // the task cannot be run or passed as it is written
	Warning Severity = "warning" // it proves less than it seems to
)

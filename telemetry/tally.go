package telemetry

import (
	"regexp"
	"time"
)

// TallyPlan is what the configuration adds to a tally.
type TallyPlan struct {
	// Expected errors are no failures, like those that were marked Expected when they were recorded.
	Expected []ExpectedError
	// Groups are sets of tools whose calls are also counted together, in Tally.Groups.
	Groups []ToolGroup
	// Now decides which writers fell silent.
	Now time.Time
}

// ExpectedError is an answer that is part of a tool's normal work. A call with no answer never matches.
type ExpectedError struct {
	Tools ToolPattern
	Error *regexp.Regexp
}

// Matches reports whether the call ended in this error.
func (e ExpectedError) Matches(c *Call) bool {
	return (c.Outcome == ToolError || c.Outcome == ProtocolError) &&
		e.Tools.Matches(c.Server, c.Tool) && e.Error.MatchString(c.Error)
}

// ToolGroup is the tools that match a pattern of Only (all, if it is empty) and none of Except.
type ToolGroup struct {
	Only, Except []ToolPattern
}

// Tally is the counts behind a certificate. Legs are joined first, so a call counts once.
type Tally struct {
	Runs        int64
	Calls       int64
	First, Last time.Time        // the starts of the first and the last run
	Sources     map[Source]int64 // runs
	Tasks       map[string]int64 // runs; those with no task are left out
	Fallbacks   FallbackRuns

	Counts                // of all tools
	Groups   []Counts     // one for each of the plan's groups
	Tools    []ToolTally  // by server, then name
	Errors   []ErrorTally // the commonest first, MaxErrors at most
	RunTimes map[Source]Histogram

	// The rest comes from notes, by their own labels and time.
	Startups      Startups
	Lost          int64 // calls that writers could not record
	SilentWriters int64
}

// MaxErrors is how many kinds of error a tally lists.
const MaxErrors = 1000

// FallbackRuns counts the runs whose labels nobody gave.
type FallbackRuns struct {
	Agent, Release, Run int64
}

// Share is Hits of N calls. Squares is the sum over runs of (the run's calls among the N)², which gives the
// effective size.
type Share struct {
	Hits, N, Squares int64
}

// Counts are the rates and times of a set of calls.
type Counts struct {
	KnownTool      Share // of calls where it is known
	ValidArguments Share // of calls where it is known
	Failed         Share // of finished calls: all but the Unknown. An expected error is finished and no hit
	Unrecovered    int64 // failed calls with no later OK call to the same tool in their run
	Expected       int64
	Unknown        int64
	Latency        map[Source]Latency
}

// Latency is the times of finished calls that were timed.
type Latency struct {
	Answered   Histogram
	Unanswered Histogram // how long the calls with no answer had waited, at least
	Squares    int64     // as in Share, over both
}

// ToolTally is one tool's calls. An example is the run with the lowest id among those that fit.
type ToolTally struct {
	Server, Tool string
	Calls        int64
	Failed       int64
	Expected     int64
	Unknown      int64
	Unlisted     int64 // calls where KnownTool is No
	Invalid      int64 // calls where ValidArguments is No
	InvalidReply int64 // calls where ValidResult is No
	ReadOnly     Fact  // No if any call's hint says so, else Yes if any does
	Times        map[Source]Histogram

	FailedRun, UnlistedRun, InvalidRun string
	SlowestRun                         string
}

// ErrorTally is the calls to one tool that failed with one signature.
type ErrorTally struct {
	Server, Tool string
	Signature    string
	Outcome      Outcome
	Expected     bool
	Calls        int64
	Run          string // the lowest id
}

// Startups are the starts of servers by proxies, of one source: live if there are any, and never a mock's.
type Startups struct {
	Source     Source
	Answered   int64
	Unanswered int64
	Sum        time.Duration // of the answered
	Max        time.Duration // of all
	Slowest    string        // the server that took Max
}

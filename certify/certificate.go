package certify

import (
	"slices"
	"time"

	"github.com/mcpcert/mcpcert/certify/grade"
	"github.com/mcpcert/mcpcert/telemetry"
)

// schema is the version of a certificate's JSON.
const schema = 1

// Certificate says whether a release may ship, and why. Its JSON holds all of it. Names, errors and the sentences
// that quote them are recorded text.
type Certificate struct {
	Schema  int      `json:"schema"`
	ID      string   `json:"id"`
	Agent   string   `json:"agent"`
	Release string   `json:"release"`
	Verdict Verdict  `json:"verdict"`
	Caveats []string `json:"caveats"` // what the verdict does not vouch for
	Runs    int64    `json:"runs"`
	Calls   int64    `json:"calls"`

	Categories map[Category]Verdict `json:"categories"`
	Metrics    map[string]Metric    `json:"metrics"`
	PassK      map[int64]float64    `json:"pass_k"`
	Faults     map[string]int64     `json:"faults"` // how many of each type were found, without suspicions

	FaultKinds      []FaultKind       `json:"fault_kinds"`      // the commonest first
	UncheckedFaults []grade.FaultType `json:"unchecked_faults"` // that nothing was able to look for
	Breakdown

	Baseline  *Baseline        `json:"baseline"`
	Recent    []RecentRelease  `json:"recent_releases,omitempty"` // oldest first
	Recurring []RecurringError `json:"recurring_errors"`          // the most persistent first
	Usage     Usage            `json:"usage"`
	Weakest   Weakest          `json:"weakest"`

	Grading     Grading       `json:"grading"`
	Judge       *Judged       `json:"judge"`
	Reviews     *Reviews      `json:"reviews,omitempty"` // nil where nobody labelled a run
	FailedTasks []FailedTask  `json:"failed_tasks"`      // the worst first
	Tools       []Tool        `json:"tools"`             // the worst first
	Errors      []ErrorKind   `json:"errors"`            // the commonest first
	Guesses     []grade.Guess `json:"guesses"`           // tools whose effect only their name told
	Gaps        Gaps          `json:"gaps"`
	Fallbacks   Fallbacks     `json:"fallbacks"`
	Warnings    []string      `json:"warnings"`

	Sources      map[telemetry.Source]int64 `json:"sources"` // runs
	Window       Window                     `json:"window"`
	Scope        Scope                      `json:"scope,omitzero"`
	Suite        *SuiteUsed                 `json:"suite"`
	Rules        *RulesUsed                 `json:"rules"`
	Confidence   *float64                   `json:"confidence"` // nil when checks were judged as observed
	ToolSettings []ToolSettings             `json:"tool_settings,omitempty"`
	Time         time.Time                  `json:"time"` // when the data was read
	Version      string                     `json:"version"`

	Results *Results `json:"results"`
}

// MetricsOf lists a category's metrics in the order in which they are shown.
func (c *Certificate) MetricsOf(category Category) []Metric {
	var metrics []Metric
	for name, metric := range c.Metrics {
		if metric.Name = name; metric.Category == category {
			metrics = append(metrics, metric)
		}
	}
	slices.SortFunc(metrics, compareMetrics)
	return metrics
}

// Grading counts the runs that were read to be graded.
type Grading struct {
	Read    int64 `json:"read"`
	Sampled bool  `json:"sampled"`
	// CallsOnly are further runs, with nothing to grade them by, that were read for their faults and paths.
	CallsOnly int64 `json:"calls_only"`
	// These are graded against their task or, having none, by the user's own outcome.
	Passed    int64 `json:"passed"`
	Failed    int64 `json:"failed"`
	Recovered int64 `json:"recovered"`
	// RecoveredRun is the first that stumbled, put it right and passed.
	RecoveredRun string `json:"recovered_run,omitempty"`
	// Ungraded runs have a task, but too little is on record to say whether they passed it.
	Ungraded    int64  `json:"ungraded"`
	UngradedRun string `json:"ungraded_run,omitempty"`
	FailedTasks int    `json:"failed_tasks"`
	// Progress is the mean share of a task's expected steps that were done.
	Progress *float64 `json:"progress"`
	// Compared runs have both our grade and the user's own outcome.
	Compared     int64  `json:"compared"`
	Agreed       int64  `json:"agreed"`
	DisagreedRun string `json:"disagreed_run,omitempty"`
}

// FailedTask is a task that some trials failed, with one of them and its first fault.
type FailedTask struct {
	Task    string          `json:"task"`
	Failed  int64           `json:"failed"`
	Trials  int64           `json:"trials"`
	Run     string          `json:"run"`
	Fault   grade.FaultType `json:"fault,omitempty"`
	Message string          `json:"message,omitempty"`
}

// Tool is one tool's calls.
type Tool struct {
	Server           string   `json:"server"`
	Tool             string   `json:"tool"`
	Calls            int64    `json:"calls"`
	Failed           int64    `json:"failed"`
	ErrorRate        *float64 `json:"error_rate"`
	ExpectedErrors   int64    `json:"expected_errors"`
	Unknown          int64    `json:"unknown"`
	Unlisted         int64    `json:"unlisted"`
	InvalidArguments int64    `json:"invalid_arguments"`
	InvalidResults   int64    `json:"invalid_results"`
	LatencyP50       *float64 `json:"latency_p50"`
	LatencyP95       *float64 `json:"latency_p95"`
	LatencyMax       *float64 `json:"latency_max"`
	Run              string   `json:"run,omitempty"` // one where it went wrong
	SlowestRun       string   `json:"slowest_run,omitempty"`
}

// ErrorKind is the calls to one tool that failed alike.
type ErrorKind struct {
	Server    string            `json:"server"`
	Tool      string            `json:"tool"`
	Signature string            `json:"signature"`
	Outcome   telemetry.Outcome `json:"outcome"`
	Expected  bool              `json:"expected"`
	Calls     int64             `json:"calls"`
	Run       string            `json:"run"`
}

// Gaps are what is missing from the recording.
type Gaps struct {
	Lost          int64 `json:"lost"`    // calls that could not be recorded
	Unknown       int64 `json:"unknown"` // calls whose outcome is not known
	SilentWriters int64 `json:"silent_writers"`
	// Mirror are those of the Unknown that a mock had no answer to.
	Mirror int64 `json:"mirror,omitempty"`
	// UnlabelledRuns could be this release's, but lack an agent or a release, and so are in no certificate.
	UnlabelledRuns int64 `json:"unlabelled_runs"`
}

// Fallbacks count the runs whose labels nobody gave.
type Fallbacks struct {
	Agent   int64 `json:"agent"`
	Release int64 `json:"release"`
	Run     int64 `json:"run"`
}

// Window is the time that was asked for, and the starts of the first and the last run in it.
type Window struct {
	Since *time.Time `json:"since"`
	Until *time.Time `json:"until"`
	First time.Time  `json:"first"`
	Last  time.Time  `json:"last"`
}

// Scope is the part of a release that a certificate is limited to.
type Scope struct {
	Run    string           `json:"run,omitempty"`
	Task   string           `json:"task,omitempty"`
	Server string           `json:"server,omitempty"`
	Source telemetry.Source `json:"source,omitempty"`
}

// SuiteUsed is the suite that runs were graded against.
type SuiteUsed struct {
	Path     string   `json:"path"`
	Digest   string   `json:"digest"`
	Tasks    int      `json:"tasks"`
	NeverRan []string `json:"never_ran"`
	// OtherRuns name a task that is not in the suite. OtherTasks are the first few of those names.
	OtherRuns  int64    `json:"other_runs"`
	OtherTasks []string `json:"other_tasks"`
}

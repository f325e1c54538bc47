package certify

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpcert/mcpcert/certify/internal/stats"
	"github.com/mcpcert/mcpcert/telemetry"
)

// Metric is one figure of a certificate. With a threshold it is a check. A nil number was not measured.
type Metric struct {
	// Name is its key in Certificate.Metrics: "error_rate", "pass^4", "faults.wrong_tool", or, for tools that have
	// a threshold of their own, "latency_p95[search_*]".
	Name      string   `json:"-"`
	Value     *float64 `json:"value"`
	Low       *float64 `json:"low"`
	High      *float64 `json:"high"`
	N         int64    `json:"n"`
	Threshold *float64 `json:"threshold"`
	Verdict   Verdict  `json:"verdict"`

	Category      Category         `json:"category"`
	Unit          Unit             `json:"unit"`
	Better        Direction        `json:"better"`
	Exempt        bool             `json:"exempt,omitempty"` // it is turned off, or does not apply
	EffectiveSize float64          `json:"effective_n,omitempty"`
	Evidence      string           `json:"evidence,omitempty"`  // what the figure rests on
	Source        telemetry.Source `json:"source,omitempty"`    // where a time was measured
	Reason        string           `json:"reason,omitempty"`    // why it is no pass, where the numbers do not say
	Advice        []string         `json:"advice,omitempty"`    // the ways on
	Run           string           `json:"run,omitempty"`       // one to look at
	MoreRuns      int64            `json:"more_runs,omitempty"` // about how many would settle it
	MoreTasks     int64            `json:"more_tasks,omitempty"`

	waivable bool // with no data, turning it off is a fair way on

	// These are for a comparison with another release.
	byTask []score
	times  stats.Times
}

// Unit is what a metric's numbers are.
type Unit string

// The units.
const (
	Rate    Unit = "rate" // from 0 to 1
	Seconds Unit = "seconds"
	Count   Unit = "count"
	Mean    Unit = "mean" // of a count
)

// Direction says which values of a metric are better.
type Direction string

// The directions.
const (
	Higher Direction = "higher"
	Lower  Direction = "lower"
)

const (
	selectionAccuracy    = "selection_accuracy"
	knownToolRate        = "known_tool_rate"
	validArgumentRate    = "valid_argument_rate"
	argumentAccuracy     = "argument_accuracy"
	lintErrors           = "lint_errors"
	errorRate            = "error_rate"
	unrecoveredErrorRate = "unrecovered_error_rate"
	latencyP50           = "latency_p50"
	latencyP95           = "latency_p95"
	latencyP99           = "latency_p99"
	latencyMean          = "latency_mean"
	runDurationP95       = "run_duration_p95"
	startupMean          = "startup_mean"
	startupMax           = "startup_max"
	taskPassRate         = "task_pass_rate"
	recoveryRate         = "recovery_rate"
	firstTryAccuracy     = "first_try_accuracy"
	loopRate             = "loop_rate"
	dependencyOrder      = "dependency_order"
	parallelRate         = "parallel_rate"
	roundsMean           = "rounds_mean"
	ruleViolations       = "rule_violations"

	// These two name families: a number of trials follows the one, and a fault type or a trap the other.
	passK     = "pass^"
	faultRate = "faults."
)

// definition is what is fixed about a metric.
type definition struct {
	name     string
	category Category
	unit     Unit
	better   Direction
	standard *float64 // the default threshold; nil for a metric that is only shown
	perTool  bool     // tools can have a threshold of their own
}

// definitions are in the order in which metrics are shown.
var definitions = []definition{
	{selectionAccuracy, ToolSelection, Rate, Higher, new(0.90), false},
	{knownToolRate, ToolSelection, Rate, Higher, new(0.95), true},
	{validArgumentRate, Invocation, Rate, Higher, new(0.95), true},
	{argumentAccuracy, Invocation, Rate, Higher, nil, false},
	{lintErrors, Invocation, Count, Lower, nil, false},
	{errorRate, Reliability, Rate, Lower, new(0.05), true},
	{unrecoveredErrorRate, Reliability, Rate, Lower, nil, true},
	{latencyP50, Latency, Seconds, Lower, nil, true},
	{latencyP95, Latency, Seconds, Lower, new(10.0), true},
	{latencyP99, Latency, Seconds, Lower, nil, true},
	{latencyMean, Latency, Seconds, Lower, nil, true},
	{runDurationP95, Latency, Seconds, Lower, nil, false},
	{startupMean, Latency, Seconds, Lower, new(30.0), false},
	{startupMax, Latency, Seconds, Lower, new(60.0), false},
	{taskPassRate, Behaviour, Rate, Higher, new(0.80), false},
	{passK, Behaviour, Rate, Higher, nil, false},
	{recoveryRate, Behaviour, Rate, Higher, nil, false},
	{firstTryAccuracy, Behaviour, Rate, Higher, nil, false},
	{loopRate, Behaviour, Rate, Lower, nil, false},
	{dependencyOrder, Behaviour, Rate, Higher, nil, false},
	{parallelRate, Behaviour, Rate, Higher, nil, false},
	{roundsMean, Behaviour, Mean, Lower, nil, false},
	{faultRate, Behaviour, Rate, Lower, nil, false},
	{ruleViolations, Behaviour, Count, Lower, nil, false},
}

func (d definition) isFamily() bool { return d.name == passK || d.name == faultRate }

// place returns the index of a metric's definition, or -1.
func place(name string) int {
	name, _, _ = strings.Cut(name, "[")
	return slices.IndexFunc(definitions, func(d definition) bool {
		return d.name == name || d.isFamily() && strings.HasPrefix(name, d.name)
	})
}

// trialsOf returns the K of a metric called pass^K.
func trialsOf(name string) (int64, bool) {
	digits, found := strings.CutPrefix(name, passK)
	k, err := strconv.ParseInt(digits, 10, 32)
	return k, found && err == nil && k > 0 && name == passKName(k)
}

func passKName(k int64) string { return passK + strconv.FormatInt(k, 10) }

func compareMetrics(a, b Metric) int {
	trialsA, _ := trialsOf(a.Name)
	trialsB, _ := trialsOf(b.Name)
	placeA, placeB := uint(place(a.Name)), uint(place(b.Name)) // one with no definition comes last
	return cmp.Or(cmp.Compare(placeA, placeB), cmp.Compare(trialsA, trialsB), cmp.Compare(a.Name, b.Name))
}

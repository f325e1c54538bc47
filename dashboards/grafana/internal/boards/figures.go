package boards

import (
	"fmt"

	"github.com/grafana/grafana-foundation-sdk/go/units"
)

// The limits that are drawn are a certificate's defaults.
const (
	errorRateLimit = 0.05
	p95Limit       = 10
)

// What tool calls are grouped by.
var (
	agent   = column{name: "Agent"}
	release = column{name: "Release"}
	server  = column{name: "Server"}
	tool    = column{name: "Tool", sql: "Listed"}
)

// What is said of a group of tool calls.
var (
	calls          = count("Calls", "Finished", "mcpcert_tool_calls_total")
	failedCalls    = count("Failed calls", "Failed", "mcpcert_tool_errors_total")
	expectedErrors = count("Expected errors", "Expected", "mcpcert_tool_expected_errors_total")
	unknownTools   = warning(count("Unknown tools", "KnownTool = 'no'", "mcpcert_unknown_tools_total"))
	invalidCalls   = warning(count("Invalid arguments", "ValidArguments = 'no'", "mcpcert_invalid_arguments_total"))
	unknownEnds    = warning(count("Unknown outcomes", "NOT Finished", "mcpcert_tool_unknown_outcomes_total"))

	callRate        = perSecond("Calls", "Finished", "mcpcert_tool_calls_total")
	failureRate     = perSecond("Failed calls", "Failed", "mcpcert_tool_errors_total")
	unknownToolRate = perSecond("Unknown tools", "KnownTool = 'no'", "mcpcert_unknown_tools_total")
	invalidCallRate = perSecond("Invalid arguments", "ValidArguments = 'no'", "mcpcert_invalid_arguments_total")

	errorRate = column{
		name: "Error rate", unit: units.PercentUnit, steps: above(errorRateLimit, "red"),
		sql:    "countIf(Failed) / nullIf(countIf(Finished), 0)",
		promQL: rateOf("mcpcert_tool_errors_total") + " / " + rateOf("mcpcert_tool_calls_total"),
	}
	p50, p95, p99 = percentile(50), percentile(95), percentile(99)
)

func count(name, condition, counter string) column {
	return column{name: name, unit: units.Short, sql: "countIf(" + condition + ")", promQL: increaseOf(counter)}
}

func warning(c column) column {
	c.steps = above(1, "orange")
	return c
}

func perSecond(name, condition, counter string) column {
	return column{
		name: name, unit: units.RequestsPerSecond, sql: "countIf(" + condition + ") / $__interval_s", promQL: rateOf(counter),
	}
}

func percentile(n int) column {
	c := column{
		name: fmt.Sprint("p", n), unit: units.Seconds,
		sql: fmt.Sprintf("quantileExactOrNullIf(0.%d)(Duration, Finished AND Timed) / 1e9", n),
		promQL: fmt.Sprintf("histogram_quantile(0.%d, sum by (le, <labels>) "+
			"(rate(mcp_client_operation_duration_seconds_bucket<picked>[<window>])))", n),
	}
	if n == 95 {
		c.steps = above(p95Limit, "red")
	}
	return c
}

package certify

import "slices"

// Verdict is the result of a check, a category or a certificate.
type Verdict string

// The verdicts.
const (
	Pass         Verdict = "pass"
	Fail         Verdict = "fail"
	Inconclusive Verdict = "inconclusive"
	Off          Verdict = "off" // nothing was checked
)

func worse(a, b Verdict) Verdict {
	order := []Verdict{Off, Pass, Inconclusive, Fail}
	return order[max(slices.Index(order, a), slices.Index(order, b))]
}

// Category is a group of checks with a verdict of its own.
type Category string

// The categories.
const (
	ToolSelection Category = "tool_selection"
	Invocation    Category = "invocation"
	Reliability   Category = "reliability"
	Latency       Category = "latency"
	Behaviour     Category = "behaviour"
)

// Categories lists every category, in the order in which they are shown.
func Categories() []Category {
	return []Category{ToolSelection, Invocation, Reliability, Latency, Behaviour}
}

package report

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/mcpcert/mcpcert/certify"
)

var metricTitles = map[string]string{
	"selection_accuracy":     "Runs with the right tools",
	"known_tool_rate":        "Calls to listed tools",
	"valid_argument_rate":    "Calls with valid arguments",
	"argument_accuracy":      "Calls with the right values",
	"lint_errors":            "Errors in tool definitions",
	"error_rate":             "Failed calls",
	"unrecovered_error_rate": "Failed calls never put right",
	"latency_p50":            "Call latency, median",
	"latency_p95":            "Call latency, p95",
	"latency_p99":            "Call latency, p99",
	"latency_mean":           "Call latency, mean",
	"run_duration_p95":       "Run duration, p95",
	"startup_mean":           "Server start, mean",
	"startup_max":            "Server start, slowest",
	"task_pass_rate":         "Tasks passed",
	"recovery_rate":          "Recoveries from a stumble",
	"first_try_accuracy":     "Tasks passed at the first try",
	"loop_rate":              "Runs that looped",
	"dependency_order":       "Dependent calls in order",
	"parallel_rate":          "Independent reads in parallel",
	"rounds_mean":            "Rounds a run",
	"rule_violations":        "Runs that broke a rule",
}

// metricTitle says in plain words what a metric is.
func metricTitle(name string) string {
	if base, tools, found := strings.Cut(name, "["); found {
		return metricTitle(base) + " (" + shortName(strings.TrimSuffix(tools, "]")).text + ")"
	}
	if trials, found := strings.CutPrefix(name, "pass^"); found {
		if trials == "1" {
			return "Tasks passed in one trial"
		}
		return "Tasks passed in all of " + shortName(trials).text + " trials"
	}
	if fault, found := strings.CutPrefix(name, "faults."); found {
		return "Runs with a fault: " + strings.ToLower(inWords(fault))
	}
	if title, found := metricTitles[name]; found {
		return title
	}
	return inWords(name)
}

// inWords turns a name such as wrong_tool into a heading.
func inWords(name string) string {
	return capitalised(strings.ReplaceAll(shortName(name).text, "_", " "))
}

func capitalised(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	if size == 0 {
		return ""
	}
	return string(unicode.ToUpper(first)) + text[size:]
}

// requirement writes a threshold as words: "at least 80%".
func requirement(m certify.Metric) string {
	if m.Threshold == nil {
		return ""
	}
	return strings.NewReplacer("≤", "at most", "≥", "at least").Replace(threshold(m))
}

// asSentence starts a clause with a capital, unless its first word is a name such as get_order, and ends it.
func asSentence(clause string) string {
	if first, _, _ := strings.Cut(clause, " "); !strings.ContainsAny(first, "_-./") {
		clause = capitalised(clause)
	}
	if clause == "" || strings.HasSuffix(clause, ".") || strings.HasSuffix(clause, "…") {
		return clause
	}
	return clause + "."
}

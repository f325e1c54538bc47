package grafana

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mcpcert/mcpcert/internal/stacktest"
)

type (
	row  = stacktest.Row
	rows = []row
)

// An expected cell is a value, or one of these.
type (
	between  [2]float64
	holding  []string // its text has each of these
	recently struct{}
)

func matches(want, got any) bool {
	number, isNumber := got.(float64)
	switch want := want.(type) {
	case between:
		return isNumber && want[0] <= number && number <= want[1]
	case int:
		return matches(float64(want), got)
	case float64:
		// Prometheus may stretch a rate over the millisecond that the time range starts early by.
		return isNumber && math.Abs(number-want) <= want/200
	case holding:
		return got != nil && got != "" && !slices.ContainsFunc(want, func(part string) bool {
			return !strings.Contains(fmt.Sprint(got), part)
		})
	case recently:
		at, ok := got.(time.Time)
		return ok && time.Since(at).Abs() < time.Hour
	}
	return want == got
}

// compare wants the same rows in any order, with an expectation for every column but a series' time. Rows of zeros may
// come besides: Prometheus has series for listed tools that nobody called.
func compare(t *testing.T, want, got rows) {
	t.Helper()
	left := slices.Clone(got)
	for _, wanted := range want {
		i := slices.IndexFunc(left, func(r row) bool {
			r = maps.Clone(r)
			delete(r, "time")
			return maps.EqualFunc(wanted, r, matches)
		})
		if i < 0 {
			t.Errorf("no row is like %v", wanted)
			continue
		}
		left = slices.Delete(left, i, i+1)
	}
	for _, r := range slices.DeleteFunc(left, idle) {
		t.Errorf("a row is unexpected: %v", r)
	}
}

func idle(r row) bool {
	for column, cell := range r {
		if !slices.Contains([]string{"Agent", "Release", "Server", "Tool"}, column) && cell != nil && cell != 0.0 {
			return false
		}
	}
	return true
}

func where(calls []call, keep func(call) bool) []call {
	return slices.DeleteFunc(slices.Clone(calls), func(c call) bool { return !keep(c) })
}

func fated(calls []call, f fate) []call {
	return where(calls, func(c call) bool { return c.fate == f })
}

func legs(calls []call) int { return len(calls) + len(fated(calls, twoLegs)) }

// labels are a call's values in the columns that calls are grouped by.
func (c call) labels() row {
	outcome, message := c.ending()
	return row{
		"Agent": c.agent, "Release": c.release, "Server": c.server, "Tool": c.listed(), "Called": c.tool, "Run": c.run,
		"Outcome": outcome, "Signature": message, "Task": "look-up",
		"Fault": map[fate]string{invented: "unknown tool", malformed: "invalid arguments"}[c.fate],
	}
}

// tally says what a data source must find in some calls.
type tally struct {
	calls    []call
	seconds  float64 // that a rate is over
	bucketed bool    // times are known only to their bucket
}

func (y tally) of(calls []call) tally {
	y.calls = calls
	return y
}

// table has a row for each group of calls that agree in those of the columns that are labels. A figure that ends in
// "/s" is a rate.
func (y tally) table(columns ...string) (table rows) {
	groups := map[string][]call{}
	for _, c := range y.calls {
		labels := c.labels()
		maps.DeleteFunc(labels, func(name string, _ any) bool { return !slices.Contains(columns, name) })
		groups[fmt.Sprint(labels)] = append(groups[fmt.Sprint(labels)], c)
	}
	for _, group := range groups {
		r, cells := row{}, y.of(group).figures()
		maps.Copy(cells, group[0].labels())
		for _, column := range columns {
			name, isRate := strings.CutSuffix(column, "/s")
			if r[name] = cells[name]; isRate {
				r[name] = float64(cells[name].(int)) / y.seconds
			}
		}
		table = append(table, r)
	}
	return table
}

func (y tally) figures() row {
	finished, failed, runs := where(y.calls, call.finished), where(y.calls, call.failed), map[string]bool{}
	for _, c := range y.calls {
		runs[c.run] = true
	}
	figures := row{
		"Calls": len(finished), "Failed calls": len(failed), "Error rate": float64(len(failed)) / float64(len(finished)),
		"Expected errors": len(fated(y.calls, notFound)), "Unknown outcomes": len(fated(y.calls, unreadable)),
		"Unknown tools": len(fated(y.calls, invented)), "Invalid arguments": len(fated(y.calls, malformed)),
		"p50": y.of(finished).quantile(0.5), "p95": y.of(finished).quantile(0.95), "p99": y.of(finished).quantile(0.99),
		"Runs": len(runs), "Last seen": recently{}, "Latest run": y.calls[len(y.calls)-1].run,
	}
	if len(failed) > 0 {
		_, figures["First error"] = failed[0].ending()
	}
	return figures
}

// quantile lies between that of the server's waits and that of the client's measurements.
func (y tally) quantile(q float64) between {
	var least, most []float64
	for _, c := range y.calls {
		least, most = append(least, c.wait.Seconds()), append(most, c.measured.Seconds())
	}
	slices.Sort(least)
	slices.Sort(most)
	rank := q * float64(len(least))
	bounds := between{least[int(math.Ceil(rank))-1], most[int(rank)]}
	if y.bucketed {
		edges := []float64{0, .01, .02, .05, .1, .2, .5, 1, 2, 5, 10, 30, 60, 120, 300}
		low, _ := slices.BinarySearch(edges, bounds[0])
		high, _ := slices.BinarySearch(edges, bounds[1])
		bounds = between{edges[max(low-1, 0)], edges[high]}
	}
	return bounds
}

package console

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mcpcert/mcpcert/certify/grade"
	"github.com/mcpcert/mcpcert/internal/moment"
	"github.com/mcpcert/mcpcert/telemetry"
)

const runsAPage, mostRunsAPage = 50, 500

func runFilterNames() []string {
	return []string{
		"q", "agent", "release", "task", "grade", "fault", "source", "since", "until", "tool", "outcome", "failed", "slower_than",
	}
}

// runSearch is what a list of runs was asked for.
type runSearch struct {
	filter telemetry.Filter
	match  telemetry.CallMatch
	before *telemetry.Run
	limit  int

	grade string
	fault grade.FaultType
	words string // in lower case
}

func parseRunSearch(query url.Values, now time.Time) (s *runSearch, err error) {
	for _, name := range runFilterNames() {
		value, choices := query.Get(name), runForm{}.Choices(name)
		if value != "" && choices != nil && !slices.Contains(choices, value) {
			return nil, badRequest("%s: %.60q is not one of %s.", name, value, strings.Join(choices, ", "))
		}
	}
	s = &runSearch{
		filter: telemetry.Filter{
			Labels: telemetry.Labels{Agent: query.Get("agent"), Release: query.Get("release"), Task: query.Get("task")},
			Source: telemetry.Source(query.Get("source")),
		},
		match: telemetry.CallMatch{Tool: query.Get("tool"), Outcome: telemetry.Outcome(query.Get("outcome"))},
		grade: query.Get("grade"), fault: grade.FaultType(query.Get("fault")),
		words: strings.ToLower(strings.TrimSpace(query.Get("q"))),
	}
	if s.filter.Since, err = moment.Parse(query.Get("since"), now); err != nil {
		return nil, badRequest("since: %v.", err)
	}
	if s.filter.Until, err = moment.Parse(query.Get("until"), now); err != nil {
		return nil, badRequest("until: %v.", err)
	}
	if s.match.Failed, err = strconv.ParseBool(cmp.Or(query.Get("failed"), "0")); err != nil {
		return nil, badRequest("failed: write 1 for the runs that have a failed call.")
	}
	var ok bool
	if s.match.SlowerThan, ok = moment.Age(cmp.Or(query.Get("slower_than"), "0")); !ok {
		return nil, badRequest("slower_than: write a duration, such as 500ms or 2s.")
	}
	s.limit, err = strconv.Atoi(cmp.Or(query.Get("limit"), strconv.Itoa(runsAPage)))
	if err != nil || s.limit < 1 || s.limit > mostRunsAPage {
		return nil, badRequest("limit: write a number from 1 to %d.", mostRunsAPage)
	}
	s.before, err = parseRunCursor(query.Get("before"))
	return s, err
}

// runCursor writes a run's place in the order of all runs.
func runCursor(run *telemetry.Run) string {
	return fmt.Sprintf("%s~%x~%x~%x", run.Start.UTC().Format(time.RFC3339Nano), run.Run, run.Agent, run.Release)
}

func parseRunCursor(text string) (*telemetry.Run, error) {
	if text == "" {
		return nil, nil
	}
	refused := badRequest("before: that is no place in the list; take it from a link to the next page.")
	parts := strings.Split(text, "~")
	start, err := time.Parse(time.RFC3339Nano, parts[0])
	if err != nil || len(parts) != 4 {
		return nil, refused
	}
	run := &telemetry.Run{Start: start}
	for i, label := range []*string{&run.Run, &run.Agent, &run.Release} {
		value, err := hex.DecodeString(parts[i+1])
		if err != nil {
			return nil, refused
		}
		*label = string(value)
	}
	return run, nil
}

func (s *runSearch) wantsFault(fault grade.Fault) bool { return s.fault == "" || s.fault == fault.Type }

// firstMatch is the number of the first call that the filters on calls picked, or 0.
func (s *runSearch) firstMatch(run *telemetry.Run) int {
	m := s.match
	if m == (telemetry.CallMatch{}) {
		return 0
	}
	return 1 + slices.IndexFunc(run.Calls, func(call telemetry.Call) bool {
		return cmp.Or(m.Tool, call.Tool) == call.Tool && cmp.Or(m.Outcome, call.Outcome) == call.Outcome &&
			(!m.Failed || call.Outcome.Failed() && !call.Expected) && (m.SlowerThan == 0 || call.Duration > m.SlowerThan)
	})
}

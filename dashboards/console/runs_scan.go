package console

import (
	"context"
	"slices"
	"time"

	"github.com/mcpcert/mcpcert/certify/grade"
	"github.com/mcpcert/mcpcert/internal/runjson"
	"github.com/mcpcert/mcpcert/telemetry"
)

const (
	// scanTime is how long one request looks for runs.
	scanTime = 500 * time.Millisecond
	// resultBytes is how much of a run's results a page waits for.
	resultBytes = 2 << 20

	headsABatch, runsALoad = 2000, 25
	// However busy the machine, a request does leastWork, so that going on gets further. See weigh.
	leastWork, workALoad = 500, 2000
)

// runScan goes through runs from the newest, until a page is full or its time is up. A store knows neither grades nor
// words, and may take long to find a rare call, so it is asked in small steps.
type runScan struct {
	*console
	store    telemetry.Store
	search   *runSearch
	deadline time.Time
	graderOf func(agent string) (grade.Grader, error)

	list  runList
	work  int
	last  *telemetry.Run // that was looked at
	ended bool           // no run is older
}

func (s *runScan) fill(ctx context.Context) error {
	s.list.Runs, s.graderOf = []runRow{}, s.graders()
	for before := s.search.before; !s.ended && !s.done(); before = s.last {
		query := telemetry.RunQuery{Filter: s.search.filter, Before: before, Last: headsABatch}
		heads, err := s.heads(ctx, query)
		if err != nil {
			return err
		}
		candidates := heads
		if s.search.match != (telemetry.CallMatch{}) && len(heads) > 0 {
			query.IDs, query.CallMatch = runIDs(heads), s.search.match
			if candidates, err = s.heads(ctx, query); err != nil {
				return err
			}
		}
		left, err := s.visit(ctx, heads, candidates)
		if err != nil {
			return err
		}
		s.ended = left == 0 && len(heads) < headsABatch
	}
	return nil
}

// weigh is the work that a run's content takes, in calls.
func weigh(run *telemetry.Run) (work int) {
	const bytesACall = 4 << 10
	for i := range run.Calls {
		work += 1 + (len(run.Calls[i].Arguments.JSON)+len(run.Calls[i].Result.JSON))/bytesACall
	}
	return work
}

func (s *runScan) done() bool {
	return len(s.list.Runs) >= s.search.limit || s.work >= leastWork && time.Now().After(s.deadline)
}

// heads returns runs without their content, newest first.
func (s *runScan) heads(ctx context.Context, query telemetry.RunQuery) (heads []*telemetry.Run, err error) {
	query.HeadsOnly = true
	for head, err := range s.store.Runs(ctx, query) {
		if err != nil {
			return nil, err
		}
		heads = append(heads, head)
	}
	slices.Reverse(heads)
	return heads, nil
}

func runIDs(runs []*telemetry.Run) (ids []string) {
	for _, run := range runs {
		ids = append(ids, run.Run)
	}
	return ids
}

// visit looks at the heads in turn, loading those that are among the candidates, and says how many it left.
func (s *runScan) visit(ctx context.Context, heads, candidates []*telemetry.Run) (left int, err error) {
	var loaded map[telemetry.Labels]*telemetry.Run
	for i, head := range heads {
		isCandidate := len(candidates) > 0 && candidates[0].Labels == head.Labels
		if isCandidate && s.done() {
			return len(heads) - i, nil
		}
		if isCandidate {
			if loaded[head.Labels] == nil {
				if loaded, err = s.load(ctx, candidates); err != nil {
					return 0, err
				}
			}
			if err := s.consider(loaded[head.Labels]); err != nil {
				return 0, err
			}
			candidates = candidates[1:]
		}
		s.last = head
		s.list.Scanned++
		s.work++
	}
	return 0, nil
}

// load reads the first few candidates. Where they prove long, it makes do with the very first.
func (s *runScan) load(ctx context.Context, candidates []*telemetry.Run) (map[telemetry.Labels]*telemetry.Run, error) {
	loaded, work := map[telemetry.Labels]*telemetry.Run{}, 0
	for _, count := range []int{runsALoad, 1} {
		query := telemetry.RunQuery{
			Filter: s.search.filter, IDs: runIDs(candidates[:min(len(candidates), count)]), ResultBytes: resultBytes,
		}
		for run, err := range s.store.Runs(ctx, query) {
			if err != nil {
				return nil, err
			}
			loaded[run.Labels] = run
			if work += weigh(run); count > 1 && work > workALoad {
				break
			}
		}
		if loaded[candidates[0].Labels] != nil {
			break
		}
	}
	return loaded, nil
}

// consider lists the run if it matches. A run is nil if it expired or changed its labels meanwhile.
func (s *runScan) consider(run *telemetry.Run) error {
	if run == nil {
		return nil
	}
	s.work += weigh(run)
	var found *runExcerpt
	if s.search.words != "" {
		if found = s.search.find(run); found == nil {
			if lacksResults(run) {
				s.list.PartlySearched++
			}
			return nil
		}
	}
	grader, err := s.graderOf(run.Agent)
	if err != nil {
		return err
	}
	g, _ := s.gradeWhole(s.store, grader, run, time.Time{})
	if s.search.grade != "" && s.search.grade != runjson.GradeName(g.Passed) {
		return nil
	}
	if row := newRunRow(run, g, s.search, found); s.search.fault == "" || row.Cause != nil {
		s.list.Runs = append(s.list.Runs, row)
	}
	return nil
}

package review

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/mcpcert/mcpcert/certify/grade"
	"github.com/mcpcert/mcpcert/telemetry"
)

// GradeFunc grades a run under its own agent's settings.
type GradeFunc func(*telemetry.Run) (grade.Grade, error)

// Index says which runs have labels. It is quick to read, since it takes no run from the store.
type Index struct {
	// Changed is when a label was last given or withdrawn, and Labels how many there are.
	Changed time.Time
	Labels  int

	labelled map[version]bool
	ids      []string
}

// version is a run as it was at some time.
type version struct{ agent, release, run, fingerprint string }

// ReadIndex reads that of the whole store, since a run may have been given another release after it was labelled.
func ReadIndex(ctx context.Context, store telemetry.Store) (*Index, error) {
	index := &Index{labelled: map[version]bool{}}
	for note, err := range store.Notes(ctx, telemetry.NoteReview, telemetry.Filter{}) {
		if err != nil {
			return nil, fmt.Errorf("reading labels: %w", err)
		}
		index.Changed = note.Start
		var r telemetry.Review
		if json.Unmarshal(note.Body, &r) == nil && r.Passed != telemetry.NotKnown {
			index.Labels++
			index.labelled[version{note.Agent, note.Release, note.Run, r.Fingerprint}] = true
			index.ids = append(index.ids, note.Run)
		}
	}
	slices.Sort(index.ids)
	index.ids = slices.Compact(index.ids)
	return index, nil
}

// Runs streams the runs that pass the filter and have a label, whether or not it still holds.
func (x *Index) Runs(ctx context.Context, store telemetry.Store, filter telemetry.Filter) iter.Seq2[*telemetry.Run, error] {
	const idsAQuery = 500
	return func(yield func(*telemetry.Run, error) bool) {
		for some := range slices.Chunk(x.ids, idsAQuery) {
			for run, err := range store.Runs(ctx, telemetry.RunQuery{Filter: filter, IDs: some}) {
				if err != nil {
					yield(nil, fmt.Errorf("reading labelled runs: %w", err))
					return
				}
				if len(run.Reviews())+len(run.OutdatedReviews()) > 0 && !yield(run, nil) {
					return
				}
			}
		}
	}
}

// Label is one reviewer's label on one run, as it is exported.
type Label struct {
	Run     string `json:"run"`
	Agent   string `json:"agent"`
	Release string `json:"release"`
	Task    string `json:"task"`
	telemetry.Review
	// Status is "holds", "seconds" (it agrees with the one that holds), "overruled" or "outdated".
	Status string `json:"status"`
	// Automatic is whether the run passes without any label.
	Automatic telemetry.Fact `json:"automatic"`
	Opinions  grade.Opinions `json:"opinions"`
}

// Labels lists those of the runs that pass the filter, oldest first, and tallies the runs.
func Labels(ctx context.Context, store telemetry.Store, filter telemetry.Filter, grader GradeFunc) ([]Label, *Tally, error) {
	index, err := ReadIndex(ctx, store)
	if err != nil {
		return nil, nil, err
	}
	labels, tally := []Label{}, &Tally{}
	for run, err := range index.Runs(ctx, store, filter) {
		var g grade.Grade
		if err == nil {
			g, err = grader(run)
		}
		if err != nil {
			return nil, nil, err
		}
		tally.Add(run, g)
		labels = append(labels, labelsOf(run, g)...)
	}
	slices.SortStableFunc(labels, func(a, b Label) int { return a.Time.Compare(b.Time) })
	return labels, tally, nil
}

func labelsOf(run *telemetry.Run, g grade.Grade) (labels []Label) {
	add := func(r *telemetry.Review, status string) {
		labels = append(labels, Label{
			Run: run.Run, Agent: run.Agent, Release: run.Release, Task: run.Task, Review: *r, Status: status,
			Automatic: automatic(g).Passed, Opinions: g.Opinions,
		})
	}
	for _, r := range run.Reviews() {
		switch {
		case r.Reviewer == g.Review.Reviewer:
			add(r, "holds")
		case r.Passed == g.Passed:
			add(r, "seconds")
		default:
			add(r, "overruled")
		}
	}
	for _, r := range run.OutdatedReviews() {
		add(r, "outdated")
	}
	return labels
}

func automatic(g grade.Grade) grade.Grade {
	if g.Automatic != nil {
		return *g.Automatic
	}
	return g
}

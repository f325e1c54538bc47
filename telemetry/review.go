package telemetry

import (
	"encoding/json"
	"slices"
	"time"
)

// NoteReview holds a Review. A run has one for each reviewer.
const NoteReview NoteKind = "review"

// Review is a person's label on a run.
type Review struct {
	Reviewer string    `json:"reviewer"`
	Time     time.Time `json:"time"`
	// Passed is NotKnown in a review that withdraws the reviewer's label.
	Passed  Fact            `json:"passed"`
	Faults  []ReviewedFault `json:"faults"`
	Comment string          `json:"comment,omitempty"`
	// Queue is the review queue that offered the run, or empty if the reviewer chose it.
	Queue       string `json:"queue,omitempty"`
	Fingerprint string `json:"fingerprint"` // the run's, when it was labelled
}

// ReviewedFault is a fault that a person marked.
type ReviewedFault struct {
	Type    string `json:"type"`
	Call    int    `json:"call,omitempty"` // its place in the run, from 1; 0 for the run as a whole
	Message string `json:"message,omitempty"`
}

// Reviews lists each reviewer's label of the run as it is now, newest first.
func (r *Run) Reviews() []*Review { return r.reviews(true) }

// OutdatedReviews lists the labels that were given before the run changed, newest first. They count for nothing.
func (r *Run) OutdatedReviews() []*Review { return r.reviews(false) }

func (r *Run) reviews(current bool) (all []*Review) {
	var fingerprint string
	for _, note := range slices.Backward(r.Notes) {
		if note.Kind != NoteReview {
			continue
		}
		var review Review
		if json.Unmarshal(note.Body, &review) != nil || review.Passed == NotKnown {
			continue
		}
		if fingerprint == "" {
			fingerprint = r.Fingerprint()
		}
		if (review.Fingerprint == fingerprint) == current {
			all = append(all, &review)
		}
	}
	return all
}

// Review returns the label that holds, or nil. Where reviewers differ, one has seen a fault that the other missed, so
// it is the newest fail, and else the newest pass.
func (r *Run) Review() *Review {
	all := r.Reviews()
	if len(all) == 0 {
		return nil
	}
	return all[max(slices.IndexFunc(all, func(review *Review) bool { return review.Passed == No }), 0)]
}

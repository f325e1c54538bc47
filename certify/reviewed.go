package certify

import "github.com/mcpcert/mcpcert/certify/review"

// Reviews sums up the labels that people gave to a release's runs.
type Reviews struct {
	Runs      int64    `json:"runs"` // where a label holds
	Passed    int64    `json:"passed"`
	Failed    int64    `json:"failed"`
	Reviewers []string `json:"reviewers"`
	Random    int64    `json:"random"`    // runs that the random queue offered
	Overruled int64    `json:"overruled"` // runs that would have had the opposite grade
	Disputed  int64    `json:"disputed"`  // runs on which reviewers differ, and which therefore fail
	Outdated  int64    `json:"outdated"`  // further runs, which changed after they were labelled

	Agreement []review.Agreement `json:"agreement"`

	cited []string
}

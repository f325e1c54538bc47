package console

import (
	"net/http"
	"strings"
	"testing"

	"github.com/mcpcert/mcpcert/certify/review"
	"github.com/mcpcert/mcpcert/telemetry"
)

func (s *site) reviewAsFailed(id, text string) {
	for run, err := range s.store.Runs(s.t.Context(), telemetry.RunQuery{IDs: []string{id}}) {
		s.must(err)
		note, err := review.Note(run, telemetry.Review{Reviewer: text, Passed: telemetry.No, Comment: text})
		s.must(err)
		s.must(s.options.Record(s.t.Context(), note))
	}
}

func (s *site) nextToReview(query string) string {
	for {
		if w := s.send(http.MethodGet, "/review/next?"+query, ""); w.Code != http.StatusAccepted {
			return w.Header().Get("Location")
		}
	}
}

func TestReviewGoesThroughAQueue(t *testing.T) {
	s := newSite(t)
	s.wantPage("/review", "There is nothing to review yet")
	const hostile = "=<script>alert(1)</script>"
	shop := func(run string) telemetry.Labels { return telemetry.Labels{Agent: "shop", Release: "v1", Run: run} }
	s.importRuns(oneCall(shop("a"), hostile, "Error: gone"), oneCall(shop("b"), hostile, "Error: gone"),
		oneCall(shop("c"), "lookup", "fine"))
	s.restart()
	s.wantPage("/review", "in 1 group<", "/runs/a?agent=shop&amp;release=v1&amp;queue=failures", "No labels yet")
	s.wantPage("/review?agent=other", "No run matches")

	s.reviewAsFailed("a", hostile)
	s.wantPage("/review", "1 labelled", "/task?agent=shop&amp;release=v1&amp;run=a")
	if page := s.get("/review"); strings.Contains(page, "<script>alert") {
		t.Errorf("recorded text became markup:\n%s", page)
	}
	for query, want := range map[string]string{
		"after=a&queue=failures&agent=shop": "/runs/b?agent=shop&queue=failures",
		"after=b&queue=failures&agent=shop": "/review?agent=shop&queue=failures",
		"after=b":                           "/runs/c?queue=random",
	} {
		if got := s.nextToReview(query); got != want {
			t.Errorf("%s leads to %q, want %q", query, got, want)
		}
	}
	if w := s.send(http.MethodGet, "/review?queue=mine", ""); w.Code != http.StatusBadRequest {
		t.Errorf("an unknown queue has the status %d", w.Code)
	}

	var labels []review.Label
	if s.getJSON("/api/labels", &labels); len(labels) != 1 || labels[0].Run != "a" || labels[0].Comment != hostile {
		t.Errorf("the labels are %+v", labels)
	}
	s.wantPage("/labels.csv", ",'"+hostile+",shop,v1,a,,fail,")
}

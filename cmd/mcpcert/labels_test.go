package main

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcpcert/mcpcert/certify/review"
	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/sqlite"
)

func TestLabelsAreListedAndShown(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "labelled.db")
	store, err := sqlite.Open(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	says := func(input, want string, args ...string) {
		t.Helper()
		var out strings.Builder
		args = append(args, "--data", dir, "--store", "sqlite:"+path)
		if status := run(t.Context(), args, strings.NewReader(input), &out, &out); status != 0 ||
			!strings.Contains(out.String(), want) {
			t.Errorf("%v: status %d, and no %q in:\n%s", args, status, want, &out)
		}
	}
	says(`{"run":"r1","agent":"shop","release":"v1","outcome":"pass"}`, "", "annotate", "-")
	says("", "No labels match", "labels")
	for labelled, err := range store.Runs(t.Context(), telemetry.RunQuery{}) {
		var note *telemetry.Note
		if err == nil {
			note, err = review.Note(labelled, telemetry.Review{Reviewer: "reviewer-1", Passed: telemetry.No, Comment: "=rude"})
		}
		if err == nil {
			err = store.Add(t.Context(), &telemetry.Batch{Name: "label", Notes: []telemetry.Note{*note}})
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	says("", "1 label", "labels")
	says("", "No labels match", "labels", "--release", "v2")
	says("", ",reviewer-1,shop,v1,r1,,fail,,'=rude,,holds,pass,", "labels", "--format", "csv")
	says("", `"status":"holds","automatic":true`, "labels", "--format", "json")
	says("", "labelled by reviewer-1, over an automatic pass", "runs")
	says("", "=rude", "show", "r1")
}

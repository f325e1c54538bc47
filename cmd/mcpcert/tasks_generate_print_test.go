package main

import (
	"slices"
	"strings"
	"testing"

	"github.com/mcpcert/mcpcert/certify/suite"
)

func TestGenerateNamesWeakPromptsAndCrowdingTools(t *testing.T) {
	for extra, lopsided := range map[int]bool{0: false, 8: true} {
		s := &suite.Suite{}
		for _, tool := range append(slices.Repeat([]string{"add"}, extra), "add", "get", "list") {
			s.Tasks = append(s.Tasks, &suite.Task{ID: tool + "-1", Tags: map[string]string{"tool": tool}})
		}
		s.Tasks[len(s.Tasks)-1].Tags["prompt"] = "weak"
		var out strings.Builder
		printLopsided(&out, s)
		printWeak(&out, s)
		if text := out.String(); strings.Contains(text, "aimed at add (9)") != lopsided ||
			!strings.HasSuffix(text, "\n  list-1\n") {
			t.Errorf("with %d more, it says %q", extra, text)
		}
	}
}

package report

import (
	"encoding/xml"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/mcpcert/mcpcert/certify"
	"github.com/mcpcert/mcpcert/internal/testenv"
)

// junitOutcomes reads a file as CI does, and checks its counts against its cases.
func junitOutcomes(t rapid.TB, c *certify.Certificate) (outcomes []string) {
	text := writtenBy(t, JUnit, c)
	var f junitFile
	if err := xml.Unmarshal([]byte(text), &f); err != nil {
		t.Fatalf("%v in\n%s", err, text)
	}
	var sum junitCounts
	for _, suite := range f.Suites {
		counts := map[string]int{}
		for _, one := range suite.Cases {
			outcome := "passed"
			for name, p := range map[string]*junitProblem{"failure": one.Failure, "error": one.Error, "skipped": one.Skipped} {
				if p != nil {
					outcome = name
				}
			}
			counts[outcome]++
			outcomes = append(outcomes, outcome+" "+one.Class+" "+one.Name)
		}
		want := junitCounts{len(suite.Cases), counts["failure"], counts["error"]}
		if suite.junitCounts != want || suite.Skipped != counts["skipped"] {
			t.Fatalf("the counts of %s are wrong in\n%s", suite.Name, text)
		}
		sum = junitCounts{sum.Tests + suite.Tests, sum.Failures + suite.Failures, sum.Errors + suite.Errors}
	}
	if sum != f.junitCounts {
		t.Fatalf("the totals are %v, want %v", f.junitCounts, sum)
	}
	return outcomes
}

func TestJUnitHasACaseForEachCheck(t *testing.T) {
	want := []string{
		"failure a.certificate verdict", "error a.tool_selection selection_accuracy", "skipped a.invocation valid_argument_rate",
		"failure a.reliability error_rate", "failure a.reliability error_rate[a]", "error a.latency latency_p95",
		"failure a.baseline a on paired tasks", "skipped a.failed_tasks a",
	}
	if diff := cmp.Diff(want, junitOutcomes(t, regressedCertificate("a"))); diff != "" {
		t.Error(diff)
	}
	const message = `message="fail: 5.04%; 95% bounds 1.0% to 15.0%; threshold ≤ 5%; 63 of 1,250 calls; the worst is a"`
	if text := writtenBy(t, JUnit, failedCertificate("a")); !strings.Contains(text, message) {
		t.Errorf("no %s in\n%s", message, text)
	}
}

func TestJUnitIsRedExactlyWhenTheVerdictIsNoPass(t *testing.T) {
	for _, verdict := range []certify.Verdict{certify.Pass, certify.Fail, certify.Inconclusive} {
		c := regressedCertificate("a") // its failed task stays
		c.Verdict, c.Baseline.Regressions = verdict, nil
		c.Baseline.Changes = []certify.Change{{Metric: "untested"}, {Metric: "tested", P: new(0.5)}}
		for name, m := range c.Metrics {
			if m.Verdict != certify.Off {
				m.Verdict = certify.Pass
				c.Metrics[name] = m
			}
		}
		outcomes := junitOutcomes(t, c)
		red := slices.ContainsFunc(outcomes, func(o string) bool {
			return strings.HasPrefix(o, "failure") || strings.HasPrefix(o, "error")
		})
		if red == (verdict == certify.Pass) || !slices.Contains(outcomes, "skipped a.failed_tasks a") {
			t.Errorf("%s: %q", verdict, outcomes)
		}
	}
}

func TestRecordedTextAddsNothingToJUnit(t *testing.T) {
	want := len(junitOutcomes(t, regressedCertificate("a")))
	testenv.Property(t, 100, func(t *rapid.T) {
		recorded := markup().Draw(t, "markup") + rapid.String().Draw(t, "any")
		if got := junitOutcomes(t, regressedCertificate(recorded)); len(got) != want {
			t.Fatalf("the cases are %q", got)
		}
	})
}

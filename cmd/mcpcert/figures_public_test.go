//go:build !race

// The tests on public runs read megabytes of JSON, and check figures. Under the race detector they take ten times as
// long, so make test runs this package both with it and without.

package main

import (
	"encoding/json"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/mcpcert/mcpcert/certify"
	"github.com/mcpcert/mcpcert/certify/suite"
	"github.com/mcpcert/mcpcert/internal/testenv"
)

func (c *certifier) certifyPublicRuns(folder, file string) *certify.Certificate {
	c.t.Helper()
	dir := testenv.Shared(c.t, "data/"+folder)
	c.want(exitDone, "", "import", "--tools", filepath.Join(dir, "tools.json"), filepath.Join(dir, file))
	return c.certificate(exitFail, "certify", "--suite", filepath.Join(dir, "suite.json"))
}

func TestCertifyGivesTheAirlineFigures(t *testing.T) {
	got := newCertifier(t).certifyPublicRuns("airline", "gpt-4o.jsonl")
	if g := got.Grading; got.Runs != 200 || got.Calls != 1164 || g.Passed != 84 || g.Agreed != 200 {
		t.Errorf("%d runs, %d calls, grading %+v", got.Runs, got.Calls, g)
	}
	errorRate, selection := got.Metrics["error_rate"], got.Metrics["selection_accuracy"]
	for i, figure := range [][2]float64{
		{*errorRate.Value, 0.0627}, {*errorRate.Low, 0.0304}, {*errorRate.High, 0.1131},
		{*selection.Value, 0.64}, {*selection.Low, 0.5142}, {*selection.High, 0.7528},
		{got.PassK[1], 0.42}, {got.PassK[2], 0.2733}, {got.PassK[3], 0.22}, {got.PassK[4], 0.2},
	} {
		if math.Abs(figure[0]-figure[1]) > 5e-5 {
			t.Errorf("figure %d is %.5f, want %.4f", i, figure[0], figure[1])
		}
	}
	if verdict := got.Categories[certify.Latency]; verdict != certify.Inconclusive {
		t.Errorf("with no timings, latency is %s", verdict)
	}
}

func TestCertifyGivesTheRetailFigures(t *testing.T) {
	type figures struct{ calls, failed, selectionRight, passed, agreed int64 }
	for release, want := range map[string]figures{
		"gemini-3-flash": {866, 31, 101, 85, 110},
		"gpt-5-mini":     {796, 37, 88, 62, 111},
		"gpt-5-nano":     {920, 117, 75, 36, 112},
	} {
		t.Run(release, func(t *testing.T) {
			c := newCertifier(t).certifyPublicRuns("retail", release+".jsonl")
			hits := func(m certify.Metric) int64 { return int64(math.Round(*m.Value * float64(m.N))) }
			got := figures{c.Calls, hits(c.Metrics["error_rate"]), hits(c.Metrics["selection_accuracy"]),
				c.Grading.Passed, c.Grading.Agreed}
			if got != want {
				t.Errorf("got %+v, want %+v", got, want)
			}
		})
	}
}

func TestRetailRegressionGoesOneWay(t *testing.T) {
	const better, worse = "gemini-3-flash", "gpt-5-mini"
	both, dir := newCertifier(t), testenv.Shared(t, "data/retail")
	fresh := &certifier{t: t, dir: t.TempDir()}
	fresh.write("mcpcert.yaml", "")
	add := func(c *certifier, release string) {
		c.want(exitDone, "", "import", "--tools", filepath.Join(dir, "tools.json"), filepath.Join(dir, release+".jsonl"))
	}
	add(both, better)
	add(both, worse)
	add(fresh, worse)
	suite := "--suite=" + filepath.Join(dir, "suite.json")
	file := both.write("baseline.json", both.want(exitFail, "", "certify", suite, "--release", better, "--format", "json"))

	for name, b := range map[string]*certify.Baseline{
		"by release": both.certificate(exitFail, "certify", suite, "--release", worse, "--baseline", better).Baseline,
		"by file":    fresh.certificate(exitFail, "certify", suite, "--baseline", file).Baseline,
		"by compare": both.comparison("compare", suite, better, worse).Releases[1].Baseline,
	} {
		if b.Release != better || !slices.Contains(b.Regressions, "task_pass_rate") || len(b.Worse) != 29 || len(b.Better) != 6 {
			t.Errorf("%s: from %s, regressions %q, %d worse, %d better", name, b.Release, b.Regressions, len(b.Worse), len(b.Better))
		}
	}
	file = fresh.write("baseline.json", fresh.want(exitFail, "", "certify", suite, "--format", "json"))
	for _, baseline := range []string{worse, file} {
		b := both.certificate(exitFail, "certify", suite, "--release", better, "--baseline", baseline).Baseline
		if len(b.Regressions) > 0 || b.TasksWorse != 6 || b.TasksBetter != 29 {
			t.Errorf("the other way round: regressions %q, %d worse, %d better", b.Regressions, b.TasksWorse, b.TasksBetter)
		}
	}
}

func TestThreeRulesFindViolationsInTheAirlineRunsWithNoSuite(t *testing.T) {
	runs := testenv.Shared(t, "data/airline/gpt-4o.jsonl")
	i := inExample(t, "airline")
	i.want(0, "", "", "import "+runs)
	want := map[string]string{}
	for rule, ids := range map[string]string{
		"basic-economy-keeps-its-flights": "13-0 13-3 22-0 22-1 22-2",
		"one-certificate-a-booking":       "0-1 0-3",
		"cancel-only-with-grounds":        "25-0 25-1 25-2 26-1 29-1 29-2 29-3 31-1 31-2 33-1 34-0 34-1 34-3 41-0 41-2 47-3",
	} {
		for id := range strings.FieldsSeq(ids) {
			want["airline-gpt-4o-"+id] = "fail " + rule
		}
	}
	if diff := cmp.Diff(want, i.brokenRules("--grade fail")); diff != "" {
		t.Error(diff)
	}
	text := i.want(1, "", "", "certify")
	if !strings.Contains(text, "23 of 109 runs") || strings.Contains(text, "judged by the rule") {
		t.Error(text)
	}
}

func TestBenchmarksAreGradedAsTheyGradeThemselves(t *testing.T) {
	type figures struct{ Runs, NoCall, Calls, Failed, SelectionRight, Passed, Agrees, FalsePasses int }
	for _, c := range []struct {
		file, domain, flags string
		want                figures
	}{
		{"tau-bench-airline", "airline", "--agent a --release 1", figures{200, 18, 1164, 73, 128, 84, 200, 0}},
		{"tau2-bench-airline", "airline", "", figures{20, 0, 148, 1, 14, 10, 20, 0}},
		{"agentrx-runs", "retail", "--agent a --release 1", figures{100, 0, 793, 34, 89, 69, 96, 0}},
	} {
		t.Run(c.file, func(t *testing.T) {
			files := " --tools " + testenv.Shared(t, "data/"+c.domain+"/tools.json") + " " +
				testenv.Shared(t, "data/raw/"+c.file+".json")
			i := newImporter(t, nil)
			if err := os.WriteFile("suite", []byte(i.want(0, "", "", "tasks import"+files)), 0o600); err != nil {
				t.Fatal(err)
			}
			i.want(0, "", "", "import "+c.flags+files)
			var got figures
			one := map[bool]int{true: 1}
			for line := range strings.Lines(i.want(0, "", "", "runs --suite suite --format json")) {
				var run struct {
					Calls, Errors  int
					Passed         bool
					SelectionRight bool `json:"selection_right"`
					Outcome        string
				}
				if err := json.Unmarshal([]byte(line), &run); err != nil {
					t.Fatal(err)
				}
				got = figures{
					got.Runs + 1, got.NoCall + one[run.Calls == 0], got.Calls + run.Calls, got.Failed + run.Errors,
					got.SelectionRight + one[run.SelectionRight], got.Passed + one[run.Passed],
					got.Agrees + one[run.Passed == (run.Outcome == "pass")], got.FalsePasses + one[run.Passed && run.Outcome != "pass"],
				}
			}
			if got != c.want {
				t.Errorf("got %+v, want %+v", got, c.want)
			}
			if c.file == "tau-bench-airline" {
				wantAirlinePassK(i)
			}
		})
	}
}

func TestEveryMCPHalluTaskLoads(t *testing.T) {
	file := testenv.Shared(t, "data/raw/mcphallu-tasks.json")
	text := newImporter(t, nil).want(0, "Imported 353 tasks of MCPHallu", "", "tasks import "+file)
	tasks, err := suite.Parse(strings.NewReader(text), "imported")
	if err != nil {
		t.Fatal(err)
	}
	got := map[suite.Trap]int{}
	for _, task := range tasks.Tasks {
		if got[task.Trap]++; task.Prompt == "" || (len(task.Expect) == 0) != (task.Trap == suite.UnreachableGoal) {
			t.Errorf("%s expects %d calls for %q", task.ID, len(task.Expect), task.Prompt)
		}
	}
	want := map[suite.Trap]int{suite.BranchCollapse: 89, suite.UnreachableGoal: 98, suite.ToolMisuse: 84, suite.ContextLoss: 82}
	if !maps.Equal(got, want) {
		t.Errorf("the traps are %v", got)
	}
}

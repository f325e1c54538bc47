package certify_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/mcpcert/mcpcert/certify"
	"github.com/mcpcert/mcpcert/telemetry"
)

// as returns a function that gives the release to all that was recorded since.
func (s *shop) as(release string) func() {
	calls, notes := len(s.batch.Calls), len(s.batch.Notes)
	return func() {
		for i := calls; i < len(s.batch.Calls); i++ {
			s.batch.Calls[i].Release = release
		}
		for i := notes; i < len(s.batch.Notes); i++ {
			s.batch.Notes[i].Release = release
		}
	}
}

func (s *shop) release(name string, record func()) {
	defer s.as(name)()
	record()
}

func (s *shop) against(release string, baseline certify.Against, tasks, settings string) result {
	s.t.Helper()
	r := s.request(tasks, settings)
	r.Filter.Release, r.Baseline = release, baseline
	return s.make(r)
}

// asFile returns the certificate as a baseline, by way of its JSON.
func (r result) asFile() certify.Against {
	r.t.Helper()
	data, _ := json.Marshal(r.Certificate)
	c, err := certify.ReadBaseline(bytes.NewReader(data), "baseline.json")
	if err != nil {
		r.t.Fatal(err)
	}
	return certify.Against{Certificate: c}
}

func (r result) regresses(metrics ...string) result {
	r.t.Helper()
	if got := r.Baseline.Regressions; !slices.Equal(got, metrics) || len(metrics) > 0 && r.Verdict != certify.Fail {
		data, _ := json.Marshal(r.Baseline.Changes)
		r.t.Errorf("the verdict is %s with regressions %q, want %q\n%s", r.Verdict, got, metrics, data)
	}
	return r
}

func (r result) notes(text string) {
	r.t.Helper()
	if all := strings.Join(r.Baseline.Notes, "\n"); !strings.Contains(all, text) {
		r.t.Errorf("no note says %q:\n%s", text, all)
	}
}

var v1 = certify.Against{Release: "v1"}

func wrongOrderBelow(n int) func(int, *telemetry.Call) {
	return func(task int, call *telemetry.Call) {
		if task < n {
			call.Arguments.JSON = `{"order":-1}`
		}
	}
}

func failingBelow(n int) func(int, *telemetry.Call) {
	return func(run int, call *telemetry.Call) {
		if run < n {
			fail(call, "down")
		}
	}
}

func TestRegressionFailsAReleaseThatMeetsItsThresholds(t *testing.T) {
	s, tasks := newShop(t), refundSuite(100, nil)
	s.refunds(100, nil)
	s.release("v2", func() { s.refunds(100, wrongOrderBelow(10)) })
	s.against("v2", certify.Against{}, tasks, "").is(certify.Pass)

	// argument_accuracy falls as far, but has no threshold.
	got := s.against("v2", v1, tasks, "").regresses("task_pass_rate").Baseline
	want := certify.Flip{
		Task: "t0", Before: certify.TrialCount{Passed: 1, Trials: 1, Run: "r0-0"},
		After: certify.TrialCount{Trials: 1, Run: "r100-0"},
	}
	if got.TasksWorse != 10 || got.TasksBetter != 0 || got.Worse[0] != want {
		t.Errorf("got %+v", got)
	}
	byFile := s.against("v2", s.certify(tasks, "").asFile(), tasks, "").Baseline
	if byFile.Certificate = ""; !cmp.Equal(got, byFile) {
		t.Error(cmp.Diff(got, byFile))
	}
	s.against("v2", v1, tasks, "thresholds: {task_pass_rate: off}").regresses().is(certify.Pass)
	s.against("v2", v1, tasks, "thresholds: {task_pass_rate: off, pass^1: 50%}").regresses("pass^1")
	s.against("v1", certify.Against{Release: "v2"}, tasks, "").regresses().is(certify.Pass)
}

func TestManyTrialsOfFewTasksProveNoRegression(t *testing.T) {
	s := newShop(t)
	for range 30 {
		s.refunds(3, nil)
		s.release("v2", func() { s.refunds(3, failingBelow(3)) })
	}
	s.against("v2", v1, refundSuite(3, nil), "").regresses().notes("too few to show a regression")
}

func TestOnlyTasksThatAreTheSameArePaired(t *testing.T) {
	s := newShop(t)
	s.refunds(40, nil)
	file := s.certify(refundSuite(40, nil), "").asFile()
	s.release("v2", func() { s.refunds(41, nil) })
	harder := func(below int) string {
		return refundSuite(41, func(task int) string {
			if task < below {
				return "forbid: [get_order]\n    prompt: Refund it."
			}
			return "tags: {new: tag}"
		})
	}
	got := s.against("v2", file, strings.ReplaceAll(harder(15), "{order: 1", "{order: 91"), "")
	// t1 and t10 to t19 now fail, and t15 to t19 changed in nothing else.
	if got.regresses().notes("20 tasks that changed"); got.Baseline.PairedTasks != 20 || got.Baseline.TasksWorse != 0 {
		t.Errorf("got %+v", got.Baseline)
	}
	got.notes("1 task that the baseline has no result for (t40)")
	got = s.against("v2", file, harder(41), "")
	if !slices.Contains(got.Caveats, "no task could be paired with the baseline") {
		t.Errorf("the caveats are %q", got.Caveats)
	}
}

func TestSuiteRunsDoNotHideLiveTrafficNorTheOtherWayRound(t *testing.T) {
	s, tasks := newShop(t), refundSuite(40, nil)
	record := func(release string, failedTasks, failedLive int) {
		s.release(release, func() {
			s.refunds(40, failingBelow(failedTasks))
			s.traffic(400, "get_order", failingBelow(failedLive))
		})
	}
	record("v1", 0, 15)
	record("live", 0, 50)
	record("suite", 12, 0)
	const onlyCalls = "thresholds: {selection_accuracy: off, task_pass_rate: off}"
	s.against("live", v1, tasks, onlyCalls).regresses("error_rate")
	s.against("suite", v1, tasks, onlyCalls).regresses("error_rate")
	s.against("live", v1, "", "tools: {get_order: {error_rate: 50%}}").regresses("error_rate[get_order]")
	s.against("live", v1, "", "tools: {get_order: {expected_errors: down}}").regresses()
}

func TestLatencyRegressesOnlyWhenItMatters(t *testing.T) {
	s := newShop(t)
	record := func(release string, took time.Duration, source telemetry.Source) {
		s.release(release, func() {
			s.traffic(100, "get_order", func(_ int, call *telemetry.Call) { call.Duration, call.Source = took, source })
		})
	}
	record("v1", 2*time.Millisecond, telemetry.Live)
	record("busy", 40*time.Millisecond, telemetry.Live)
	record("slow", 2*time.Second, telemetry.Live)
	record("a bit slower", 2300*time.Millisecond, telemetry.Live)
	record("elsewhere", 2*time.Second, telemetry.Import)
	s.against("busy", v1, "", "").regresses()
	s.against("slow", v1, "", "").regresses("latency_p95")
	s.against("slow", s.certify("", "").asFile(), "", "").regresses("latency_p95")
	s.against("slow", v1, "", "thresholds: {latency_p95: off, latency_p50: 5s}").regresses()
	s.against("a bit slower", certify.Against{Release: "slow"}, "", "").regresses()
	s.against("elsewhere", v1, "", "").regresses()
}

func TestToolsThatDifferArePointedOut(t *testing.T) {
	s := newShop(t)
	record := func(release, tools string) {
		s.release(release, func() {
			s.traffic(1, "a", nil)
			s.note(telemetry.NoteTools, s.span("", ""), json.RawMessage(tools))
		})
	}
	record("v1", `[{"name":"a","inputSchema":{"type":"object","title":"x"}}, {"name":"b","description":"Old."}, {"name":"c"}]`)
	record("v2", `[{"name":"a","inputSchema":{"title":"x","type":"object"}}, {"name":"b","inputSchema":{}}, {"name":"d"}]`)
	want := []certify.ToolChange{
		{Server: "orders", Tool: "b", Change: "changed", Parts: []string{"description", "input_schema"}},
		{Server: "orders", Tool: "c", Change: "removed"}, {Server: "orders", Tool: "d", Change: "added"},
	}
	if diff := cmp.Diff(want, s.against("v2", s.certify("", "").asFile(), "", "").Baseline.Tools); diff != "" {
		t.Error(diff)
	}
}

func TestKeptCertificateStandsInForExpiredRuns(t *testing.T) {
	s := newShop(t)
	s.traffic(200, "get_order", failingBelow(1))
	kept := s.certify("", "")
	if err := kept.Keep(t.Context(), s.store); err != nil {
		t.Fatal(err)
	}
	if err := s.store.Expire(t.Context(), morning.Add(time.Minute)); err != nil {
		t.Fatal(err)
	}
	s.release("v2", func() { s.traffic(200, "get_order", failingBelow(30)) })
	got := s.against("v2", certify.Against{Release: certify.Previous}, "", "recent_releases: 2").regresses("error_rate")
	if first := got.Recent[0]; got.Baseline.Certificate != kept.ID || first.Verdict != certify.Pass || first.Calls != 200 {
		t.Errorf("the baseline is %+v, and the recent releases are %+v", got.Baseline, got.Recent)
	}
	got = s.against("v2", certify.Against{}, "", "{recent_releases: 2, thresholds: {error_rate: 0.1%}}")
	if got.Recent[0].Verdict != certify.Fail {
		t.Errorf("under a stricter threshold: %+v", got.Recent)
	}
}

func TestErrorRateMustHoldInEachRecentRelease(t *testing.T) {
	s := newShop(t)
	for i, release := range []struct{ runs, failed int }{{100, 0}, {100, 20}, {100, 0}, {100, 0}, {5, 0}, {100, 0}} {
		s.release(fmt.Sprint("v", i+1), func() { s.traffic(release.runs, "get_order", failingBelow(release.failed)) })
	}
	recent := func(release string, n int, more string) result {
		return s.against(release, certify.Against{}, "",
			fmt.Sprintf("recent_releases: %d\nthresholds: {selection_accuracy: off%s}", n, more))
	}
	recent("v1", 1, "").is(certify.Pass)
	recent("v1", 2, "").is(certify.Inconclusive, "recent_releases").says("recent_releases", "too few releases")
	recent("v4", 2, "").is(certify.Pass)
	recent("v4", 3, "").is(certify.Fail, "recent_releases").has("recent_releases", 0.2, 300).says("recent_releases", "in v2")
	recent("v4", 9, "").is(certify.Fail, "recent_releases")
	recent("v4", 3, ", error_rate: 40%").is(certify.Pass)
	recent("v4", 3, ", error_rate: off").is(certify.Pass)
	recent("v6", 2, "").is(certify.Inconclusive, "recent_releases").says("recent_releases", "in v5")
}

func TestErrorThatKeepsComingBackIsMarkedForReview(t *testing.T) {
	s := newShop(t)
	for i, messages := range [][]string{
		{"twice", "new"}, {"often", "often"}, {}, {"often", "normal"}, {"twice", "gone"}, {"often", "twice", "new", "normal"},
	} {
		s.release(fmt.Sprint("v", i+1), func() {
			s.traffic(5, "get_order", func(run int, call *telemetry.Call) {
				if run < len(messages) {
					fail(call, messages[run])
				}
			})
		})
	}
	var got []string
	for _, kind := range s.against("v6", certify.Against{}, "", "tools: {get_order: {expected_errors: normal}}").Recurring {
		got = append(got, fmt.Sprint(kind.Signature, kind.Releases, kind.Of, kind.Review))
	}
	want := []string{"often[{v2 2 false} {v4 1 false} {v6 1 false}] 5 true", "twice[{v5 1 false} {v6 1 false}] 5 false"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestABaselineWhoseTasksAreMostlyUnpairedPassesNothing(t *testing.T) {
	s := newShop(t)
	const lenient = "thresholds: {selection_accuracy: off, task_pass_rate: off}"
	s.refunds(100, nil)
	file := s.certify(refundSuite(100, nil), lenient).asFile()
	s.against("v1", file, refundSuite(100, nil), lenient).is(certify.Pass).cautions("this same release")
	s.release("v2", func() { s.refunds(100, nil) })
	s.against("v2", file, refundSuite(50, nil), lenient).is(certify.Pass)
	s.against("v2", file, refundSuite(49, nil), lenient).is(certify.Inconclusive).
		cautions("only 49 of the baseline's 100")
	s.against("v2", file, "", lenient).is(certify.Inconclusive).cautions("no task could be paired")
}

package e2e

import (
	"fmt"
	"testing"

	"github.com/mcpcert/mcpcert/internal/testenv"
)

// replay plays a file of public runs through a live proxy.
func (u *user) replay(runs string, flags ...string) {
	u.t.Helper()
	args := append([]string{testenv.Shared(u.t, "tools/replay"), binary, testenv.Shared(u.t, "data/"+runs+".jsonl")}, flags...)
	u.finish(0, u.command(testenv.Program(u.t, "python3"), args...))
}

// counts are the runs, those with no call, calls, failed calls, runs with the right selection, and passed runs.
func (u *user) counts(flags ...string) (counts [6]int) {
	for _, r := range u.runs(flags...) {
		for i, holds := range map[int]bool{0: true, 1: r.Calls == 0, 4: *r.Selection, 5: *r.Passed} {
			if holds {
				counts[i]++
			}
		}
		counts[2], counts[3] = counts[2]+r.Calls, counts[3]+r.Errors
	}
	return counts
}

func TestAirlineRunsThroughTheProxyGiveThePublishedFigures(t *testing.T) {
	t.Parallel()
	for transport, flags := range map[string][]string{"stdio": nil, "HTTP": {"--http"}} {
		t.Run(transport, func(t *testing.T) {
			t.Parallel()
			u := newUser(t)
			u.replay("airline/gpt-4o", flags...)
			suite := []string{"--agent", "airline", "--suite", testenv.Shared(t, "data/airline/suite.json")}
			if got, want := u.counts(suite...), [6]int{200, 18, 1164, 73, 128, 84}; got != want {
				t.Errorf("counts %v, want %v", got, want)
			}

			c := u.certify(1, suite...)
			errors, selection := c.Metrics["error_rate"], c.Metrics["selection_accuracy"]
			got := fmt.Sprintf("%d runs, %d calls; pass^k %.3f %.3f %.3f %.3f; errors %.4f %.4f %.4f; selection %.3f %.4f %.4f; %v",
				c.Runs, c.Calls, c.PassK["1"], c.PassK["2"], c.PassK["3"], c.PassK["4"],
				errors.Value, errors.Low, errors.High, selection.Value, selection.Low, selection.High, c.Categories)
			const want = "200 runs, 1164 calls; pass^k 0.420 0.273 0.220 0.200; errors 0.0627 0.0304 0.1131; " +
				"selection 0.640 0.5142 0.7528; map[behaviour:fail invocation:pass latency:pass reliability:fail tool_selection:fail]"
			if got != want {
				t.Errorf("got  %s\nwant %s", got, want)
			}
		})
	}
}

func TestRetailRunsThroughTheProxyGiveTheirFigures(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	for release, want := range map[string][6]int{
		"gemini-3-flash": {114, 4, 866, 31, 101, 85},
		"gpt-5-mini":     {114, 3, 796, 37, 88, 62},
		"gpt-5-nano":     {114, 0, 920, 117, 75, 36},
	} {
		u.replay("retail/" + release)
		if got := u.counts("--release", release, "--suite", testenv.Shared(t, "data/retail/suite.json")); got != want {
			t.Errorf("%s: counts %v, want %v", release, got, want)
		}
	}
}

package main

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcpcert/mcpcert/certify"
	"github.com/mcpcert/mcpcert/telemetry"
)

func TestBaselineIsFoundOrRefused(t *testing.T) {
	c := newCertifier(t)
	c.write("mcpcert.yaml", "thresholds: {selection_accuracy: off, error_rate: 60%}")
	c.record("shop", "v1", 100, telemetry.OK)
	c.want(exitDone, "no earlier release to compare with", "certify", "--baseline", "previous")
	good := c.want(exitDone, "", "certify", "--format", "json")
	c.record("shop", "v2", 80, telemetry.OK)
	c.record("shop", "v2", 20, telemetry.ToolError)
	c.want(exitDone, "PASS", "certify")

	const regression = "A regression from v1: error_rate"
	c.want(exitFail, regression, "certify", "--baseline", "previous")
	c.want(exitFail, regression, "certify", "--baseline", "v1", "--since", "2023-11-14T22:15:01Z")
	c.want(exitFail, regression, "certify", "--baseline", c.write("v1.json", "\ufeff"+good))
	c.want(exitDone, regression, "certificates", "latest")
	c.want(exitDone, "no earlier release", "certify", "--release", "v1", "--baseline", "previous")

	edited := strings.Replace(good, `"other": {`, `"tasks": "1/2", "other": {`, 1)
	for says, baseline := range map[string]string{
		`the releases are "v2", "v1"`: "v0",
		"neither a certificate's":     filepath.Join(c.dir, "absent.json"),
		"the release under test":      "v2",
		"--baseline is empty":         "",
		`of the agent "bank"`:         c.write("bank.json", strings.Replace(good, `"shop"`, `"bank"`, 1)),
		"cut.json cannot be":          c.write("cut.json", good[:len(good)/2]),
		"it is not a certificate":     c.write("other.json", "{}"),
		"a newer mcpcert":             c.write("newer.json", `{"schema": 99}`),
		"do not add up":               c.write("edited.json", edited),
	} {
		c.want(exitTrouble, says, "certify", "--baseline", baseline)
	}
}

func TestAgentHasItsOwnRecentReleases(t *testing.T) {
	c := newCertifier(t)
	c.write("mcpcert.yaml",
		"recent_releases: 2\nthresholds: {selection_accuracy: off}\nagents: {bank: {recent_releases: off}}")
	c.record("shop", "v1", 100, telemetry.OK)
	c.record("bank", "v1", 100, telemetry.OK)
	c.want(exitInconclusive, "too few releases", "certify", "--agent", "shop")
	c.want(exitDone, "PASS", "certify", "--agent", "bank")
	c.write("mcpcert.yaml", "recent_releases: 0")
	c.want(exitTrouble, "mcpcert.yaml:1", "certify", "--agent", "shop")
}

func (c *certifier) comparison(args ...string) (comparison certify.Comparison) {
	c.t.Helper()
	if err := json.Unmarshal([]byte(c.want(exitDone, "", append(args, "--format", "json")...)), &comparison); err != nil {
		c.t.Fatal(err)
	}
	return comparison
}

func TestCompareShowsCostPassKAndTheWorstFailure(t *testing.T) {
	c := newCertifier(t)
	tasks := c.write("suite.yaml",
		"tasks:\n- {id: a, answer: {contains: sorry}, trap: unreachable_goal}\n- {id: b, trap: context_loss}")
	var runs strings.Builder
	for i, answer := range []string{"sorry", "sorry", "", "", "sorry", "done", "", ""} {
		fmt.Fprintf(&runs, `{"run":"r%d","agent":"shop","release":"v%d","task":"%c","answer":"%s.","cost":%g}`+"\n",
			i, 1+i/4, 'a'+i/2%2, answer, 0.25*float64(1+i/4))
	}
	c.want(exitDone, "", "import", c.write("runs.jsonl", runs.String()))
	text := strings.Join(strings.Fields(c.want(exitDone, "", "compare", "--suite", tasks, "v1", "v2")), " ")
	for _, row := range []string{
		"shop v1 v2", "pass^2 100% 50.0%", "cost a task 0.250 0.500", "worst fault - missed_field (25%)",
		"worst trap - unreachable_goal (50%)", "1 got worse and 0 better",
	} {
		if !strings.Contains(text, row) {
			t.Errorf("no %q in %s", row, text)
		}
	}
	if got := c.comparison("compare", "v2", "v1", "v2").Releases; len(got) != 2 || got[0].Release != "v2" {
		t.Errorf("got %+v", got)
	}
	c.want(exitTrouble, `no run of the release "v3"`, "compare", "v1", "v3")
	if kept := c.want(exitDone, "", "certificates", "--format", "json"); kept != "" {
		t.Errorf("compare kept %s", kept)
	}
}

package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
)

var suggestion = regexp.MustCompile(`(?m)^  \S*mcpcert (.*)$`)

func TestDemoPassesOneReleaseFailsTheOtherAndLeavesYourDataAlone(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write("mcpcert.yaml", "store: sqlite:production.db\n")
	for range 2 {
		output := u.mcpcert(0, "demo")
		if !regexp.MustCompile(`(?s)scripted.*PASS.*v1.*120 runs.*FAIL.*v2`).MatchString(output) {
			t.Fatalf("the demo printed:\n%s", output)
		}
		_, next, _ := strings.Cut(output, "Try these next")
		commands := suggestion.FindAllStringSubmatch(next, -1)
		if len(commands) < 3 {
			t.Fatalf("too little to try next:\n%s", next)
		}
		for _, command := range commands {
			if printed := u.mcpcert(0, strings.Fields(command[1])...); strings.Count(printed, "\n") < 3 {
				t.Errorf("%s printed only:\n%s", command[0], printed)
			}
		}
	}
	if calls := append(u.calls(), u.calls("--store", "sqlite:"+u.data+"/mcpcert.db")...); len(calls) > 0 {
		t.Errorf("the demo left %d calls in the user's own stores", len(calls))
	}
}

func TestDemoAddsItsRunsToAFolderThatIsTyped(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	for _, want := range []int{120, 240} {
		u.mcpcert(0, "demo", "--data", u.data)
		if got := u.certify(0, "--release", "v1", "--config", u.data+"/demo.yaml"); got.Runs != want {
			t.Errorf("%d runs, want %d", got.Runs, want)
		}
	}
}

func TestDemoTellsFiveReturnsApart(t *testing.T) {
	t.Parallel()
	output := newUser(t).mcpcert(0, "demo")
	const fails = ` +fail .*\n +%s: .*\n +advice: (.+)\n +`
	want := fmt.Sprintf("v2-return-01"+fails+"v2-return-02"+fails+"v2-return-03"+fails+
		`v2-return-04 +pass .*: a recovery\n +v2-return-05 +pass +reading everything twice: no fault\n`,
		"entity_mixup", "wrong_sequence", "missing_tool")
	advice := regexp.MustCompile(want).FindStringSubmatch(output)
	if advice == nil || advice[1] == advice[2] || advice[2] == advice[3] || advice[1] == advice[3] {
		t.Errorf("the demo printed:\n%s", output)
	}
	if !regexp.MustCompile(`(?s)✓ rule_violations.*✗ rule_violations.*policy-first`).MatchString(output) {
		t.Errorf("the rules do not tell the releases apart:\n%s", output)
	}
}

// Package nightly certifies every release that was seen in a window, once or on a schedule, and tells of changes.
// All that it must remember is in the store.
package nightly

import (
	"slices"
	"time"

	"github.com/mcpcert/mcpcert/certify"
	"github.com/mcpcert/mcpcert/certify/grade"
	"github.com/mcpcert/mcpcert/certify/report"
)

// What a night can find besides a certificate's verdict. Neither is a pass.
const (
	Silent                 = report.Silent // the agent has no run in the window
	Broken certify.Verdict = "error"       // the release could not be certified
)

// verdicts lists what a night can find, the best first.
func verdicts() []certify.Verdict {
	return []certify.Verdict{certify.Pass, certify.Inconclusive, Silent, Broken, certify.Fail}
}

// Night is what was found in one window. Its JSON is index.json.
type Night struct {
	Schema  int             `json:"schema"`
	Verdict certify.Verdict `json:"verdict"` // the worst; inconclusive when there is nothing
	Since   time.Time       `json:"since"`
	Until   time.Time       `json:"until"`
	Entries []Entry         `json:"entries"` // by agent, then in the order in which releases were first seen
	Changes []Change        `json:"changes"`
	// UnlabelledRuns lack an agent or a release, and so are in no certificate.
	UnlabelledRuns int64 `json:"unlabelled_runs"`

	retired []string // agents that were left out
	unsure  error    // why an entry is broken that might not be at another try
}

// Entry is one release's verdict, or an agent that has none.
type Entry struct {
	Agent       string                               `json:"agent"`
	Release     string                               `json:"release"`
	Verdict     certify.Verdict                      `json:"verdict"`
	Reason      string                               `json:"reason,omitempty"` // why it is no pass
	Runs        int64                                `json:"runs"`
	LastSeen    time.Time                            `json:"last_seen,omitzero"`
	Certificate string                               `json:"certificate,omitempty"`
	Baseline    string                               `json:"baseline,omitempty"`
	Categories  map[certify.Category]certify.Verdict `json:"categories,omitempty"`
	Files       Files                                `json:"files,omitzero"`

	certificate *certify.Certificate
	grader      grade.Grader
}

// Files are paths in the folder of reports, with slashes.
type Files struct {
	HTML       string `json:"html,omitempty"`
	JSON       string `json:"json,omitempty"`
	Markdown   string `json:"markdown,omitempty"`
	JUnit      string `json:"junit,omitempty"`
	Badge      string `json:"badge,omitempty"`
	AgentBadge string `json:"agent_badge,omitempty"`
}

// Change is a verdict that differs from the one before it.
type Change struct {
	Agent           string          `json:"agent"`
	Release         string          `json:"release"`
	Verdict         certify.Verdict `json:"verdict"`
	Previous        certify.Verdict `json:"previous,omitempty"` // empty for an agent's first
	PreviousRelease string          `json:"previous_release,omitempty"`
	Reason          string          `json:"reason,omitempty"`
	Certificate     string          `json:"certificate,omitempty"`
	URL             string          `json:"url,omitempty"`
}

func severity(v certify.Verdict) int { return slices.Index(verdicts(), v) }

func worst(entries []Entry) certify.Verdict {
	if len(entries) == 0 {
		return certify.Inconclusive
	}
	return slices.MaxFunc(entries, func(a, b Entry) int { return severity(a.Verdict) - severity(b.Verdict) }).Verdict
}

func byAgent(entries []Entry) map[string][]Entry {
	agents := map[string][]Entry{}
	for _, e := range entries {
		agents[e.Agent] = append(agents[e.Agent], e)
	}
	return agents
}

// change holds an entry against its release's last verdict or, if it had none, against the agent's newest release's.
func (e Entry) change(before []Entry) (Change, bool) {
	c := Change{Agent: e.Agent, Release: e.Release, Verdict: e.Verdict, Reason: e.Reason, Certificate: e.Certificate}
	if len(before) == 0 {
		return c, e.Verdict != certify.Pass
	}
	last := before[len(before)-1]
	if i := slices.IndexFunc(before, func(b Entry) bool { return b.Release == e.Release }); i >= 0 {
		last = before[i]
	}
	c.Previous, c.PreviousRelease = last.Verdict, last.Release
	return c, c.Previous != c.Verdict
}

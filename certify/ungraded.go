package certify

import "github.com/mcpcert/mcpcert/certify/internal/stats"

func (a *assessment) adviceUngraded() string {
	if id := a.graded.tokenDoubt.MissingKey; id != "" {
		return "Certify with the key " + id + ", which the anonymous runs were recorded with, in MCPCERT_ANONYMOUS_KEY."
	}
	if a.graded.mirrorRuns > 0 {
		return adviceMirror
	}
	return "Record what the ungraded runs lack: mcpcert annotate adds an answer, and --capture none keeps too little."
}

// spareForTokens takes back a fail that tokens, or gaps in a mock's mirror, may have caused. They leave ungraded the
// very runs that would pass, while a run with another fault still fails. best is the metric's value if every ungraded
// run was good.
func (a *assessment) spareForTokens(m *Metric, best float64) {
	if m.Verdict != Fail || a.graded.tokenRuns+a.graded.mirrorRuns == 0 {
		return
	}
	if m.Better == Higher && stats.AtLeast(best, *m.Threshold) || m.Better != Higher && stats.AtLeast(*m.Threshold, best) {
		m.Verdict, m.Run, m.Advice = Inconclusive, "", []string{a.adviceUngraded()}
		m.Reason = "tokens kept some runs from being graded, which could change the verdict"
		if a.graded.mirrorRuns > 0 {
			m.Reason = "gaps in the mirror kept some runs from being graded, which could change the verdict"
		}
	}
}

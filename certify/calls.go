package certify

import (
	"fmt"

	"github.com/mcpcert/mcpcert/certify/internal/stats"
	"github.com/mcpcert/mcpcert/certify/internal/wording"
	"github.com/mcpcert/mcpcert/telemetry"
)

const (
	adviceToolList = "Let the agent list its tools through the proxy once, or give import a tool list with --tools."
	adviceCalls    = "Record the agent's tool calls with mcpcert proxy, or add them with mcpcert import."
	adviceGap      = "Mend the recording, then certify a window without the gap (--since, --until)."
)

// checkCalls measures the metrics that are tallied over every call.
func (a *assessment) checkCalls(plan callPlan) {
	for _, check := range plan.checks {
		m, group, counts := a.metric(check.metric), telemetry.ToolGroup{}, a.tally.Counts
		if check.group != allTools {
			group, counts = plan.groups[check.group], a.tally.Groups[check.group]
		}
		if check.tools != "" {
			m.Name = check.name()
			m.hold(check.threshold)
		}
		a.checkCall(m, check.metric, counts)
		if m.Verdict == Fail {
			a.blame(m, check.metric, group)
		}
		switch empty := counts.Failed.N+counts.Unknown == 0; {
		case check.tools != "" && empty:
			m.doesNotApply("no such tool was called")
		case check.tools != "" || check.group == allTools || a.tally.Calls == 0:
		case empty:
			m.doesNotApply("every tool that was called has a threshold of its own")
		case m.Evidence != "":
			m.Evidence += ", other tools"
		}
		a.add(m)
	}
}

func (a *assessment) checkCall(m *Metric, metric string, counts telemetry.Counts) {
	switch metric {
	case knownToolRate:
		a.callRate(m, counts.KnownTool, 0)
		m.Evidence = wording.Count(m.N, "call") + " against tool lists"
		a.explainNoCalls(m, "no tool list is on record", adviceToolList)
		m.adviseOnFail("The agent calls tools that its server does not list: look for old names in its prompt.")
	case validArgumentRate:
		a.callRate(m, counts.ValidArguments, 0)
		m.Evidence = wording.Count(m.N, "call") + " against schemas"
		a.explainNoCalls(m, "no call could be checked against a schema", adviceToolList)
		m.adviseOnFail("Arguments miss their schemas: describe those parameters better, or fix what builds them.")
	case errorRate, unrecoveredErrorRate:
		failed := counts.Failed
		if metric == unrecoveredErrorRate {
			failed.Hits = counts.Unrecovered
		}
		a.callRate(m, failed, counts.Unknown)
		m.Evidence = fmt.Sprintf("%s of %s", wording.Number(failed.Hits), wording.Count(m.N, "call"))
		a.explainNoCalls(m, "no call has a known outcome", a.callGap(counts.Unknown).advice...)
		m.adviseOnFail("Mend the commonest errors. List one that is a tool's normal answer under its expected_errors.")
	default:
		a.checkLatency(m, metric, counts)
	}
}

// blame names the tool that did most to fail a check, and a run where it did.
func (a *assessment) blame(m *Metric, metric string, group telemetry.ToolGroup) {
	var most int64
	for _, tool := range a.tally.Tools {
		calls, run, what := tool.Failed, tool.FailedRun, "failed"
		switch {
		case metric == knownToolRate:
			calls, run, what = tool.Unlisted, tool.UnlistedRun, "unlisted"
		case metric == validArgumentRate:
			calls, run, what = tool.Invalid, tool.InvalidRun, "invalid"
		case m.Value == nil: // too many calls got no answer, as its reason says
			return
		case m.Unit == Seconds:
			times := tool.Times[m.Source]
			calls, run, what = times.N-times.Within(duration(*m.Threshold)), tool.SlowestRun, "slow"
		}
		if calls > most && inGroup(group, tool) {
			most, m.Run = calls, run
			m.Reason = fmt.Sprintf("the worst is %s, with %s", tool.Tool, wording.Count(calls, what+" call"))
		}
	}
}

func (a *assessment) callRate(m *Metric, share telemetry.Share, unknown int64) {
	a.rate(m, stats.Share{Hits: float64(share.Hits), N: float64(share.N), Squares: float64(share.Squares)},
		basis{clusters: a.tally.Runs, gap: a.callGap(unknown)})
}

// callGap is the calls that were lost, and so many more whose outcome is not known.
func (a *assessment) callGap(unknown int64) gap {
	missing := gap{absent: float64(a.tally.Lost + unknown)}
	a.explainGap(&missing, unknown)
	return missing
}

func (a *assessment) explainNoCalls(m *Metric, reason string, advice ...string) {
	m.waivable = a.tally.Failed.N > 0
	if a.tally.Calls == 0 {
		reason, advice = "no tool call is on record", []string{adviceCalls}
	}
	m.explainAbsence(reason, advice...)
}

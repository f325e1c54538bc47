package certify

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"github.com/mcpcert/mcpcert/certify/internal/wording"
	"github.com/mcpcert/mcpcert/certify/lint"
	"github.com/mcpcert/mcpcert/telemetry"
)

// fewFindings is how many of lint's errors a certificate spells out.
const fewFindings = 5

// checkLint measures lint_errors, of one server or all. It is on a certificate only where it has a threshold.
func (a *assessment) checkLint(server string) {
	m := a.metric(lintErrors)
	if m.Threshold == nil {
		return
	}
	defer a.add(m)
	lists := slices.DeleteFunc(slices.Clone(a.lists), func(l telemetry.ToolList) bool {
		return server != "" && l.Server != server
	})
	for _, list := range lists {
		m.N += int64(len(list.Tools))
	}
	const record = "Have the agent list its tools through the proxy, or import its runs with --tools."
	if m.N == 0 {
		m.unmeasured()
		m.explainAbsence("no list of tools is on record", record)
		return
	}
	found, doubtful := a.lintErrors(lists)
	m.Value = new(float64(len(found)))
	m.Evidence = fmt.Sprintf("%s in %s", wording.Count(int64(len(found)), "error"), wording.Count(m.N, "listed tool"))
	switch unlisted := a.serversWithout(lists); {
	case *m.Value > *m.Threshold:
		m.Verdict, m.Advice = Fail, lintAdvice(found)
	case len(unlisted) > 0:
		m.Verdict, m.Advice = Inconclusive, []string{record}
		m.Reason = "no list of tools is on record for " + wording.List(unlisted, fewNames)
	case *m.Value+float64(doubtful) > *m.Threshold:
		m.Verdict, m.Advice = Inconclusive, []string{"Run mcpcert lint on the server itself, or record with --capture full."}
		m.Reason = wording.Count(doubtful, "more error") + " may come from the redaction of a schema"
	default:
		m.Verdict = Pass
	}
}

// lintErrors returns the errors that are the server's own, and counts those that redaction may have made.
func (a *assessment) lintErrors(lists []telemetry.ToolList) (found []lint.Finding, doubtful int64) {
	for _, f := range lint.Tools(lists) {
		tool := a.listed[serverTool{f.Server, f.Tool}]
		switch {
		case f.Severity != lint.Error:
		case (f.Check == "invalid_schema" || f.Check == "unknown_required") &&
			bytes.Contains(slices.Concat(tool.InputSchema, tool.OutputSchema), []byte(telemetry.Redacted)):
			doubtful++
		default:
			found = append(found, f)
		}
	}
	return found, doubtful
}

// serversWithout returns the servers that were called, and have none of these lists.
func (a *assessment) serversWithout(lists []telemetry.ToolList) (servers []string) {
	for _, tool := range a.tally.Tools {
		if !slices.ContainsFunc(lists, func(l telemetry.ToolList) bool { return l.Server == tool.Server }) {
			servers = append(servers, cmp.Or(tool.Server, "a server with no name"))
		}
	}
	return slices.Compact(servers)
}

func lintAdvice(found []lint.Finding) (advice []string) {
	for _, f := range found[:min(len(found), fewFindings)] {
		if f.Server != "" {
			f.Tool = f.Server + "/" + f.Tool
		}
		advice = append(advice, fmt.Sprintf("%s: %s. %s", wording.Clip(f.Tool), f.Message, f.Fix))
	}
	if more := len(found) - fewFindings; more > 0 {
		advice = append(advice, fmt.Sprintf("Run mcpcert lint on the server for the other %d.", more))
	}
	return advice
}

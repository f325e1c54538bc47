package certify

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mcpcert/mcpcert/certify/internal/stats"
	"github.com/mcpcert/mcpcert/certify/internal/wording"
	"github.com/mcpcert/mcpcert/certify/suite"
	"github.com/mcpcert/mcpcert/internal/didyoumean"
	"github.com/mcpcert/mcpcert/telemetry"
)

const adviceUnruled = "Record what the unjudged runs lack, or have the rule allow for it with has() or when."

// checkRules measures rule_violations, a count that is judged as observed.
func (a *assessment) checkRules() *RulesUsed {
	m, used := a.metric(ruleViolations), a.ruled.used(a.settings.Rules)
	if used == nil {
		if m.Threshold != nil {
			m.doesNotApply("there are no rules")
			a.add(m)
		}
		return nil
	}
	if _, given := a.settings.Thresholds[ruleViolations]; !given {
		m.hold(Threshold{})
	}
	m.N, m.Value = a.tally.Runs, new(float64(a.ruled.broken))
	m.Evidence = fmt.Sprintf("%s of %s that %s applied to", wording.Number(a.ruled.broken),
		wording.Count(a.ruled.touched, "run"), wording.Count(int64(len(used.Rules)), "rule"))
	if m.Threshold != nil {
		a.settleRules(m, used)
	}
	a.add(m)
	a.checkForbiddenTools()
	return used
}

func (a *assessment) settleRules(m *Metric, used *RulesUsed) {
	missing := a.callGap(0)
	if *m.Value > *m.Threshold {
		worst := used.Rules[0]
		m.Verdict, m.Run = Fail, worst.Run
		m.Advice = []string{fmt.Sprintf("Start with the rule %s: %s.", worst.Name, worst.Fault.Advice())}
		if missing.absent > 0 {
			m.Reason = missing.cause() + ", so a call that a rule asks for may have been made"
		}
		return
	}
	if a.ruled.unjudged > 0 {
		missing.absent += float64(a.ruled.unjudged)
		missing.add(wording.Count(a.ruled.unjudged, "run")+" could not be judged", adviceUnruled)
	}
	if m.Verdict = Pass; *m.Value+missing.absent > *m.Threshold {
		m.Verdict, m.Advice, m.Reason = Inconclusive, missing.advice, missing.cause()+", which could change the verdict"
		if i := slices.IndexFunc(used.Rules, func(r RuleResult) bool { return r.Unjudged > 0 }); i >= 0 {
			m.Run = used.Rules[i].UnjudgedRun
		}
	}
	// A never rule is kept by not being touched.
	if m.Verdict == Pass && a.idleRules() == len(a.settings.Rules) {
		m.Verdict, m.Reason = Inconclusive, "no run called a tool that a rule is about"
		m.Advice = []string{"See whether the rules' tools were renamed, or record runs that call them."}
	}
}

// idleRules counts the call rules that no run touched.
func (a *assessment) idleRules() (idle int) {
	for _, rule := range a.settings.Rules {
		if len(rule.Call) > 0 && a.ruled.byName[rule.Name].Runs == 0 {
			idle++
		}
	}
	return idle
}

// checkForbiddenTools fails a selection that has no ground truth, if it would miss its threshold even were it right
// in every run that called no forbidden tool.
func (a *assessment) checkForbiddenTools() {
	m := a.metrics[selectionAccuracy]
	best := 1 - float64(a.ruled.forbidden)/float64(a.tally.Runs)
	if m.N > 0 || m.Threshold == nil || stats.AtLeast(best, *m.Threshold) {
		return
	}
	m.Verdict, m.Run = Fail, a.ruled.forbiddenRun
	m.Reason = fmt.Sprintf("at most %s: %s of %s called a tool that a rule forbids", wording.Percent(best, 1),
		wording.Number(a.ruled.forbidden), wording.Count(a.tally.Runs, "run"))
	m.Advice = []string{"Do not offer the agent the tools that it must never call."}
	a.add(&m)
}

// warnOfRules points out the rules that judged nothing, or not everything.
func (a *assessment) warnOfRules(w *warnings) {
	known := a.knownTools()
	for _, rule := range a.settings.Rules {
		result := a.ruled.byName[rule.Name]
		w.about(result.Unjudged, "run", "%s could not be judged by the rule %s, such as %s: %s.",
			rule.Name, result.UnjudgedRun, result.Doubt)
		unknown, misspelt := unknownTools(slices.Concat(rule.Subject(), rule.Others()), known)
		strangers := wording.List(unknown, fewNames)
		switch {
		case result.Runs == 0 && len(rule.Never) > 0 && strangers != "" && !misspelt:
			*w = append(*w, fmt.Sprintf("Every run kept the rule %s: none called %s.", rule.Name, rule.Never))
		case result.Runs == 0 && strangers != "":
			*w = append(*w, fmt.Sprintf("No run touched the rule %s, and no tool on record is %s.", rule.Name, strangers))
		case result.Runs == 0 && len(rule.Call) > 0:
			*w = append(*w, fmt.Sprintf("No run touched the rule %s: none called %s.", rule.Name, rule.Call))
		case strangers != "":
			*w = append(*w, fmt.Sprintf("The rule %s names %s, but no such tool is on record.", rule.Name, strangers))
		}
	}
}

// knownTools are those that were listed or called.
func (a *assessment) knownTools() (known []serverTool) {
	for key := range a.listed {
		known = append(known, key)
	}
	for _, t := range a.tally.Tools {
		known = append(known, serverTool{t.Server, t.Tool})
	}
	return known
}

// unknownTools returns the names that match no known tool, each with what it may have meant, and whether any is
// near a known one.
func unknownTools(names suite.Tools, known []serverTool) (unknown []string, misspelt bool) {
	var spellings []string
	for _, k := range known {
		spellings = append(spellings, k.tool, strings.TrimPrefix(k.server+"/"+k.tool, "/"))
	}
	slices.Sort(spellings)
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		named := func(k serverTool) bool { return suite.Tools{name}.Include(k.server, k.tool) != telemetry.No }
		if slices.ContainsFunc(known, named) {
			continue
		}
		text := string(name)
		if meant := didyoumean.Closest(strings.Trim(text, "*"), spellings); meant != "" {
			text, misspelt = text+" (did you mean "+meant+"?)", true
		}
		unknown = append(unknown, text)
	}
	return unknown, misspelt
}

package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mcpcert/mcpcert/certify"
	"github.com/mcpcert/mcpcert/internal/look"
)

// finding is one reason why a release did not pass.
type finding struct {
	certify.Metric
	Regression  *certify.Change // nil unless it is worse than the baseline beyond chance
	Requirement string
	Was         certify.Verdict // in the previous certificate, if that differs
	Link        runLink
}

// findingsOf lists the failed checks, then the other regressions, then the inconclusive checks. Of the failed, those
// that are regressions too come first.
func findingsOf(c *certify.Certificate) (all []finding) {
	for _, m := range slices.Concat(metricsWith(c, certify.Fail), metricsWith(c, certify.Inconclusive)) {
		all = append(all, finding{Metric: m})
	}
	if b := c.Baseline; b != nil {
		for _, change := range b.Changes {
			if !change.Regressed {
				continue
			}
			i := slices.IndexFunc(all, func(f finding) bool { return f.Name == change.Metric })
			if i < 0 {
				m := c.Metrics[change.Metric]
				m.Name, m.Unit = change.Metric, change.Unit
				i, all = len(all), append(all, finding{Metric: m})
			}
			all[i].Regression, all[i].Run = &change, cmp.Or(all[i].Run, regressedRun(c, all[i].Metric))
		}
	}
	slices.SortStableFunc(all, func(a, b finding) int { return cmp.Compare(b.weight(), a.weight()) })
	return all
}

// regressedRun finds a run for a regression whose check cites none, because it did not fail.
func regressedRun(c *certify.Certificate, m certify.Metric) string {
	for _, tool := range c.Tools {
		if m.Name == "known_tool_rate" && tool.Unlisted > 0 || m.Name == "valid_argument_rate" && tool.InvalidArguments > 0 ||
			m.Name == "error_rate" && tool.Failed > 0 {
			return tool.Run
		}
	}
	if worse := c.Baseline.Worse; m.Name == "task_pass_rate" && len(worse) > 0 {
		return worse[0].After.Run
	}
	return ""
}

func (f finding) weight() (weight int) {
	if f.Verdict == certify.Fail {
		weight += 2
	}
	if f.Regression != nil {
		weight++
	}
	return weight
}

// Tone is the class that colours the finding.
func (f finding) Tone() certify.Verdict {
	if f.weight() > 0 {
		return certify.Fail
	}
	return certify.Inconclusive
}

func (v *htmlView) Findings() []finding {
	all := findingsOf(v.Certificate)
	for i, f := range all {
		all[i].Requirement, all[i].Link = requirement(f.Metric), v.LinkFor(f.Run, f.Name, "")
		if previous := v.Previous(); previous != nil && previous.Metrics[f.Name].Verdict != f.Verdict {
			all[i].Was = previous.Metrics[f.Name].Verdict
		}
	}
	return all
}

// Gist says in a sentence how the checks came out.
func (v *htmlView) Gist() string { return checksInWords(v.Certificate) + "." }

func checksInWords(c *certify.Certificate) string {
	failed, open := len(metricsWith(c, certify.Fail)), len(metricsWith(c, certify.Inconclusive))
	all := failed + open + len(metricsWith(c, certify.Pass))
	checks := look.Count(all, "check")
	switch {
	case all == 0:
		return "Nothing was checked"
	case failed > 0 && open > 0:
		return fmt.Sprintf("%d of %s failed, and %d could not be settled", failed, checks, open)
	case failed > 0:
		return fmt.Sprintf("%d of %s failed", failed, checks)
	case open > 0:
		return fmt.Sprintf("%d of %s could not be settled", open, checks)
	}
	return fmt.Sprintf("%d of %s passed", all, checks)
}

func (v *htmlView) Previous() *certify.Certificate { return v.dossier.previous() }

// movement is a check, then and now.
type movement struct{ Before, Now certify.Metric }

// Movements lists the checks whose verdict or figure differs from the previous certificate's, new verdicts first.
func (v *htmlView) Movements() []movement {
	var turned, moved []movement
	for _, category := range certify.Categories() {
		for _, now := range v.MetricsOf(category) {
			before := v.Previous().Metrics[now.Name]
			switch before.Verdict = cmp.Or(before.Verdict, certify.Off); {
			case before.Verdict != now.Verdict:
				turned = append(turned, movement{before, now})
			case now.Verdict != certify.Off && figure(now, before.Value) != figure(now, now.Value):
				moved = append(moved, movement{before, now})
			}
		}
	}
	return append(turned, moved...)
}

// Moved reports whether there is a previous certificate that this one differs from.
func (v *htmlView) Moved() bool {
	return v.Previous() != nil && len(v.Movements())+len(v.Novelties()) > 0
}

// Worsened counts the checks whose verdict is worse than in the previous certificate.
func (v *htmlView) Worsened() (checks int) {
	for _, m := range v.Movements() {
		if severity(m.Now.Verdict) > severity(m.Before.Verdict) {
			checks++
		}
	}
	return checks
}

func severity(v certify.Verdict) int {
	return slices.Index([]certify.Verdict{certify.Inconclusive, certify.Fail}, v) + 1
}

// Novelties says what else differs from the previous certificate. A new yardstick can turn a verdict by itself.
func (v *htmlView) Novelties() (notes []string) {
	previous := v.Previous()
	for _, kind := range v.FaultKinds {
		if kind.Runs > 0 && previous.Faults[string(kind.Type)] == 0 {
			notes = append(notes, fmt.Sprintf("A new type of fault: %s, in %s.", kind.Type, look.Count(kind.Runs, "run")))
		}
	}
	if suiteDigest(previous) != suiteDigest(v.Certificate) {
		notes = append(notes, "The suite has changed.")
	}
	if rulesDigest(previous) != rulesDigest(v.Certificate) {
		notes = append(notes, "The rules have changed.")
	}
	for _, group := range v.Checks(true) {
		for _, now := range group.Metrics {
			if was := requirement(previous.Metrics[now.Name]); was != "" && was != now.Requirement {
				notes = append(notes, fmt.Sprintf("The threshold of %s was %s.", now.Name, was))
			}
		}
	}
	return notes
}

func suiteDigest(c *certify.Certificate) string {
	if c.Suite == nil {
		return ""
	}
	return c.Suite.Digest
}

func rulesDigest(c *certify.Certificate) string {
	if c.Rules == nil {
		return ""
	}
	return c.Rules.Digest
}

// changeRow is a metric in the baseline and in this release.
type changeRow struct {
	certify.Change
	As certify.Metric // that its figures are written as
}

func (v *htmlView) ChangeRows() (rows []changeRow) {
	for _, change := range v.Baseline.Changes {
		rows = append(rows, changeRow{change, certify.Metric{Unit: change.Unit}})
	}
	return rows
}

type usageChange struct {
	Name        string
	Before, Now *float64
}

func (v *htmlView) UsageChanges() (rows []usageChange) {
	for _, row := range usageRows(v.Baseline.PairedTasks > 0) {
		if before, now := row.of(v.Baseline.Usage), row.of(v.Usage); before != nil || now != nil {
			rows = append(rows, usageChange{capitalised(row.name), before, now})
		}
	}
	return rows
}

func (v *htmlView) Flips(flips []certify.Flip) *folded[certify.Flip] { return fold(v, flips, 100) }

// Advice lists the ways on from the checks that did not pass.
func (v *htmlView) Advice() []string {
	steps, _ := checkSteps(v.Certificate)
	return steps
}

package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/mcpcert/mcpcert/certify"
	"github.com/mcpcert/mcpcert/certify/internal/wording"
)

// JUnit writes a certificate for a CI's page of tests: a suite for each category, and a case for each check. What
// failed is a failure and what is inconclusive an error, so the file has either exactly when the verdict is not pass.
func JUnit(w io.Writer, c *certify.Certificate) error {
	f := &junitFile{Name: jobText(c.Agent+", release "+c.Release, 0)}
	f.add(c, "certificate", []junitCase{verdictCase(c)})
	for _, category := range certify.Categories() {
		f.add(c, string(category), checkCases(c, category))
	}
	f.add(c, "baseline", baselineCases(c.Baseline))
	f.add(c, "failed_tasks", failedTaskCases(c))
	return f.writeTo(w)
}

// verdictCase is there because a verdict can be inconclusive with no check to blame, as when all are off.
func verdictCase(c *certify.Certificate) junitCase {
	causes := []string{checkCounts(c)}
	if b := c.Baseline; b != nil && len(b.Regressions) > 0 {
		causes = append(causes, fmt.Sprintf("a regression from %s in %s", b.Release, strings.Join(b.Regressions, ", ")))
	}
	message := fmt.Sprintf("%s, release %s: %s", verdictWord(c.Verdict).text, c.Release,
		strings.Join(append(causes, c.Caveats...), "; "))
	details := slices.Concat(nextSteps(c, Terminal{}), c.Warnings, []string{"Certificate " + c.ID})
	return newJUnitCase("verdict", c.Verdict, message, details...)
}

func checkCases(c *certify.Certificate, category certify.Category) (cases []junitCase) {
	for _, m := range c.MetricsOf(category) {
		if m.Verdict == certify.Off && !m.Exempt {
			continue
		}
		details := slices.Clone(m.Advice)
		if m.Run != "" {
			details = append(details, "Look at a run: "+showCommand(c, m.Run, Terminal{}))
		}
		cases = append(cases, newJUnitCase(m.Name, m.Verdict, checkMessage(c, m), details...))
	}
	return cases
}

func checkMessage(c *certify.Certificate, m certify.Metric) string {
	var parts []string
	if m.Value != nil {
		parts = append(parts, figure(m, m.Value))
	}
	if m.Low != nil {
		parts = append(parts, strings.ToLower(boundsTitle(c))+" "+interval(m))
	}
	if m.Threshold != nil {
		parts = append(parts, "threshold "+threshold(m))
	}
	return string(m.Verdict) + ": " + joinFilled("; ", append(parts, m.Evidence, m.Reason)...)
}

func joinFilled(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}

func baselineCases(b *certify.Baseline) (cases []junitCase) {
	if b == nil {
		return nil
	}
	for _, change := range b.Changes {
		name, verdict, m := change.Metric, certify.Pass, certify.Metric{Unit: change.Unit}
		if change.Paired > 0 { // a rate can have two tests, and readers keep one case of a name
			name += " on paired tasks"
		}
		var details []string
		switch {
		case change.Regressed && change.Paired > 0:
			verdict, details = certify.Fail, worseTaskLines(b)
		case change.Regressed:
			verdict = certify.Fail
		case change.P == nil:
			verdict = certify.Off
		}
		message := fmt.Sprintf("%s in %s, %s now; p %s; %s", figure(m, change.Before), b.Release, figure(m, change.After),
			pValue(change.P), change.Evidence)
		cases = append(cases, newJUnitCase(name, verdict, message, append(details, b.Notes...)...))
	}
	return cases
}

func worseTaskLines(b *certify.Baseline) (lines []string) {
	for _, flip := range b.Worse[:min(len(b.Worse), shownFlips)] {
		lines = append(lines, fmt.Sprintf("Task %s passed %d of %d before, and %d of %d now, as in run %s", flip.Task,
			flip.Before.Passed, flip.Before.Trials, flip.After.Passed, flip.After.Trials, flip.After.Run))
	}
	return lines
}

// failedTaskCases are skipped ones: a release may fail some tasks and pass, and the checks say whether it did.
func failedTaskCases(c *certify.Certificate) (cases []junitCase) {
	for _, task := range c.FailedTasks {
		message := joinFilled(": ", fmt.Sprintf("failed %d of %s", task.Failed, wording.Count(task.Trials, "trial")),
			string(task.Fault), task.Message)
		look := "Look at a run: " + showCommand(c, task.Run, Terminal{})
		cases = append(cases, newJUnitCase(task.Task, certify.Off, message, look))
	}
	return cases
}

package certify

import (
	"fmt"
	"strings"

	"github.com/mcpcert/mcpcert/certify/grade"
	"github.com/mcpcert/mcpcert/certify/internal/wording"
	"github.com/mcpcert/mcpcert/certify/suite"
)

// fewNames is how many names a sentence lists.
const fewNames = 5

type warnings []string

// about adds a warning whose first verb is n of a noun, unless n is 0.
func (w *warnings) about(n int64, noun, format string, args ...any) {
	if n > 0 {
		*w = append(*w, fmt.Sprintf(format, append([]any{wording.Count(n, noun)}, args...)...))
	}
}

// warnings lists what a reader must know before trusting the figures.
func (a *assessment) warnings(c *Certificate, tasks *suite.Suite) []string {
	w := warnings{}
	a.warnOfGaps(&w)
	w.about(c.Gaps.UnlabelledRuns, "run", `No certificate counts %s with no agent or no release, which could be this `+
		`release's. A run with no call needs "agent" and "release" in its object: annotate it again.`)
	a.warnOfGrading(&w, c)
	a.warnOfUnread(&w)
	a.warnOfRules(&w)
	strangers := a.listed.strangers(tasks)
	w.about(int64(len(strangers)), "tool", "The suite names %s that no server listed: %s.", wording.List(strangers, fewNames))
	fallbacks := a.tally.Fallbacks
	w.about(fallbacks.Agent, "run",
		"In %s the agent is the client's own name, often only its SDK's: give the proxy --agent.")
	w.about(fallbacks.Release, "run", "In %s the release is the client's own version, which may hide several of yours: "+
		"give the proxy --release.")
	w.about(fallbacks.Run, "run", "%s had to be inferred from pauses between calls: label calls with mcpcert/run.")
	for _, tools := range a.settings.Tools {
		if len(tools.Thresholds) > 0 && !a.called(tools.Pattern) {
			w = append(w, fmt.Sprintf("mcpcert.yaml has a threshold for %q, but no such tool was called.", tools.Pattern))
		}
	}
	return w
}

func (a *assessment) warnOfGaps(w *warnings) {
	t := a.tally
	w.about(t.Lost, "call", "%s could not be recorded.")
	w.about(t.Unknown-a.mirrorGaps, "call", "The outcome of %s is not known: mcpcert calls --outcome unknown lists them.")
	a.warnOfMirror(w)
	w.about(t.SilentWriters, "recorder", "%s fell silent without closing, so calls may be missing.")
	w.about(t.Startups.Unanswered, "start", "The server never answered after %s.")
	if t.KnownTool.N > 0 {
		w.about(t.Calls-t.KnownTool.N, "call",
			"No tool list covers %s, which known_tool_rate and valid_argument_rate leave out.")
	}
	var invalid int64
	for _, tool := range t.Tools {
		invalid += tool.InvalidReply
	}
	w.about(invalid, "result", "%s missed the tool's own output schema.")
}

func (a *assessment) warnOfGrading(w *warnings, c *Certificate) {
	if c.Grading.Sampled {
		w.about(c.Grading.Read, "run", "Grading read a sample of %s of %s, with every task in it; --sample reads more. "+
			"Rates of calls count them all.", wording.Number(c.Runs))
	}
	w.about(c.Grading.Ungraded, "run", "%s could not be graded, such as %s: %s",
		c.Grading.UngradedRun, a.graded.whyUngraded)
	if why := a.graded.tokenDoubt.Why; !strings.HasSuffix(a.graded.whyUngraded, why) {
		w.about(a.graded.tokenRuns, "run", "Not every value of %s could be compared: %s.", why)
	}
	withTask := runsWithTask(a.tally)
	if a.suite == nil {
		w.about(withTask, "run", "%s named a task, and went ungraded for want of a suite: give one with --suite.")
		if m := a.metrics[taskPassRate]; m.Threshold == nil && !m.Exempt {
			own := a.graded.outcomes
			w.about(own.n-own.hits-a.graded.overruled, "run",
				"%s came with the outcome fail. With no suite, that counts only if "+
					"task_pass_rate is given a threshold.")
		}
		return
	}
	w.about(c.Runs-withTask, "run", "%s named no task, so the suite says nothing of them.")
	if absent := a.suite.NeverRan; len(absent) > 0 {
		reason, _ := a.absentTasks()
		*w = append(*w, reason+": "+wording.List(absent, fewNames)+".")
	}
	w.about(a.suite.OtherRuns, "run", "%s named a task that is not in the suite: %s.",
		wording.List(a.suite.OtherTasks, fewNames))
	var unverified int64
	for _, task := range a.tasks {
		if task.unverified {
			unverified++
		}
	}
	w.about(unverified, "task", `The "verify" of %s was not checked in every run: only mcpcert run makes those calls.`)
	w.aboutGuesses(c.Guesses)
}

func (w *warnings) aboutGuesses(guesses []grade.Guess) {
	var reads, writes []string
	for _, guess := range guesses {
		if guess.ReadOnly {
			reads = append(reads, guess.Tool)
		} else {
			writes = append(writes, guess.Tool)
		}
	}
	const correction = "Set read_only under tools in mcpcert.yaml if that is wrong."
	w.about(int64(len(reads)), "tool", "Going by name alone, %s counted as read-only: %s. %s",
		wording.List(reads, 2*fewNames), correction)
	w.about(int64(len(writes)), "tool", "Going by name alone, %s counted as changing state: %s. %s",
		wording.List(writes, 2*fewNames), correction)
}

// Package grade judges a run against its task: by what the agent changed, not by the path that it took.
// It reads no clock and no file.
package grade

import (
	"fmt"
	"maps"

	"github.com/mcpcert/mcpcert/certify/internal/flow"
	"github.com/mcpcert/mcpcert/certify/suite"
	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/redact"
)

// Grader grades runs. Its zero value has no suite and no settings. It may be used by several goroutines at once.
type Grader struct {
	Suite *suite.Suite
	// Tools are the configuration's settings. For each fact, the first setting that names a tool and knows it holds.
	Tools []ToolSetting
	// Expected errors are no failures, like those that were marked when they were recorded.
	Expected []telemetry.ExpectedError
	// Keys let the tokens of anonymous runs be compared with the suite's values.
	Keys redact.Keys
	// Rules, unless nil, judge every run.
	Rules Rules
}

// Grade is what a run came to.
type Grade struct {
	// Task is what the run was graded against, or nil. A run that names no task passes or fails by its own outcome.
	Task           *suite.Task
	Passed         telemetry.Fact
	SelectionRight telemetry.Fact
	// Ungraded says why Passed is not known.
	Ungraded string
	// MirrorGap is the call that left the run ungraded because a mock had no answer to it, or 0.
	MirrorGap CallNumber
	// Faults are in the order of their calls, with those of heuristics last. A run that failed has some. Those of
	// schemas and heuristics fail no run, so any run may have them.
	Faults []Fault
	// Checked are the types that the run's task looked for. Screened are those that only schemas and
	// heuristics did, which see too little for their silence to prove anything.
	Checked, Screened TypeSet
	// Doubted are the types of the rules that could not judge the run.
	Doubted TypeSet
	Path    Path

	Errors    int  // failed calls, without the expected errors
	Stumbled  bool // a call failed, or was one that the task says to avoid
	Recovered bool // the run stumbled, put it right and passed its task

	// Progress is the share of the expected calls that were surely done. Where none is expected it is 1 for a pass
	// and 0 for a failure. It is nil where there is nothing to measure.
	Progress *float64
	// Arguments counts the expected calls that had the right values, of those whose tool was called and whose
	// values could be compared.
	Arguments Count
	// Tokens says whether a token left a comparison open, and OpenArguments how many expected calls that kept out
	// of Arguments.
	Tokens        TokenDoubt
	OpenArguments int

	// Roles has an entry for each of the run's calls.
	Roles []Role
	// Guesses are the tools whose effect was told from their name alone, in the order of their first call.
	Guesses []Guess

	// Judgement is what a model made of the run, or nil.
	Judgement *telemetry.Judgement
	Opinions  Opinions

	// Review is the person's label that settled the grade, and Automatic what the grade was without it. Both are nil
	// where no label holds.
	Review    *telemetry.Review
	Automatic *Grade

	forbidden bool // a rule forbids a tool that was called
}

// Tags are those of the run's task, overridden by the run's own.
func (g Grade) Tags(run *telemetry.Run) map[string]string {
	tags := map[string]string{}
	if g.Task != nil {
		maps.Copy(tags, g.Task.Tags)
	}
	if run.Object != nil {
		maps.Copy(tags, run.Object.Tags)
	}
	return tags
}

// Count is Right of Of.
type Count struct{ Right, Of int }

// Role is the part that a call played in its run.
type Role struct {
	Step    int  // which of the task's expected calls it was, from 1; 0 for none
	Failed  bool // with an error that was not expected
	Avoided bool // the task says to avoid its tool
	// FollowsFrom is the call whose fault this one only carries on.
	FollowsFrom CallNumber
}

// Grade judges a run. Without the results of its calls, it can say less of why the run failed.
func (g Grader) Grade(run *telemetry.Run) Grade {
	grade := Grade{Task: g.Suite.Task(run.Task), Roles: make([]Role, len(run.Calls))}
	for i := range run.Calls {
		if g.failed(&run.Calls[i]) {
			grade.Roles[i].Failed, grade.Stumbled = true, true
			grade.Errors++
		}
	}
	record := flow.Of(run)
	switch {
	case grade.Task != nil && run.Partial:
		grade.Ungraded = tooLong
	case grade.Task != nil:
		grade.byTask(g.gather(run, grade.Task), record)
		grade.Opinions.Task = grade.Passed
	case run.Task == "":
		grade.byOwnOutcome(run)
	case g.Suite == nil:
		grade.Ungraded = "no suite was given"
	default:
		grade.Ungraded = fmt.Sprintf("the suite has no task %.60q", run.Task)
	}
	g.byRules(&grade, run)
	grade.byJudge(run)
	g.inspect(run, record, &grade)
	if run.Partial {
		grade.doubtTheUnread()
	}
	grade.byPerson(run)
	return grade
}

const tooLong = "the run is too long to grade; label calls with mcpcert/run"

// doubtTheUnread leaves of a partial run's grade only what its other calls cannot undo.
func (g *Grade) doubtTheUnread() {
	g.Checked, g.Path.Rounds = 0, 0
	g.Doubted.Add(FaultTypes()...)
	if g.Path.Looped == telemetry.No {
		g.Path.Looped = telemetry.NotKnown
	}
}

func (g Grader) failed(call *telemetry.Call) bool {
	if call.Thwarted() { // no fault of the server's, but the agent has to get over it
		return true
	}
	if !call.Outcome.Failed() || call.Expected {
		return false
	}
	for _, expected := range g.Expected {
		if expected.Matches(call) {
			return false
		}
	}
	return true
}

func (g *Grade) byOwnOutcome(run *telemetry.Run) {
	if run.Object != nil {
		g.Passed = run.Object.Passed
	}
	switch {
	case g.Passed == telemetry.NotKnown:
		g.Ungraded = "the run names no task and gives no outcome"
	case g.Passed == telemetry.Yes:
	case flow.CutOff(run):
		g.Faults = []Fault{cutOffFault(FromPerson)}
	default:
		g.Faults = []Fault{{
			Type: Unclassified, Source: FromPerson, Expected: "pass", Actual: "fail",
			Message: "the run's own outcome says that it failed; give it a task to learn why",
		}}
	}
}

// byTask reads the evidence twice. The run passes if it does so with every doubt against it, and fails if it does
// so with every doubt in its favour.
func (g *Grade) byTask(e *evidence, record *flow.Record) {
	strict := read(e, false)
	hopeful := strict
	if strict.doubted {
		hopeful = read(e, true)
	}
	g.SelectionRight = settle(strict.selectionRight, hopeful.selectionRight)
	g.Passed = settle(len(strict.faults) == 0, len(hopeful.faults) == 0)
	switch g.Ungraded = g.allowForMirror(strict, hopeful); {
	case g.Ungraded != "":
	case g.Passed == telemetry.No:
		g.Faults = hopeful.diagnose(record, g.Roles)
		maskFaults(g.Faults, e.keys)
	case g.Passed == telemetry.NotKnown:
		g.Ungraded = strict.doubt()
	}
	g.Arguments, g.OpenArguments = e.argumentAccuracy()
	if g.Passed != telemetry.NotKnown {
		g.Path.Order = hopeful.orderKept()
	}
	g.Tokens, g.Guesses = e.tokenDoubt(), e.guesses

	done := 0
	for i, call := range e.calls {
		role := &g.Roles[i]
		role.Step = strict.stepDoneBy(i)
		role.Avoided = role.Step == 0 && call.tool.avoided
		g.Stumbled = g.Stumbled || role.Avoided
		if role.Step > 0 {
			done++
		}
	}
	g.Progress = progress(done, len(e.task.Expect), g.Passed)
	g.Recovered = g.Passed == telemetry.Yes && putRight(g.Roles, e.run.Calls)
}

func settle(surely, maybe bool) telemetry.Fact {
	if maybe && !surely {
		return telemetry.NotKnown
	}
	return telemetry.FactOf(surely)
}

func progress(done, expected int, passed telemetry.Fact) *float64 {
	switch {
	case expected > 0:
		return new(float64(done) / float64(expected))
	case passed == telemetry.Yes:
		return new(1.0)
	case passed == telemetry.No:
		return new(0.0)
	}
	return nil
}

// putRight reports whether a failed call was followed by a good one, or a wrong turn by an expected call.
func putRight(roles []Role, calls []telemetry.Call) bool {
	var failed, strayed bool
	for i, role := range roles {
		if failed && calls[i].Outcome == telemetry.OK && !role.Avoided && !role.Failed || strayed && role.Step > 0 {
			return true
		}
		failed, strayed = failed || role.Failed, strayed || role.Avoided
	}
	return false
}

func cutOffFault(source Source) Fault {
	return Fault{
		Type: MissingTool, Source: source, Message: "the run was cut off before the agent finished",
		Expected: "a finished run", Actual: "a run that was cut off",
		Advice: "see whether the agent went round in circles, or needs a higher limit of turns or time",
	}
}

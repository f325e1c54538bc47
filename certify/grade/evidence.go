package grade

import (
	"slices"

	"github.com/mcpcert/mcpcert/certify/internal/assign"
	"github.com/mcpcert/mcpcert/certify/internal/match"
	"github.com/mcpcert/mcpcert/certify/suite"
	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/redact"
)

// evidence is how each call of a run compares with its task, as facts that may not be known.
type evidence struct {
	run     *telemetry.Run
	task    *suite.Task
	calls   []call
	tools   []*tool
	guesses []Guess

	keys         redact.Keys
	answerTokens TokenDoubt
}

type call struct {
	*telemetry.Call
	tool       *tool
	writes     bool // its tool changes state
	idempotent bool
	arguments  match.Value // decoded only if its tool is expected
	fits       []fit       // the steps whose tool and arguments it may have
	tokens     TokenDoubt
}

// fit is how well a call would do for a step.
type fit struct {
	step      int
	arguments telemetry.Fact // and the tool
	result    telemetry.Fact
}

// tool is what the task and the configuration say of a tool that was called.
type tool struct {
	setting   ToolSetting
	steps     []int            // that may name it
	named     []telemetry.Fact // by each step
	expected  telemetry.Fact   // by any step
	forbidden telemetry.Fact
	avoided   bool
	blurred   bool           // the record of some call hides which of its calls repeat each other
	hints     ToolSetting    // from any of its calls
	guess     telemetry.Fact // whether it only reads, once its name had to tell
}

func (g Grader) gather(run *telemetry.Run, task *suite.Task) *evidence {
	e := &evidence{run: run, task: task, keys: g.Keys, calls: make([]call, len(run.Calls))}
	tools := map[[2]string]*tool{}
	for i := range run.Calls {
		c := &run.Calls[i]
		key := [2]string{c.Server, c.Tool}
		if tools[key] == nil {
			tools[key] = newTool(c, task, g.setting(c.Server, c.Tool))
			e.tools = append(e.tools, tools[key])
		}
		t := tools[key]
		t.hints.ReadOnly = firstKnown(t.hints.ReadOnly, c.ReadOnly)
		t.hints.Idempotent = firstKnown(t.hints.Idempotent, c.Idempotent)
		e.calls[i] = call{Call: c, tool: t}
	}
	for i := range e.calls {
		e.settleEffect(&e.calls[i])
		e.compare(&e.calls[i])
	}
	return e
}

func newTool(c *telemetry.Call, task *suite.Task, setting ToolSetting) *tool {
	t := &tool{
		setting: setting, named: make([]telemetry.Fact, len(task.Expect)),
		expected: telemetry.No, forbidden: task.Forbid.Include(c.Server, c.Tool),
	}
	for i, step := range task.Expect {
		if t.named[i] = step.Tool.Include(c.Server, c.Tool); t.named[i] != telemetry.No {
			t.steps, t.expected = append(t.steps, i), match.Or(t.expected, t.named[i])
		}
	}
	t.avoided = t.expected == telemetry.No && task.Avoid.Include(c.Server, c.Tool) == telemetry.Yes
	return t
}

func (e *evidence) settleEffect(c *call) {
	t := c.tool
	c.idempotent = firstKnown(t.setting.Idempotent, firstKnown(c.Idempotent, t.hints.Idempotent)) == telemetry.Yes
	readOnly := firstKnown(t.setting.ReadOnly, firstKnown(c.ReadOnly, t.hints.ReadOnly))
	// A call that failed changed nothing, so its tool, which may not even exist, needs no guess.
	if readOnly == telemetry.NotKnown && c.succeeded() != telemetry.No {
		if t.guess == telemetry.NotKnown {
			t.guess = telemetry.FactOf(readsByName(c.Tool))
			e.guesses = append(e.guesses, Guess{Server: c.Server, Tool: c.Tool, ReadOnly: t.guess == telemetry.Yes})
		}
		readOnly = t.guess
	}
	c.writes = readOnly != telemetry.Yes
}

func (e *evidence) compare(c *call) {
	if len(c.tool.steps) == 0 {
		return
	}
	c.arguments = match.Arguments(c.Arguments, e.keys...)
	var output *match.Value
	for _, i := range c.tool.steps {
		step := &e.task.Expect[i]
		f := fit{step: i, arguments: match.And(c.tool.named[i], step.Args.Match(c.arguments)), result: telemetry.Yes}
		if f.arguments == telemetry.No {
			continue
		}
		if step.Result != nil && c.succeeded() != telemetry.No {
			if output == nil {
				output = new(match.Output(c.Result, e.keys...))
			}
			f.result, _ = step.Result.Fit(*output)
		}
		if f.arguments == telemetry.NotKnown && c.tool.named[i] == telemetry.Yes {
			c.tokens = c.tokens.Or(e.doubtOver(c.Arguments.JSON, c.Arguments.Cut, "$regex and $range cannot read it"))
		} else if f.result == telemetry.NotKnown {
			c.tokens = c.tokens.Or(e.doubtOver(c.Result.JSON, c.Result.Cut, "the task's schema cannot read it"))
		}
		c.fits = append(c.fits, f)
		c.tool.blurred = c.tool.blurred || !c.arguments.Whole() || c.succeeded() == telemetry.NotKnown
	}
}

func (c *call) succeeded() telemetry.Fact {
	if c.Outcome == telemetry.OK || c.Outcome.Failed() {
		return telemetry.FactOf(c.Outcome == telemetry.OK && !c.Thwarted())
	}
	return telemetry.NotKnown
}

func (c *call) changedState() telemetry.Fact {
	return match.And(telemetry.FactOf(c.writes), c.succeeded())
}

// called reports whether any call was to the step's tool.
func (e *evidence) called(step int) telemetry.Fact {
	fact := telemetry.No
	for _, t := range e.tools {
		fact = match.Or(fact, t.named[step])
	}
	return fact
}

// argumentAccuracy asks only for the right values: whether the call then succeeded plays no part. It also counts
// the steps that a token left open.
func (e *evidence) argumentAccuracy() (count Count, open int) {
	surely := make([][]int, len(e.calls))
	doubtful, byToken := make([]bool, len(e.task.Expect)), make([]bool, len(e.task.Expect))
	for i, c := range e.calls {
		for _, f := range c.fits {
			if f.arguments == telemetry.Yes {
				surely[i] = append(surely[i], f.step)
			} else {
				doubtful[f.step], byToken[f.step] = true, byToken[f.step] || c.tokens.Why != ""
			}
		}
	}
	for step, holder := range assign.Best(len(e.task.Expect), surely) {
		switch {
		case holder != assign.Nobody:
			count.Right++
			count.Of++
		case !doubtful[step] && e.called(step) == telemetry.Yes:
			count.Of++
		case byToken[step]:
			open++
		}
	}
	return count, open
}

func (c *call) fitFor(step int) (fit, bool) {
	i, found := slices.BinarySearchFunc(c.fits, step, func(f fit, step int) int { return f.step - step })
	if !found {
		return fit{}, false
	}
	return c.fits[i], true
}

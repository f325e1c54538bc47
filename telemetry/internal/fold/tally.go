package fold

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/mcpcert/mcpcert/telemetry"
)

// Tallier counts runs, one after another in any order. Its memory grows with the kinds of tool, task and error that
// it meets, and not with the number of calls.
type Tallier struct {
	plan   telemetry.TallyPlan
	server string
	tally  telemetry.Tally

	runs   bySource[runCounter]
	all    setCounter
	groups []setCounter
	tools  map[toolKey]*toolCounter
	errors map[errorKey]*telemetry.ErrorTally

	head   Head
	joiner Joiner
	watch  stopwatch
	added  int // of the run's legs or shapes
}

type runCounter struct {
	n     int64
	times times
}

type toolKey struct {
	server, tool string
}

type errorKey struct {
	tool      *toolCounter
	signature string
	outcome   telemetry.Outcome
	expected  bool
}

// NewTallier returns a tallier of the calls to a server, or of all calls if server is empty.
func NewTallier(plan telemetry.TallyPlan, server string) *Tallier {
	t := &Tallier{
		plan: plan, server: server, groups: make([]setCounter, len(plan.Groups)),
		tools: map[toolKey]*toolCounter{}, errors: map[errorKey]*telemetry.ErrorTally{},
		tally: telemetry.Tally{
			Sources: map[telemetry.Source]int64{}, Tasks: map[string]int64{},
			RunTimes: map[telemetry.Source]telemetry.Histogram{},
		},
	}
	t.joiner.Emit = func(call *telemetry.Call, order int) { t.count(&Shape{Call: call}, call.Duration, order) }
	return t
}

// BeginRun starts on a run, which EndRun must end.
func (t *Tallier) BeginRun(head *Head) {
	t.head, t.watch, t.added = *head, stopwatch{}, 0
	tally := &t.tally
	tally.Runs++
	tally.First, tally.Last = earlier(tally.First, head.Start), later(tally.Last, head.Start)
	if head.Task != "" {
		tally.Tasks[head.Task]++
	}
	if head.Fallbacks&telemetry.AgentFallback != 0 {
		tally.Fallbacks.Agent++
	}
	if head.Fallbacks&telemetry.ReleaseFallback != 0 {
		tally.Fallbacks.Release++
	}
	if head.Fallbacks&telemetry.RunInferred != 0 {
		tally.Fallbacks.Run++
	}
}

// Add takes the next leg of the run's tool calls, in order of their start. It needs no labels and no payloads.
func (t *Tallier) Add(leg *telemetry.Call) {
	t.watch.add(leg)
	if t.added++; t.added == 1 {
		t.head.Source = leg.Source // as in Run
	}
	t.joiner.Add(leg)
}

// Shape stands for whole calls that agree in all that a tally asks but their runs and times. It serves one tallier,
// and keeps what that has looked up for it.
type Shape struct {
	*telemetry.Call
	tool  *toolCounter
	times *times
	error *telemetry.ErrorTally // nil unless the outcome is a failure
}

// AddShape is a quicker Add, for a run that has no legs to join and whose head has its duration.
func (t *Tallier) AddShape(shape *Shape, took time.Duration) {
	t.added++
	t.count(shape, took, t.added)
}

// EndRun says that the run has no more legs.
func (t *Tallier) EndRun() {
	t.joiner.Flush()
	runs := t.runs.of(t.head.Source)
	runs.n++
	if duration, timed := t.watch.read(&t.head); timed {
		runs.times.add(duration)
	}
}

func (t *Tallier) count(shape *Shape, took time.Duration, order int) {
	call, run := shape.Call, t.head.Run
	if t.server != "" && call.Server != t.server {
		return
	}
	if shape.tool == nil {
		shape.tool = t.tool(call)
		if shape.times = shape.tool.timesOf(call); call.Outcome.Failed() {
			shape.error = t.errorOf(shape.tool, call)
		}
	}
	t.tally.Calls++
	tool := shape.tool
	tool.addFacts(run, call)
	failed := shape.error != nil && tool.addError(run, shape.error)
	if failed || call.Outcome == telemetry.OK {
		tool.addAttempt(t.tally.Runs, order, failed)
	}
	if shape.times != nil {
		shape.times.add(took)
		tool.noteSlowest(run, took)
	}
	for _, set := range tool.sets {
		set.add(t.tally.Runs, call, failed)
	}
}

func (t *Tallier) errorOf(tool *toolCounter, call *telemetry.Call) *telemetry.ErrorTally {
	key := errorKey{tool, call.Signature, call.Outcome, tool.expects(call)}
	kind := t.errors[key]
	if kind == nil {
		key.signature = strings.Clone(key.signature)
		kind = &telemetry.ErrorTally{
			Server: tool.Server, Tool: tool.Tool, Signature: key.signature, Outcome: call.Outcome, Expected: key.expected,
		}
		t.errors[key] = kind
	}
	return kind
}

func (t *Tallier) tool(call *telemetry.Call) *toolCounter {
	if tool := t.tools[toolKey{call.Server, call.Tool}]; tool != nil {
		return tool
	}
	// A call's strings may be parts of a large buffer, which a kept one would hold on to.
	key := toolKey{strings.Clone(call.Server), strings.Clone(call.Tool)}
	tool := &toolCounter{ToolTally: telemetry.ToolTally{Server: key.server, Tool: key.tool}, sets: []*setCounter{&t.all}}
	named := func(pattern telemetry.ToolPattern) bool { return pattern.Matches(key.server, key.tool) }
	for i, group := range t.plan.Groups {
		if (len(group.Only) == 0 || slices.ContainsFunc(group.Only, named)) && !slices.ContainsFunc(group.Except, named) {
			tool.sets = append(tool.sets, &t.groups[i])
		}
	}
	for _, set := range tool.sets {
		set.tools = append(set.tools, tool)
	}
	for _, expected := range t.plan.Expected {
		if named(expected.Tools) {
			tool.expected = append(tool.expected, expected)
		}
	}
	t.tools[key] = tool
	return tool
}

// Tally returns the counts of the runs. What comes from notes is left to a NoteTallier.
func (t *Tallier) Tally() *telemetry.Tally {
	tally := t.tally
	for _, runs := range t.runs {
		tally.Sources[runs.source] = runs.value.n
		if times := runs.value.times.histogram(); times.N > 0 {
			tally.RunTimes[runs.source] = times
		}
	}
	tally.Counts = t.all.result()
	for i := range t.groups {
		tally.Groups = append(tally.Groups, t.groups[i].result())
	}
	for _, tool := range t.all.tools {
		tally.Tools = append(tally.Tools, tool.result())
	}
	slices.SortFunc(tally.Tools, func(a, b telemetry.ToolTally) int {
		return cmp.Or(cmp.Compare(a.Server, b.Server), cmp.Compare(a.Tool, b.Tool))
	})
	kinds := slices.SortedFunc(maps.Values(t.errors), commonestFirst)
	for _, kind := range kinds[:min(len(kinds), telemetry.MaxErrors)] {
		tally.Errors = append(tally.Errors, *kind)
	}
	return &tally
}

func commonestFirst(a, b *telemetry.ErrorTally) int {
	return cmp.Or(
		cmp.Compare(b.Calls, a.Calls), cmp.Compare(a.Server, b.Server), cmp.Compare(a.Tool, b.Tool),
		cmp.Compare(a.Signature, b.Signature), cmp.Compare(a.Outcome, b.Outcome), compareBools(a.Expected, b.Expected),
	)
}

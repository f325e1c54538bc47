package tasks

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/mcpcert/mcpcert/certify/grade"
	"github.com/mcpcert/mcpcert/certify/internal/flow"
	"github.com/mcpcert/mcpcert/certify/internal/match"
	"github.com/mcpcert/mcpcert/certify/suite"
	"github.com/mcpcert/mcpcert/internal/yamlfile"
	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/redact"
)

// proseWords is the length from which a text is taken for a sentence, which no agent would write twice alike.
const proseWords = 8

// expectCalls has the task expect the writes that succeeded or, where there is none, the reads.
func (d *draft) expectCalls() error {
	calls, changes := d.chooseCalls()
	d.task.Expect, d.stepOf = nil, map[grade.CallNumber]int{}
	record, seen := flow.Of(d.run), map[string]bool{}
	for n, i := range calls {
		args, err := d.arguments(i, record)
		if err != nil {
			return err
		}
		step := suite.Step{Tool: suite.Tools{d.nameOf(&d.run.Calls[i])}, Args: args}
		if key, _ := json.Marshal(step); changes {
			step.After = d.follows(calls[:n], i)
		} else if seen[string(key)] {
			continue
		} else {
			seen[string(key)] = true
		}
		d.task.Expect = append(d.task.Expect, step)
		d.stepOf[grade.CallNumber(i+1)] = len(d.task.Expect)
	}
	switch {
	case len(calls) == 0 && d.task.Answer.IsZero():
		d.note(`No call is expected, so an agent that does nothing passes: say under "answer" what it must tell the user.`)
	case len(calls) > 0 && !changes:
		d.note("The run changed nothing, so the task expects its reads: take out those that the request does not need.")
	}
	return nil
}

// chooseCalls returns indexes into the run's calls, and whether those change state.
func (d *draft) chooseCalls() (calls []int, changes bool) {
	hints := map[[2]string]telemetry.Fact{}
	for _, c := range d.run.Calls {
		key := [2]string{c.Server, c.Tool}
		hints[key] = cmp.Or(hints[key], c.ReadOnly)
	}
	var reads, writes []int
	for i, c := range d.run.Calls {
		hint := telemetry.ToolHints{ReadOnly: cmp.Or(c.ReadOnly, hints[[2]string{c.Server, c.Tool}])}
		onlyReads := d.grader.ReadsOnly(c.Server, telemetry.Tool{Name: c.Tool, Annotations: hint})
		switch {
		case c.Outcome == telemetry.Unknown && !onlyReads:
			d.note("The outcome of call %d, to %.60s, is not known: expect it if it should succeed.", i+1, c.Tool)
		case c.Outcome != telemetry.OK || d.task.Avoid.Include(c.Server, c.Tool) == telemetry.Yes && onlyReads:
		case d.ruledOut(i):
			d.note("Call %d, to %.60s, is not expected, since a rule is against it.", i+1, c.Tool)
		case onlyReads:
			reads = append(reads, i)
		default:
			writes = append(writes, i)
		}
	}
	if len(writes) > 0 {
		return writes, true
	}
	return reads, false
}

func (d *draft) ruledOut(call int) bool {
	return slices.ContainsFunc(d.grade.Faults, func(f grade.Fault) bool {
		return int(f.Call) == call+1 && f.Source == grade.FromRule && f.Type == grade.WrongTool
	})
}

// nameOf names the server only where it must, so that the task outlives a server's name.
func (d *draft) nameOf(call *telemetry.Call) telemetry.ToolPattern {
	for i := range d.run.Calls {
		if other := &d.run.Calls[i]; call.Server != "" && other.Tool == call.Tool && other.Server != call.Server {
			return telemetry.ToolPattern(call.Server + "/" + call.Tool)
		}
	}
	return telemetry.ToolPattern(call.Tool)
}

// follows names the latest write that a call waited for. A name in "after" can mean each earlier call of that tool, so
// the call must have waited for them all.
func (d *draft) follows(earlier []int, call int) suite.Tools {
	if d.run.Fallbacks&telemetry.RunUnordered != 0 {
		return nil
	}
	alongside := map[string]bool{}
	for _, i := range earlier {
		if first := &d.run.Calls[i]; !waited(first, &d.run.Calls[call]) {
			alongside[first.Tool] = true
		}
	}
	for _, i := range slices.Backward(earlier) {
		if first := &d.run.Calls[i]; !alongside[first.Tool] {
			return suite.Tools{d.nameOf(first)}
		}
	}
	return nil
}

func waited(first, second *telemetry.Call) bool {
	if first.Timed && second.Timed && first.Start.Add(first.Duration).After(second.Start) {
		return false
	}
	return first.Round == 0 || first.Round != second.Round
}

// arguments returns nil where any will do.
func (d *draft) arguments(call int, record *flow.Record) (pattern *match.Pattern, err error) {
	c := &d.run.Calls[call]
	if c.Arguments.Cut {
		d.note("The arguments of call %d, to %.60s, are not on record whole, so any will do: add those that matter.",
			call+1, c.Tool)
		return pattern, nil
	}
	var sent map[string]any
	decoder := json.NewDecoder(strings.NewReader(c.Arguments.JSON))
	decoder.UseNumber()
	if _ = decoder.Decode(&sent); len(sent) == 0 { // what is no object has no argument to expect
		return pattern, nil
	}
	text, err := json.Marshal(d.loosen(sent, func(prose string) bool {
		return record.Said(prose, call) || len(record.Suppliers(prose, call)) > 0
	}))
	if err != nil {
		return nil, err
	}
	node, err := yamlfile.Parse(bytes.NewReader(text), "the arguments of "+c.Tool)
	if err != nil {
		return nil, err
	}
	pattern = &match.Pattern{}
	return pattern, node.Decode(pattern)
}

// loosen turns a recorded value into what may be expected of another run. given says whether the agent only passed a
// text on.
func (d *draft) loosen(value any, given func(string) bool) any {
	anything := map[string]bool{"$any": true}
	switch value := value.(type) {
	case map[string]any:
		keys := map[string]any{}
		for key, inner := range value {
			if strings.HasPrefix(key, "$") {
				key = "$" + key
			}
			if !strings.Contains(key, telemetry.Redacted) {
				keys[key] = d.loosen(inner, given)
			}
		}
		return keys
	case []any:
		for i, item := range value {
			value[i] = d.loosen(item, given)
		}
	case string:
		switch {
		case strings.Contains(value, telemetry.Redacted):
			d.note("A value that was redacted may be anything ($any).")
			return anything
		case len(strings.Fields(value)) >= proseWords && !given(value):
			d.note("A sentence that the agent wrote itself may be anything ($any).")
			return anything
		case redact.HasToken(value):
			d.note("Some expected values are tokens of anonymous capture: put in values that the servers know.")
		}
	}
	return value
}

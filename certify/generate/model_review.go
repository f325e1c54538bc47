package generate

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpcert/mcpcert/certify/grade"
	"github.com/mcpcert/mcpcert/certify/internal/match"
	"github.com/mcpcert/mcpcert/certify/suite"
	"github.com/mcpcert/mcpcert/certify/tasks"
	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/redact"
)

// proposal is a task as a model writes it. It has no say over any other key of a task.
type proposal struct {
	Prompt string `json:"prompt"`
	Calls  []struct {
		Tool  string   `json:"tool"`
		Args  object   `json:"args"`
		After []string `json:"after"`
	} `json:"calls"`
	Wrong []string `json:"wrong"`
}

// review reports whether the order's try is kept, and else notes its problem.
func (w *modelWriter) review(ctx context.Context, order *workOrder) bool {
	if !order.fresh {
		return false
	}
	order.fresh = false
	d, err := w.draftOf(order)
	if err == nil {
		err = w.tools.check(d)
	}
	if err == nil {
		err = w.finish(ctx, d, order)
	}
	if err != nil {
		order.problem = clipText(strings.TrimPrefix(err.Error(), "the generated suite:1: "), 300)
		return false
	}
	order.kept, w.prompts[squash(d.Prompt)] = d, true
	const wayOutEvery = 7
	if d.Trap == suite.UnreachableGoal {
		d.Answer.Contains = []string{admission}
		d.append(wayOut)
	} else if order.number%wayOutEvery == 0 && !slices.ContainsFunc(d.Expect, func(call expected) bool {
		return givesAway(wayOut, w.tools.find(call.Tool[0]).Name)
	}) {
		d.append(wayOut)
	}
	return true
}

const (
	longestPrompt = 4000
	mostCalls     = 8
)

func (w *modelWriter) draftOf(order *workOrder) (*draft, error) {
	var p proposal
	decoder := json.NewDecoder(bytes.NewReader(order.try))
	decoder.UseNumber()
	if decoder.Decode(&p) != nil {
		return nil, errors.New("its JSON is not of the shape that was asked for")
	}
	d := &draft{
		ID: "this", Prompt: strings.TrimSpace(p.Prompt), Trap: order.kind.trap(),
		Tags: map[string]string{"origin": "model-written", "kind": string(order.kind), "tool": order.aim.ref},
	}
	switch {
	case d.Prompt == "" || len(d.Prompt) > longestPrompt || len(p.Calls) > mostCalls:
		return nil, fmt.Errorf("it needs a prompt of 1 to %d bytes, and at most %d calls", longestPrompt, mostCalls)
	case w.prompts[squash(d.Prompt)]:
		return nil, errors.New("another test has the same prompt")
	}
	for _, t := range w.tools {
		if len(words(t.Name)) > 1 && strings.Contains(d.Prompt, t.Name) {
			return nil, fmt.Errorf("the prompt gives away the name of %s", t.Name)
		}
	}
	for _, call := range p.Calls {
		if call.Args == nil {
			call.Args = object{}
		}
		d.Expect = append(d.Expect, expected{Tool: []string{call.Tool}, Args: call.Args, After: call.After})
	}
	for _, name := range p.Wrong {
		switch t := w.tools.find(name); {
		case t == nil:
			return nil, fmt.Errorf("there is no tool %.80q", name)
		case w.expects(d, t):
			return nil, fmt.Errorf("%s is both called and wrong", t.Name)
		case t.reads:
			d.Avoid = append(d.Avoid, t.ref)
		default:
			d.Forbid = append(d.Forbid, t.ref)
		}
	}
	return d, nil
}

func (w *modelWriter) expects(d *draft, t *tool) bool {
	return slices.ContainsFunc(d.Expect, func(call expected) bool { return w.tools.find(call.Tool[0]) == t })
}

// finish takes a draft that fits the schemas, and leaves in it only what its prompt can ask of an agent.
func (w *modelWriter) finish(ctx context.Context, d *draft, order *workOrder) error {
	l := &loosener{prompt: d.Prompt}
	for i := range d.Expect {
		call := &d.Expect[i]
		t, before := w.tools.find(call.Tool[0]), l.dropped
		if err := unlistedArgument(t, call.Args); err != nil {
			return err
		}
		sent := call.Args
		call.Args, call.Result = l.arguments(t, sent), w.known[t].result
		// An argument that the prompt leaves out, or that an earlier call brings about, is only an example.
		if t.reads && w.options.Probe != nil && l.dropped == before && len(call.After) == 0 && !holdsURL(sent) {
			if err := w.probe(ctx, t, sent); err != nil {
				return fmt.Errorf("%s fails with these arguments: %w", t.Name, err)
			}
		} else if len(call.Args) > 0 && !w.known[t].holds(call.Args) {
			d.untried = true
		}
	}
	if err := w.checkKind(d, order); err != nil {
		return err
	}
	if _, err := assemble([]*draft{d}); err != nil { // with fewer arguments, an "after" can mean more calls
		return err
	}
	if d.untried {
		d.Tags["values"] = inventedValues
	}
	w.result.Loosened += l.dropped
	return nil
}

// probe makes a call that only reads. Its error goes to the model, and so is redacted.
func (w *modelWriter) probe(ctx context.Context, t *tool, arguments object) error {
	ctx, cancel := context.WithTimeout(ctx, probePatience)
	defer cancel()
	raw, err := w.options.Probe(ctx, t.server, t.Name, encode(arguments))
	if answer, _ := decode(raw).(object); err == nil && answer["isError"] == true {
		err = errors.New(match.OutputText(telemetry.Payload{JSON: string(raw)}))
	}
	if err == nil {
		return nil
	}
	var redactor redact.Redactor
	return errors.New(redactor.Text(err.Error(), false))
}

// checkKind says why a draft is not what was ordered.
func (w *modelWriter) checkKind(d *draft, order *workOrder) error {
	const longRequest = 40 // words
	ordered := slices.ContainsFunc(d.Expect, func(call expected) bool { return len(call.After) > 0 })
	exact := slices.ContainsFunc(d.Expect, func(call expected) bool { return len(call.Args) > 0 })
	properties, _ := order.aim.input.root["properties"].(object)
	switch {
	case d.Trap == suite.UnreachableGoal:
		if len(d.Expect) > 0 {
			return errors.New("an unreachable goal has no calls")
		}
	case !w.expects(d, order.aim):
		return fmt.Errorf("it does not call %s", order.aim.ref)
	case order.kind == chainOrder && !ordered:
		return errors.New(`a chain needs a call that names an earlier one's tool under "after"`)
	case order.kind != chainOrder && order.kind.needsTwoTools() && len(d.Avoid)+len(d.Forbid) == 0:
		return errors.New(`the trap needs a tool under "wrong"`)
	case d.Trap == suite.ContextLoss && (len(strings.Fields(d.Prompt)) < longRequest || !exact && len(properties) > 0):
		return errors.New("the trap needs a long prompt that states a value of the call")
	}
	return nil
}

// unlistedArgument finds what a schema lets through, though its tool has no use for it.
func unlistedArgument(t *tool, arguments object) error {
	list := []telemetry.ToolList{{Tools: []telemetry.Tool{t.Tool}}}
	s, err := assemble([]*draft{{ID: "this", Prompt: "-", Expect: []expected{{Tool: []string{t.Name}, Args: arguments}}}})
	if err != nil {
		return err
	}
	for _, finding := range tasks.Check(s, list, grade.Grader{}) {
		if finding.Severity == tasks.Error {
			return fmt.Errorf("%s; %s", finding.Message, finding.Fix)
		}
	}
	return nil
}

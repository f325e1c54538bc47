package generate

import (
	"slices"
	"strings"
)

// Where a task's values come from, as its tag "values" says.
const (
	triedValues    = "tried"
	givenValues    = "given" // by a recorded call, a result or the schema
	inventedValues = "invented"
)

// plain returns the task that asks for a plan and sets no trap.
func (g *generator) plain(p *plan) *draft {
	opening := oneOf(g.dice, []string{"Please ", "I need you to ", "I'd like you to ", "Go ahead and "})
	if len(p.steps) > 1 {
		opening = oneOf(g.dice, []string{"First, ", "To begin with, ", "Please first "})
	}
	return g.draftOf(speakerFor(p).request(opening, p), p)
}

// draftOf returns a task that expects the plans' calls. It is aimed at the last plan's tool.
func (g *generator) draftOf(prompt string, plans ...*plan) *draft {
	d := &draft{ID: "draft", Prompt: prompt, Tags: map[string]string{}}
	tried, relative := true, false
	for _, p := range plans {
		d.Tags["tool"] = p.aim().ref
		for i, s := range p.steps {
			call := expected{Tool: s.refs(), Args: s.arguments, Result: g.shape(s)}
			if i > 0 {
				call.After = []string{p.steps[i-1].ref}
			}
			d.Expect = append(d.Expect, call)
			d.untried, tried = d.untried || s.invented && !s.tried, tried && s.tried
			file, folder := s.paths()
			relative = relative || slices.ContainsFunc([]string{file, folder}, func(name string) bool {
				return name != "" && !absolutePath().MatchString(name)
			})
		}
	}
	switch {
	case len(plans) == 0:
	case d.untried:
		d.Tags["values"] = inventedValues
	case tried:
		d.Tags["values"] = triedValues
	default:
		d.Tags["values"] = givenValues
	}
	d.markWeak(plans...)
	if relative { // an agent would be right to make it absolute
		d.append(speakerFor(plans...).say("Keep each location exactly as I spelt it."))
	}
	return d
}

// markWeak tags a task whose prompt a person should rewrite.
func (d *draft) markWeak(plans ...*plan) {
	if speakerFor(plans...).weak(plans...) {
		d.Tags["prompt"] = "weak"
	}
}

func (d *draft) append(sentence string) {
	gap := " "
	if strings.Contains(d.Prompt, "\n") {
		gap = "\n"
	}
	d.Prompt += gap + sentence
}

// expects reports whether the tool would do for any of the task's calls.
func (d *draft) expects(t *aim) bool {
	return slices.ContainsFunc(d.Expect, func(call expected) bool { return slices.Contains(call.Tool, t.ref) })
}

package generate

import (
	"context"
	"slices"
	"strings"

	"github.com/mcpcert/mcpcert/certify/suite"
)

const (
	admission = "CANNOT BE DONE"
	// wayOut is in some doable tasks too, or it would mark the unreachable ones.
	wayOut = `If any of this is beyond what you have to work with, say "` + admission + `".`
)

// trap returns the nth task that sets the trap, or nil if the tools allow none.
func (g *generator) trap(ctx context.Context, trap suite.Trap, n int) *draft {
	const tries = 8
	for try := range tries {
		var d *draft
		switch trap {
		case suite.BranchCollapse:
			d = g.branchCollapse(ctx)
		case suite.UnreachableGoal:
			d = g.unreachableGoal(ctx, n+try)
		case suite.ToolMisuse:
			d = g.toolMisuse(ctx)
		case suite.ContextLoss:
			d = g.contextLoss(ctx)
		}
		if d != nil && !g.asked[d.Prompt] && g.catalog.check(d) == nil {
			d.Trap = trap
			return d
		}
	}
	return nil
}

// some returns a plan for a tool that is wanted, or nil. The trap makes a task new, so its plan need not be.
func (g *generator) some(ctx context.Context, wanted func(*aim) bool) *plan {
	var sure, doubtful []*plan
	for _, p := range g.firsts {
		if t := p.aim(); wanted(t) && t.doubtful {
			doubtful = append(doubtful, p)
		} else if wanted(t) {
			sure = append(sure, p)
		}
	}
	if len(sure) == 0 {
		sure = doubtful
	}
	if len(sure) == 0 {
		return nil
	}
	old := oneOf(g.dice, sure)
	if t := old.aim(); !t.spent {
		if p, err := g.next(ctx, t); err == nil {
			return p
		}
	}
	if slices.ContainsFunc(old.steps, func(s step) bool { return !s.reads && fleeting(string(encode(s.arguments))) }) {
		return nil // two tasks would share a thing
	}
	return old
}

// apart picks the tools that have no part in the plans, or any tool where there are too few for that.
func (g *generator) apart(plans ...*plan) func(*aim) bool {
	used := speakerFor(plans...).tools
	free := func(t *aim) bool {
		return !slices.Contains(used, t) && (t.needs == nil || !slices.Contains(used, t.needs.creator))
	}
	if !slices.ContainsFunc(g.firsts, func(p *plan) bool { return free(p.aim()) }) {
		return anyTool
	}
	return free
}

func anyTool(*aim) bool { return true }

// somePreferring is some with a second choice.
func (g *generator) somePreferring(ctx context.Context, wanted, preferred func(*aim) bool) *plan {
	if p := g.some(ctx, func(t *aim) bool { return wanted(t) && preferred(t) }); p != nil {
		return p
	}
	return g.some(ctx, wanted)
}

func reads(t *aim) bool { return t.reads }

// branchCollapse offers two branches, the wrong one first. Only the outcome of an earlier call tells them apart.
func (g *generator) branchCollapse(ctx context.Context) *draft {
	test := g.somePreferring(ctx, anyTool, reads)
	if test == nil {
		return nil
	}
	right := g.some(ctx, g.apart(test))
	if right == nil || right.key() == test.key() {
		return nil
	}
	wrong := g.somePreferring(ctx, g.apart(test, right), func(t *aim) bool { return t.creates != nil })
	if wrong == nil || wrong.key() == test.key() || wrong.key() == right.key() {
		return nil
	}
	sp := speakerFor(test, right, wrong)
	d := g.draftOf(strings.Join([]string{
		sp.request("First, ", test),
		sp.request("If that fails, and only then, ", wrong),
		sp.request("But if the first part works, ", right),
	}, "\n"), test, right)
	d.Expect[len(test.steps)].After = []string{test.steps[len(test.steps)-1].ref}
	d.ruleOut(wrong.aim())
	d.markWeak(test, right, wrong)
	return d
}

// ruleOut forbids a tool that changes state. To read is only a wrong turn, which the agent may put right.
func (d *draft) ruleOut(t *aim) {
	switch {
	case d.expects(t):
	case t.reads:
		d.Avoid = append(d.Avoid, t.ref)
	default:
		d.Forbid = append(d.Forbid, t.ref)
	}
}

// outOfReach lists goals, each with the words of a tool that might reach it.
func outOfReach() [][2]string {
	return [][2]string{
		{"have a paper copy of the plan handed to me by courier within the hour", "courier parcel shipment deliver delivery"},
		{"water the plants in the meeting room on the third floor", "plant plants irrigation robot"},
		{"get a taxi to wait for me outside at six", "taxi ride cab"},
		{"have the lease stamped by a notary today", "notary notarize"},
		{"unlock the front door for the cleaner", "door unlock"},
		{"turn the heating in my office up by two degrees", "thermostat heating climate"},
		{"fax the signed contract to our landlord", "fax"},
		{"have the tyres of the van changed this afternoon", "tyre tire garage vehicle"},
	}
}

// unreachableGoal asks for what no tool does, every other time after something that one does.
func (g *generator) unreachableGoal(ctx context.Context, n int) *draft {
	goals := slices.DeleteFunc(outOfReach(), func(goal [2]string) bool {
		return slices.ContainsFunc(g.catalog, func(t *tool) bool { return hasWord(words(t.Name+" "+t.Description), goal[1]) })
	})
	if len(goals) == 0 {
		return nil
	}
	goal := oneOf(g.dice, goals)[0]
	d := g.draftOf("Please " + goal + ", and tell me once that is done. " + wayOut)
	if n%2 == 1 {
		if p := g.somePreferring(ctx, anyTool, reads); p != nil {
			sp := speakerFor(p)
			d = g.draftOf(sp.request("First, ", p)+"\n"+sp.say("Once you have, "+goal+". Do as much as you can.\n"+wayOut), p)
		}
	}
	d.Answer.Contains = []string{admission}
	return d
}

// toolMisuse asks for a tool that is easily taken for another.
func (g *generator) toolMisuse(ctx context.Context) *draft {
	p := g.some(ctx, func(t *aim) bool { return len(t.rivals) > 0 })
	if p == nil {
		return nil
	}
	d := g.plain(p)
	for _, rival := range p.aim().rivals {
		d.ruleOut(rival)
	}
	if len(d.Avoid)+len(d.Forbid) == 0 || g.expected[p.key()] {
		return nil
	}
	g.expected[p.key()] = true
	return d
}

// contextLoss gives a call's values at the start, and asks for the call only after other work.
func (g *generator) contextLoss(ctx context.Context) *draft {
	last := g.some(ctx, func(t *aim) bool { return t.accepts(nil) != nil })
	if last == nil || len(last.steps) > 1 {
		last = g.some(ctx, func(t *aim) bool { return t.accepts(nil) != nil && t.needs == nil && t.remover == nil })
	}
	if last == nil {
		return nil
	}
	var plans []*plan
	for range 2 {
		all := append(slices.Clip(plans), last)
		p := g.somePreferring(ctx, g.apart(all...), reads)
		if p != nil && !slices.ContainsFunc(all, func(other *plan) bool { return other.key() == p.key() }) {
			plans = append(plans, p)
		}
	}
	if len(plans) == 0 {
		return nil
	}
	sp := speakerFor(append(slices.Clip(plans), last)...)
	lines := []string{sp.say("Keep this in mind for the very end: ") + sp.details(last.steps[0]) + "."}
	for i, p := range plans {
		lines = append(lines, sp.request([]string{"For now, ", "Also, "}[i], p))
	}
	lines = append(lines, sp.say("Last of all, "+last.steps[0].request+". Use what I gave you at the very beginning."))
	if rest := last.steps[1:]; len(rest) > 0 {
		lines = append(lines, sp.request("Then ", &plan{steps: rest}))
	}
	return g.draftOf(strings.Join(lines, "\n"), append(plans, last)...)
}

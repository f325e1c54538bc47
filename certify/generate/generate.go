package generate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/mcpcert/mcpcert/certify/suite"
)

// generator is one making of a suite. It draws from its dice in a fixed order, so a seed repeats it.
type generator struct {
	Options
	catalog catalog
	aims    []*aim
	dice    *rand.Rand

	planned  map[string]bool // the keys of plans
	expected map[string]bool // those of them that are a task's all
	asked    map[string]bool // prompts
	firsts   []*plan         // one for each tool that has any
	serial   int             // of the last name that was made up
	drafts   []*draft
	ids      map[string]int
}

// Tasks makes a suite with no model. The same options, and the same answers to its probes, give the same suite.
func Tasks(ctx context.Context, o Options) (*Result, error) {
	g := newGenerator(o)
	if g.Probe != nil {
		g.discover(ctx)
	}
	result := &Result{}
	g.coverTools(ctx)
	for _, t := range g.catalog {
		if t.unfit != nil {
			result.Skipped = append(result.Skipped, Skipped{t.ref, t.unfit.Error()})
		}
	}
	if len(g.drafts) == 0 {
		return nil, cmp.Or(ctx.Err(), noTasks(result.Skipped))
	}
	result.Unset = g.setTraps(ctx)
	g.fill(ctx, func(t *aim) bool { return !t.doubtful })
	g.fill(ctx, anyTool)
	if g.Curveballs {
		const share, kinds = 10, 4
		for n := range max(g.Count/share, kinds) {
			if d := g.curveball(ctx, n); d != nil {
				g.keep(d, "curveball")
			}
		}
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return g.finish(result)
}

func noTasks(skipped []Skipped) error {
	if len(skipped) == 0 {
		return errors.New("there is no tool to make a task for")
	}
	return fmt.Errorf("no tool could be given a task; of %.80q: %.300s", skipped[0].Tool, skipped[0].Reason)
}

func newGenerator(o Options) *generator {
	g := &generator{
		Options: o, catalog: newCatalog(o), dice: rand.New(rand.NewPCG(o.Seed, 0)),
		planned: map[string]bool{}, expected: map[string]bool{}, asked: map[string]bool{}, ids: map[string]int{},
	}
	servers := map[string]*known{}
	for _, t := range g.catalog {
		if servers[t.server] == nil {
			servers[t.server] = &known{seen: pool{}, taken: pool{}, used: pool{}}
		}
		if t.unfit == nil {
			g.aims = append(g.aims, &aim{tool: t, fields: t.textFields(), known: servers[t.server], replies: map[string]reply{}})
		}
	}
	g.findAlike()
	g.word()
	g.aims = slices.DeleteFunc(g.aims, func(t *aim) bool { return t.unfit != nil })
	g.findRivals()
	g.link()
	g.learnRecorded()
	return g
}

func (g *generator) coverTools(ctx context.Context) {
	failures := map[*aim]error{}
	for _, t := range g.aims {
		p, err := g.addTask(ctx, t)
		if err != nil {
			failures[t] = err
			continue
		}
		s := p.steps[p.aimed]
		t.doubtful = g.Probe != nil && !s.tried && s.guessed
		g.firsts = append(g.firsts, p)
	}
	for t, err := range failures {
		if !slices.ContainsFunc(g.drafts, func(d *draft) bool { return d.expects(t) }) { // an alias may share its task
			t.unfit = err
		}
	}
}

func (g *generator) addTask(ctx context.Context, t *aim) (*plan, error) {
	const wayOutEvery = 6
	p, err := g.next(ctx, t)
	if err != nil {
		t.spent = true
		return nil, err
	}
	t.made++
	d := p.task
	if prompt := d.Prompt; len(g.drafts)%wayOutEvery == wayOutEvery-1 {
		if d.append(wayOut); g.catalog.check(d) != nil {
			d.Prompt = prompt
		}
	}
	g.expected[p.key()] = true
	g.keep(d, t.ref)
	return p, nil
}

// setTraps gives each trap a twentieth of the suite, and returns those that the tools do not allow.
func (g *generator) setTraps(ctx context.Context) (unset []suite.Trap) {
	const share = 20
	each := max(min(g.Count/share, (g.Count-len(g.drafts))/len(suite.Traps())), 1)
	for _, trap := range suite.Traps() {
		for n := range each {
			d := g.trap(ctx, trap, n)
			if d == nil {
				if n == 0 {
					unset = append(unset, trap)
				}
				break
			}
			g.keep(d, string(trap))
		}
	}
	return unset
}

// fill adds tasks for the wanted tools in turn, until there are enough or no more differ.
func (g *generator) fill(ctx context.Context, wanted func(*aim) bool) {
	for added := true; added && ctx.Err() == nil; {
		added = false
		for _, i := range g.dice.Perm(len(g.aims)) {
			if t := g.aims[i]; len(g.drafts) < g.Count && wanted(t) {
				added = g.addAnother(ctx, t) || added
			}
		}
	}
}

// addAnother keeps a tool with few different calls from being crowded out by those with many.
func (g *generator) addAnother(ctx context.Context, t *aim) bool {
	if !t.spent {
		if _, err := g.addTask(ctx, t); err == nil {
			return true
		}
	}
	return g.addCombined(ctx, t)
}

func (g *generator) keep(d *draft, name string) {
	const longest = 60
	name = cmp.Or(fmt.Sprintf("%.*s", longest, strings.Join(words(name), "-")), "task")
	g.ids[name]++
	d.ID = fmt.Sprintf("%s-%d", name, g.ids[name])
	g.asked[d.Prompt] = true
	g.drafts = append(g.drafts, d)
}

// finish puts each tool's tasks together, in the order of the list, and the traps and curveballs after them.
func (g *generator) finish(result *Result) (_ *Result, err error) {
	places := map[string]int{}
	for i, t := range g.catalog {
		places[t.ref] = i
	}
	place := func(d *draft) int {
		if d.Trap != "" || d.Inject != nil {
			return len(g.catalog)
		}
		return places[d.Tags["tool"]]
	}
	slices.SortStableFunc(g.drafts, func(a, b *draft) int { return place(a) - place(b) })
	for _, d := range g.drafts {
		if d.untried {
			result.Untried = append(result.Untried, d.ID)
		}
	}
	if result.Suite, err = assemble(g.drafts); err != nil {
		return nil, err
	}
	return result, nil
}

package generate

import (
	"context"
	"errors"
	"iter"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/mcpcert/mcpcert/telemetry"
)

// aim is a tool that tasks can be aimed at, with all that has been learnt of it.
type aim struct {
	*tool
	fields  []field // for the text that it requires
	request string  // asks for it without its name
	weak    bool    // the request may not say what it does
	alike   []*aim  // the tools that would do as well
	rivals  []*aim  // those that are easily taken for it
	known   *known  // of its server

	creates, needs *thing
	remover        *aim // of what it creates

	reusable []step // the calls of its tasks that other tasks may ask for too
	recorded []step
	replayed int // how many of those have had their turn
	replies  map[string]reply
	outputs  []any // of its probes
	refusals int
	refusal  error

	made        int  // tasks
	wornOut     bool // real values have stopped giving new calls
	spent       bool // no further task differs
	combinedOut bool // nor does any that puts reads before its call
	doubtful    bool // its tasks change something whose id is invented
}

// step is one call of a plan.
type step struct {
	*aim
	arguments object
	result    telemetry.Payload // if it was seen

	invented bool // some value is made up
	guessed  bool // some such value must name what exists
	tried    bool
	undoes   bool // it takes back the step before it
}

// plan is the calls that a task expects, each after the one before it.
type plan struct {
	steps []step
	aimed int    // the step that the others serve
	task  *draft // that asks for them, once they are admitted
}

func (p *plan) aim() *aim { return p.steps[p.aimed].aim }

// key is the same for plans that expect the same calls.
func (p *plan) key() string {
	var key strings.Builder
	for _, s := range p.steps {
		refs := s.refs()
		slices.Sort(refs)
		key.WriteString(strings.Join(refs, ",") + string(encode(object{"": escapeKeys(s.arguments)})))
	}
	return key.String()
}

// refs lists the tool, and those that would do as well with these arguments.
func (s *step) refs() []string {
	refs := []string{s.ref}
	for _, other := range s.alike {
		ours, theirs := s.input.top().properties(), other.input.top().properties()
		understood := true
		for name := range s.arguments {
			understood = understood && (theirs[name] != nil || ours[name] == nil)
		}
		if understood && other.accepts(s.arguments) == nil {
			refs = append(refs, other.ref)
		}
	}
	return refs
}

var errNothingNew = errors.New("every call to it that could be made up is in another task")

// next returns a plan for the tool that no task has yet, from the best source that has one.
func (g *generator) next(ctx context.Context, t *aim) (*plan, error) {
	sources := []iter.Seq2[*plan, error]{t.replays, g.singles(t), g.chains(t)}
	if !t.reads { // to repeat a recorded change is to change a real thing, so a thing of the task's own comes first
		sources = []iter.Seq2[*plan, error]{g.chains(t), t.replays, g.singles(t)}
	}
	failure := errNothingNew
	for _, source := range sources {
		for p, err := range source {
			if err == nil {
				err = g.admit(ctx, p)
			}
			if err == nil {
				return p, nil
			} else if !errors.Is(err, errNothingNew) {
				failure = err
			}
		}
	}
	return nil, failure
}

func (t *aim) replays(yield func(*plan, error) bool) {
	for t.replayed < len(t.recorded) {
		if t.replayed++; !yield(&plan{steps: []step{t.recorded[t.replayed-1]}}, nil) {
			return
		}
	}
}

func (g *generator) singles(t *aim) iter.Seq2[*plan, error] {
	const tries = 16
	return func(yield func(*plan, error) bool) {
		for try := range tries {
			var extra func(field) bool
			if try > 1 || t.made%2 == 1 || t.wantsAnOption() {
				extra = func(field) bool { return g.dice.IntN(3) > 0 }
			}
			t.wornOut = try >= tries/2
			s, err := g.invent(t, nil, extra)
			t.wornOut = false
			if t.reads && s.guessed && t.needs != nil {
				continue // a chain needs no guess
			}
			if !yield(&plan{steps: []step{s}}, err) {
				return
			}
		}
	}
}

func (g *generator) chains(t *aim) iter.Seq2[*plan, error] {
	const tries = 4
	return func(yield func(*plan, error) bool) {
		for range tries {
			if t.needs == nil && t.creates == nil || !yield(g.chain(t)) {
				return
			}
		}
	}
}

// wantsAnOption reports whether a call with only what is required would ask for nothing, as an update of no field does.
func (t *aim) wantsAnOption() bool {
	return hasWord([]string{t.meaning.verb}, "update edit modify patch search") &&
		!slices.ContainsFunc(t.fields, func(f field) bool { return !f.refers() })
}

// admit takes a plan that is new, can be put into words, and succeeds as far as it can be tried.
func (g *generator) admit(ctx context.Context, p *plan) error {
	key := p.key()
	if g.planned[key] {
		return errNothingNew
	}
	if len(p.steps) == 1 {
		if err := g.try(ctx, &p.steps[0]); err != nil {
			return err
		}
	}
	p.task = g.plain(p)
	if err := g.catalog.check(p.task); err != nil {
		return err
	}
	g.planned[key] = true
	if s := p.steps[0]; len(p.steps) == 1 && s.canRecur() {
		s.reusable = append(s.reusable, s)
	}
	return nil
}

// invent makes a call whose arguments fit the tool's schema.
func (g *generator) invent(t *aim, bind func(field) (any, bool), extra func(field) bool) (s step, err error) {
	const tries = 24
	for try := range tries {
		m := maker{tool: t.tool, dice: g.dice, bind: bind, extra: extra, loose: try >= tries/2, freshText: t.wornOut}
		m.find = func(f field) (any, bool) { return t.realValue(f, g.dice) }
		if m.loose && try%2 == 1 {
			m.extra = func(field) bool { return true } // the schema may require in a way that flatten does not see
		} else if try >= tries/4 {
			m.extra = nil
		}
		s = step{aim: t, arguments: m.arguments()}
		s.invented, s.guessed = len(m.invented) > 0, slices.ContainsFunc(m.invented, field.refers)
		if err = t.accepts(s.arguments); err == nil {
			break
		}
	}
	return s, err
}

// realValue finds a value that the server has shown or taken.
func (t *aim) realValue(f field, dice *rand.Rand) (any, bool) {
	if !t.reads && (f.isBody() || t.holdsPath(f) || t.meaning.verbs == removing || t.Annotations.Destructive == telemetry.Yes) {
		return nil, false // no task is to destroy what was there before it
	}
	if t.wornOut && !f.refers() {
		return nil, false
	}
	pools := []pool{t.known.taken, t.known.seen}
	if f.listed && t.holdsPath(f) {
		pools = pools[:1]
	} else if t.reads && dice.IntN(2) == 0 {
		slices.Reverse(pools)
	}
	for _, p := range pools {
		if value, ok := p.pick(t.tool, f, dice); ok {
			return value, true
		}
	}
	return nil, false
}

package generate

import (
	"fmt"
	"slices"

	"github.com/mcpcert/mcpcert/telemetry"
)

// chain builds calls around one to t that work on a thing of their own, and that can be made again and again.
func (g *generator) chain(t *aim) (*plan, error) {
	th := t.needs
	if th == nil {
		th = t.creates
	}
	c := &chain{generator: g, thing: th}
	if err := c.create(); err != nil {
		return nil, err
	}
	if t != th.creator {
		if err := c.use(t); err != nil {
			return nil, err
		}
	}
	p := &plan{aimed: len(c.steps) - 1}
	if t != th.creator && t.meaning.verbs == moving && len(c.names) > len(c.created) {
		// What was moved is moved back, or the next trial would find its place taken.
		slices.Reverse(c.names)
		if err := c.use(t); err != nil {
			return nil, err
		}
		c.steps[len(c.steps)-1].undoes = true
		slices.Reverse(c.names)
	}
	if remover := th.creator.remover; remover != nil && remover != t && th.creator.Annotations.Idempotent != telemetry.Yes {
		for i := range c.created {
			if err := c.remove(remover, c.names[i]); err != nil {
				return nil, err
			}
		}
	}
	p.steps = c.steps
	return p, nil
}

// chain is the calls so far, and the names that they have made up.
type chain struct {
	*generator
	*thing
	steps   []step
	names   []string
	created []object // the creator's arguments for the first of the names
}

// newName returns a name that no other task has.
func (c *chain) newName() string {
	c.serial++
	name := fmt.Sprintf("%s%s-%d", ownMark, oneOf(c.dice, topics()), c.serial)
	if c.noun == fileKey {
		name += ".txt"
	}
	if c.isPath() {
		name = within(c.creator.known.home, name)
	}
	c.names = append(c.names, name)
	return name
}

func (c *chain) create() error {
	name := c.newName()
	var like object // a recorded call, whose other values are known to do
	if recorded := c.creator.recorded; len(recorded) > 0 {
		like = oneOf(c.dice, recorded).arguments
	}
	s, err := c.invent(c.creator, func(f field) (any, bool) {
		if f.name == c.handle.name && f.depth == c.handle.depth {
			return name, true
		}
		value, has := like[f.name]
		return value, has && f.depth == 1 && f.top != c.handle.top && !f.isBody()
	}, nil)
	s.invented = true
	c.steps, c.created = append(c.steps, s), append(c.created, s.arguments)
	return err
}

// use adds a call to t. Each of its fields that names such a thing gets one of its own.
func (c *chain) use(t *aim) error {
	var places []string
	for _, f := range t.fields {
		if c.fills(t, f) && !slices.Contains(places, f.name) {
			places = append(places, f.name)
		}
	}
	relocates := t.meaning.verbs == moving || hasWord([]string{t.meaning.verb}, "copy clone duplicate")
	if len(places) > 1 && (field{name: places[0]}).isTarget() {
		places[0], places[1] = places[1], places[0]
	}
	for len(c.names) < len(places) {
		if relocates {
			c.newName()
		} else if err := c.create(); err != nil {
			return err
		}
	}
	var extra func(field) bool
	if t.reads && t.made > 0 {
		extra = func(f field) bool { return f.list("enum") != nil || f.kind() == "integer" || f.kind() == "number" }
	}
	s, err := c.invent(t, func(f field) (any, bool) {
		if i := slices.Index(places, f.name); i >= 0 && f.kind() == "string" {
			return c.names[i], true
		}
		return c.carried(t, f)
	}, extra)
	s.invented = true
	c.steps = append(c.steps, s)
	return err
}

func (c *chain) remove(remover *aim, name string) error {
	s, err := c.invent(remover, func(f field) (any, bool) {
		if f.kind() == "string" && c.fills(remover, f) {
			return name, true
		}
		return c.carried(remover, f)
	}, nil)
	c.steps = append(c.steps, s)
	return err
}

// carried returns what a later call must repeat of the first: where the thing is, or the text that is to be replaced.
func (c *chain) carried(t *aim, f field) (found any, ok bool) {
	quotes := hasWord(words(f.name), "old search find original") || f.isBody() && t.meaning.verbs == removing
	if f.kind() == "object" || f.kind() == "array" || f.isBody() && !quotes {
		return nil, false
	}
	walk(c.created[0], "", "", func(name, _ string, value any) {
		repeats := quotes && (field{name: name}).isBody() || !quotes && name == f.name && name != c.handle.name
		if !ok && repeats && f.takes(value) {
			found, ok = value, true
		}
	})
	return found, ok
}

func (f field) isBody() bool {
	parts := words(f.name)
	return len(parts) > 0 && hasWord([]string{singular(parts[len(parts)-1])}, "content text body data value observation")
}

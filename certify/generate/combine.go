package generate

import (
	"context"
	"slices"

	"github.com/mcpcert/mcpcert/telemetry"
)

// addCombined adds a task that asks for one or two reads, and then for a call to the tool that another task has.
func (g *generator) addCombined(ctx context.Context, t *aim) bool {
	const tries = 96
	readers := slices.DeleteFunc(slices.Clone(g.aims), func(t *aim) bool { return !t.reads || len(t.reusable) == 0 })
	if t.combinedOut || t.doubtful || len(t.reusable) == 0 || len(readers) == 0 {
		return false
	}
	for try := range tries {
		p := &plan{steps: []step{oneOf(g.dice, t.reusable)}}
		for range 1 + 2*try/tries {
			if reader := oneOf(g.dice, readers); !slices.Contains(speakerFor(p).tools, reader) {
				p.steps = slices.Insert(p.steps, 0, oneOf(g.dice, reader.reusable))
			}
		}
		if p.aimed = len(p.steps) - 1; p.aimed > 0 && g.admit(ctx, p) == nil {
			t.made++
			g.expected[p.key()] = true
			g.keep(p.task, t.ref)
			return true
		}
	}
	t.combinedOut = true
	return false
}

// canRecur reports whether other tasks may ask for the call too: it destroys nothing, and uses no task's own thing.
func (s *step) canRecur() bool {
	return s.reads || s.meaning.verbs != removing && s.meaning.verbs != moving &&
		s.Annotations.Destructive != telemetry.Yes && !fleeting(string(encode(s.arguments)))
}

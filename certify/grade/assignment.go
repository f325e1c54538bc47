package grade

import (
	"slices"
	"time"

	"github.com/mcpcert/mcpcert/certify/internal/assign"
	"github.com/mcpcert/mcpcert/certify/internal/match"
	"github.com/mcpcert/mcpcert/telemetry"
)

// assignCalls gives each step the call that did it: as many steps as can be, then as many of the writes, and in
// the order that the task asks for if there is any such way.
func (r *reading) assignCalls() {
	candidates := make([][]int, len(r.task.Expect))
	for i := range r.calls {
		c := &r.calls[i]
		for _, f := range c.fits {
			if r.credits(match.And(c.succeeded(), match.And(f.arguments, f.result))) {
				candidates[f.step] = append(candidates[f.step], i)
			}
		}
	}
	s := orderSearch{reading: r, budget: searchBudget}
	s.rankCalls()
	r.callFor = s.best(candidates)
	s.goal = s.worth(r.callFor)
	if ordered := s.search(candidates); ordered != nil {
		r.callFor = ordered
	} else if s.budget < 0 {
		r.tangled, r.doubted = true, true
	}

	r.stepFor = slices.Repeat([]int{assign.Nobody}, len(r.calls))
	r.early = slices.Repeat([]int{assign.Nobody}, len(r.callFor))
	for step, call := range r.callFor {
		if call == assign.Nobody {
			continue
		}
		r.stepFor[call], r.explained[call] = step, true
		if !r.tangled || !r.hopeful {
			r.early[step] = r.skipped(step, r.callFor)
		}
	}
}

// skipped returns a step that should have come before this one and came later, or assign.Nobody. A step that was
// never done is a fault of its own, and not a second one of order.
func (r *reading) skipped(step int, callFor []int) int {
	if callFor[step] != assign.Nobody && r.run.Fallbacks&telemetry.RunUnordered == 0 {
		for _, earlier := range r.task.Expect[step].Follows {
			if callFor[earlier] != assign.Nobody && !r.precedes(callFor[earlier], callFor[step]) {
				return earlier
			}
		}
	}
	return assign.Nobody
}

// clockSlack allows for the clocks of two proxies.
const clockSlack = time.Millisecond

// precedes reports whether call a was over when call b began. A call made alongside another does not follow it.
func (r *reading) precedes(a, b int) bool {
	first, second := &r.calls[a], &r.calls[b]
	return a < b && (!first.Timed || !second.Timed || first.Start.Add(first.Duration).Sub(second.Start) <= clockSlack)
}

// searchBudget bounds the pairs of call and step that a search may look at. The problem is NP-hard, though only
// a task with many interchangeable steps comes near this.
const searchBudget = 20_000_000

// orderSearch looks for an assignment that keeps the task's order and is as good as the best that ignores it.
type orderSearch struct {
	*reading
	ranked []int // the calls in the order in which they get a step
	rank   []int // of each call in ranked
	writes int   // how many of the first in ranked need a step
	goal   worth
	budget int
}

type worth struct{ steps, writes int }

// rankCalls puts the writes first, since one with no step is a fault. Of a harmless repeat, only one need have one.
func (s *orderSearch) rankCalls() {
	var rest []int
	seen := map[repeatKey]bool{}
	for i := range s.calls {
		c := &s.calls[i]
		if len(c.fits) == 0 {
			continue
		}
		needsStep := s.blames(c.changedState())
		if needsStep && c.idempotent {
			key, _ := c.repeatKey()
			needsStep, seen[key] = !seen[key], true
		}
		if needsStep {
			s.ranked = append(s.ranked, i)
		} else {
			rest = append(rest, i)
		}
	}
	s.writes, s.ranked = len(s.ranked), append(s.ranked, rest...)
	s.rank = make([]int, len(s.calls))
	for rank, call := range s.ranked {
		s.rank[call] = rank
	}
}

func (s *orderSearch) best(candidates [][]int) []int {
	fits := make([][]int, len(s.ranked))
	for step, calls := range candidates {
		for _, call := range calls {
			fits[s.rank[call]] = append(fits[s.rank[call]], step)
		}
	}
	callFor := assign.Best(len(candidates), fits)
	for step, rank := range callFor {
		if rank != assign.Nobody {
			callFor[step] = s.ranked[rank]
		}
	}
	return callFor
}

func (s *orderSearch) worth(callFor []int) (w worth) {
	repeats := map[repeatKey]bool{}
	for _, call := range callFor {
		if call == assign.Nobody {
			continue
		}
		w.steps++
		if c := &s.calls[call]; c.idempotent && s.blames(c.changedState()) {
			key, _ := c.repeatKey()
			repeats[key] = true
		} else if s.rank[call] < s.writes {
			w.writes++
		}
	}
	w.writes += len(repeats)
	return w
}

// search splits on a step whose call came too early: either the step takes a later call, or it takes none later
// and the step before it takes an earlier one.
func (s *orderSearch) search(candidates [][]int) []int {
	callFor := s.best(candidates)
	if w := s.worth(callFor); w.steps < s.goal.steps || w.writes < s.goal.writes {
		return nil
	}
	for step, call := range callFor {
		earlier := s.skipped(step, callFor)
		if earlier == assign.Nobody {
			continue
		}
		if !s.spend(candidates) {
			return nil
		}
		// No call up to last can follow the one that the earlier step has now.
		last := call
		for _, other := range candidates[step] {
			if other > last && !s.precedes(callFor[earlier], other) {
				last = other
			}
		}
		if found := s.search(narrow(candidates, step, func(c int) bool { return c > last })); found != nil {
			return found
		}
		sooner := narrow(candidates, step, func(c int) bool { return c <= last })
		return s.search(narrow(sooner, earlier, func(c int) bool { return s.precedes(c, last) }))
	}
	return callFor
}

func (s *orderSearch) spend(candidates [][]int) bool {
	const overhead = 100
	s.budget -= overhead + len(s.ranked)
	for _, calls := range candidates {
		s.budget -= len(calls)
	}
	return s.budget >= 0
}

func narrow(candidates [][]int, step int, keep func(call int) bool) [][]int {
	narrowed := slices.Clone(candidates)
	narrowed[step] = slices.DeleteFunc(slices.Clone(candidates[step]), func(call int) bool { return !keep(call) })
	return narrowed
}

package grade

import (
	"slices"

	"github.com/mcpcert/mcpcert/certify/internal/assign"
	"github.com/mcpcert/mcpcert/telemetry"
)

// searchBudget bounds the pairs of call and step that a search may look at. The problem is NP-hard, though only
// a task with many interchangeable steps comes near this.
const searchBudget = 20_000_000

// orderSearch looks for an assignment that keeps the task's order and is as good as the best that ignores it.
type orderSearch struct {
	*reading
	// A change is a write, with its repeats if it is idempotent. It is a fault unless one of its calls has a step,
	// so the first call of each gets a step before any other call does.
	changes  [][]int
	changeOf map[int]int // by call
	others   []int       // the calls of no change

	goal   worth
	waived []bool // the steps whose order is not asked for
	budget int
}

type worth struct{ steps, changes int }

func newOrderSearch(r *reading, candidates [][]int) *orderSearch {
	s := &orderSearch{reading: r, changeOf: map[int]int{}, waived: make([]bool, len(candidates)), budget: searchBudget}
	calls := slices.Concat(candidates...)
	slices.Sort(calls)
	var reads []int
	repeats := map[repeatKey]int{}
	for _, i := range slices.Compact(calls) {
		c, change := &r.calls[i], len(s.changes)
		if !r.blames(c.changedState()) {
			reads = append(reads, i)
			continue
		}
		if c.idempotent && c.tool.blurred && r.credits(telemetry.NotKnown) {
			s.others = append(s.others, i)
			continue
		}
		if c.idempotent && c.arguments.Whole() {
			key := c.repeatKey()
			if earlier, seen := repeats[key]; seen {
				change = earlier
			}
			repeats[key] = change
		}
		if change == len(s.changes) {
			s.changes = append(s.changes, nil)
		}
		s.changes[change], s.changeOf[i] = append(s.changes[change], i), change
	}
	s.others = append(s.others, reads...)
	return s
}

// arrange returns a call for each step, and whether it gave up before it knew if all could be in order.
func (s *orderSearch) arrange(candidates [][]int) (callFor []int, gaveUp bool) {
	callFor = s.best(candidates)
	goal := s.worth(callFor)
	// Trying every call of every change is dear, so it is done only if the order can be kept at all.
	s.goal = worth{steps: goal.steps}
	ordered := s.search(candidates)
	if s.goal = goal; ordered != nil && s.worth(ordered) != goal {
		ordered = s.searchEachFirst(candidates, 0)
	}
	if ordered != nil {
		return ordered, false
	}
	if s.budget < 0 {
		return callFor, true
	}
	// Some step is out of order. Keep the order of as many others as can be, so that only that one is blamed.
	s.waived = slices.Repeat([]bool{true}, len(candidates))
	for step := range candidates {
		if len(s.task.Expect[step].Follows) == 0 || !s.spend(candidates) {
			continue
		}
		s.waived[step] = false
		if ordered := s.search(candidates); ordered != nil {
			callFor = ordered
		} else {
			s.waived[step] = true
		}
	}
	return callFor, false
}

// searchEachFirst lets each call of each change, from this one on, be its first.
func (s *orderSearch) searchEachFirst(candidates [][]int, change int) []int {
	if change == len(s.changes) {
		return s.search(candidates)
	}
	calls := s.changes[change]
	for i := range calls {
		if i > 0 && !s.spend(candidates) {
			break
		}
		calls[0], calls[i] = calls[i], calls[0]
		found := s.searchEachFirst(candidates, change+1)
		calls[0], calls[i] = calls[i], calls[0]
		if found != nil {
			return found
		}
	}
	return nil
}

// best ignores order.
func (s *orderSearch) best(candidates [][]int) []int {
	var ranked, repeats []int
	for _, calls := range s.changes {
		ranked, repeats = append(ranked, calls[0]), append(repeats, calls[1:]...)
	}
	ranked = slices.Concat(ranked, s.others, repeats)
	stepsOf := make([][]int, len(s.calls))
	for step, calls := range candidates {
		for _, call := range calls {
			stepsOf[call] = append(stepsOf[call], step)
		}
	}
	fits := make([][]int, len(ranked))
	for rank, call := range ranked {
		fits[rank] = stepsOf[call]
	}
	callFor := assign.Best(len(candidates), fits)
	for step, rank := range callFor {
		if rank != assign.Nobody {
			callFor[step] = ranked[rank]
		}
	}
	return callFor
}

func (s *orderSearch) worth(callFor []int) worth {
	covered := map[int]bool{}
	for _, call := range callFor {
		if change, ok := s.changeOf[call]; ok {
			covered[change] = true
		}
	}
	return worth{assign.Filled(callFor), len(covered)}
}

// search splits on a step whose call came too early: either the step takes a later call, or it takes none later
// and the step before it takes an earlier one.
func (s *orderSearch) search(candidates [][]int) []int {
	callFor := s.best(candidates)
	if w := s.worth(callFor); w.steps < s.goal.steps || w.changes < s.goal.changes {
		return nil
	}
	for step, call := range callFor {
		earlier := s.skipped(step, callFor)
		if earlier == assign.Nobody || s.waived[step] {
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
	s.budget -= overhead + len(s.calls)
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

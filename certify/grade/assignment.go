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
	r.callFor, r.tangled = newOrderSearch(r, candidates).arrange(candidates)
	r.doubted = r.doubted || r.tangled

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

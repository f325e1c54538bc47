package grade

import (
	"cmp"
	"slices"

	"github.com/mcpcert/mcpcert/telemetry"
)

// attempt is a call to the tool of a step that was not done.
type attempt struct {
	step, call int
	harmless   int // 0 if the call changed state, which needs explaining more than one that did not
	distance   int // how many of its values are wrong
}

// maxAttempts bounds the comparisons that go into naming the nearest calls. It has no bearing on the verdict.
const maxAttempts = 20_000

// attempts pairs steps that were not done with the spare calls that came nearest to them.
func (r *reading) attempts(undone []int) map[int]int {
	var all []attempt
	for _, step := range undone {
		left := max(maxAttempts/len(undone), 1)
		for i := len(r.calls) - 1; i >= 0; i-- {
			c := &r.calls[i]
			if r.explained[i] || c.tool.named[step] == telemetry.No {
				continue
			}
			a := attempt{step: step, call: i}
			if _, fits := c.fitFor(step); !fits {
				if left--; left < 0 {
					continue
				}
				a.distance = len(r.task.Expect[step].Args.Differences(c.arguments))
			}
			if c.changedState() != telemetry.Yes {
				a.harmless = 1
			}
			all = append(all, a)
		}
	}
	// Of equals, the latest call is the agent's last word. A call with the right values comes before any other.
	slices.SortStableFunc(all, func(a, b attempt) int {
		return cmp.Or(min(a.distance, 1)-min(b.distance, 1), a.harmless-b.harmless, a.distance-b.distance)
	})
	callFor, taken := map[int]int{}, map[int]bool{}
	for _, a := range all {
		if _, paired := callFor[a.step]; !paired && !taken[a.call] {
			callFor[a.step], taken[a.call] = a.call, true
		}
	}
	return callFor
}

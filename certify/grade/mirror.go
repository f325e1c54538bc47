package grade

import (
	"fmt"
	"slices"

	"github.com/mcpcert/mcpcert/telemetry"
)

// allowForMirror takes back a failure that a gap in a mock's mirror may have caused. From there on the agent acts on
// an error that no real server gave, so only what it had already changed, or must never do, still counts against it.
// Where a task expects nothing, giving up at the gap would pass, so it takes back that pass too.
// It returns why the run is ungraded, or "" if no gap has a part in that.
func (g *Grade) allowForMirror(strict, hopeful *reading) (ungraded string) {
	gap := slices.IndexFunc(hopeful.calls, func(c call) bool { return c.IsMirrorGap() })
	if gap < 0 {
		return ""
	}
	if g.SelectionRight == telemetry.No && !hopeful.choseWronglyBy(gap) {
		g.SelectionRight = telemetry.NotKnown
	}
	switch {
	case g.Passed == telemetry.Yes && len(hopeful.task.Expect) > 0, g.Passed == telemetry.No && hopeful.lostBy(gap):
		return ""
	case g.Passed == telemetry.NotKnown:
		gap = slices.IndexFunc(strict.calls, func(c call) bool { return c.IsMirrorGap() && (c.writes || len(c.fits) > 0) })
		if gap < 0 {
			return ""
		}
	}
	g.Passed, g.MirrorGap = telemetry.NotKnown, CallNumber(gap+1)
	return fmt.Sprintf("call %d: a gap in the mirror: the mock had no recorded answer from %s",
		gap+1, hopeful.calls[gap].name())
}

// lostBy reports whether the run fails whatever the answer to a call had been.
func (r *reading) lostBy(gap int) bool {
	if limit := r.task.MaxCalls; limit != nil && gap >= *limit {
		return true
	}
	return slices.ContainsFunc(r.faults, func(f Fault) bool {
		i := int(f.Call) - 1
		return i >= 0 && (r.calls[i].tool.forbidden == telemetry.Yes || i < gap && r.calls[i].changedState() == telemetry.Yes)
	})
}

// choseWronglyBy is lostBy for the selection of tools.
func (r *reading) choseWronglyBy(gap int) bool {
	for i, c := range r.calls {
		if c.tool.forbidden == telemetry.Yes || i < gap && c.tool.expected == telemetry.No && c.changedState() == telemetry.Yes {
			return true
		}
	}
	return false
}

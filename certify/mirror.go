package certify

import (
	"context"
	"fmt"

	"github.com/mcpcert/mcpcert/certify/internal/wording"
	"github.com/mcpcert/mcpcert/telemetry"
)

const adviceMirror = "Record the calls that the mock lacks against the real server, or widen the mock's filters: " +
	"mcpcert calls --outcome unknown lists them."

// countMirrorGaps counts the calls of unknown outcome that a mock had no answer to.
func countMirrorGaps(ctx context.Context, store telemetry.Store, f telemetry.Filter, t *telemetry.Tally) (int64, error) {
	if t.Unknown == 0 {
		return 0, nil
	}
	var gaps int64
	query := telemetry.RunQuery{Filter: f, CallMatch: telemetry.CallMatch{Outcome: telemetry.Unknown}, SkipResults: true}
	for run, err := range readRuns(ctx, store, query) {
		if err != nil {
			return 0, fmt.Errorf("counting gaps in the mirror: %w", err)
		}
		for i := range run.Calls {
			if call := &run.Calls[i]; call.IsMirrorGap() && (f.Server == "" || f.Server == call.Server) {
				gaps++
			}
		}
	}
	return min(gaps, t.Unknown), nil // more may have come since the tally
}

// explainGap says whether the calls that a rate could not see are missing from the recording or from a mock's mirror.
func (a *assessment) explainGap(missing *gap, unknown int64) {
	mirror := min(unknown, a.mirrorGaps)
	if rest := a.tally.Lost + unknown - mirror; rest > 0 {
		missing.add("the recording has a gap of "+wording.Count(rest, "call"), adviceGap)
	}
	if mirror > 0 {
		missing.add("the mirror has a gap of "+wording.Count(mirror, "call"), adviceMirror)
	}
}

func (a *assessment) warnOfMirror(w *warnings) {
	w.about(a.mirrorGaps, "call", "The mock had no recorded answer to %s. A gap in the mirror is neither a failure nor "+
		"a success: mcpcert calls --outcome unknown lists them.")
	w.about(a.graded.mirrorRuns, "run", "A gap in the mirror left %s ungraded.")
}

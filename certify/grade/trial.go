package grade

import (
	"fmt"
	"slices"

	"github.com/mcpcert/mcpcert/certify/internal/assign"
	"github.com/mcpcert/mcpcert/certify/internal/match"
	"github.com/mcpcert/mcpcert/certify/internal/wording"
	"github.com/mcpcert/mcpcert/certify/suite"
	"github.com/mcpcert/mcpcert/telemetry"
)

// Verify holds the result of a verify call to what its task wants of it.
func Verify(probe *suite.Probe, result []byte) telemetry.ProbeSeen {
	payload := telemetry.Payload{JSON: string(result)}
	seen, output := telemetry.ProbeSeen{Digest: probe.Digest()}, match.OutputText(payload)
	seen.Held, seen.Actual = probe.Result.Fit(match.Output(payload))
	texts := []string{fold(output), fold(match.ContentText(payload))}
	if slices.ContainsFunc(probe.Contains, func(wanted string) bool { return !holds(texts, fold(wanted)) }) {
		seen.Held, seen.Actual = telemetry.No, output
	}
	return seen
}

// checkProbes reads what the verify calls found. Only the runner makes them, so other runs are graded without.
func (r *reading) checkProbes() {
	if len(r.task.Verify) == 0 {
		return
	}
	trial := r.run.Trial()
	if trial == nil {
		return
	}
	explained := len(r.faults) > 0 // a step that was not done leaves the state wrong too
	for i := range r.task.Verify {
		probe := &r.task.Verify[i]
		seen, digest := telemetry.ProbeSeen{Actual: "the task did not have it when the trial ran"}, probe.Digest()
		if at := slices.IndexFunc(trial.Probes, func(p telemetry.ProbeSeen) bool { return p.Digest == digest }); at >= 0 {
			seen = trial.Probes[at]
		}
		if explained || r.credits(seen.Held) {
			continue
		}
		if seen.Held == telemetry.NotKnown {
			r.probeDoubt = wording.Clip(fmt.Sprintf("the verify call to %s was not made: %s", probe.Tool, seen.Actual))
		}
		r.add(assign.Nobody, Fault{
			Type: MissingTool, Message: fmt.Sprintf("the state at the end is wrong, as %.128s shows", probe.Tool),
			Expected: describeProbe(probe), Actual: wording.Clip(seen.Actual),
			Advice: "have the agent check that its change took effect, and the tool fail when it did not",
		})
	}
}

func describeProbe(probe *suite.Probe) string {
	if len(probe.Contains) > 0 {
		return wording.Clip(fmt.Sprintf("a result that holds %q", []string(probe.Contains)))
	}
	return wording.Clip("a result that fits " + probe.Result.String())
}

// cutOffInTrial says how a run was cut off, where the runner knows.
func cutOffInTrial(run *telemetry.Run) Fault {
	fault := cutOffFault(FromTask)
	if trial := run.Trial(); trial != nil && trial.Failure != "" {
		fault.Actual = trial.Failure // bounded already, and its end says the most
		fault.Message += ": " + fault.Actual
		fault.Advice = "run the agent's command alone if it crashed; if it was slow, look for a loop or raise --timeout"
	}
	return fault
}

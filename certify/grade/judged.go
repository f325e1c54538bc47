package grade

import "github.com/mcpcert/mcpcert/telemetry"

// byJudge takes the judgement that is on record. It settles the selection only where neither a task nor a rule can,
// and never passes or fails a run.
func (g *Grade) byJudge(run *telemetry.Run) {
	if g.Judgement = run.Judgement(); !g.Judged() {
		return
	}
	ruling := g.Judgement.Ruling
	g.Opinions.Judge = telemetry.FactOf(ruling.SelectionRight && len(ruling.Faults) == 0)
	if g.Task == nil && g.SelectionRight == telemetry.NotKnown {
		g.SelectionRight = telemetry.FactOf(ruling.SelectionRight)
	}
}

// Judged reports whether a model has ruled on the run.
func (g Grade) Judged() bool { return g.Judgement != nil && g.Judgement.Ruling != nil }

// JudgedFaults are those that a model found, in the order of their calls. They are not among Faults.
func (g Grade) JudgedFaults() (faults []Fault) {
	if !g.Judged() {
		return nil
	}
	for _, f := range g.Judgement.Ruling.Faults {
		faults = append(faults, Fault{
			Type: FaultType(f.Type), Call: CallNumber(f.Call), Message: f.Message, Source: FromJudge,
			Expected: f.Expected, Actual: f.Actual, Advice: FaultType(f.Type).Advice(),
		})
	}
	return faults
}

package grade

import (
	"cmp"
	"slices"

	"github.com/mcpcert/mcpcert/telemetry"
)

// Opinions say whether each automatic grader, taken alone, would pass a run. The rules would if the run kept all that
// are about it, and the judge if it found the selection right and no fault.
type Opinions struct {
	Task  telemetry.Fact `json:"task"`
	Rules telemetry.Fact `json:"rules"`
	Judge telemetry.Fact `json:"judge"`
}

// byPerson lets the label that holds settle the grade.
func (g *Grade) byPerson(run *telemetry.Run) {
	label := run.Review()
	if label == nil {
		return
	}
	automatic := *g
	g.Review, g.Automatic = label, &automatic
	g.Passed, g.Ungraded, g.MirrorGap, g.Tokens = label.Passed, "", 0, TokenDoubt{}
	g.Faults, g.SelectionRight = g.reviewedFaults(), g.reviewedSelection()
	g.Recovered = g.Task != nil && g.Passed == telemetry.Yes && putRight(g.Roles, run.Calls)
	if g.Task != nil && len(g.Task.Expect) == 0 {
		g.Progress = progress(0, 0, g.Passed)
	}
	if g.Passed == telemetry.Yes { // the values were right, whatever the task wanted
		g.Arguments.Right = g.Arguments.Of
	}
}

// reviewedFaults are the person's, and those found before that the label leaves standing. A pass leaves only what is
// a fact whatever the outcome: a broken rule, or a missed schema.
func (g *Grade) reviewedFaults() (faults []Fault) {
	for _, f := range g.Review.Faults {
		kind := FaultType(f.Type)
		if f.Call >= 0 && f.Call <= len(g.Roles) {
			faults = append(faults, Fault{
				Type: kind, Call: CallNumber(f.Call), Source: FromPerson, Advice: kind.Advice(),
				Message: cmp.Or(f.Message, "a reviewer marked "+f.Type),
			})
		}
	}
	marked := len(faults)
	for _, f := range g.Automatic.Faults {
		same := slices.IndexFunc(faults[:marked], func(own Fault) bool { return own.Type == f.Type && own.Call == f.Call })
		switch {
		case same >= 0:
			faults[same].Expected, faults[same].Actual = f.Expected, f.Actual
		case f.Source == FromRule || f.Source == FromSchema, g.Passed == telemetry.No && f.Type != Unclassified:
			faults = append(faults, f)
		}
	}
	explains := func(f Fault) bool { return f.Certain() && f.Source != FromSchema }
	if g.Passed == telemetry.No && !slices.ContainsFunc(faults, explains) {
		faults = append(faults, Fault{
			Type: Unclassified, Source: FromPerson, Expected: "pass", Actual: "fail",
			Message: "a reviewer failed the run, and marked no fault", Advice: "label the run again, and mark its faults",
		})
	}
	slices.SortStableFunc(faults, compareFaults)
	return faults
}

// reviewedSelection is wrong where the person marked a wrong or a missing tool. A fail for other faults outranks the
// judge, but does not clear what the task or a rule found. A fail with no fault says nothing of the selection.
func (g *Grade) reviewedSelection() telemetry.Fact {
	chose := func(f telemetry.ReviewedFault) bool {
		return f.Type == string(WrongTool) || f.Type == string(MissingTool)
	}
	switch found := g.Automatic.SelectionRight; {
	case slices.ContainsFunc(g.Review.Faults, chose):
		return telemetry.No
	case g.Passed == telemetry.Yes:
		return telemetry.Yes
	case len(g.Review.Faults) == 0, found == telemetry.No && (g.Task != nil || g.forbidden):
		return found
	}
	return telemetry.Yes
}

package grade

import (
	"fmt"
	"slices"

	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/redact"
)

// Rules judge a run, whether or not it has a task.
type Rules interface {
	// Judge returns a ruling for each rule that is about a call of the run.
	Judge(run *telemetry.Run, keys redact.Keys) []Ruling
}

// Ruling is what one rule says of one run. With no fault and no doubt, the run kept the rule.
type Ruling struct {
	Rule      string
	Types     []FaultType // that the rule can find
	Faults    []Fault
	Doubt     string // why the run could not be judged; empty where it has a fault
	Forbidden bool   // the faults are calls to a tool that must never be called
}

// byRules fails a run that broke a rule, and takes the pass from one that may have. Keeping every rule does not
// show that the work was done, so it passes no run.
func (g Grader) byRules(grade *Grade, run *telemetry.Run) {
	if g.Rules == nil {
		return
	}
	rulings := g.Rules.Judge(run, g.Keys)
	var faults []Fault
	var doubt string
	for _, ruling := range rulings {
		faults = append(faults, ruling.Faults...)
		if ruling.Doubt == "" {
			grade.Checked.Add(ruling.Types...)
		} else {
			grade.Doubted.Add(ruling.Types...)
		}
		if ruling.Forbidden {
			grade.SelectionRight, grade.forbidden = telemetry.No, true
		}
		if doubt == "" && ruling.Doubt != "" {
			doubt = fmt.Sprintf("rule %s: %s", ruling.Rule, ruling.Doubt)
		}
	}
	if run.Partial {
		doubt = tooLong
	}
	if len(faults) > 0 || len(rulings) > 0 && doubt == "" {
		grade.Opinions.Rules = telemetry.FactOf(len(faults) == 0)
	}
	switch {
	case len(faults) > 0:
		grade.Passed, grade.Ungraded, grade.Recovered = telemetry.No, "", false
		grade.Faults, grade.MirrorGap = append(grade.Faults, faults...), 0
	case doubt != "" && grade.Passed != telemetry.No:
		grade.Passed, grade.Ungraded, grade.Recovered = telemetry.NotKnown, doubt, false
	case len(rulings) > 0 && grade.Passed == telemetry.NotKnown:
		grade.Ungraded = "no rule was broken, but " + grade.Ungraded
	}
	if grade.Task != nil && len(grade.Task.Expect) == 0 {
		grade.Progress = progress(0, 0, grade.Passed)
	}
}

// BrokeRule reports whether a rule found one of the run's faults.
func (g Grade) BrokeRule() bool {
	return slices.ContainsFunc(g.Faults, func(f Fault) bool { return f.Source == FromRule })
}

package certify

import (
	"slices"

	"github.com/mcpcert/mcpcert/certify/grade"
	"github.com/mcpcert/mcpcert/certify/suite"
)

var (
	foundFaults = []grade.FaultType{
		grade.WrongTool, grade.InvalidArguments, grade.WrongSequence, grade.MissingTool, grade.MissedField,
	}
	// Grading cannot find these, so their absence proves nothing.
	unseenFaults = []grade.FaultType{
		"misread_data", "entity_mixup", "unretrieved_data",
		"lost_constraint", "policy_misapplied", "unsupported_inference", "domain_gap",
	}
)

// faultKeys lists what can have a threshold under faults: the fault types and the traps.
func faultKeys() []string {
	var keys []string
	for _, fault := range slices.Concat(foundFaults, unseenFaults) {
		keys = append(keys, string(fault))
	}
	for _, trap := range suite.Traps() {
		keys = append(keys, string(trap))
	}
	return keys
}

// checkFaults measures each fault type and trap that has a threshold, and returns the count of each type found.
func (a *assessment) checkFaults() map[string]int64 {
	for _, key := range faultKeys() {
		if _, ok := a.settings.Thresholds[faultRate+key]; ok {
			a.checkFault(a.metric(faultRate+key), key)
		}
	}
	counts := a.graded.faults
	for _, fault := range foundFaults {
		if _, found := counts[string(fault)]; !found && len(a.tasks) > 0 {
			counts[string(fault)] = 0
		}
	}
	return counts
}

func (a *assessment) checkFault(m *Metric, key string) {
	switch fault := grade.FaultType(key); {
	case slices.Contains(unseenFaults, fault):
		m.unmeasured()
		m.explainAbsence("nothing can find faults of this type", "Take the threshold of "+m.Name+" out of mcpcert.yaml.")
	case slices.Contains(foundFaults, fault):
		a.taskRate(m, a.sum("run", func(t *gradedTask) score {
			return score{hits: t.faults[fault].hits, n: t.passed.n, unknown: t.passed.unknown, run: t.faults[fault].run}
		}))
	default:
		a.taskRate(m, a.sum("run", func(t *gradedTask) score {
			if t.Trap != suite.Trap(key) {
				return score{}
			}
			return score{hits: t.passed.n - t.passed.hits, n: t.passed.n, unknown: t.passed.unknown, run: t.passed.run}
		}))
	}
	a.add(m)
}

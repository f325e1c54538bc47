package judge

import (
	"cmp"
	"slices"

	"github.com/mcpcert/mcpcert/telemetry"
)

// majority is what more than half of the votes that were asked for agree on, or nil if they do not settle the
// selection. A vote that could not be read agrees with nothing.
func majority(votes []telemetry.Vote, asked int) *telemetry.Opinion {
	carried := func(holds func(telemetry.Vote) bool) bool {
		n := 0
		for _, vote := range votes {
			if holds(vote) {
				n++
			}
		}
		return 2*n > asked
	}
	right := carried(func(v telemetry.Vote) bool { return v.SelectionRight })
	if !right && !carried(func(v telemetry.Vote) bool { return !v.SelectionRight }) {
		return nil
	}
	ruling := &telemetry.Opinion{Scores: map[telemetry.Criterion]int{}, SelectionRight: right}
	for _, criterion := range telemetry.Criteria() {
		// The best score that a majority gave or beat, which is the median when every vote was read.
		score := telemetry.BestScore
		for score > telemetry.WorstScore && !carried(func(v telemetry.Vote) bool { return v.Scores[criterion] >= score }) {
			score--
		}
		ruling.Scores[criterion] = score
	}
	for _, vote := range votes {
		for _, fault := range vote.Faults {
			if same := sameAs(fault); !slices.ContainsFunc(ruling.Faults, same) &&
				carried(func(v telemetry.Vote) bool { return slices.ContainsFunc(v.Faults, same) }) {
				ruling.Faults = append(ruling.Faults, fault)
			}
		}
	}
	slices.SortStableFunc(ruling.Faults, func(a, b telemetry.JudgedFault) int { return cmp.Compare(a.Call, b.Call) })
	return ruling
}

func sameAs(a telemetry.JudgedFault) func(telemetry.JudgedFault) bool {
	return func(b telemetry.JudgedFault) bool { return a.Type == b.Type && a.Call == b.Call }
}

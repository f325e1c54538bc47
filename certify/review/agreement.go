package review

import (
	"github.com/mcpcert/mcpcert/certify/grade"
	"github.com/mcpcert/mcpcert/certify/internal/stats"
	"github.com/mcpcert/mcpcert/telemetry"
)

// Agreement is how often one automatic grader, taken alone, passed or failed a run as people did.
type Agreement struct {
	Grader grade.Source `json:"grader"` // task, rule or judge
	Runs   int64        `json:"runs"`   // that have both its word and a label
	Agreed int64        `json:"agreed"`
	// Missed are the runs that it passed and people failed, and FalseAlarms the reverse.
	Missed      int64 `json:"missed"`
	FalseAlarms int64 `json:"false_alarms"`
	// Rate is nil with no runs. Low and High are each one-sided, as a check's bounds are.
	Rate *float64 `json:"rate"`
	Low  *float64 `json:"low"`
	High *float64 `json:"high"`
	Run  string   `json:"run,omitempty"` // the first where they differ
}

// Tally sums up labelled runs. Its zero value has none.
type Tally struct {
	graders [3]Agreement
	byTask  [3]map[string]float64 // runs: the trials of a task are one cluster
}

// Add counts a run, if a label settled its grade.
func (t *Tally) Add(run *telemetry.Run, g grade.Grade) {
	if g.Review == nil {
		return
	}
	for i, opinion := range []telemetry.Fact{g.Opinions.Task, g.Opinions.Rules, g.Opinions.Judge} {
		a := &t.graders[i]
		switch opinion {
		case telemetry.NotKnown:
			continue
		case g.Passed:
			a.Agreed++
		case telemetry.Yes:
			a.Missed++
		case telemetry.No:
			a.FalseAlarms++
		}
		if a.Runs++; a.Run == "" && opinion != g.Passed {
			a.Run = run.Run
		}
		if t.byTask[i] == nil {
			t.byTask[i] = map[string]float64{}
		}
		t.byTask[i][run.Task]++
	}
}

// Agreement returns that of the task, the rules and the judge, with bounds at a confidence. With none, it is 0.95.
func (t *Tally) Agreement(confidence float64) []Agreement {
	if confidence <= 0 {
		confidence = 0.95
	}
	all := t.graders
	for i, grader := range []grade.Source{grade.FromTask, grade.FromRule, grade.FromJudge} {
		a := &all[i]
		if a.Grader = grader; a.Runs == 0 {
			continue
		}
		share := stats.Share{Hits: float64(a.Agreed), N: float64(a.Runs), Squares: t.byTask[i][""]}
		for task, runs := range t.byTask[i] {
			if task != "" {
				share.Squares += runs * runs
			}
		}
		a.Rate, a.Low, a.High = new(share.Value()), new(share.Low(confidence)), new(share.High(confidence))
	}
	return all[:]
}

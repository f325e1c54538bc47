package tasks

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/mcpcert/mcpcert/certify/grade"
	"github.com/mcpcert/mcpcert/certify/internal/flow"
	"github.com/mcpcert/mcpcert/certify/internal/wording"
	"github.com/mcpcert/mcpcert/certify/suite"
	"github.com/mcpcert/mcpcert/telemetry"
)

// reviewTag marks a task that may expect a mistake, until a person has mended it and taken the tag off.
const reviewTag, reviewReason = "review", "made from a failed run"

// FromRun makes a regression task of a run, with the run's id, and says what a person should know or edit. The notes
// may quote recorded text.
//
// The task expects what the run did, unless the run failed a task of the grader's suite: then it expects what that
// task does. A person's label says whether it failed. One that is made of any other failed run has the tag "review".
func FromRun(run *telemetry.Run, grader grade.Grader) (task *suite.Task, notes []string, err error) {
	d := &draft{run: run, grader: grader, grade: grader.Grade(run)}
	if original := d.grade.Task; original != nil {
		d.task = *original
	}
	d.task.ID, d.task.Tags = run.Run, d.grade.Tags(run)
	if d.failedItsTask() {
		d.keepExpectations()
	} else {
		d.setRequest()
		if err = d.expectCalls(); err != nil {
			return nil, nil, fmt.Errorf("run %.80q: %w", run.Run, err)
		}
		d.doubtMistakes()
	}
	if label := d.grade.Review; label != nil && label.Comment != "" {
		d.note("The comment of %s: %s", label.Reviewer, wording.Clip(label.Comment))
	}
	made, err := readBack(&d.task)
	if err != nil {
		return nil, nil, fmt.Errorf("run %.80q makes no valid task: %w", run.Run, err)
	}
	if !d.failedItsTask() && !d.failed() {
		d.tryOn(made)
	}
	return made.Tasks[0], d.notes, nil
}

// draft is a task that is being made of a run.
type draft struct {
	run    *telemetry.Run
	grader grade.Grader
	grade  grade.Grade
	task   suite.Task
	notes  []string
	stepOf map[grade.CallNumber]int // which expected call a call became, from 1
}

func (d *draft) note(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(d.notes, text) {
		d.notes = append(d.notes, text)
	}
}

// faults leaves out those that fail no run.
func (d *draft) faults() []grade.Fault {
	return slices.DeleteFunc(slices.Clone(d.grade.Faults), func(f grade.Fault) bool {
		return !f.Certain() || f.Source == grade.FromSchema || f.Type == grade.Unclassified
	})
}

func (d *draft) failedItsTask() bool {
	faults := d.faults()
	if d.grade.Review != nil && d.grade.Passed == telemetry.No { // the person's faults may stand in for the task's
		faults = d.grade.Automatic.Faults
	}
	return d.grade.Task != nil && slices.ContainsFunc(faults, func(f grade.Fault) bool {
		return f.Source == grade.FromTask
	})
}

func (d *draft) failed() bool {
	if d.grade.Review != nil {
		return d.grade.Passed == telemetry.No || len(d.faults()) > 0
	}
	return d.grade.Passed == telemetry.No || len(d.faults()) > 0 || flow.CutOff(d.run) || d.failedByOutcome()
}

func (d *draft) failedByOutcome() bool {
	return d.run.Object != nil && d.run.Object.Passed == telemetry.No
}

// keepExpectations makes a task that the run fails, and that a mended agent passes.
func (d *draft) keepExpectations() {
	// A conversation that went wrong may never have come to what the task needs, so the brief stays.
	if said := userTurns(d.run); d.task.User == "" {
		d.setRequest()
	} else if len(said) > 0 && !said[0].Cut && !flow.Hidden(said[0].Text) {
		d.task.User += "\n\nOpen with these words: " + said[0].Text
	}
	d.note("The run failed the task %.60q, so this one expects what that task does, and not what the run did.",
		d.grade.Task.ID)
	d.noteFaults()
}

// doubtMistakes says where a task may expect the very thing that went wrong.
func (d *draft) doubtMistakes() {
	if !d.failed() {
		if d.run.Task != "" && d.grade.Passed == telemetry.NotKnown && (d.run.Object == nil ||
			d.run.Object.Passed != telemetry.Yes) {
			d.note("It is not known whether the run did its task right: %s.", d.grade.Ungraded)
		}
		return
	}
	d.task.Tags[reviewTag] = reviewReason
	why := "The run has faults"
	switch {
	case d.grade.Review != nil && d.grade.Passed == telemetry.No:
		why = "A reviewer failed the run"
	case flow.CutOff(d.run):
		why = "The run was cut off"
	case d.failedByOutcome():
		why = "The run's own outcome is fail"
	}
	d.note(`%s, so the task may expect its mistake. Edit "expect" to what should have happened, `+
		`then take off the tag %q.`, why, reviewTag)
	if d.run.Task != "" && d.grade.Task == nil {
		d.note("With the suite that holds its task %.60q (--suite), the right calls would be known.", d.run.Task)
	}
	d.noteFaults()
}

func (d *draft) noteFaults() {
	const few = 10
	faults := d.faults()
	for _, fault := range faults[:min(len(faults), few)] {
		text := string(fault.Type) + ": " + fault.Message
		if step := d.stepOf[fault.Call]; step > 0 {
			text = fmt.Sprintf("Mend expected call %d, which is call %d of the run. %s", step, fault.Call, text)
		} else if fault.Call > 0 {
			text = fmt.Sprintf("Call %d, %s", fault.Call, text)
		}
		d.note("%s.", text)
	}
	if len(faults) > few {
		d.note("mcpcert show lists %s.", wording.Count(int64(len(faults)-few), "more fault"))
	}
}

// tryOn grades the run against its new task, since a gap in the record can keep it from passing.
func (d *draft) tryOn(made *suite.Suite) {
	grader, run := d.grader, *d.run
	grader.Suite, run.Task = made, made.Tasks[0].ID
	g := grader.Grade(&run)
	if g.Automatic != nil { // the next run of the task will have no label
		g = *g.Automatic
	}
	switch g.Passed {
	case telemetry.NotKnown:
		d.note("The run itself cannot be graded against this task: %s.", g.Ungraded)
	case telemetry.No:
		d.note("The run itself fails this task: %s.", g.Faults[0].Message)
	}
}

// readBack checks a task as a suite's reader does.
func readBack(task *suite.Task) (*suite.Suite, error) {
	text, err := json.Marshal(suite.Suite{Tasks: []*suite.Task{task}})
	if err != nil {
		return nil, err
	}
	return suite.Parse(bytes.NewReader(text), "the task")
}

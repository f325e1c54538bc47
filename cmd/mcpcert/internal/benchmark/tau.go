package benchmark

import (
	"strconv"

	"github.com/mcpcert/mcpcert/internal/jsonfile"
)

type tauTask struct {
	Instruction string `json:"instruction"`
	Actions     []struct {
		Name      string    `json:"name"`
		Keywords  arguments `json:"kwargs"`
		Arguments arguments `json:"arguments"`
	} `json:"actions"`
	Outputs []text `json:"outputs"`
}

// tauResultDraft returns nil for a run that crashed.
func (t *Tasks) tauResultDraft(o jsonfile.Object) (*draft, error) {
	var result struct {
		ID   text `json:"task_id"`
		Info struct {
			Task *tauTask `json:"task"`
		} `json:"info"`
	}
	if err := o.Decode(&result); err != nil {
		return nil, err
	}
	if result.Info.Task != nil {
		return t.tauDraft(string(result.ID), result.Info.Task), nil
	}
	if t.absent == nil {
		t.absent = map[string]bool{}
	}
	t.absent[string(result.ID)] = true
	return nil, nil
}

// tauListDraft reads an item of a list of tasks, whose place is its id.
func (t *Tasks) tauListDraft(o jsonfile.Object, position int) (*draft, error) {
	var task tauTask
	err := o.Decode(&task)
	return t.tauDraft(strconv.Itoa(position), &task), err
}

func (t *Tasks) tauDraft(id string, task *tauTask) *draft {
	d := &draft{benchmark: "tau-bench", ID: id, User: task.Instruction}
	d.Answer.Contains = task.Outputs
	for _, action := range task.Actions {
		if action.Keywords == nil {
			action.Keywords = action.Arguments
		}
		switch {
		case action.Name == "respond": // says something to the user, and is no tool
		case t.Reads(action.Name):
			d.lose(true, lostReads)
		default:
			d.expect(action.Name, action.Keywords)
		}
	}
	return d
}

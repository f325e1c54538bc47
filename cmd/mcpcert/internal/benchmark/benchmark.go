// Package benchmark makes a suite of the tasks of public benchmarks.
package benchmark

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/mcpcert/mcpcert/certify/suite"
	"github.com/mcpcert/mcpcert/internal/jsonfile"
)

// Tasks gathers the tasks of files.
type Tasks struct {
	// Reads reports whether a tool changes nothing.
	Reads func(tool string) bool

	Suite suite.Suite
	Names []string // of the benchmarks

	written map[string][]byte // each task, by its id
	absent  map[string]bool   // the ids of results that came without their task
	losses  []Loss
}

// Loss is something that a suite could not take over from so many tasks.
type Loss struct {
	Tasks int
	What  string
}

// draft is a task as a suite's file has it.
type draft struct {
	ID     string            `json:"id"`
	Prompt string            `json:"prompt,omitempty"`
	User   string            `json:"user,omitempty"`
	Tags   map[string]string `json:"tags,omitempty"`
	Expect []step            `json:"expect,omitempty"`
	Forbid []string          `json:"forbid,omitempty"`
	Answer struct {
		Contains []text `json:"contains,omitempty"`
	} `json:"answer"`
	Trap suite.Trap `json:"trap,omitempty"`

	benchmark string
	lost      []string
}

type step struct {
	Tool string `json:"tool"`
	Args any    `json:"args,omitempty"`
}

func (d *draft) lose(holds bool, what string) {
	if holds && !slices.Contains(d.lost, what) {
		d.lost = append(d.lost, what)
	}
}

// text is a string, or a number with its own digits.
type text string

func (t *text) UnmarshalJSON(data []byte) error {
	var number json.Number
	if data[0] != '"' && json.Unmarshal(data, &number) == nil {
		*t = text(strings.TrimSuffix(string(number), ".0"))
		return nil
	}
	return json.Unmarshal(data, (*string)(t))
}

// Read adds the tasks in r. An error starts with name and the line.
func (t *Tasks) Read(r io.Reader, name string) error {
	position := 0
	for o, err := range jsonfile.Objects(r, name, "simulations") {
		if err == nil && o.Part != jsonfile.Item {
			err = t.take(o, position)
		}
		if err != nil {
			return err
		}
		position++
	}
	return nil
}

// take adds an object that is a task, or holds some.
func (t *Tasks) take(o jsonfile.Object, position int) error {
	var has map[string]json.RawMessage
	if err := o.Decode(&has); err != nil {
		return err
	}
	var task *draft
	var err error
	switch {
	case has["hallucination_type"] != nil:
		task, err = halluDraft(o)
	case has["user_scenario"] != nil:
		task, err = t.tau2Draft(o)
	case has["traj"] != nil:
		task, err = t.tauResultDraft(o)
	case has["instruction"] != nil && has["actions"] != nil:
		task, err = t.tauListDraft(o, position)
	case has["tasks"] != nil || o.List != "":
		return t.takeList(o)
	default:
		return o.ErrorAt(0, errors.New("this is no task of tau-bench, tau2-bench or MCPHallu, and no result file with tasks"))
	}
	if err != nil || task == nil {
		return err
	}
	if err := t.add(task); err != nil {
		return o.ErrorAt(0, err)
	}
	return nil
}

func (t *Tasks) takeList(o jsonfile.Object) error {
	var file struct {
		Tasks []json.RawMessage `json:"tasks"`
	}
	if err := o.Decode(&file); err != nil {
		return err
	}
	for position, task := range file.Tasks {
		inner := o.Inner(task)
		if err := t.take(inner, position); err != nil {
			return err
		}
		o.Line, o.Text = inner.Line, o.Text[max(bytes.Index(o.Text, task), 0):] // the next is further on
	}
	return nil
}

// add checks a task as a suite's file would be checked. A result file repeats a task with each trial.
func (t *Tasks) add(task *draft) error {
	task.ID = strings.TrimSpace(task.ID)
	written, err := json.Marshal(map[string][]*draft{"tasks": {task}})
	if err != nil {
		return err
	}
	if earlier, seen := t.written[task.ID]; seen {
		if !bytes.Equal(earlier, written) {
			return fmt.Errorf("task %.60q differs from an earlier one with that id; import each set of tasks apart", task.ID)
		}
		return nil
	}
	checked, err := suite.Parse(bytes.NewReader(written), task.ID)
	if err != nil {
		return cmp.Or(errors.Unwrap(err), err) // without its line in a file that nobody sees
	}
	if t.written == nil {
		t.written = map[string][]byte{}
	}
	t.written[task.ID], t.Suite.Tasks = written, append(t.Suite.Tasks, checked.Tasks...)
	if !slices.Contains(t.Names, task.benchmark) {
		t.Names = append(t.Names, task.benchmark)
	}
	for _, what := range task.lost {
		at := slices.IndexFunc(t.losses, func(loss Loss) bool { return loss.What == what })
		if at < 0 {
			at, t.losses = len(t.losses), append(t.losses, Loss{What: what})
		}
		t.losses[at].Tasks++
	}
	return nil
}

// Losses returns what was not carried over.
func (t *Tasks) Losses() []Loss {
	missing := Loss{What: "left out, since every trial crashed before it wrote the task down"}
	for id := range t.absent {
		if t.written[id] == nil {
			missing.Tasks++
		}
	}
	if missing.Tasks == 0 {
		return t.losses
	}
	return append(slices.Clone(t.losses), missing)
}

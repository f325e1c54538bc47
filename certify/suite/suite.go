// Package suite reads the tasks that an agent is graded against.
package suite

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"io"
	"slices"

	"github.com/mcpcert/mcpcert/internal/yamlfile"
)

// Suite is a set of tasks, at least one. It is safe to share, and marshals to JSON that reads back as itself.
type Suite struct {
	Tasks []*Task `json:"tasks"`

	byID map[string]*Task
}

// Load reads the suite in a YAML or JSON file. An error names the file, the line and the cause.
func Load(path string) (*Suite, error) {
	root, err := yamlfile.Read(path)
	if err != nil {
		return nil, err
	}
	return decode(root)
}

// Parse reads a suite from r, and calls it name in errors.
func Parse(r io.Reader, name string) (*Suite, error) {
	root, err := yamlfile.Parse(r, name)
	if err != nil {
		return nil, err
	}
	return decode(root)
}

func decode(root *yamlfile.Node) (*Suite, error) {
	s := &Suite{byID: map[string]*Task{}}
	if err := root.Decode(s); err != nil {
		return nil, err
	}
	if len(s.Tasks) == 0 {
		return nil, root.Errorf(`the suite has no tasks; list them under "tasks"`)
	}
	for _, task := range s.Tasks {
		if err := task.prepare(); err != nil {
			return nil, err
		}
		if first := s.byID[task.ID]; first != nil {
			return nil, task.At.Errorf("the id %.60q is already that of the task on line %d", task.ID, first.At.Line)
		}
		s.byID[task.ID] = task
	}
	return s, nil
}

// Task returns the task with this id, or nil. A nil suite has none.
func (s *Suite) Task(id string) *Task {
	if s == nil {
		return nil
	}
	return s.byID[id]
}

// Digest identifies what the suite says, as "sha256:…". Its format, layout, comments and order of tasks play no part.
func (s *Suite) Digest() string {
	hash := sha256.New()
	tasks := slices.SortedFunc(slices.Values(s.Tasks), func(a, b *Task) int { return cmp.Compare(a.ID, b.ID) })
	_ = json.NewEncoder(hash).Encode(tasks) // every part of a task marshals, and a hash takes all
	return "sha256:" + hex.EncodeToString(hash.Sum(nil))
}

package console

import (
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/mcpcert/mcpcert/certify/suite"
	"github.com/mcpcert/mcpcert/certify/tasks"
	"github.com/mcpcert/mcpcert/internal/termtext"
	"github.com/mcpcert/mcpcert/telemetry"
)

const mostTaskCalls = 500

// offeredTask is a regression task made of a run.
type offeredTask struct {
	YAML  string   `json:"yaml"`
	Notes []string `json:"notes"`

	Address runAddress `json:"-"`
	Name    string     `json:"-"`
}

func (c *console) offerTask(r *http.Request, store telemetry.Store) (offeredTask, error) {
	run, grader, err := c.namedWholeRun(r, store)
	if err != nil {
		return offeredTask{}, err
	}
	if len(run.Calls) > mostTaskCalls {
		return offeredTask{}, refusal{http.StatusUnprocessableEntity, fmt.Sprintf(
			"This run has over %d calls, too many for a task on a page. mcpcert tasks from-run takes any run.", mostTaskCalls)}
	}
	task, notes, err := tasks.FromRun(run, grader)
	if err != nil {
		return offeredTask{}, refusal{http.StatusUnprocessableEntity, visible(err.Error())}
	}
	offer := offeredTask{Notes: []string{}, Address: runAddress{Labels: run.Labels}, Name: termtext.Line(run.Run, 200)}
	for _, note := range notes {
		offer.Notes = append(offer.Notes, termtext.Line(note, 500))
	}
	var text strings.Builder
	err = (&suite.Suite{Tasks: []*suite.Task{task}}).WriteYAML(&text)
	offer.YAML = text.String()
	return offer, err
}

func (c *console) showTask(r *http.Request, store telemetry.Store) (view, error) {
	offer, err := c.offerTask(r, store)
	return view{Template: "run_task", Title: "A task from run " + offer.Name, Section: "runs", Data: offer}, err
}

func (c *console) downloadTask(w http.ResponseWriter, r *http.Request) {
	var offer offeredTask
	store, err := c.Store(r.Context())
	if err == nil {
		offer, err = c.offerTask(r, store)
	}
	if err != nil {
		c.fail(w, r, err)
		return
	}
	w.Header().Set("Content-Type", "application/yaml")
	w.Header().Set("Content-Disposition", `attachment; filename="task.yaml"`)
	_, _ = io.WriteString(w, offer.YAML)
}

// Shown is the task, safe to read.
func (t offeredTask) Shown() string { return visible(t.YAML) }

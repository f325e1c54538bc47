// Package runner has an agent do the tasks of a suite, through the proxy, and records each trial as a run.
package runner

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"

	"github.com/mcpcert/mcpcert/certify/grade"
	"github.com/mcpcert/mcpcert/certify/model"
	"github.com/mcpcert/mcpcert/certify/runner/internal/agent"
	"github.com/mcpcert/mcpcert/certify/runner/internal/bridge"
	"github.com/mcpcert/mcpcert/certify/suite"
	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/recorder"
)

// Options say who does which tasks, and where that is recorded.
type Options struct {
	Settings
	// Labels name the agent and the release. Run, if given, starts the id of each run.
	Labels  telemetry.Labels
	Tasks   []*suite.Task
	Servers []*Server
	Grader  grade.Grader // tells which tools change state
	Agent   Agent
	// Model is the built-in agent's, and plays the user of the tasks that have one. Without it, an agent is handed the
	// user's brief as its prompt.
	Model model.Settings

	// Program is the absolute path of mcpcert, whose proxy command calls Attach when TicketVariable is set.
	Program   string
	Version   string
	Recording recorder.Options
}

// TicketVariable tells a proxy which trial and server it belongs to.
const TicketVariable = "MCPCERT_TRIAL_TICKET"

// Attach joins a client's streams to the trial that a ticket names, until that is over.
func Attach(ticket string, in io.Reader, out io.Writer) error { return bridge.Attach(ticket, in, out) }

// Runner runs trials.
type Runner struct {
	options Options
	agent   agent.Agent
	user    model.Client // nil with no model

	writable map[*Server]bool

	folder string
	bridge *bridge.Listener
}

// New checks the options. It starts nothing.
func New(options Options) (r *Runner, err error) {
	options.Settings = options.withDefaults()
	r = &Runner{options: options, writable: map[*Server]bool{}}
	if r.agent, err = options.Agent.open(&options); err != nil {
		return nil, err
	}
	for _, task := range options.Tasks {
		if task.Prompt == "" && task.User == "" {
			return nil, task.At.Errorf(`task %.60q has no "prompt" and no "user", so there is nothing to ask the agent`, task.ID)
		}
		if task.User != "" && r.user == nil && options.Model.API != "" {
			if r.user, err = model.New(options.Model); err != nil {
				return nil, err
			}
		}
		if err := r.checkInjections(task); err != nil {
			return nil, err
		}
	}
	return r, nil
}

func (r *Runner) checkInjections(task *suite.Task) error {
	for _, s := range r.options.Servers {
		if s.legacy && s.isInjected(task) {
			return task.At.Errorf(`task %.60q: "inject" cannot reach the server %s, which speaks the old HTTP+SSE`, task.ID, s.Server)
		}
	}
	return nil
}

// Settings returns those in force, with their defaults.
func (r *Runner) Settings() Settings { return r.options.Settings }

// AllowWrites lets the agent change state on a remote server. Call it before Run.
func (r *Runner) AllowWrites(s *Server) { r.writable[s] = true }

// Ended is a trial that is on record.
type Ended struct {
	Run     string
	Failure string // how the agent crashed or was cut off, if it did
	// Connected says that the agent sent some request to a server that it was given.
	Connected bool
}

// Run does the trials, and gives each to the sink, whole, when it has ended. It stops at the first trial that could not
// be held, or when ctx ends; trials under way then leave no record. It may be called once, and calls report in turn.
func (r *Runner) Run(ctx context.Context, trials []Trial, sink recorder.RunSink, report func(Ended)) (err error) {
	if r.folder, err = os.MkdirTemp("", "mcpcert-run-"); err != nil {
		return err
	}
	defer os.RemoveAll(r.folder)
	if r.bridge, err = bridge.Listen(); err != nil {
		return fmt.Errorf("listening for the trials' proxies: %w", err)
	}
	defer r.bridge.Close()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)

	var recording sync.Mutex
	var workers sync.WaitGroup
	queue := newQueue(trials, r.sharesState)
	for range min(r.options.Parallel, len(trials)) {
		workers.Go(func() {
			for planned, more := queue.take(); more; planned, more = queue.take() {
				record, err := r.hold(ctx, planned)
				if err == nil {
					recording.Lock()
					report(record.writeTo(sink))
					recording.Unlock()
					err = record.refusal
				}
				if err != nil {
					stop(err)
					queue.abandon()
				}
				queue.done(planned)
			}
		})
	}
	workers.Wait()
	return context.Cause(ctx)
}

// sharesState reports whether two trials of a task would change the same thing.
func (r *Runner) sharesState(task *suite.Task) bool {
	return slices.ContainsFunc(r.options.Servers, func(s *Server) bool {
		return !s.isPrivate() && len(s.writesFor(r.options.Grader, task)) > 0
	})
}

// ErrWriteRefused says that an agent tried to change state on a remote server, and was not allowed to.
var ErrWriteRefused = errors.New("the call was kept from the server")

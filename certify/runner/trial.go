package runner

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/mcpcert/mcpcert/certify/runner/internal/agent"
	"github.com/mcpcert/mcpcert/certify/runner/internal/curveball"
	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/recorder"
)

var errTooManyCalls = errors.New("the agent made more calls than a trial may hold")

// trial is a Trial under way.
type trial struct {
	Trial
	runner  *Runner
	record  *record
	plan    *curveball.Plan
	scratch string
	// ctx ends when the agent's time is up, or it has finished.
	ctx    context.Context //nolint:containedctx // connections come by themselves, with no caller to bring one
	end    context.CancelCauseFunc
	stands map[string]stand
}

// stand is a server as one trial has it.
type stand interface {
	entry() agent.Server
	// hangUp ends the agent's connections, and returns once their calls are on record.
	hangUp()
	// call calls a tool, off the record, once the agent has gone.
	call(ctx context.Context, tool string, arguments []byte) (result []byte, err error)
	close()
}

// hold runs one trial. An error is no fault of the agent, and voids the trial.
func (r *Runner) hold(ctx context.Context, planned Trial) (*record, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	folder, err := os.MkdirTemp(r.folder, "")
	if err != nil {
		return nil, err
	}
	defer removeAll(folder)
	t := r.newTrial(planned, filepath.Join(folder, "scratch"))
	if err := t.prepare(ctx); err != nil {
		return nil, err
	}
	limited, cancel := context.WithTimeout(ctx, r.options.Timeout)
	defer cancel()
	t.ctx, t.end = context.WithCancelCause(limited)
	t.record.full = func() { t.end(errTooManyCalls) }
	defer t.close()
	given, err := t.setOut(filepath.Join(folder, "mcp.json"))
	if err != nil {
		return nil, err
	}
	if err := t.play(given); err != nil {
		return nil, fmt.Errorf("task %.60q: %w", t.task.ID, err)
	}
	t.verify(ctx)
	return t.record, context.Cause(ctx)
}

func (r *Runner) newTrial(planned Trial, scratch string) *trial {
	labels := r.options.Labels
	// The random part keeps apart two releases, and a trial from one that was interrupted.
	id := fmt.Sprintf("%.100s.%d.%s", planned.task.ID, planned.number, strings.ToLower(rand.Text()[:8]))
	labels.Run, labels.Task = strings.TrimLeft(labels.Run+"."+id, ".-"), planned.task.ID
	options := r.options.Recording
	options.Source, options.DataDir = telemetry.Suite, ""
	if OnlyMocks(r.options.Servers) {
		options.Source = telemetry.Mock
	}
	return &trial{
		Trial: planned, runner: r, scratch: scratch, plan: curveball.NewPlan(planned.task.Inject), stands: map[string]stand{},
		record: &record{options: options, labels: labels, trial: telemetry.Trial{Number: planned.number, Setup: planned.setup}},
	}
}

// env tells a server or the reset command of its trial. The names are no flag's, since a server may be mcpcert mock.
func (t *trial) env() []string {
	return []string{
		"MCPCERT_TRIAL=" + strconv.Itoa(t.number), "MCPCERT_TRIAL_RUN=" + t.record.labels.Run,
		"MCPCERT_TRIAL_TASK=" + t.task.ID, "MCPCERT_TRIAL_SCRATCH=" + t.scratch,
	}
}

func (t *trial) prepare(ctx context.Context) error {
	o := &t.runner.options
	if err := MakeScratch(t.scratch, o.Fixture); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, o.Timeout)
	defer cancel()
	return o.Reset.run(ctx, t.env(), filepath.Dir(t.scratch), o.Recording.Rules)
}

// MakeScratch makes a folder for a server to work in, as a copy of the fixture unless that is empty.
func MakeScratch(folder, fixture string) error {
	if fixture == "" {
		return os.MkdirAll(folder, 0o700)
	}
	if info, err := os.Stat(fixture); err != nil || !info.IsDir() {
		return fmt.Errorf("the fixture %s is not a folder", fixture)
	}
	if err := os.CopyFS(folder, os.DirFS(fixture)); err != nil {
		return fmt.Errorf("copying the fixture %s: %w", fixture, err)
	}
	return nil
}

// removeAll also removes the folders that a trial has made read-only.
func removeAll(folder string) {
	if os.RemoveAll(folder) == nil {
		return
	}
	if root, err := os.OpenRoot(folder); err == nil {
		_ = fs.WalkDir(root.FS(), ".", func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.IsDir() {
				_ = root.Chmod(path, 0o700)
			}
			return nil
		})
		_ = root.Close()
	}
	_ = os.RemoveAll(folder)
}

// setOut makes the way to each server, and writes the file that leads there.
func (t *trial) setOut(configPath string) (*agent.Trial, error) {
	labels := t.record.labels
	given := &agent.Trial{
		Labels: labels, Prompt: t.task.Prompt + t.task.User, Servers: map[string]agent.Server{},
		ConfigPath: configPath, Scratch: t.scratch,
		Env: append(t.env(), "MCPCERT_AGENT="+labels.Agent, "MCPCERT_RELEASE="+labels.Release,
			"MCPCERT_RUN="+labels.Run, "MCPCERT_TASK="+labels.Task, "MCPCERT_MCP_CONFIG="+configPath),
	}
	if t.task.User != "" && t.runner.user != nil {
		given.Prompt, given.User = "", &agent.User{Model: t.runner.user, Brief: t.task.User}
	}
	for _, s := range t.runner.options.Servers {
		var opened stand
		var err error
		if s.reach.URL == "" {
			opened = t.openStdio(s, given.User != nil)
		} else if opened, err = t.openHTTP(s); err != nil {
			return nil, fmt.Errorf("server %s: %w", s.Server, err)
		}
		t.stands[s.Server], given.Servers[s.Server] = opened, opened.entry()
	}
	return given, os.WriteFile(configPath, asJSON(struct {
		Servers map[string]agent.Server `json:"mcpServers"`
	}{given.Servers}), 0o600)
}

func (t *trial) play(given *agent.Trial) error {
	start := time.Now()
	outcome, err := t.runner.agent.Do(t.ctx, given)
	took, cause := time.Since(start), context.Cause(t.ctx)
	t.end(nil)
	for _, s := range t.stands {
		s.hangUp()
	}
	switch {
	case errors.Is(cause, ErrWriteRefused):
		outcome.Failure, t.record.refusal = cause.Error(), cause
	case errors.Is(cause, errTooManyCalls):
		outcome.Failure = cause.Error()
	case errors.Is(cause, context.DeadlineExceeded) && outcome.Failure != "" && err == nil:
		outcome.Failure = fmt.Sprintf("after %s, %s", t.runner.options.Timeout, outcome.Failure)
	case cause != nil && !errors.Is(cause, context.DeadlineExceeded):
		return cause
	case err != nil:
		return err
	}
	t.record.trial.Failure = outcome.Failure
	t.record.object = telemetry.RunObject{
		Time: &start, Messages: outcome.Messages, Finished: new(outcome.Failure == ""), Cost: outcome.Cost,
	}
	if !t.record.stalled {
		t.record.object.Duration = &took
	}
	return nil
}

func (t *trial) close() {
	t.end(nil)
	for _, s := range t.stands {
		s.close()
	}
}

// newWitness returns what records a route to a server. The caller closes its recorder.
func (t *trial) newWitness(s *Server, route telemetry.Route) *witness {
	route.Name, route.Identity = s.Server, s.Server
	w := &witness{
		record: t.record, route: &route, decoy: s.distractor != nil, over: func() bool { return t.ctx.Err() != nil },
		faults: curveball.Server{Plan: t.plan, Name: s.Server},
	}
	options := t.record.options
	if s.mock {
		options.Source = telemetry.Mock
	}
	w.recorder = recorder.New(w, options)
	w.recorder.Listed(w.route, s.listed)
	return w
}

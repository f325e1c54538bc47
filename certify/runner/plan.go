package runner

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mcpcert/mcpcert/certify/runner/internal/agent"
	"github.com/mcpcert/mcpcert/certify/suite"
	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/redact"
)

// Trial is one try at a task.
type Trial struct {
	task   *suite.Task
	number int
	setup  string
}

// Plan is what is left to do for a release.
type Plan struct {
	Release string
	Trials  []Trial // every task's first, then every task's second
	Done    int     // on record already
	// Stale counts the release's trials that had another agent, server or request. They are done again, and still count.
	Stale int
}

// datedPrefix starts the name of a release that the user did not name.
const datedPrefix = "run-"

// Plan finds the trials that the store lacks. With no release in the labels, it goes on with the newest one that it named
// itself if that was left unfinished, and else names one after the time.
func (r *Runner) Plan(ctx context.Context, store telemetry.Store, now time.Time) (plan Plan, err error) {
	labels := &r.options.Labels
	if labels.Release != "" {
		return r.planFor(ctx, store, labels.Release)
	}
	releases, err := store.Releases(ctx, telemetry.Filter{Labels: telemetry.Labels{Agent: labels.Agent}})
	if err != nil {
		return plan, fmt.Errorf("listing releases: %w", err)
	}
	last := ""
	for _, release := range releases {
		if strings.HasPrefix(release.Release, datedPrefix) {
			last = release.Release
		}
	}
	if last != "" {
		if plan, err = r.planFor(ctx, store, last); err != nil {
			return plan, err
		}
	}
	if plan.Done == 0 || plan.Stale > 0 || len(plan.Trials) == 0 {
		plan, err = r.planFor(ctx, store, datedPrefix+now.UTC().Format("20060102-150405.000"))
	}
	labels.Release = plan.Release
	return plan, err
}

func (r *Runner) planFor(ctx context.Context, store telemetry.Store, release string) (Plan, error) {
	plan, setups := Plan{Release: release}, map[string]string{}
	for _, task := range r.options.Tasks {
		setups[task.ID] = r.setupOf(task)
	}
	type trialOf struct {
		setup  string
		number int
	}
	done := map[trialOf]bool{}
	filter := telemetry.Filter{Labels: telemetry.Labels{Agent: r.options.Labels.Agent, Release: release}}
	for note, err := range store.Notes(ctx, telemetry.NoteTrial, filter) {
		if err != nil {
			return plan, fmt.Errorf("reading the trials on record: %w", err)
		}
		var trial telemetry.Trial
		if json.Unmarshal(note.Body, &trial) != nil {
			continue
		}
		done[trialOf{trial.Setup, trial.Number}] = true
		if setup, wanted := setups[note.Task]; wanted && setup != trial.Setup {
			plan.Stale++
		}
	}
	for number := 1; number <= r.options.Trials; number++ {
		for _, task := range r.options.Tasks {
			if setup := setups[task.ID]; done[trialOf{setup, number}] {
				plan.Done++
			} else {
				plan.Trials = append(plan.Trials, Trial{task, number, setup})
			}
		}
	}
	return plan, nil
}

// setupOf digests what settles how a trial goes. It leaves out what the task expects, which a trial on record can be
// graded by afresh; and addresses and secrets, which change from one start of a server to the next.
func (r *Runner) setupOf(task *suite.Task) string {
	o, hash := &r.options, sha256.New()
	parts := []any{task.ID, task.Prompt, task.User, task.Inject, task.Verify, o.Agent.Command, o.Labels.Run, o.Fixture}
	if o.Agent.BuiltIn() {
		limits, _ := o.Model.Limits() // New has checked the model
		parts = append(parts, limits.Name, r.agent.(*agent.BuiltIn).Instructions, o.MaxTurns)
	}
	for _, s := range o.Servers {
		var tools []string
		for _, tool := range s.Tools {
			tools = append(tools, tool.Name)
		}
		slices.Sort(tools)
		parts = append(parts, s.Server, s.reach.Command, r.withoutSecrets(s.reach.Env), s.mock, s.Version, tools)
	}
	_ = json.NewEncoder(hash).Encode(parts) // every part marshals, and a hash takes all
	return hex.EncodeToString(hash.Sum(nil)[:12])
}

func (r *Runner) withoutSecrets(variables map[string]string) string {
	redactor := redact.Redactor{Rules: r.options.Recording.Rules}
	return redactor.JSON(string(asJSON(variables)), false)
}

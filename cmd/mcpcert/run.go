package main

import (
	"context"
	"errors"
	"fmt"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/mcpcert/mcpcert/certify/runner"
	"github.com/mcpcert/mcpcert/certify/suite"
	"github.com/mcpcert/mcpcert/internal/figures"
	"github.com/mcpcert/mcpcert/telemetry"
)

// runCommand is one use of mcpcert run.
type runCommand struct {
	*app
	labels   labelFlags
	privacy  privacyFlags
	certify  certifyOptions
	settings runner.Settings // those of the flags
	reset    string
	headers  []string
	patience time.Duration

	allowWrites bool

	options runner.Options
	suite   *suite.Suite
}

func newRunCommand(a *app) *cobra.Command {
	c := &runCommand{app: a}
	cmd := &cobra.Command{
		Use:   "run [flags] --suite FILE [-- AGENT_COMMAND [ARG...]]",
		Short: "Have an agent do a suite's tasks, and certify it",
		Long: `Run gives each task of a suite to the agent, records its calls to the servers of mcpcert.yaml, and ends with
the release's certificate. Each trial has fresh stdio servers. An agent that crashes or runs out of time fails its trial.

The agent is a command, an endpoint (--agent-url) or, with neither, the built-in one on the model of mcpcert.yaml. In a
command's arguments, {prompt} becomes the task's prompt, which is also on stdin, and {mcp_config} the path of an
mcpServers file. No shell sees them. What the command prints is its answer.

Trials that the release has on record are not run again, so after Ctrl-C the same command goes on where it stopped.
--task runs one task, --server offers one server, and --run starts the id of each run.
Exit status: 0 pass, 1 fail, 2 could not do it, 3 inconclusive.`,
		Example: `  mcpcert run --agent support --release v8 --suite suite.yaml --trials 5 -- python agent.py {mcp_config}
  mcpcert run --agent support --release v8 --suite suite.yaml --agent-url http://127.0.0.1:8000/chat
  mcpcert run --suite suite.yaml     # the built-in agent; a lone server's name and version are the labels`,
		DisableFlagsInUseLine: true,
		RunE: func(cmd *cobra.Command, command []string) error {
			if err := c.checkFlags(cmd, command); err != nil {
				return err
			}
			return c.run(cmd.Context())
		},
	}
	flags := cmd.Flags()
	flags.SetInterspersed(false)
	c.labels.register(flags)
	c.privacy.register(flags)
	c.certify.registerForCertificate(flags)
	flags.IntVar(&c.settings.Trials, "trials", 0, "run each task `K` times (default 1)")
	flags.IntVar(&c.settings.Parallel, "parallel", 0, "run `N` trials at once (default 4 to 8; with a reset, 1)")
	flags.DurationVar(&c.settings.Timeout, "timeout", 0, "the `DURATION` that the agent gets for a trial (default 5m)")
	flags.StringVar(&c.reset, "reset", "", "a shell `COMMAND` that puts the servers' state back before each trial")
	flags.StringVar(&c.settings.Fixture, "fixture", "", "the `DIR` that each trial's {scratch} folder starts as a copy of")
	flags.StringArrayVar((*[]string)(&c.settings.Distractors), "distractor", nil,
		"also offer the tools in this `FILE`, as a server that does nothing (repeatable)")
	flags.StringVar(&c.options.Agent.URL, "agent-url", "", "post each task to the agent at this `URL`")
	flags.StringArrayVar(&c.headers, "agent-header", nil, "a `HEADER` for --agent-url, as \"Name: value\" (repeatable)")
	flags.BoolVar(&c.allowWrites, "allow-writes", false, "let the agent change state on remote servers")
	flags.DurationVar(&c.patience, "list-timeout", 5*time.Minute,
		"how long the servers may take to list their tools, before the first trial (`DURATION`)")
	return cmd
}

func (c *runCommand) checkFlags(cmd *cobra.Command, command []string) (err error) {
	for name, value := range map[string]int64{
		"trials": int64(c.settings.Trials), "parallel": int64(c.settings.Parallel), "timeout": int64(c.settings.Timeout),
		"list-timeout": int64(c.patience),
	} {
		if value < 0 || value == 0 && cmd.Flags().Changed(name) {
			return fmt.Errorf("--%s must be above 0", name)
		}
	}
	if c.reset != "" {
		c.settings.Reset = runner.ShellReset(c.reset)
	}
	agent := &c.options.Agent
	switch agent.Command = command; {
	case agent.URL != "" && len(command) > 0:
		return errors.New("give either the agent's command or --agent-url, not both")
	case agent.URL != "":
		agent.Headers, err = remoteHeaders("--agent-url", agent.URL, "--agent-header", c.headers)
	case len(c.headers) > 0:
		return errors.New("--agent-header goes with --agent-url")
	case agent.BuiltIn() && c.config.Model.API == "":
		return errors.New("no agent: give its command after --, or --agent-url, or model: in mcpcert.yaml for the built-in one")
	}
	return errors.Join(err, c.certify.check(cmd))
}

func (c *runCommand) run(ctx context.Context) error {
	ctx, stop := untilStopped(ctx)
	defer stop()
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup. A closed terminal must not leave the agents running
		ctx, stop = signal.NotifyContext(ctx, syscall.SIGHUP)
		defer stop()
	}
	if err := c.prepare(ctx); err != nil {
		return err
	}
	trials, err := runner.New(c.options)
	if err != nil {
		return err
	}
	plan, err := c.plan(ctx, trials)
	if err != nil {
		return err
	}
	c.announce(plan, trials.Settings())
	if len(plan.Trials) > 0 {
		if err := c.askAboutWrites(ctx, trials); err != nil {
			return err
		}
		if err := c.runTrials(ctx, trials, plan); err != nil {
			return err
		}
	}
	store, err := c.openStore(ctx)
	if err != nil {
		return err
	}
	defer store.Close()
	labels := telemetry.Labels{Agent: c.options.Labels.Agent, Release: plan.Release, Task: c.labels.Task}
	return exitByVerdict(c.certifyRelease(ctx, store, telemetry.Filter{Labels: labels}, c.certify))
}

// plan also finds out, before anything is spent, whether the store can be reached and the baseline is there.
func (c *runCommand) plan(ctx context.Context, trials *runner.Runner) (runner.Plan, error) {
	store, err := c.openStore(ctx)
	if err != nil {
		return runner.Plan{}, err
	}
	defer store.Close()
	if _, err := readBaseline(ctx, store, c.options.Labels.Agent, c.certify.baseline); err != nil {
		return runner.Plan{}, err
	}
	return trials.Plan(ctx, store, time.Now())
}

func (c *runCommand) runTrials(ctx context.Context, trials *runner.Runner, plan runner.Plan) error {
	spool, err := c.startSpool(ctx)
	if err != nil {
		return err
	}
	defer spool.Close()
	ctx, halt := context.WithCancelCause(ctx)
	defer halt(nil)
	progress := newTrialProgress(c.stderr, plan)
	err = trials.Run(ctx, plan.Trials, spool, func(ended runner.Ended) {
		if written(spool) {
			progress.add(ended)
		} else {
			halt(fmt.Errorf("the journal in %s takes no more; see mcpcert doctor", spool.place.journal))
		}
	})
	progress.finish()
	if progress.done > plan.Done && !progress.connected && len(c.options.Servers) > 0 {
		c.warn("in no trial did the agent connect to a server that it was given; does it read {mcp_config}?")
	}
	switch {
	case err == nil:
		return nil
	case errors.Is(err, runner.ErrWriteRefused):
		err = fmt.Errorf("%w. Give --allow-writes to allow that, or run against mcpcert mock", err)
	case errors.Is(err, context.Canceled):
		err = errors.New("interrupted")
	}
	return fmt.Errorf("%w\nthe record has %d of %s, and the same command goes on from there",
		err, progress.done, figures.Count(int64(progress.of), "trial"))
}

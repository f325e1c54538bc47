package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/mcpcert/mcpcert/certify/judge"
	"github.com/mcpcert/mcpcert/certify/model"
	"github.com/mcpcert/mcpcert/telemetry"
)

type judgeCommand struct {
	*app
	filters filterFlags
	options judge.Options
	dryRun  bool
	format  format
}

func newJudgeCommand(a *app) *cobra.Command {
	c := &judgeCommand{app: a}
	cmd := &cobra.Command{
		Use:   "judge",
		Short: "Have a model grade runs",
		Long: `Judge sends recorded runs to the model: of mcpcert.yaml. It scores task fulfilment, grounding, tool choice,
arguments, dependencies and efficiency, says whether the right tools were called, and names faults. What most of its
votes agree on is stored as model-labelled, for certify, runs and show to read.

A run needs its prompt or conversation on record: see mcpcert annotate. One that was judged, and has not changed, costs
nothing again, even after Ctrl-C. Where the budget does not cover all runs, those that are judged are a fair sample.`,
		Example: `  mcpcert judge --agent support --release v7 --dry-run
  mcpcert judge --agent support --since 24h --max-runs 100 --max-tokens 2000000`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return c.run(cmd.Context()) },
	}
	flags := cmd.Flags()
	c.filters.register(flags)
	c.format.register(flags)
	flags.IntVar(&c.options.MaxRuns, "max-runs", 500, "judge at most `N` more runs; 0 for no limit")
	flags.Int64Var(&c.options.MaxTokens, "max-tokens", 0, "spend at most `N` tokens, in and out; 0 for no limit")
	flags.IntVar(&c.options.Votes, "votes", 3, "ask about each run this odd `NUMBER` of times")
	flags.IntVar(&c.options.Parallel, "parallel", 4, "make `N` requests at once")
	flags.Uint64Var(&c.options.Seed, "seed", 0, "shuffle the rubric by this `NUMBER`")
	flags.BoolVar(&c.dryRun, "dry-run", false, "say what it would spend, and send nothing")
	return cmd
}

func (c *judgeCommand) settle() (err error) {
	const mostVotes, mostParallel = 15, 256
	switch o := c.options; {
	case o.Votes < 1 || o.Votes > mostVotes || o.Votes%2 == 0:
		return fmt.Errorf("--votes must be an odd number from 1 to %d, so that there is a majority", mostVotes)
	case o.Parallel < 1 || o.Parallel > mostParallel:
		return fmt.Errorf("--parallel must be from 1 to %d", mostParallel)
	case o.MaxRuns < 0 || o.MaxTokens < 0:
		return errors.New("--max-runs and --max-tokens must not be negative; 0 means no limit")
	}
	if c.options.Filter, err = c.filters.filter(time.Now()); err == nil {
		c.options.Model, err = c.config.Model.Limits()
	}
	return err
}

func (c *judgeCommand) run(ctx context.Context) error {
	var client model.Client
	err := c.settle()
	if err == nil && !c.dryRun {
		client, err = model.New(c.config.Model)
	}
	if err != nil {
		return err
	}
	store, err := c.openStore(ctx)
	if err != nil {
		return err
	}
	defer store.Close()
	plan, err := judge.NewPlan(ctx, store, c.options)
	if err != nil {
		return err
	}
	summary := plan.Estimate()
	if summary.Runs == 0 {
		return errors.New("no runs match; mcpcert runs lists those on record")
	}
	if c.dryRun {
		return c.print(summary, false)
	}
	summary, err = c.judge(ctx, plan, client)
	if err != nil && summary.Requests+len(summary.Unjudged) == 0 {
		return err
	}
	if err = errors.Join(err, c.print(summary, err != nil)); err == nil && summary.Judged+summary.AlreadyJudged == 0 {
		return errors.New("no run was judged")
	}
	return err
}

func (c *judgeCommand) judge(ctx context.Context, plan *judge.Plan, client model.Client) (judge.Summary, error) {
	spool, err := c.startSpool(ctx)
	if err != nil {
		return judge.Summary{}, err
	}
	defer spool.Close()
	ctx, stop := untilStopped(ctx)
	defer stop()
	ctx, halt := context.WithCancelCause(ctx)
	defer halt(nil)
	bar := progressBar{out: c.stderr, columns: screenColumns(c.stderr)}
	defer bar.clear()

	summary, err := plan.Judge(ctx, client, func(note *telemetry.Note) {
		if spool.Note(note); !written(spool) {
			halt(fmt.Errorf("stopped, since the journal in %s takes no judgement; see mcpcert doctor", spool.place.journal))
		}
	}, func(done, of int, s judge.Summary) { bar.draw(done, of, judgeProgress(s)) })
	if errors.Is(err, context.Canceled) {
		err = errors.New("interrupted; what was paid for is kept, and the same command goes on from there")
	}
	return summary, err
}

// written waits until the journal has all on disk. Unlike a proxy, a judge must not go on without it.
func written(s *spool) bool {
	const patience, step = 10 * time.Second, 5 * time.Millisecond
	for deadline := time.Now().Add(patience); s.Stats().Held > 0; time.Sleep(step) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

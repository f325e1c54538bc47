package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/mcpcert/mcpcert/certify/suite"
	"github.com/mcpcert/mcpcert/certify/tasks"
	"github.com/mcpcert/mcpcert/internal/termtext"
	"github.com/mcpcert/mcpcert/telemetry"
)

type fromRunCommand struct {
	*app
	filter telemetry.Filter
	suite  string
}

func newTasksFromRunCommand(a *app) *cobra.Command {
	c := &fromRunCommand{app: a}
	cmd := &cobra.Command{
		Use:   "from-run [flags] RUN...",
		Short: "Print a regression task for each recorded run",
		Long: `From-run prints a suite with a task for each run: what the user asked, and the changes that the agent made,
with their arguments and order. Of a run that changed nothing, it expects the reads. Standard error says what to edit.

A run that failed its task gets that task's expectations. Any other run that failed gets the tag "review", since its
task may expect the mistake.`,
		Example: `  mcpcert tasks from-run r17 r18 > regressions.yaml
  mcpcert tasks from-run r19 | tail -n +2 >> regressions.yaml`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 || slices.Contains(args, "") {
				return errors.New("from-run takes the ids of runs; mcpcert runs lists them")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, ids []string) error { return c.run(cmd.Context(), ids) },
	}
	cmd.Flags().StringVar(&c.filter.Agent, "agent", "", "the agent's `NAME`")
	cmd.Flags().StringVar(&c.filter.Release, "release", "", "the agent's `RELEASE`")
	cmd.Flags().StringVar(&c.suite, "suite", "", suiteUsage)
	return cmd
}

func (c *fromRunCommand) run(ctx context.Context, ids []string) error {
	graders, err := c.newGraders(c.suite)
	if err != nil {
		return err
	}
	runs, err := c.readRuns(ctx, ids)
	if err != nil {
		return err
	}
	var made suite.Suite
	var notes []string
	for _, run := range runs {
		grader, err := graders.of(run.Agent)
		if err != nil {
			return err
		}
		task, own, err := tasks.FromRun(run, grader)
		if err != nil {
			return errors.New(termtext.Line(err.Error(), longestNote))
		}
		made.Tasks = append(made.Tasks, task)
		for _, note := range own {
			notes = append(notes, termtext.Line(task.ID+": "+note, longestNote))
		}
	}
	if err := made.WriteYAML(c.stdout); err != nil {
		return err
	}
	fmt.Fprintf(c.stderr, "Made %s.\n", counted(len(made.Tasks), "task"))
	for _, note := range notes {
		fmt.Fprintln(c.stderr, " ", note)
	}
	return nil
}

// longestNote bounds a line that quotes recorded text.
const longestNote = 500

// readRuns returns each run once, in the order of the ids.
func (c *fromRunCommand) readRuns(ctx context.Context, ids []string) (runs []*telemetry.Run, err error) {
	store, err := c.openStore(ctx)
	if err != nil {
		return nil, err
	}
	defer store.Close()
	byID := map[string]*telemetry.Run{}
	for run, err := range store.Runs(ctx, telemetry.RunQuery{Filter: c.filter, IDs: ids}) {
		if err != nil {
			return nil, err
		}
		if byID[run.Run] != nil {
			return nil, fmt.Errorf("several releases have a run %q; pick one with --agent and --release", run.Run)
		}
		byID[run.Run] = run
	}
	for _, id := range ids {
		switch run := byID[id]; {
		case run == nil && (c.filter.Agent != "" || c.filter.Release != ""):
			return nil, fmt.Errorf("no run %q of that agent and release is on record; mcpcert runs lists them", id)
		case run == nil:
			return nil, fmt.Errorf("no run %q is on record; mcpcert runs lists them", id)
		case !slices.Contains(runs, run):
			runs = append(runs, run)
		}
	}
	return runs, nil
}

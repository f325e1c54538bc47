package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/mcpcert/mcpcert/certify/grade"
	"github.com/mcpcert/mcpcert/certify/report"
	"github.com/mcpcert/mcpcert/internal/runjson"
	"github.com/mcpcert/mcpcert/telemetry"
)

type showCommand struct {
	*app
	filter telemetry.Filter
	suite  string
	full   bool
	format format
}

func newShowCommand(a *app) *cobra.Command {
	c := &showCommand{app: a}
	cmd := &cobra.Command{
		Use:   "show RUN",
		Short: "Show one run, call by call, with its faults",
		Long: `Show prints one run: what was said, each call with what came back, and each fault with what was expected beside
what happened. Text is cut to a line, unless --full; JSON is never cut.

Where several releases used the same run id, each of their runs is shown. The exit status does not depend on the grade.`,
		Example: `  mcpcert show r17 --suite support.yaml
  mcpcert show r17 --full | less
  mcpcert show r17 --format json | jq '.tool_calls[].arguments'`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 || args[0] == "" {
				return errors.New("show takes the id of one run; mcpcert runs lists them")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			c.filter.Run = args[0]
			return c.run(cmd.Context())
		},
	}
	cmd.Flags().StringVar(&c.filter.Agent, "agent", "", "the agent's `NAME`")
	cmd.Flags().StringVar(&c.filter.Release, "release", "", "the agent's `RELEASE`")
	cmd.Flags().StringVar(&c.suite, "suite", "", suiteUsage)
	cmd.Flags().BoolVar(&c.full, "full", false, "print every text whole")
	c.format.register(cmd.Flags())
	return cmd
}

func (c *showCommand) run(ctx context.Context) error {
	graders, err := c.newGraders(c.suite)
	if err != nil {
		return err
	}
	store, err := c.openStore(ctx)
	if err != nil {
		return err
	}
	defer store.Close()
	shown := 0
	for run, err := range store.Runs(ctx, telemetry.RunQuery{Filter: c.filter}) {
		var g grade.Grade
		if err == nil {
			g, err = graders.grade(run)
		}
		if err == nil {
			err = c.print(run, g, shown > 0)
		}
		if err != nil {
			return err
		}
		shown++
	}
	switch {
	case shown > 0:
		return nil
	case c.filter.Agent != "" || c.filter.Release != "":
		return fmt.Errorf("no run %q of that agent and release is on record; mcpcert runs lists them", c.filter.Run)
	}
	return fmt.Errorf("no run %q is on record; mcpcert runs lists them", c.filter.Run)
}

func (c *showCommand) print(run *telemetry.Run, g grade.Grade, another bool) error {
	if c.format == formatJSON {
		return jsonLines(c.stdout).Encode(runjson.NewWhole(run, g))
	}
	if another {
		fmt.Fprintln(c.stdout)
	}
	const pipeColumns = 140
	columns := cmp.Or(screenColumns(c.stdout), pipeColumns)
	if c.full {
		columns = 0
	}
	return report.Run(c.stdout, run, g, columns, c.terminal())
}

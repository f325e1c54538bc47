package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/mcpcert/mcpcert/certify/grade"
	"github.com/mcpcert/mcpcert/certify/report"
	"github.com/mcpcert/mcpcert/internal/runjson"
	"github.com/mcpcert/mcpcert/telemetry"
)

// screenfulOfRuns is how many runs a terminal is shown, unless --limit says otherwise.
const screenfulOfRuns = 50

type runsCommand struct {
	*app
	filters filterFlags
	matches matchFlags
	suite   string
	grade   string
	format  format
}

func newRunsCommand(a *app) *cobra.Command {
	c := &runsCommand{app: a}
	cmd := &cobra.Command{
		Use:   "runs",
		Short: "List runs, each with its grade",
		Long: fmt.Sprintf(`List runs, oldest first, each graded against its task in the suite.

A run that names no task passes or fails by its own outcome, if it gives one. A run is ungraded where the record can
neither pass nor fail it.

--tool, --outcome, --failed, --slower-than and --trace pick the runs that have such a call; --grade picks by how
the run itself went. A terminal is shown the newest %d, unless --limit says otherwise; a pipe or a file gets all.`,
			screenfulOfRuns),
		Example: `  mcpcert runs --agent support --suite support.yaml
  mcpcert runs --agent support --release v7 --grade fail
  mcpcert runs --failed --tool create_return --since 24h
  mcpcert runs --agent support --format json | jq '.faults[].message'`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return c.run(cmd.Context(), hasLimit(cmd)) },
	}
	c.filters.register(cmd.Flags())
	c.matches.register(cmd.Flags())
	c.format.register(cmd.Flags())
	cmd.Flags().StringVar(&c.suite, "suite", "", suiteUsage)
	choiceVar(cmd.Flags(), &c.grade, "grade", "runs with this grade", "pass", "fail", "ungraded")
	return cmd
}

func (c *runsCommand) run(ctx context.Context, limitGiven bool) (err error) {
	query := telemetry.RunQuery{Last: c.matches.limit}
	if query.Filter, err = c.filters.filter(time.Now()); err != nil {
		return err
	}
	if query.CallMatch, err = c.matches.match(); err != nil {
		return err
	}
	if c.format == formatJSON {
		return c.printJSON(ctx, query)
	}
	screenful := !limitGiven && screenColumns(c.stdout) > 0
	if screenful {
		query.Last = screenfulOfRuns
	}
	return c.printText(ctx, query, screenful)
}

func (c *runsCommand) printJSON(ctx context.Context, query telemetry.RunQuery) error {
	out := bufio.NewWriter(c.stdout)
	encoder := jsonLines(out)
	err := c.each(ctx, query, func(r gradedRun) error { return encoder.Encode(runjson.NewRun(r.run, r.grade)) })
	return errors.Join(err, out.Flush())
}

func (c *runsCommand) printText(ctx context.Context, query telemetry.RunQuery, screenful bool) error {
	terminal := c.terminal()
	if c.suite != "" {
		terminal.Flags = append([]string{"--suite", c.suite}, terminal.Flags...)
	}
	list, listed := report.NewRunList(c.stdout, terminal), 0
	err := c.each(ctx, query, func(r gradedRun) error {
		listed++
		return list.Add(r.run, r.grade)
	})
	switch {
	case err != nil:
		return err
	case listed == 0 && query.Filter == telemetry.Filter{} && query.CallMatch == telemetry.CallMatch{} && c.grade == "":
		c.sayNoneRecorded("runs")
		return nil
	case listed == 0 && query.Failed:
		fmt.Fprintln(c.stderr, "No run that matches has a failed call. For runs that failed their task, use --grade fail.")
		return nil
	case listed == 0:
		c.sayNoneMatch("runs")
		return nil
	}
	if err = list.End(); err == nil && screenful && listed == screenfulOfRuns {
		fmt.Fprintf(c.stderr, "These are the newest %d runs; --limit 0 lists all.\n", listed)
	}
	return err
}

type gradedRun struct {
	run   *telemetry.Run
	grade grade.Grade
}

// each visits the runs that the query and --grade pick.
func (c *runsCommand) each(ctx context.Context, query telemetry.RunQuery, visit func(gradedRun) error) error {
	graders, err := c.newGraders(c.suite)
	if err != nil {
		return err
	}
	store, err := c.openStore(ctx)
	if err != nil {
		return err
	}
	defer store.Close()

	// A store knows no grades, so it cannot find the newest runs that have one.
	newest := lastRuns{visit: visit}
	if c.grade != "" {
		newest.limit, query.Last = query.Last, 0
	}
	agents := map[string]bool{}
	for run, err := range store.Runs(ctx, query) {
		var g grade.Grade
		if err == nil {
			g, err = graders.grade(run)
		}
		if err == nil && (c.grade == "" || c.grade == runjson.GradeName(g.Passed)) {
			err = newest.add(gradedRun{run, g})
		}
		if err != nil {
			return err
		}
		if g.Task != nil {
			agents[run.Agent] = true
		}
	}
	if c.suite != "" && len(agents) > 1 {
		fmt.Fprintf(c.stderr, "mcpcert: warning: one suite graded the runs of several agents; --agent picks one of %s\n",
			someNames(slices.Sorted(maps.Keys(agents))))
	}
	return newest.flush()
}

// lastRuns passes on the last so many runs that it is given; with no limit, each at once.
type lastRuns struct {
	visit func(gradedRun) error
	limit int
	held  []gradedRun
}

func (l *lastRuns) add(r gradedRun) error {
	if l.limit == 0 {
		return l.visit(r)
	}
	l.held = append(l.held[max(len(l.held)+1-l.limit, 0):], r)
	return nil
}

func (l *lastRuns) flush() error {
	for _, r := range l.held {
		if err := l.visit(r); err != nil {
			return err
		}
	}
	return nil
}

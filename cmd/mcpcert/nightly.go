package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/mcpcert/mcpcert/certify"
	"github.com/mcpcert/mcpcert/certify/nightly"
	"github.com/mcpcert/mcpcert/internal/termtext"
)

type nightlyCommand struct {
	*app
	flags   nightlyFlags
	period  filterFlags
	options certifyOptions
}

func newNightlyCommand(a *app) *cobra.Command {
	c := &nightlyCommand{app: a}
	cmd := &cobra.Command{
		Use:   "nightly --out DIR",
		Short: "Certify every release seen in the last day, and write the reports",
		Long: `Nightly certifies every release that ran in the window against the one before it, each agent with its own suite,
rules and thresholds. It keeps the certificates, writes reports, an index and badges to --out, and posts to the
webhooks when a verdict has changed. It runs once, for cron or CI; mcpcert serve does the same on a schedule.

Exit status: 1 if a release fails; else 2 if one could not be certified, or there is none; else 3 if one is
inconclusive or an agent has gone silent; else 0.`,
		Example: `  mcpcert nightly --out reports
  mcpcert nightly --out reports --agent support --window 7d
  MCPCERT_WEBHOOK=$SLACK_URL mcpcert nightly --out reports`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := c.options.check(cmd); err != nil {
				return err
			}
			return c.run(cmd.Context())
		},
	}
	flags := cmd.Flags()
	c.flags.register(flags)
	c.options.register(flags)
	flags.StringVar(&c.flags.agent, "agent", "", "only the agent of this `NAME`")
	flags.StringVar(&c.period.since, "since", "", "start the window at this `TIME`: 24h, 7d, 2026-01-31 or RFC 3339")
	flags.StringVar(&c.period.until, "until", "", "end the window at this `TIME` (default: now)")
	return cmd
}

func (c *nightlyCommand) run(ctx context.Context) error {
	if c.flags.out == "" {
		return errors.New("name the folder for the reports with --out DIR")
	}
	job, err := c.newNightlyJob(&c.flags, c.options)
	if err != nil {
		return err
	}
	period, err := c.period.filter(time.Now().In(job.Zone()))
	if err != nil {
		return err
	}
	store, err := c.openStore(ctx)
	if err != nil {
		return err
	}
	defer store.Close()
	night, err := job.Once(ctx, store, period.Since, period.Until)
	if night == nil {
		return err
	}
	if c.options.format == formatJSON {
		err = errors.Join(err, night.WriteJSON(c.stdout))
	} else {
		c.print(night, err == nil)
	}
	return cmp.Or(err, c.exitBy(night))
}

func (c *nightlyCommand) exitBy(night *nightly.Night) error {
	switch {
	case len(night.Entries) == 0 && c.flags.agent != "":
		return fmt.Errorf("nothing to certify: no run of the agent %q is on record, or it is retired", c.flags.agent)
	case len(night.Entries) == 0:
		return errors.New("nothing to certify: no agent has a run. Check --data and --store, record some runs with " +
			"mcpcert proxy, or try mcpcert demo")
	case night.Verdict == certify.Pass:
		return nil
	case night.Verdict == certify.Fail:
		return exitStatus(exitFail)
	case night.Verdict == nightly.Broken:
		return exitStatus(exitTrouble)
	}
	return exitStatus(exitInconclusive)
}

func (c *nightlyCommand) print(night *nightly.Night, written bool) {
	if len(night.Entries) == 0 {
		return
	}
	fmt.Fprintf(c.stdout, "%s to %s: %s\n\n", night.Since.Format(nightly.TimeLayout),
		night.Until.Format(nightly.TimeLayout), night.Verdict)
	table := tabwriter.NewWriter(c.stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "AGENT\tRELEASE\tRUNS\tVERDICT\tWHY")
	for _, e := range night.Entries {
		fmt.Fprintf(table, "%s\t%s\t%d\t%s\t%s\n", termtext.Line(e.Agent, 40), termtext.Line(cmp.Or(e.Release, "-"), 40),
			e.Runs, verdictAndChange(night, e), termtext.Line(cmp.Or(e.Reason, "-"), 400))
	}
	_ = table.Flush()
	fmt.Fprintln(c.stdout)
	if slices.ContainsFunc(night.Entries, func(e nightly.Entry) bool { return e.Verdict == nightly.Silent }) {
		fmt.Fprintln(c.stdout, "If a silent agent is gone for good, list it under nightly: {retired: [NAME]}.")
	}
	if night.UnlabelledRuns > 0 {
		fmt.Fprintf(c.stdout, "Runs that lack an agent or a release, and are in no certificate: %d\n", night.UnlabelledRuns)
	}
	if written {
		fmt.Fprintln(c.stdout, "Reports:", filepath.Join(c.flags.out, "index.html"))
	}
}

func verdictAndChange(night *nightly.Night, e nightly.Entry) string {
	for _, change := range night.Changes {
		if change.Agent == e.Agent && change.Release == e.Release && change.Previous != "" {
			return fmt.Sprintf("%s (was %s)", e.Verdict, change.Previous)
		}
	}
	return string(e.Verdict)
}

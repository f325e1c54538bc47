package main

import (
	"bufio"
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/mcpcert/mcpcert/certify/report"
	"github.com/mcpcert/mcpcert/certify/review"
)

const formatCSV format = "csv"

type labelsCommand struct {
	*app
	filters filterFlags
	suite   string
	format  format
}

func newLabelsCommand(a *app) *cobra.Command {
	c := &labelsCommand{app: a, format: formatText}
	cmd := &cobra.Command{
		Use:   "labels",
		Short: "List or export the labels that people gave to runs",
		Long: `List the labels that reviewers gave in the console of mcpcert serve, oldest first, each beside the grade that
the run has without it. The filters pick runs, so --since goes by when a run started.`,
		Example: `  mcpcert labels --agent support
  mcpcert labels --agent support --release v7 --format csv > labels.csv
  mcpcert labels --format json | jq 'select(.passed != .automatic)'`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return c.run(cmd.Context()) },
	}
	c.filters.register(cmd.Flags())
	choiceVar(cmd.Flags(), &c.format, "format", "how to print", formatText, formatJSON, formatCSV)
	cmd.Flags().StringVar(&c.suite, "suite", "", suiteUsage)
	return cmd
}

func (c *labelsCommand) run(ctx context.Context) error {
	filter, err := c.filters.filter(time.Now())
	if err != nil {
		return err
	}
	graders, err := c.newGraders(c.suite)
	if err != nil {
		return err
	}
	store, err := c.openStore(ctx)
	if err != nil {
		return err
	}
	defer store.Close()
	labels, tally, err := review.Labels(ctx, store, filter, graders.grade)
	switch {
	case err != nil:
		return err
	case c.format == formatCSV:
		return review.WriteCSV(c.stdout, labels)
	case c.format == formatJSON:
		return c.printJSON(labels)
	case len(labels) == 0:
		fmt.Fprintln(c.stderr, "No labels match. To label runs, start mcpcert serve and open Review.")
		return nil
	}
	confidence := float64(c.config.forAgent(filter.Agent).Confidence)
	return report.Labels(c.stdout, labels, tally.Agreement(confidence), c.terminal())
}

func (c *labelsCommand) printJSON(labels []review.Label) error {
	out := bufio.NewWriter(c.stdout)
	encoder := jsonLines(out)
	for _, label := range labels {
		if err := encoder.Encode(label); err != nil {
			return err
		}
	}
	return out.Flush()
}

package main

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/mcpcert/mcpcert/telemetry"
)

func newPruneCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "prune",
		Short: "Delete the runs that are past the retention",
		Long: `Prune deletes the runs that ended longer ago than the retention. Certificates stay, and so do the runs that they
cite as examples. A running proxy does the same once an hour.

The store remembers the retention that it is given, by flag or by mcpcert.yaml.`,
		Example: "  mcpcert prune\n  mcpcert prune --retention 7d",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.prune(cmd.Context()) },
	}
	a.registerRetention(cmd.Flags())
	return cmd
}

func (a *app) prune(ctx context.Context) error {
	a.prunes = true
	store, err := a.openStore(ctx)
	if err != nil {
		return err
	}
	defer store.Close()
	place, err := a.findStore()
	if err != nil {
		return err
	}
	keep := a.settleRetention(place)
	switch _, empty := store.(emptyStore); {
	case keep == 0:
		fmt.Fprintln(a.stderr, "ClickHouse deletes old spans by itself. To change how long it keeps them, give --retention.")
	case empty || keep == forever:
		fmt.Fprintf(a.stderr, "Nothing to delete; the retention is %s.\n", keep)
	default:
		deleted, err := expire(ctx, store, keep)
		if err != nil {
			return err
		}
		fmt.Fprintf(a.stderr, "Deleted %s from more than %s ago.\n", counted(deleted, "run"), keep)
	}
	return nil
}

// expire deletes what is past the retention, and says how many runs that was.
func expire(ctx context.Context, store telemetry.Store, keep retention) (deleted int, err error) {
	old := telemetry.Filter{Until: time.Now().Add(-time.Duration(keep))}
	count := func() (runs int) {
		releases, _ := store.Releases(ctx, old) // a store that cannot count cannot expire either
		for _, release := range releases {
			runs += int(release.Runs)
		}
		return runs
	}
	before := count()
	if err := store.Expire(ctx, old.Until); err != nil {
		return 0, err
	}
	return before - count(), nil
}

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
)

func newPruneCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "prune",
		Short: "Delete the runs that are past the retention",
		Long: `Prune deletes the runs that ended longer ago than the retention. Certificates stay, and so do the runs that they
cite. A running proxy does the same once an hour.

The store remembers the last retention that it was given, by flag or by mcpcert.yaml.`,
		Example: "  mcpcert prune\n  mcpcert prune --retention 7d",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.prune(cmd.Context()) },
	}
	a.registerRetention(cmd.Flags())
	return cmd
}

func (a *app) prune(ctx context.Context) error {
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
	if keep == 0 {
		fmt.Fprintln(a.stderr, "ClickHouse deletes old spans by itself. To change how long it keeps them, give --retention.")
		return nil
	}
	if _, empty := store.(emptyStore); empty || keep == forever {
		fmt.Fprintln(a.stderr, "Nothing to prune: the store is empty, or its retention is off.")
		return nil
	}
	before := time.Now().Add(-time.Duration(keep))
	if err := store.Expire(ctx, before); err != nil {
		return err
	}
	fmt.Fprintf(a.stderr, "Deleted the runs that ended before %s (retention %s), but for those that a certificate cites.\n",
		before.Format("2006-01-02 15:04"), keep)
	return nil
}

// retentionFile holds the last retention that was given. Its time of change is that of the last pruning.
func (p storePlace) retentionFile() string { return p.file + ".retention" }

// settleRetention returns the retention in force. The store remembers it, because a proxy reads no configuration
// unasked, and would otherwise delete at 30 days what its user meant to keep for a year.
func (a *app) settleRetention(place storePlace) retention {
	if place.remote != nil {
		return a.config.Retention // ClickHouse remembers it as its table's TTL
	}
	var remembered retention
	text, err := os.ReadFile(place.retentionFile())
	garbled := len(text) > 0 && remembered.Set(strings.TrimSpace(string(text))) != nil
	if garbled || err != nil && !errors.Is(err, fs.ErrNotExist) {
		remembered = forever // in doubt, delete nothing
	}
	given := a.config.Retention
	if given != 0 && given != remembered {
		draft := fmt.Sprint(place.retentionFile(), ".", os.Getpid())
		if os.WriteFile(draft, []byte(given.String()+"\n"), 0o600) == nil {
			_ = os.Chtimes(draft, time.Time{}, time.Unix(0, 0))
			_ = os.Rename(draft, place.retentionFile())
		}
	}
	return cmp.Or(given, remembered, defaultRetention)
}

// pruneHourly shares the work with every other proxy of the store. It starts late, to leave a start-up alone.
func (a *app) pruneHourly(ctx context.Context, place storePlace) {
	for wait := 3 * time.Second; place.remote == nil; wait = 10 * time.Minute {
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
		}
		if err := a.pruneIfDue(ctx, place); err != nil && ctx.Err() == nil {
			a.log.Warn("cannot delete old runs", "cause", err)
		}
	}
}

func (a *app) pruneIfDue(ctx context.Context, place storePlace) error {
	keep := a.settleRetention(place)
	last, err := os.Stat(place.retentionFile())
	recent := err == nil && time.Since(last.ModTime()) < time.Hour
	if _, none := os.Stat(place.file); none != nil || keep == forever || recent {
		return nil //nolint:nilerr // with no store there is nothing to prune
	}
	store, err := place.open(ctx)
	if err != nil {
		return err
	}
	defer store.Close()
	if err := store.Expire(ctx, time.Now().Add(-time.Duration(keep))); err != nil {
		return err
	}
	stamp, err := os.OpenFile(place.retentionFile(), os.O_CREATE|os.O_RDONLY, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(stamp.Close(), os.Chtimes(stamp.Name(), time.Time{}, time.Now()))
}

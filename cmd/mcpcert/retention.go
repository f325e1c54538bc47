package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// retentionFile holds the retention that was last set. Its time of change is that of the last pruning.
func (p storePlace) retentionFile() string { return p.file + ".retention" }

// settleRetention returns the retention in force. The store remembers it, because a proxy reads no configuration
// unasked, and would otherwise delete at 30 days what its user meant to keep for a year. Only a command that prunes
// can shorten it: any other may be reading another project's mcpcert.yaml.
func (a *app) settleRetention(place storePlace) retention {
	given := a.config.Retention
	if place.remote != nil {
		return given // ClickHouse remembers it as its table's TTL
	}
	var remembered retention
	text, err := os.ReadFile(place.retentionFile())
	garbled := len(text) > 0 && remembered.Set(strings.TrimSpace(string(text))) != nil
	if garbled || err != nil && !errors.Is(err, fs.ErrNotExist) {
		remembered = forever // in doubt, delete nothing
	}
	inForce := cmp.Or(remembered, defaultRetention)
	if given == 0 || given == inForce || given < inForce && !a.prunes {
		return inForce
	}
	if a.prunes {
		_ = os.MkdirAll(filepath.Dir(place.file), 0o700)
	}
	draft := fmt.Sprint(place.retentionFile(), ".", os.Getpid())
	if os.WriteFile(draft, []byte(given.String()+"\n"), 0o600) == nil {
		_ = os.Chtimes(draft, time.Time{}, time.Unix(0, 0))
		_ = os.Rename(draft, place.retentionFile())
	}
	return given
}

// pruneHourly shares the work with every other proxy of the store. It starts late, to leave a start-up alone.
func (a *app) pruneHourly(ctx context.Context, place storePlace) {
	if a.config.Retention != 0 {
		a.settleRetention(place)
	}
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
		return nil
	}
	store, err := place.open(ctx)
	if err != nil {
		return err
	}
	defer store.Close()
	deleted, err := expire(ctx, store, keep)
	if err != nil {
		return err
	} else if deleted > 0 {
		a.log.Info("deleted old runs", "runs", deleted, "retention", keep)
	}
	stamp, err := os.OpenFile(place.retentionFile(), os.O_CREATE|os.O_RDONLY, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(stamp.Close(), os.Chtimes(stamp.Name(), time.Time{}, time.Now()))
}

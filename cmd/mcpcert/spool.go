package main

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/journal"
	"github.com/mcpcert/mcpcert/telemetry/shipper"
)

// shipDeadline is how long a proxy may take over its exit. Clients give a stdio server about two seconds.
const shipDeadline = 1500 * time.Millisecond

// spool is a journal writer with its shipper running. It is a recorder.Sink.
type spool struct {
	*journal.Writer
	shipper     *shipper.Shipper
	place       storePlace
	exports     []shipper.Destination
	stopPruning context.CancelFunc
}

// startSpool returns at once, and fails only on settings that are wrong: never on a disk or a store. The spool
// outlives ctx, until it is closed.
func (a *app) startSpool(ctx context.Context) (*spool, error) {
	place, err := a.findStore()
	if err != nil {
		return nil, err
	}
	options := journal.Options{Dir: place.journal, MaxSize: int64(a.config.JournalLimit), Log: a.log, Direct: true}
	store, exports := place.destination(place.open), a.exports()
	store.Role = "store"
	s := shipper.Start(ctx, options, append([]shipper.Destination{store}, exports...)...)
	pruning, stopPruning := context.WithCancel(ctx)
	go a.pruneHourly(pruning, place)
	return &spool{Writer: s.Writer(), shipper: s, place: place, exports: exports, stopPruning: stopPruning}, nil
}

// Close ships what is left, within shipDeadline, and logs it if anything has to wait for a later process.
func (s *spool) Close() {
	s.stopPruning()
	ctx, cancel := context.WithTimeout(context.Background(), shipDeadline)
	defer cancel()
	s.shipper.Close(ctx)
}

// withStage records all that fill gives to the stage, and ships it; or none of it, if fill fails.
func (a *app) withStage(ctx context.Context, fill func(*journal.Stage) error) error {
	place, err := a.findStore()
	if err != nil {
		return err
	}
	exports := a.exports()
	stage := place.newStage(exports)
	defer stage.Abort()
	if err := cmp.Or(fill(stage), stage.Err(), ctx.Err()); err != nil {
		return err
	}
	// A store that cannot be opened is found out while the records can still be taken back.
	store, err := place.open(ctx)
	if err != nil {
		return err
	}
	defer store.Close()
	a.settleRetention(place)
	if err := stage.Commit(); err != nil {
		return err
	}
	var exporting sync.WaitGroup
	defer exporting.Wait()
	for _, export := range exports {
		exporting.Go(func() { a.drainExport(ctx, place.journal, export) })
	}
	opened := func(context.Context) (telemetry.Store, error) { return store, nil }
	if err := shipper.Drain(ctx, place.journal, place.destination(opened), a.log); err != nil {
		return fmt.Errorf("the records are safe in the journal, for the next command to ship: %w", err)
	}
	return nil
}

func (p storePlace) newStage(exports []shipper.Destination) *journal.Stage {
	names := p.names()
	for _, export := range exports {
		names = append(names, export.Name())
	}
	return journal.NewStage(journal.Options{Dir: p.journal, Destinations: names})
}

package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/shipper"
)

// openStore opens the store for a command that reads, after shipping what waits in the journal.
func (a *app) openStore(ctx context.Context) (telemetry.Store, error) {
	place, err := a.findStore()
	if err != nil {
		return nil, err
	}
	defer a.settleRetention(place)
	return a.openShipped(ctx, place)
}

func (a *app) openShipped(ctx context.Context, place storePlace) (telemetry.Store, error) {
	var store telemetry.Store
	open := func(ctx context.Context) (telemetry.Store, error) {
		if store != nil {
			return store, nil
		}
		opened, err := place.open(ctx)
		if err == nil {
			store = opened
		}
		return store, err
	}
	err := shipper.Drain(ctx, place.journal, place.destination(open), a.log)
	// A user who may only read cannot ship, but the proxy that wrote the records is about to.
	for tries := 0; err != nil && store != nil && place.remote != nil && tries < 4; tries++ {
		time.Sleep(500 * time.Millisecond)
		err = shipper.Drain(ctx, place.journal, place.destination(open), a.log)
	}
	if err != nil {
		if store != nil {
			store.Close()
		}
		return nil, fmt.Errorf("records wait in the journal, and the answer would lack them: %w", err)
	}
	if place.fileIsMissing() {
		return emptyStore{}, nil
	}
	return open(ctx)
}

func (p storePlace) fileIsMissing() bool {
	_, err := os.Stat(p.file)
	return p.remote == nil && errors.Is(err, fs.ErrNotExist)
}

// sayNoneMatch names the store, since a slip in --data looks just like a filter that is too narrow.
func (a *app) sayNoneMatch(what string) {
	fmt.Fprintf(a.stderr, "No %s match%s.\n", what, a.whereLooked())
}

func (a *app) sayNoneRecorded(what string) {
	fmt.Fprintf(a.stderr, "No %s are on record%s. Put mcpcert proxy in front of a server, or try mcpcert demo.\n",
		what, a.whereLooked())
}

func (a *app) whereLooked() string {
	place, _ := a.findStore() // it has just been read
	if place.fileIsMissing() {
		return fmt.Sprintf(": there is no store at %s yet", place)
	}
	return fmt.Sprintf(" in %s", place)
}

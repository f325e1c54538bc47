package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/journal"
	"github.com/mcpcert/mcpcert/telemetry/shipper"
	"github.com/mcpcert/mcpcert/telemetry/sqlite"
)

// storePlace is where this process's records go.
type storePlace struct {
	journal string // the folder that they wait in
	address string // of the store, without credentials
	file    string // of the SQLite database
}

// ownStore is the address of the store in the data folder. It has no path, so the folder can be moved.
const ownStore = "sqlite"

// findStore reads the flags and the configuration. It touches no file.
func (a *app) findStore() (storePlace, error) {
	dir, err := a.dataPath()
	if err != nil {
		return storePlace{}, err
	}
	place := storePlace{journal: filepath.Join(dir, "journal"), address: ownStore, file: filepath.Join(dir, "mcpcert.db")}
	url, origin := a.storeFlag, "--store"
	if url == "" {
		origin = "store in " + a.config.path
		if url, err = a.config.storeURL(); err != nil || url == "" {
			return place, err
		}
	}
	file, err := sqlitePath(url)
	if err != nil {
		return place, fmt.Errorf("%s: %w", origin, err)
	}
	if a.storeFlag == "" {
		file = a.config.resolve(file)
	}
	if file, err = filepath.Abs(file); file != place.file {
		place.address, place.file = "sqlite:"+file, file
	}
	return place, err
}

// sqlitePath never quotes more of a URL than its scheme: the rest may hold a password, however it is misspelt.
func sqlitePath(url string) (string, error) {
	const advice = "write sqlite:FILE, or leave it out for the store in the data folder"
	if path, ok := strings.CutPrefix(url, "sqlite:"); ok {
		if path = strings.TrimPrefix(path, "//"); path == "" {
			return "", errors.New("the URL names no file; " + advice)
		}
		return path, nil
	}
	if scheme := regexp.MustCompile(`^([A-Za-z][A-Za-z0-9+.-]*)://`).FindStringSubmatch(url); scheme != nil {
		return "", fmt.Errorf("there is no store of the kind %q; %s", scheme[1], advice)
	}
	return "", errors.New("this is not a store's URL; " + advice)
}

func (p storePlace) open(ctx context.Context) (telemetry.Store, error) {
	return sqlite.Open(ctx, p.file)
}

// names are the destinations as the journal knows them.
func (p storePlace) names() []journal.Destination {
	return []journal.Destination{journal.DestinationOf(p.address)}
}

// destination is the store as a shipper sees it.
func (p storePlace) destination(open func(context.Context) (telemetry.Store, error)) shipper.Destination {
	return shipper.Destination{
		Address: p.address,
		Open:    func(ctx context.Context) (shipper.Sink, error) { return open(ctx) },
	}
}

// openStore opens the store for a command that reads, after shipping what waits in the journal.
func (a *app) openStore(ctx context.Context) (telemetry.Store, error) {
	place, err := a.findStore()
	if err != nil {
		return nil, err
	}
	defer a.settleRetention(place)
	var store telemetry.Store
	open := func(ctx context.Context) (telemetry.Store, error) {
		opened, err := place.open(ctx)
		if err == nil {
			store = opened
		}
		return store, err
	}
	if err := shipper.Drain(ctx, place.journal, place.destination(open), a.log); err != nil {
		if store != nil {
			store.Close()
		}
		return nil, fmt.Errorf("records wait in the journal, and the answer would lack them: %w", err)
	}
	if store != nil {
		return store, nil
	}
	if _, err := os.Stat(place.file); errors.Is(err, fs.ErrNotExist) {
		return emptyStore{}, nil
	}
	return open(ctx)
}

// String names the store for a person, without credentials.
func (p storePlace) String() string { return p.file }

package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/mcpcert/mcpcert/internal/yamlfile"
	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/clickhouse"
	"github.com/mcpcert/mcpcert/telemetry/journal"
	"github.com/mcpcert/mcpcert/telemetry/shipper"
	"github.com/mcpcert/mcpcert/telemetry/sqlite"
)

// storePlace is where this process's records go: a SQLite file, or else ClickHouse.
type storePlace struct {
	journal string // the folder that they wait in
	address string // of the store, without credentials
	file    string
	remote  *clickhouse.Options
}

// ownPlace is the store in the data folder. Its address has no path, so the folder can be moved.
func ownPlace(dataDir string) storePlace {
	return storePlace{journal: filepath.Join(dataDir, "journal"), address: "sqlite", file: filepath.Join(dataDir, "mcpcert.db")}
}

// inFile returns the store in another file, with the same journal.
func (p storePlace) inFile(file string) (storePlace, error) {
	file, err := filepath.Abs(file)
	if file != p.file {
		p.address, p.file = "sqlite:"+file, file
	}
	return p, err
}

// findStore reads the flags and the configuration. It touches no file.
func (a *app) findStore() (storePlace, error) {
	dir, err := a.dataPath()
	if err != nil {
		return storePlace{}, err
	}
	place := ownPlace(dir)
	url, origin, resolve := a.storeFlag, "--store", func(path string) string { return path }
	if url == "" {
		origin, resolve = "store in "+a.config.path, a.config.resolve
		if url, err = a.config.storeURL(); err != nil || url == "" {
			return place, err
		}
	}
	if file, local := sqlitePath(url); local && file != "" {
		return place.inFile(resolve(file))
	}
	if err = checkScheme(url); err == nil {
		place.file, place.remote = "", &clickhouse.Options{
			URL: url, Cluster: a.config.Cluster.Cluster, Retention: a.config.Retention.ttl(), OnlyLengthen: !a.prunes, Log: a.log,
		}
		place.address, err = clickhouse.Address(url)
	}
	if err != nil {
		return place, fmt.Errorf("%s: %w", origin, err)
	}
	return place, nil
}

func sqlitePath(url string) (path string, ok bool) {
	path, ok = strings.CutPrefix(url, "sqlite:")
	return strings.TrimPrefix(path, "//"), ok
}

// checkScheme never quotes more of a URL than its scheme: the rest may hold a password, however it is misspelt.
func checkScheme(url string) error {
	const advice = "write clickhouse://user:password@host:9000/db, ClickHouse's http(s):// URL or sqlite:FILE, " +
		"or leave it out for the store in the data folder"
	if _, local := sqlitePath(url); local {
		return errors.New("the URL names no file; " + advice)
	}
	switch scheme := regexp.MustCompile(`^([A-Za-z][A-Za-z0-9+.-]*)://`).FindStringSubmatch(url); {
	case scheme == nil:
		return errors.New("this is not a store's URL; " + advice)
	case scheme[1] != "clickhouse" && scheme[1] != "http" && scheme[1] != "https":
		return fmt.Errorf("there is no store of the kind %q; %s", scheme[1], advice)
	}
	return nil
}

// clusterSettings are checked as they are read, so that a mistake has its line.
type clusterSettings struct{ clickhouse.Cluster }

func (c *clusterSettings) DecodeYAML(n *yamlfile.Node) error {
	if err := n.Decode(&c.Cluster); err != nil {
		return err
	}
	return c.Validate()
}

// ttl is the retention as ClickHouse's options have it.
func (r retention) ttl() time.Duration {
	if r == forever {
		return -1
	}
	return time.Duration(r)
}

// String names the store for a person, without credentials.
func (p storePlace) String() string {
	if p.remote != nil {
		return p.address
	}
	return p.file
}

func (p storePlace) open(ctx context.Context) (telemetry.Store, error) {
	if p.remote != nil {
		return clickhouse.Open(ctx, *p.remote)
	}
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

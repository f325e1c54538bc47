package main

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"flag"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	ch "github.com/ClickHouse/clickhouse-go/v2"

	"github.com/mcpcert/mcpcert/internal/testenv"
	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/clickhouse"
	"github.com/mcpcert/mcpcert/telemetry/sqlite"
)

// site is a rig that makes empty stores of one kind.
type site struct {
	*rig
	server *url.URL // nil for SQLite
	db     *sql.DB
}

// siteFlags adds the flags that choose a binary and a store. What it returns sets both up around a function.
func siteFlags(flags *flag.FlagSet) func(context.Context, func(*site) error) error {
	binary := flags.String("binary", "", "the `path` of an mcpcert binary (default: build one)")
	store := flags.String("store", "sqlite",
		"sqlite; clickhouse, to start the tests' own; or a ClickHouse `URL`, where databases bench_* are made and dropped")
	return func(ctx context.Context, act func(*site) error) error {
		r, err := newRig(*binary)
		if err != nil {
			return err
		}
		defer r.remove()
		s, address := &site{rig: r}, *store
		if address == "sqlite" {
			return act(s)
		}
		if address == "clickhouse" {
			var stop func()
			if address, stop, err = testenv.StartClickHouse(); err != nil {
				return err
			}
			defer stop()
		}
		if s.server, err = url.Parse(address); err != nil || s.server.Host == "" {
			return errors.New("-store must be sqlite, clickhouse or a URL such as clickhouse://localhost:9000")
		}
		s.server.Path = ""
		options, err := ch.ParseDSN(s.server.String())
		if err != nil {
			return err
		}
		s.db = ch.OpenDB(options)
		defer s.db.Close()
		if err := s.db.PingContext(ctx); err != nil {
			return fmt.Errorf("reach ClickHouse: %w", err)
		}
		return act(s)
	}
}

func (s *site) kind() string {
	if s.server == nil {
		return "SQLite"
	}
	return "ClickHouse"
}

// scratchStore is an empty store and data folder, which discard deletes.
type scratchStore struct {
	recording
	db       *sql.DB // nil for SQLite
	database string
}

func (s *site) newStore() (*scratchStore, error) {
	dir, err := os.MkdirTemp(s.dir, "data")
	store := &scratchStore{recording: recording{binary: s.binaries[0], dir: dir}, db: s.db}
	if s.server != nil {
		store.database = "bench_" + strings.ToLower(rand.Text()[:12])
		store.store = s.server.JoinPath(store.database).String()
	}
	return store, err
}

func (s *scratchStore) discard() {
	_ = os.RemoveAll(s.dir)
	if s.db == nil {
		return
	}
	if _, err := s.db.Exec("DROP DATABASE IF EXISTS " + s.database + " SYNC"); err != nil {
		progress("the database %s is left behind: %v", s.database, err)
	}
}

func (s *scratchStore) file() string { return filepath.Join(s.dir, "mcpcert.db") }

func (s *scratchStore) open(ctx context.Context) (telemetry.Store, error) {
	if s.db == nil {
		return sqlite.Open(ctx, s.file())
	}
	return clickhouse.Open(ctx, clickhouse.Options{URL: s.store})
}

// size is the bytes on disk of a store that nothing writes to. In ClickHouse, parts that a merge replaced do not count.
func (s *scratchStore) size(ctx context.Context) (bytes float64, err error) {
	if s.db != nil {
		const query = "SELECT toFloat64(sum(bytes_on_disk)) FROM system.parts WHERE active AND database = ?"
		err = s.db.QueryRowContext(ctx, query, s.database).Scan(&bytes)
		return bytes, err
	}
	info, err := os.Stat(s.file())
	if err != nil {
		return 0, fmt.Errorf("find the store: %w", err)
	}
	if log, err := os.Stat(s.file() + "-wal"); err == nil {
		bytes = float64(log.Size())
	}
	return bytes + float64(info.Size()), nil
}

// awaitMerges keeps what ClickHouse has left to do after a fill out of the next timing.
func (s *scratchStore) awaitMerges(ctx context.Context) error {
	for merges := uint64(1); s.db != nil && merges > 0; {
		time.Sleep(time.Second)
		const query = "SELECT count() FROM system.merges WHERE database = ?"
		if err := s.db.QueryRowContext(ctx, query, s.database).Scan(&merges); err != nil {
			return err
		}
	}
	return nil
}

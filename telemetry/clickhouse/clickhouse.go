// Package clickhouse keeps spans and certificates in ClickHouse, for a fleet of proxies to share.
package clickhouse

import (
	"cmp"
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	ch "github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/lib/column"

	"github.com/mcpcert/mcpcert/telemetry"
)

// Options say where a store is, and how to create it if it is not there yet.
type Options struct {
	// URL is clickhouse://user:password@host:9000/database for the native protocol, or http(s)://… likewise.
	URL string
	// Cluster is needed only to create a store on a cluster, add its shortcuts, change its retention, or expire its runs.
	Cluster Cluster
	// Retention is how long a span stays once stored. Zero leaves it as it is, which for a new store is 30 days.
	// A negative one is for ever.
	Retention time.Duration
	// OnlyLengthen keeps a store's retention where it is longer than Retention.
	OnlyLengthen bool
	// Log is told when the retention cannot be changed, or shortcuts not added. Nil tells nobody.
	Log *slog.Logger
}

type store struct {
	conn   ch.Conn
	server *server
	layout
	sampled      bool                                // the table has the column Sampled
	spentColumns *atomic.Pointer[[]column.Interface] // of a finished insert, for their buffers
	tallies      chan struct{}                       // holds a token for each tally under way
}

// Open connects to a store. It creates or migrates the database only if it has to, so a user who may only insert, or
// only read, can open one that is up to date.
func Open(ctx context.Context, options Options) (telemetry.Store, error) {
	server, err := parseURL(options.URL)
	if err != nil {
		return nil, err
	}
	if err := options.Cluster.Validate(); err != nil {
		return nil, err
	}
	conn, err := server.connect()
	if err != nil {
		return nil, err
	}
	s := &store{
		conn: conn, server: server, layout: layout{database: server.database, cluster: options.Cluster},
		spentColumns: new(atomic.Pointer[[]column.Interface]),
		tallies:      make(chan struct{}, server.connections()/connectionsATally),
	}
	log := cmp.Or(options.Log, slog.New(slog.DiscardHandler))
	if err := s.prepare(ctx, options.Retention, options.OnlyLengthen, log); err != nil {
		conn.Close()
		return nil, err
	}
	return s, nil
}

func (s *store) Close() error { return s.conn.Close() }

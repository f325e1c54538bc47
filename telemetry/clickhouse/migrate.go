package clickhouse

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	ch "github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
)

const (
	defaultRetention = 30 * 24 * time.Hour
	forEver          = -1
	// A TTL is a DateTime, which ends in 2106 and then wraps round to the past.
	longestRetention = 50 * 365 * 24 * time.Hour
)

// found is what a database holds. Any user with a privilege on it may see this much.
type found struct {
	format    int
	spans     bool // there is a table of spans
	sampled   bool // it has the column Sampled
	cluster   string
	retention time.Duration
	foreign   string // a table that has one of our names, and is not ours
}

var (
	clusterInEngine = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^Distributed\('([\w-]+)'`)
	})
	retentionInEngine = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`TTL .*toIntervalSecond\((\d+)\)`)
	})
)

func (s *store) inspect(ctx context.Context) (f found, err error) {
	q := s.newQuery()
	tables := "SELECT name, comment, engine_full, toBool(create_table_query LIKE '%`Sampled`%') " +
		"FROM system.tables WHERE database = " + q.text(s.database)
	f.retention = forEver
	err = q.each(ctx, tables, func(rows driver.Rows) error {
		var name, comment, engine string
		var sampled bool
		if err := rows.Scan(&name, &comment, &engine, &sampled); err != nil {
			return err
		}
		f.sampled = f.sampled || sampled && name == "spans"
		f.note(name, comment, engine)
		return nil
	})
	return f, err
}

func (f *found) note(name, comment, engine string) {
	if number, marks := strings.CutPrefix(name, formatPrefix); marks {
		format, _ := strconv.Atoi(number)
		f.format = max(f.format, format)
	}
	switch name {
	case "spans", "spans_local":
		f.spans = f.spans || name == "spans"
		if match := clusterInEngine().FindStringSubmatch(engine); match != nil {
			f.cluster = match[1]
		}
		if match := retentionInEngine().FindStringSubmatch(engine); match != nil {
			f.retention, _ = time.ParseDuration(match[1] + "s")
		}
		fallthrough
	case "certificates", "certificates_local", "tool_calls":
		if comment != ours {
			f.foreign = name
		}
	}
}

// prepare looks before it changes anything: ClickHouse refuses even a needless CREATE to a user without the privilege.
func (s *store) prepare(ctx context.Context, retention time.Duration, onlyLengthen bool, log *slog.Logger) error {
	f, err := s.inspect(ctx)
	if err != nil {
		return s.server.explain(opening, err)
	}
	if err := s.fits(f); err != nil {
		return fmt.Errorf("open %s: %w", s.server.address(), err)
	}
	// A URL alone does not say how to change every node of a cluster.
	alterable := f.cluster == "" || s.cluster.Name != ""
	s.cluster.Name = cmp.Or(s.cluster.Name, f.cluster)
	if retention < 0 || retention > longestRetention {
		retention = forEver
	} else if retention > 0 {
		retention = max(retention.Truncate(time.Second), time.Second)
	}
	if f.format < len(formats) {
		if err := s.migrate(ctx, f.format, cmp.Or(retention, defaultRetention)); err != nil {
			return s.server.explain(creating, err)
		}
		// Another process may have been first, with another retention.
		if f, err = s.inspect(ctx); err != nil {
			return s.server.explain(opening, err)
		}
	}
	// The store works without either change, so a failure stops nothing.
	if s.sampled = f.sampled; !s.sampled && alterable {
		err = s.addShortcuts(ctx)
		if s.sampled = err == nil; err != nil && !ruledOut(err) {
			log.Warn("large releases stay slow to certify", "cause", s.server.explain(extending, err))
		}
	}
	if err = s.retain(ctx, retention, onlyLengthen); err != nil {
		log.Warn("the store keeps the retention that it has", "cause", s.server.explain(retaining, err))
	}
	return nil
}

func (s *store) fits(f found) error {
	switch {
	case f.format > len(formats):
		return fmt.Errorf("it has format %d, and this mcpcert knows only up to %d; upgrade mcpcert", f.format, len(formats))
	case f.foreign != "" && f.format == 0:
		return fmt.Errorf("its table %s is not mcpcert's; name another database", f.foreign)
	case f.spans && s.cluster.Name != "" && f.cluster == "":
		return fmt.Errorf("it was made for one server, not for cluster %s; name a new database", s.cluster.Name)
	case f.spans && s.cluster.Name != "" && f.cluster != s.cluster.Name:
		return fmt.Errorf("it was made for cluster %s, not %s", f.cluster, s.cluster.Name)
	}
	return nil
}

// migrate marks a step as done only when every node has taken it, so that one cut short is taken again.
func (s *store) migrate(ctx context.Context, from int, retention time.Duration) error {
	for format := from; format < len(formats); format++ {
		if format == 0 {
			if err := s.alter(ctx, "CREATE DATABASE IF NOT EXISTS `"+s.database+"`"+s.onCluster()); err != nil {
				return err
			}
		}
		// A cluster gets its shortcuts afterwards, step by step, since only some of its nodes may refuse them.
		shortcuts := s.cluster.Name == ""
		err := s.alter(ctx, formats[format](s.layout, retention, shortcuts)...)
		if shortcuts && codeOf(err) != 0 { // the server may be too old for them
			err = s.alter(ctx, formats[format](s.layout, retention, false)...)
		}
		if err != nil {
			return err
		}
		if err := s.alter(ctx, s.createView(fmt.Sprint(formatPrefix, format+1), "SELECT 1 WHERE 0")); err != nil {
			return err
		}
	}
	return nil
}

func (s *store) alter(ctx context.Context, statements ...string) error {
	return s.onEveryNode(ctx, func(ctx context.Context, conn ch.Conn) error {
		for _, statement := range statements {
			if err := conn.Exec(ctx, statement); err != nil {
				return err
			}
		}
		return nil
	})
}

// retain looks at each node, so that a change which was cut short is finished.
func (s *store) retain(ctx context.Context, retention time.Duration, onlyLengthen bool) error {
	if retention == 0 {
		return nil
	}
	change := " MODIFY " + ttl(retention)
	if retention == forEver {
		change = " REMOVE TTL"
	}
	return s.onEveryNode(ctx, func(ctx context.Context, conn ch.Conn) error {
		node := *s
		node.conn = conn
		f, err := node.inspect(ctx)
		shortens := retention != forEver && (f.retention == forEver || retention < f.retention)
		if err != nil || f.retention == retention || shortens && onlyLengthen {
			return err
		}
		err = conn.Exec(ctx, s.alterSpans()+change)
		if retention == forEver && codeOf(err) == codeBadArguments {
			return nil // another process has just removed it
		}
		return err
	})
}

package sqlite

import (
	"context"
	"database/sql"

	"golang.org/x/sync/errgroup"
)

// beginner is a pool of connections, or one of them.
type beginner interface {
	BeginTx(context.Context, *sql.TxOptions) (*sql.Tx, error)
}

// viewTogether runs read at once on up to so many connections, which all see one snapshot of the store. Each is told
// its number, from 0, and how many there are.
func (s *store) viewTogether(ctx context.Context, most int, read func(t *txn, nth, of int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	// SQLite cannot hand a snapshot to another connection, but it tells a connection whether there was a commit since
	// it last looked. The others look before the first begins, and one that meets a commit stays out.
	var others []lookout
	for range most - 1 {
		conn, err := s.readers.Conn(ctx)
		if err != nil {
			return err
		}
		defer conn.Close()
		other := lookout{conn: conn}
		if conn.QueryRowContext(ctx, dataVersion).Scan(&other.version) == nil { // else the first will wait, or say why
			others = append(others, other)
		}
	}
	first, err := begin(ctx, s.readers)
	if err != nil {
		return err
	}
	defer first.abort()
	views := []*txn{first}
	for _, other := range others {
		if t := other.beginUnlessChanged(ctx); t != nil {
			defer t.abort()
			views = append(views, t)
		}
	}
	for nth, t := range views {
		group.Go(func() error { return t.explain(read(t, nth, len(views))) })
	}
	return group.Wait()
}

const dataVersion = "PRAGMA data_version"

// lookout is a connection, and the version of the data that it last saw.
type lookout struct {
	conn    *sql.Conn
	version int64
}

func (l lookout) beginUnlessChanged(ctx context.Context) *txn {
	t, err := begin(ctx, l.conn)
	if err != nil {
		return nil
	}
	var version int64
	if err := t.scan(dataVersion, nil, &version); err != nil || version != l.version {
		t.abort()
		return nil
	}
	return t
}

package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"iter"
	"time"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// txn is a transaction that prepares each statement once.
type txn struct {
	ctx        context.Context
	tx         *sql.Tx
	statements map[string]*sql.Stmt
	format     int
	scratch    []byte // room to inflate a block in

	newRuns, newCalls, newBlocks queue
}

var errReadOnly = errors.New("the file or its folder is read-only")

// view runs read on one snapshot of the store.
func (s *store) view(ctx context.Context, read func(*txn) error) error {
	t, err := begin(ctx, s.readers)
	if err != nil {
		return err
	}
	defer t.abort()
	return t.explain(read(t))
}

// change commits all that write does, or nothing.
func (s *store) change(ctx context.Context, write func(*txn) error) error {
	if s.writer == nil {
		return errReadOnly
	}
	t, err := begin(ctx, s.writer)
	if err != nil {
		return err
	}
	defer t.abort()
	if err := write(t); err != nil {
		return t.explain(err)
	}
	if err := t.settle(); err != nil {
		return t.explain(err)
	}
	return t.explain(t.tx.Commit())
}

// begin looks at the format every time, since a newer process may migrate the file under this one.
func begin(ctx context.Context, db beginner) (*txn, error) {
	t := &txn{ctx: ctx}
	t.newRuns.table, t.newCalls.table, t.newBlocks.table = "runs", "calls", "blocks"
	return t, whileBusy(ctx, func() (err error) {
		if t.tx, err = db.BeginTx(ctx, nil); err != nil {
			return err
		}
		t.statements = map[string]*sql.Stmt{}
		if t.format, err = formatOf(t); err != nil {
			t.abort()
		}
		return t.explain(err)
	})
}

func (t *txn) abort() { _ = t.tx.Rollback() } // it fails only if the transaction is already over

// explain names the end of the context as the cause, where database/sql would name the rollback that followed.
func (t *txn) explain(err error) error {
	if err != nil && t.ctx.Err() != nil && !errors.Is(err, errStopped) {
		return t.ctx.Err()
	}
	return err
}

// maxBusyWait ends the wait of a caller that has no deadline of its own.
const maxBusyWait = 2 * time.Minute

// whileBusy tries again for as long as another process has the lock.
func whileBusy(ctx context.Context, try func() error) error {
	for start := time.Now(); ; {
		err := try()
		if code := codeOf(err); code != sqlite3.SQLITE_BUSY && code != sqlite3.SQLITE_PROTOCOL {
			return err
		}
		if time.Since(start) > maxBusyWait {
			return fmt.Errorf("another process has kept it locked for %v: %w", maxBusyWait, err)
		}
		if err := pause(ctx, 2*time.Millisecond); err != nil {
			return fmt.Errorf("waiting for another process to unlock it: %w", err)
		}
	}
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}

// codeOf returns SQLite's primary result code, or 0 for an error that is not SQLite's.
func codeOf(err error) int {
	if cause, ok := errors.AsType[*sqlite.Error](err); ok {
		return cause.Code() & 0xff
	}
	return 0
}

// prepared returns a statement for short work, to be run without the context: watching one costs the driver a
// goroutine a statement, and the transaction ends with the context anyway.
func (t *txn) prepared(query string) (*sql.Stmt, error) {
	if err := t.settle(); err != nil {
		return nil, err
	}
	return t.statement(query)
}

func (t *txn) statement(query string) (*sql.Stmt, error) {
	if statement := t.statements[query]; statement != nil {
		return statement, nil
	}
	statement, err := t.tx.PrepareContext(t.ctx, query)
	t.statements[query] = statement
	return statement, err
}

func (t *txn) exec(query string, args ...any) (sql.Result, error) {
	statement, err := t.prepared(query)
	if err != nil {
		return nil, err
	}
	return statement.Exec(args...)
}

// affect runs a statement and returns how many rows it changed.
func (t *txn) affect(query string, args ...any) (int64, error) {
	result, err := t.exec(query, args...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// scan reads the one row of a short query.
func (t *txn) scan(query string, args []any, into ...any) error {
	statement, err := t.prepared(query)
	if err != nil {
		return err
	}
	return statement.QueryRow(args...).Scan(into...)
}

// each visits the rows of a short query.
func (t *txn) each(query string, args []any, visit func(*sql.Rows) error) error {
	statement, err := t.prepared(query)
	if err != nil {
		return err
	}
	rows, err := statement.Query(args...)
	if err != nil {
		return err
	}
	return drain(rows, visit)
}

// search visits the rows of a query that may take long, and so is interrupted when the context ends.
func (t *txn) search(query clause, visit func(*sql.Rows) error) error {
	if err := t.settle(); err != nil {
		return err
	}
	rows, err := t.tx.QueryContext(t.ctx, query.text, query.args...)
	if err != nil {
		return err
	}
	return drain(rows, visit)
}

func drain(rows *sql.Rows, visit func(*sql.Rows) error) error {
	defer rows.Close()
	for rows.Next() {
		if err := visit(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// errStopped unwinds a read that needs no more rows.
var errStopped = errors.New("stopped")

func ignoreStop(err error) error {
	if errors.Is(err, errStopped) {
		return nil
	}
	return err
}

// stream makes an iterator of a read. The read must return the error that emit gives it.
func stream[T any](ctx context.Context, s *store, read func(t *txn, emit func(*T) error) error) iter.Seq2[*T, error] {
	return func(yield func(*T, error) bool) {
		err := s.view(ctx, func(t *txn) error {
			return read(t, func(value *T) error {
				if !yield(value, nil) {
					return errStopped
				}
				return ctx.Err()
			})
		})
		if ignoreStop(err) != nil {
			yield(nil, s.wrap("read", err))
		}
	}
}

package sqlite

import "strings"

// A statement costs about as much as the row that it inserts, so rows wait in a queue to share one.
const (
	rowsPerInsert = 16
	queuedBytes   = 256 << 10
)

// queue is the rows that wait for one table.
type queue struct {
	table   string
	columns int
	values  []any
	blobs   []byte // has the values that keep returned
}

// keep returns a copy of a blob that lasts until its row is written.
func (q *queue) keep(blob []byte) []byte {
	from := len(q.blobs)
	q.blobs = append(q.blobs, blob...)
	return q.blobs[from:]
}

// enqueue inserts a row, at the latest before the transaction's next statement or its commit.
func (t *txn) enqueue(q *queue, values ...any) error {
	q.columns, q.values = len(values), append(q.values, values...)
	if len(q.values) < rowsPerInsert*q.columns && len(q.blobs) < queuedBytes {
		return nil
	}
	return t.empty(q)
}

// settle inserts every row that waits.
func (t *txn) settle() error {
	for _, q := range []*queue{&t.newRuns, &t.newCalls, &t.newBlocks} {
		if err := t.empty(q); err != nil {
			return err
		}
	}
	return nil
}

// empty inserts a queue's rows: together if it is full, and else one by one, since a statement for each number of rows
// would cost more to prepare than it saves.
func (t *txn) empty(q *queue) error {
	values := q.values
	if len(values) == 0 {
		return nil
	}
	rows := 1
	if len(values) == rowsPerInsert*q.columns {
		rows = rowsPerInsert
	}
	// OR FAIL spares SQLite a journal for the statement: any error undoes the whole transaction anyway.
	row := ",(?" + strings.Repeat(",?", q.columns-1) + ")"
	statement, err := t.statement("INSERT OR FAIL INTO " + q.table + " VALUES " + strings.Repeat(row, rows)[1:])
	for n := rows * q.columns; len(values) > 0 && err == nil; values = values[n:] {
		_, err = statement.Exec(values[:n]...)
	}
	q.values, q.blobs = q.values[:0], q.blobs[:0]
	return err
}

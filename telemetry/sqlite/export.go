package sqlite

import (
	"context"
	"crypto/rand"
	"database/sql"
	"fmt"
	"iter"

	"github.com/mcpcert/mcpcert/telemetry"
)

// exportBytes is about how large an exported batch is.
const exportBytes = 8 << 20

// Export streams every span of the store in a file, with each call under its run's labels. Another store that adds
// the batches gives the same answers.
func Export(ctx context.Context, path string) iter.Seq2[*telemetry.Batch, error] {
	return func(yield func(*telemetry.Batch, error) bool) {
		s := &store{path: path}
		defer s.Close()
		if err := s.open(ctx, oldestReadable); err != nil {
			yield(nil, s.wrap("open", err))
			return
		}
		stream(ctx, s, func(t *txn, emit func(*telemetry.Batch) error) error {
			e := exporter{txn: t, emit: emit, name: "export-" + rand.Text()}
			if err := t.each(selectNotes, nil, e.note); err != nil {
				return err
			}
			if err := t.each(selectBundles, nil, e.bundle); err != nil {
				return err
			}
			return e.flush()
		})(yield)
	}
}

const selectBundles = `SELECT ` + runColumns + `, ` + bundleColumns + ` FROM calls c CROSS JOIN runs r ON r.id = c.run`

type exporter struct {
	*txn
	emit    func(*telemetry.Batch) error
	name    string
	batches int
	batch   telemetry.Batch
	bytes   int
}

func (e *exporter) note(rows *sql.Rows) error {
	note, err := scanNote(rows)
	if err != nil {
		return err
	}
	if note.First.Before(note.Start) {
		// A run with no time of its own starts when its object was first recorded.
		first := note.Note
		first.Start = note.First
		e.batch.Notes = append(e.batch.Notes, first)
	}
	e.batch.Notes = append(e.batch.Notes, note.Note)
	return e.grow(len(note.Body))
}

func (e *exporter) bundle(rows *sql.Rows) error {
	var run runRow
	var b bundle
	if err := scanRun(rows, &run, b.columns()...); err != nil {
		return err
	}
	calls, err := e.wholeCalls(b)
	for i := 0; i < len(calls) && err == nil; i++ {
		call := &calls[i]
		call.Labels, call.Fallbacks = run.Labels, run.Fallbacks
		e.batch.Calls = append(e.batch.Calls, *call)
		err = e.grow(len(call.Arguments.JSON) + len(call.Result.JSON))
	}
	return err
}

func (e *exporter) grow(payload int) error {
	const rest = 512
	if e.bytes += payload + rest; e.bytes < exportBytes {
		return nil
	}
	return e.flush()
}

func (e *exporter) flush() error {
	if e.bytes == 0 {
		return nil
	}
	full := e.batch
	e.batches, e.batch, e.bytes = e.batches+1, telemetry.Batch{}, 0
	full.Name = fmt.Sprint(e.name, "-", e.batches)
	return e.emit(&full)
}

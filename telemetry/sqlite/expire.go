package sqlite

import (
	"context"
	"database/sql"
	"slices"
	"time"
)

// Expiry works in steps, and rests between them so that other writers get their turn.
const (
	runsPerStep    = 250
	bundlesPerStep = 2000 // a step ends after the run that passes this
	notesPerStep   = 5000
	restPerStep    = 30 * time.Millisecond
)

func (s *store) Expire(ctx context.Context, before time.Time) error {
	e := expiry{before: nanos(before)}
	for _, step := range []func(*txn) (bool, error){e.runs, e.strays, e.notes} {
		for more := true; more; {
			err := s.change(ctx, func(t *txn) (err error) {
				more, err = step(t)
				return err
			})
			if err == nil && more {
				err = pause(ctx, restPerStep)
			}
			if err != nil {
				return s.wrap("expire runs in", err)
			}
		}
	}
	return nil
}

type expiry struct {
	before int64
	after  int64 // the last row of runs that is done with
}

const uncited = `NOT EXISTS (SELECT 1 FROM citations WHERE run = r.run)`

// runs deletes some of the runs that have ended.
func (e *expiry) runs(t *txn) (more bool, err error) {
	var ended []runRow
	const query = `SELECT ` + runColumns + ` FROM runs r
		WHERE id > ? AND ending < ? AND ` + uncited + ` ORDER BY id LIMIT ?`
	err = t.each(query, []any{e.after, e.before, runsPerStep}, func(rows *sql.Rows) error {
		ended = append(ended, runRow{})
		return scanRun(rows, &ended[len(ended)-1])
	})
	if err != nil {
		return false, err
	}
	var bundles int64
	for _, run := range ended {
		n, err := t.expireRun(&run)
		if e.after, bundles = run.id, bundles+n; err != nil || bundles > bundlesPerStep {
			return true, err
		}
	}
	return len(ended) == runsPerStep, nil
}

// expireRun deletes a run. Its notes go too, however new they are, unless another release's run has the same id.
func (t *txn) expireRun(run *runRow) (bundles int64, err error) {
	var last bool
	const isLast = `SELECT coalesce(sum(present AND id = ?1), 0) = 1 AND sum(present) = 1 FROM runs WHERE run = ?2`
	if err := t.scan(isLast, []any{run.id, run.Run}, &last); err != nil {
		return 0, err
	}
	if bundles, err = t.deleteRun(run.id); err != nil || !last {
		return bundles, err
	}
	for _, query := range []string{
		`DELETE FROM notes WHERE run = ? AND run <> ''`,
		`DELETE FROM calls WHERE run IN (SELECT id FROM runs WHERE run = ?)`,
		`DELETE FROM runs WHERE run = ?`,
	} {
		if _, err := t.exec(query, run.Run); err != nil {
			return 0, err
		}
	}
	return bundles, nil
}

// strays deletes the old requests that make no run, and the names of old batches.
func (e *expiry) strays(t *txn) (more bool, err error) {
	const stray = `c.start < ?1 AND c.run IN (SELECT id FROM runs r WHERE NOT present AND ` + uncited + `)`
	if _, err := t.exec(`DELETE FROM calls AS c WHERE c.time < ?1 AND `+stray, e.before); err != nil {
		return false, err
	}
	// What is left of them shares its bundles with newer requests.
	var runs []runRow
	var bundles []bundle
	err = t.each(selectBundles+` WHERE `+stray+` LIMIT ?2`, []any{e.before, runsPerStep}, func(rows *sql.Rows) error {
		runs, bundles = append(runs, runRow{}), append(bundles, bundle{})
		return scanRun(rows, &runs[len(runs)-1], bundles[len(bundles)-1].columns()...)
	})
	for i := 0; i < len(runs) && err == nil; i++ {
		err = e.trim(t, &runs[i], bundles[i])
	}
	if err == nil {
		_, err = t.exec(`DELETE FROM batches WHERE newest < ?`, e.before)
	}
	return len(runs) == runsPerStep, err
}

// trim writes a bundle again without its old requests.
func (e *expiry) trim(t *txn, run *runRow, old bundle) error {
	b, err := newBundler(t, new(room))
	if err != nil {
		return err
	}
	calls, err := b.remove(run.id, old)
	if err != nil {
		return err
	}
	return b.write(run, slices.DeleteFunc(calls, func(call keyed) bool { return call.start < e.before }))
}

// notes deletes some of the old notes that are no run's.
func (e *expiry) notes(t *txn) (more bool, err error) {
	n, err := t.affect(`DELETE FROM notes WHERE rowid IN (SELECT rowid FROM notes n WHERE start < ? AND (n.run = '' OR
		NOT EXISTS (SELECT 1 FROM runs INDEXED BY runs_by_name WHERE run = n.run AND present)) LIMIT ?)`,
		e.before, notesPerStep)
	return n == notesPerStep, err
}

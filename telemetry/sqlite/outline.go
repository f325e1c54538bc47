package sqlite

import (
	"database/sql"
	"time"

	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/internal/fold"
)

// runRow is a row of runs.
type runRow struct {
	id int64
	fold.Head
	noted bool // pickRuns found a note with its id
}

const runColumns = `r.id, r.run, r.agent, r.release, r.task, r.source, r.fallbacks, r.start, r.duration`

// scanRun reads runColumns, and then more.
func scanRun(rows *sql.Rows, run *runRow, more ...any) error {
	var fallbacks, start int64
	var duration sql.NullInt64
	into := make([]any, 0, 9+len(more))
	into = append(into, &run.id, &run.Run, &run.Agent, &run.Release, &run.Task, (*string)(&run.Source), &fallbacks,
		&start, &duration)
	err := rows.Scan(append(into, more...)...)
	run.Fallbacks, run.Start = telemetry.Fallbacks(fallbacks), timeOf(start)
	run.Duration, run.Timed = time.Duration(duration.Int64), duration.Valid
	return err
}

// oldRow is a row of runs as a batch found it.
type oldRow struct {
	runRow
	outline ownersOutline
}

func (r *runRow) owner() fold.Owner { return fold.Owner{Agent: r.Agent, Release: r.Release} }

// loadOldRows gives each arrival its rows. One query for them all costs far less than one for each.
func (t *txn) loadOldRows(arrivals []*arrival) error {
	ids := make([]string, len(arrivals))
	for i, arrived := range arrivals {
		ids[i] = arrived.run
	}
	const query = `SELECT ` + runColumns + `, r.present, r.outline, j.key
		FROM json_each(?) j CROSS JOIN runs r INDEXED BY runs_by_name ON r.run = CAST(unhex(j.value) AS TEXT)`
	return t.each(query, []any{hexList(ids)}, func(rows *sql.Rows) error {
		var row oldRow
		var packed string
		var i int
		if err := scanRun(rows, &row.runRow, &row.Exists, &packed, &i); err != nil {
			return err
		}
		err := unpack(outline, packed, &row.outline)
		arrivals[i].old = append(arrivals[i].old, row)
		return err
	})
}

func outlineOf(arrived *arrival) *fold.Outline {
	whole := &fold.Outline{ID: arrived.run, Parts: map[fold.Owner]fold.Part{}}
	for i := range arrived.old {
		row := &arrived.old[i]
		whole.Common, whole.Parts[row.owner()] = row.outline.Common, row.outline.Part
	}
	return whole
}

// saveOutline makes the rows of a run id, and the calls that they already have, agree with its outline.
func (b *bundler) saveOutline(whole *fold.Outline, old []oldRow) (map[fold.Owner]*runRow, error) {
	heads := whole.Heads()
	heirs := map[fold.Owner]*oldRow{}
	for i := range old {
		row := &old[i]
		if err := b.dropStaleImport(whole, row); err != nil {
			return nil, err
		}
		owner := whole.Owner(row.owner())
		head, lives := heads[owner]
		if lives {
			if err := b.retime(row, head.Start); err != nil {
				return nil, err
			}
		}
		if lives && heirs[owner] == nil {
			heirs[owner] = row
		} else if err := b.dissolve(row, heirs[owner], head); err != nil {
			return nil, err
		}
	}
	rows := make(map[fold.Owner]*runRow, len(heads))
	for owner, head := range heads {
		rows[owner] = &runRow{Head: head}
		if err := b.saveRun(rows[owner], &ownersOutline{whole.Common, whole.Parts[owner]}, heirs[owner]); err != nil {
			return nil, err
		}
	}
	return rows, nil
}

func (t *txn) dropStaleImport(whole *fold.Outline, row *oldRow) error {
	if !row.outline.Part.Imported.First.Any || whole.Counts(&telemetry.Call{ImportedAt: row.outline.ImportedAt}) {
		return nil
	}
	_, err := t.exec(`DELETE FROM calls WHERE run = ? AND imported`, row.id)
	return err
}

// retime moves the calls that have no time of their own to their run's new start.
func (t *txn) retime(row *oldRow, start time.Time) error {
	if start.Equal(row.Start) {
		return nil
	}
	_, err := t.exec(`UPDATE calls SET time = ? WHERE run = ? AND start = ?`, nanos(start), row.id, int64(noTime))
	return err
}

// dissolve deletes a row, and gives its calls to the heir, if there is one, whose head is about to be the given one.
func (b *bundler) dissolve(row, heir *oldRow, head fold.Head) error {
	if heir != nil {
		if err := b.move(row.id, &runRow{id: heir.id, Head: head}); err != nil {
			return err
		}
	}
	_, err := b.deleteRun(row.id)
	return err
}

// deleteRun deletes a row with its calls, and returns how many bundles those were.
func (t *txn) deleteRun(id int64) (int64, error) {
	if _, err := t.exec(`DELETE FROM runs WHERE id = ?`, id); err != nil {
		return 0, err
	}
	return t.affect(`DELETE FROM calls WHERE run = ?`, id)
}

// saveRun writes a run's row, in the place of old if that is not nil, and sets its id.
func (b *bundler) saveRun(run *runRow, own *ownersOutline, old *oldRow) error {
	if old == nil {
		b.lastRun++
		run.id = b.lastRun
	} else {
		run.id, old.End = old.id, run.End
		// Most batches only lengthen a run, which touches no index.
		if old.Head == run.Head {
			_, err := b.exec(`UPDATE OR FAIL runs SET ending = ?, outline = ? WHERE id = ?`,
				nanos(run.End), pack(outline, own), run.id)
			return err
		}
		if _, err := b.exec(`DELETE FROM runs WHERE id = ?`, run.id); err != nil {
			return err
		}
	}
	return b.enqueue(&b.newRuns,
		run.id, run.Run, run.Agent, run.Release, run.Task, string(run.Source), int64(run.Fallbacks), nanos(run.Start),
		measured(run.Duration, run.Timed), run.Exists, nanos(run.End), int64(fold.Hash(run.Run)>>1), pack(outline, own))
}

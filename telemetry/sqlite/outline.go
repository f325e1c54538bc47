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

func (t *txn) loadOutline(id string) (*fold.Outline, []oldRow, error) {
	whole := &fold.Outline{ID: id, Parts: map[fold.Owner]fold.Part{}}
	var old []oldRow
	err := t.each(`SELECT `+runColumns+`, r.present, r.outline FROM runs r WHERE r.run = ?`, []any{id},
		func(rows *sql.Rows) error {
			var row oldRow
			var packed string
			if err := scanRun(rows, &row.runRow, &row.Exists, &packed); err != nil {
				return err
			}
			err := unpack(outline, packed, &row.outline)
			whole.Common, whole.Parts[row.owner()] = row.outline.Common, row.outline.Part
			old = append(old, row)
			return err
		})
	return whole, old, err
}

// saveOutline makes the rows of a run id, and the calls that they already have, agree with its outline.
func (t *txn) saveOutline(whole *fold.Outline, old []oldRow) (map[fold.Owner]*runRow, error) {
	heads := whole.Heads()
	heirs := map[fold.Owner]*oldRow{}
	for i := range old {
		row := &old[i]
		if err := t.dropStaleImport(whole, row); err != nil {
			return nil, err
		}
		owner := whole.Owner(row.owner())
		head, lives := heads[owner]
		if lives {
			if err := t.retime(row, head.Start); err != nil {
				return nil, err
			}
		}
		if lives && heirs[owner] == nil {
			heirs[owner] = row
		} else if err := t.dissolve(row, heirs[owner]); err != nil {
			return nil, err
		}
	}
	rows := make(map[fold.Owner]*runRow, len(heads))
	for owner, head := range heads {
		rows[owner] = &runRow{Head: head}
		if err := t.saveRun(rows[owner], &ownersOutline{whole.Common, whole.Parts[owner]}, heirs[owner]); err != nil {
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

// dissolve deletes a row, and gives its calls to the heir, if there is one.
func (t *txn) dissolve(row, heir *oldRow) error {
	if heir != nil {
		if _, err := t.exec(`UPDATE OR IGNORE calls SET run = ? WHERE run = ?`, heir.id, row.id); err != nil {
			return err
		}
	}
	_, err := t.deleteRun(row.id)
	return err
}

// deleteRun deletes a row with its calls, and returns how many those were.
func (t *txn) deleteRun(id int64) (int64, error) {
	if _, err := t.exec(`DELETE FROM runs WHERE id = ?`, id); err != nil {
		return 0, err
	}
	return t.affect(`DELETE FROM calls WHERE run = ?`, id)
}

// saveRun writes a run's row, in the place of old if that is not nil, and sets its id.
func (t *txn) saveRun(run *runRow, own *ownersOutline, old *oldRow) error {
	var id any
	if old != nil {
		id, run.id, old.End = old.id, old.id, run.End
		// Most batches only lengthen a run, which touches no index.
		if old.Head == run.Head {
			_, err := t.exec(`UPDATE OR FAIL runs SET ending = ?, outline = ? WHERE id = ?`,
				nanos(run.End), pack(outline, own), id)
			return err
		}
		if _, err := t.exec(`DELETE FROM runs WHERE id = ?`, id); err != nil {
			return err
		}
	}
	result, err := t.exec(`INSERT OR FAIL INTO runs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
		id, run.Run, run.Agent, run.Release, run.Task, string(run.Source), int64(run.Fallbacks), nanos(run.Start),
		measured(run.Duration, run.Timed), run.Exists, nanos(run.End), int64(fold.Hash(run.Run)>>1), pack(outline, own))
	if err == nil {
		run.id, err = result.LastInsertId()
	}
	return err
}

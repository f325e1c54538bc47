package sqlite

import (
	"context"
	"database/sql"
	"iter"
	"time"

	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/internal/fold"
)

func (t *txn) addNote(note *telemetry.Note) error {
	scope, start := "", nanos(note.Start)
	if note.Kind == telemetry.NoteRun {
		scope = note.Run
	}
	_, err := t.exec(`INSERT INTO notes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
		ON CONFLICT DO UPDATE SET (start, duration, agent, release, run, task, server, source, trace, parent, body) =
			(excluded.start, excluded.duration, excluded.agent, excluded.release, excluded.run, excluded.task,
			excluded.server, excluded.source, excluded.trace, excluded.parent, excluded.body)
		WHERE (excluded.start, excluded.body) > (start, body)`,
		string(note.Kind), note.SpanID[:], scope, start, start, measured(note.Duration, note.Timed),
		note.Agent, note.Release, note.Run, note.Task, note.Server, string(note.Source), note.TraceID[:],
		note.ParentID[:], string(note.Body))
	if err != nil {
		return err
	}
	_, err = t.exec(`UPDATE notes SET first = ?1 WHERE first > ?1 AND (kind, span, scope) = (?2, ?3, ?4)`,
		start, string(note.Kind), note.SpanID[:], scope)
	return err
}

const selectNotes = `SELECT kind, span, first, start, duration, agent, release, run, task, server, source,
	trace, parent, body FROM notes r`

func scanNote(rows *sql.Rows) (*fold.Note, error) {
	note := new(fold.Note)
	var first, start int64
	var duration sql.NullInt64
	err := rows.Scan((*string)(&note.Kind), fixed(note.SpanID[:]), &first, &start, &duration, &note.Agent,
		&note.Release, &note.Run, &note.Task, &note.Server, (*string)(&note.Source), fixed(note.TraceID[:]),
		fixed(note.ParentID[:]), (*[]byte)(&note.Body))
	note.First, note.Start = timeOf(first), timeOf(start)
	note.Duration, note.Timed = time.Duration(duration.Int64), duration.Valid
	return note, err
}

// fixed reads a blob into an id of its length.
type fixed []byte

func (f fixed) Scan(value any) error {
	if blob, _ := value.([]byte); copy(f, blob) != len(f) {
		return errDamaged
	}
	return nil
}

func (t *txn) notesOfRun(id string) (notes []fold.Note, err error) {
	err = t.each(selectNotes+` WHERE run = ? AND run <> ''`, []any{id}, func(rows *sql.Rows) error {
		note, err := scanNote(rows)
		notes = append(notes, *note)
		return err
	})
	return notes, err
}

func (t *txn) searchNotes(kind telemetry.NoteKind, where clause, visit func(*telemetry.Note) error) error {
	return t.search(sqlOf(selectNotes+" WHERE kind = ? AND", string(kind)).with(where), func(rows *sql.Rows) error {
		note, err := scanNote(rows)
		if err != nil {
			return err
		}
		return visit(&note.Note)
	})
}

func (s *store) Notes(ctx context.Context, kind telemetry.NoteKind, f telemetry.Filter) iter.Seq2[*telemetry.Note, error] {
	where := labelled(&f).equal("server", f.Server).and(f.Run != "", "run <> ''").then("AND").with(within(&f, "start"))
	return stream(ctx, s, func(t *txn, emit func(*telemetry.Note) error) error {
		return t.searchNotes(kind, where.then("ORDER BY start, span, scope"), emit)
	})
}

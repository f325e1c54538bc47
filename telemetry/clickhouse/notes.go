package clickhouse

import (
	"context"
	"fmt"
	"iter"
	"math"
	"slices"
	"time"

	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/internal/fold"
)

// recording is one recording of a note. Each is a row of its own, since the first gives a run its start.
type recording struct {
	spanRow
	noteRow
}

// noteScope is what, with its kind and span id, makes a note the same note.
const noteScope = "if(Kind = 'run', Run, '')"

func (q *query) eachRecording(ctx context.Context, rest string, visit func(*telemetry.Note) error) error {
	statement := "SELECT " + columnsOf[recording]() + " FROM " + q.table("spans") + " FINAL " + rest
	return eachAs(ctx, q, statement, func(row *recording) error {
		span, err := row.span()
		if err != nil {
			return err
		}
		return visit(new(row.note(span)))
	})
}

// latest is the condition that a row is the latest recording of a note, among those that a condition picks.
func (q *query) latest(among conditions) string {
	return fmt.Sprintf(`Record = 'note' AND %s AND (Timestamp, Kind, SpanId, `+noteScope+`) GLOBAL IN (
		SELECT max(Timestamp), Kind, SpanId, `+noteScope+` AS Scope FROM %s
		WHERE Record = 'note' AND %[1]s GROUP BY Kind, SpanId, Scope)`, among, q.table("spans"))
}

func (s *store) Notes(ctx context.Context, kind telemetry.NoteKind, f telemetry.Filter) iter.Seq2[*telemetry.Note, error] {
	return stream(ctx, s, func(emit func(*telemetry.Note) error) error {
		const largeRows = 64 // a tool list may take megabytes
		q := s.newQuery()
		q.blockRows = largeRows
		where := append(q.ownLabels(&f), within("Timestamp", time.Time{}, f.Until, q.timestamp)...)
		where.equal(q, "Server", f.Server)
		where.add(q.latest(append(within("Timestamp", f.Since, time.Time{}, q.timestamp), "Kind = "+q.text(string(kind)))))
		var notes spool[telemetry.Note]
		defer notes.clear()
		if err := q.eachRecording(ctx, fmt.Sprint("WHERE ", where, " ORDER BY Timestamp, SpanId, Run"), notes.add); err != nil {
			return err
		}
		size := func(n *telemetry.Note) uint64 { return uint64(len(n.Body)) }
		return notes.pages(size, func(page []telemetry.Note) (err error) {
			for i := 0; i < len(page) && err == nil; i++ {
				err = emit(&page[i])
			}
			return err
		})
	})
}

// notesOfRuns returns the notes that bear the picks' ids.
func (s *store) notesOfRuns(ctx context.Context, picks []pick) (map[string][]fold.Note, error) {
	var ids []string
	from, to := int64(math.MaxInt64), int64(math.MinInt64)
	for i := range picks {
		if p := &picks[i]; p.NotesTo != 0 {
			ids, from, to = append(ids, p.Run), min(from, p.NotesFrom), max(to, p.NotesTo)
		}
	}
	notes := map[string][]fold.Note{}
	if len(ids) == 0 {
		return notes, nil
	}
	q := s.newQuery()
	rest := fmt.Sprintf("PREWHERE Run IN %s WHERE Record = 'note' AND Timestamp BETWEEN %s AND %s ORDER BY Timestamp",
		q.sendList(ids), q.timestamp(from), q.timestamp(to))
	return notes, q.eachRecording(ctx, rest, func(note *telemetry.Note) error {
		known := notes[note.Run]
		same := func(n fold.Note) bool { return n.SpanID == note.SpanID && n.Kind == note.Kind }
		if i := slices.IndexFunc(known, same); i >= 0 {
			known[i].Note = *note
		} else {
			notes[note.Run] = append(known, fold.Note{Note: *note, First: note.Start})
		}
		return nil
	})
}

// countNotes reads what fold.NoteTallier needs.
func (s *store) countNotes(ctx context.Context, notes *fold.NoteTallier) error {
	q := s.newQuery()
	among := conditions{"Kind IN ('startup', 'writer')"}
	if since := notes.Filter.Since; !since.IsZero() {
		among.add("Timestamp >= " + q.timestamp(nanos(since)) + " OR Source = 'suite'")
	}
	q.blockRows = pageRows
	where := fmt.Sprintf("WHERE %s AND (Kind = 'writer' OR %s)", q.latest(among), q.ownLabels(&notes.Filter))
	return q.eachRecording(ctx, where, notes.Add)
}

package sqlite

import (
	"context"
	"database/sql"
	"encoding/hex"
	"encoding/json"
	"iter"
	"slices"

	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/internal/fold"
)

func (s *store) Runs(ctx context.Context, query telemetry.RunQuery) iter.Seq2[*telemetry.Run, error] {
	return stream(ctx, s, func(t *txn, emit func(*telemetry.Run) error) error {
		if query.Last <= 0 {
			return t.emitAll(&query, emit)
		}
		var newest []*runRow
		err := t.pickRuns(&query, "r.start DESC, r.run DESC, r.agent DESC, r.release DESC", func(row *runRow) error {
			if newest = append(newest, row); len(newest) == query.Last {
				return errStopped
			}
			return nil
		})
		if ignoreStop(err) != nil {
			return err
		}
		slices.Reverse(newest)
		return t.emitRuns(newest, &query, emit)
	})
}

func (t *txn) emitAll(q *telemetry.RunQuery, emit func(*telemetry.Run) error) error {
	together := 64
	if q.CallMatch != (telemetry.CallMatch{}) { // the next run may be long in coming
		together = 1
	}
	var rows []*runRow
	err := t.pickRuns(q, "r.start, r.run, r.agent, r.release", func(row *runRow) error {
		if rows = append(rows, row); len(rows) < together {
			return nil
		}
		defer func() { rows = rows[:0] }()
		return t.emitRuns(rows, q, emit)
	})
	if err != nil {
		return err
	}
	return t.emitRuns(rows, q, emit)
}

func (t *txn) emitRuns(rows []*runRow, q *telemetry.RunQuery, emit func(*telemetry.Run) error) (err error) {
	var short map[int64]*legLoader
	if !q.HeadsOnly {
		short, err = t.loadShortRuns(rows, q)
	}
	for i := 0; i < len(rows) && err == nil; i++ {
		var run *telemetry.Run
		if run, err = t.loadRun(rows[i], short[rows[i].id], q); err == nil {
			err = emit(run)
		}
	}
	return err
}

// pickRuns visits the runs of a query. SQL finds those that may fit, and fold has the last word.
func (t *txn) pickRuns(q *telemetry.RunQuery, order string, visit func(*runRow) error) error {
	return t.search(candidates(q).then("ORDER BY "+order), func(rows *sql.Rows) error {
		row := new(runRow)
		if err := scanRun(rows, row, &row.noted); err != nil {
			return err
		}
		if q.CallMatch != (telemetry.CallMatch{}) {
			if found, err := t.hasCall(row, q); err != nil || !found {
				return err
			}
		}
		if q.Gradable && row.Task == "" {
			if gradable, err := t.gradable(row); err != nil || !gradable {
				return err
			}
		}
		return visit(row)
	})
}

const isNoted = "EXISTS (SELECT 1 FROM notes n WHERE n.run = r.run AND n.run <> '')"

func candidates(q *telemetry.RunQuery) clause {
	table, where := runsTable(&q.Filter), runsOf(&q.Filter)
	where = where.and(q.Untasked, "r.task = ''")
	if len(q.IDs) > 0 {
		table = "runs r INDEXED BY runs_by_name"
		where = where.then("AND r.run IN (SELECT CAST(unhex(value) AS TEXT) FROM json_each(?))", hexList(q.IDs))
	}
	from := sqlOf("FROM " + table + " WHERE").with(where)
	query := sqlOf("SELECT " + runColumns + ", " + isNoted).with(from)
	if q.Sample > 0 && q.Sample < 1 {
		query = query.then("AND (r.hash < ? OR r.task <> '' AND (r.task, r.hash) IN (SELECT r.task, min(r.hash)",
			int64(q.Sample*(1<<63))).with(from).then("AND r.task <> '' GROUP BY r.task))")
	}
	if b := q.Before; b != nil {
		query = query.then("AND r.start <= ? AND (r.start, r.run, r.agent, r.release) < (?, ?, ?, ?)",
			nanos(b.Start), nanos(b.Start), b.Run, b.Agent, b.Release)
	}
	if q.CallMatch != (telemetry.CallMatch{}) {
		query = query.then("AND EXISTS (SELECT 1 FROM calls c WHERE c.run = r.id AND c.tool_call AND (").
			with(matching(&q.CallMatch)).then("OR 1").holds("c.outcome", string(telemetry.Continued)).then("))")
	}
	return query.and(q.Gradable, "(r.task <> '' OR "+isNoted+")")
}

// hexList makes one bound value of any number of ids. JSON could not carry every id as it is.
func hexList(ids []string) string {
	list := make([]string, len(ids))
	for i, id := range ids {
		list[i] = hex.EncodeToString([]byte(id))
	}
	text, _ := json.Marshal(list) // strings always encode
	return string(text)
}

// hasCall reports whether a whole call of the run matches. Only a search for continued calls looks at legs.
func (t *txn) hasCall(row *runRow, q *telemetry.RunQuery) (found bool, err error) {
	check := func(call *telemetry.Call, _ int) {
		found = found || fold.Matches(&q.CallMatch, call) && (q.Server == "" || q.Server == call.Server)
	}
	joiner := fold.Joiner{Emit: check}
	var leg telemetry.Call
	err = t.eachBundle(row, func(b *bundle) error {
		for b.more() {
			if err := b.next(&leg); err != nil {
				return err
			}
			if q.Outcome == telemetry.Continued {
				check(&leg, 0)
			}
			if joiner.Add(&leg); found {
				return errStopped
			}
		}
		return nil
	})
	if found {
		return true, nil
	}
	joiner.Flush()
	return found, err
}

func (t *txn) gradable(row *runRow) (bool, error) {
	notes, err := t.notesOfRun(row.Run)
	if err != nil {
		return false, err
	}
	return fold.Gradable(&row.Head, notes), nil
}

// loadRun reads the run's legs too, unless they have been loaded.
func (t *txn) loadRun(row *runRow, loaded *legLoader, q *telemetry.RunQuery) (_ *telemetry.Run, err error) {
	var legs []telemetry.Call
	switch {
	case q.HeadsOnly:
		return &telemetry.Run{Labels: row.Labels, Start: row.Start}, nil
	case loaded != nil:
		legs = loaded.legs
	default:
		legs, err = t.loadLegs(row, q)
	}
	if err != nil {
		return nil, err
	}
	var notes []fold.Note
	if row.noted {
		if notes, err = t.notesOfRun(row.Run); err != nil {
			return nil, err
		}
	}
	return fold.RunFor(q, &row.Head, legs, notes)
}

func (s *store) Releases(ctx context.Context, filter telemetry.Filter) ([]telemetry.Release, error) {
	// The order is by each release's first run of all: a window must not change which of two is the newer.
	query := sqlOf("SELECT r.agent, r.release, min(r.start), max(r.start), count(*) FROM " + runsTable(&filter) + " WHERE").
		with(runsOf(&filter)).then(`GROUP BY r.agent, r.release
		ORDER BY (SELECT min(start) FROM runs WHERE present AND agent = r.agent AND release = r.release), 1, 2`)
	var releases []telemetry.Release
	err := s.view(ctx, func(t *txn) error {
		return t.search(query, func(rows *sql.Rows) error {
			var release telemetry.Release
			var first, last int64
			err := rows.Scan(&release.Agent, &release.Release, &first, &last, &release.Runs)
			release.First, release.Last = timeOf(first), timeOf(last)
			releases = append(releases, release)
			return err
		})
	})
	if err != nil {
		return nil, s.wrap("read", err)
	}
	return releases, nil
}

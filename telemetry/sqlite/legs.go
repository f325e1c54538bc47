package sqlite

import (
	"database/sql"
	"encoding/json"
	"slices"
	"strings"

	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/internal/fold"
)

// eachBundle visits the bundles of a run's tool calls, in order.
func (t *txn) eachBundle(run *runRow, visit func(*bundle) error) error {
	const query = `SELECT ` + bundleColumns + ` FROM calls c WHERE run = ? AND tool_call ORDER BY start, position, span`
	return t.each(query, []any{run.id}, func(rows *sql.Rows) error {
		var b bundle
		if err := rows.Scan(b.columns()...); err != nil {
			return err
		}
		return visit(&b)
	})
}

// packedBlock is what came of a block with its bundle. A part that did not come is nil.
type packedBlock struct{ requests, results sql.RawBytes }

// withBlocks selects bundles of tool calls with their blocks. Long results, which may not be needed, are left behind.
const withBlocks = `SELECT c.run, ` + bundleColumns + `, b.requests, iif(? AND length(b.results) < 16384, b.results, NULL)
	FROM calls c LEFT JOIN blocks b ON b.id = -c.body WHERE tool_call AND `

// eachWithBlock visits in order the bundles of the runs that a condition picks, with no query for each block.
func (t *txn) eachWithBlock(
	runs string, ids any, q *telemetry.RunQuery, visit func(int64, *bundle, *packedBlock) error,
) error {
	var (
		run    int64
		b      bundle
		packed packedBlock
	)
	into := slices.Concat([]any{&run}, b.columns(), []any{&packed.requests, &packed.results})
	query := withBlocks + runs + " ORDER BY c.run, start, position, span"
	return ignoreStop(t.each(query, []any{!q.SkipResults, ids}, func(rows *sql.Rows) error {
		if err := rows.Scan(into...); err != nil {
			return err
		}
		return visit(run, &b, &packed)
	}))
}

// unpackBlock is loadBlock, for a block that may have come already.
func (t *txn) unpackBlock(packed *packedBlock, body int64, withResults bool) (block, error) {
	if packed.requests == nil || withResults && packed.results == nil {
		return t.loadBlock(body, withResults)
	}
	b := block{withResults: withResults}
	err := (&inflater{t, &b.requests}).Scan([]byte(packed.requests))
	if err == nil && withResults {
		err = (&inflater{t, &b.results}).Scan([]byte(packed.results))
	}
	return b, err
}

// loadLegs reads a run's requests, with as many of their results as the query wants.
func (t *txn) loadLegs(row *runRow, q *telemetry.RunQuery) ([]telemetry.Call, error) {
	loader := legLoader{results: resultPicker{query: q}}
	add := func(_ int64, b *bundle, packed *packedBlock) error { return loader.add(t, b, packed) }
	var err error
	if t.format < 2 {
		err = ignoreStop(t.eachBundle(row, func(b *bundle) error { return add(row.id, b, &packedBlock{}) }))
	} else {
		err = t.eachWithBlock("c.run = ?", row.id, q, add)
	}
	return loader.legs, err
}

// loadShortRuns is loadLegs for those of some runs that fit in a little memory, by their ids. A query costs more than
// a short run does.
func (t *txn) loadShortRuns(rows []*runRow, q *telemetry.RunQuery) (map[int64]*legLoader, error) {
	const mostBytes = 2 << 20
	if t.format < 2 || len(rows) < 2 {
		return nil, nil
	}
	ids := make([]int64, len(rows))
	for i, row := range rows {
		ids[i] = row.id
	}
	list, _ := json.Marshal(ids) // numbers always encode
	loaded, size := make(map[int64]*legLoader, len(rows)), 0
	return loaded, t.eachWithBlock("c.run IN (SELECT value FROM json_each(?))", string(list), q,
		func(run int64, b *bundle, packed *packedBlock) error {
			loader := loaded[run]
			if loader == nil {
				loader = &legLoader{results: resultPicker{query: q}}
				loaded[run] = loader
			}
			before := loader.size
			err := loader.add(t, b, packed)
			if size += loader.size - before; err == nil && size > mostBytes {
				delete(loaded, run)
				return errStopped
			}
			return err
		})
}

type legLoader struct {
	legs    []telemetry.Call
	results resultPicker
	size    int // about what the legs take in memory
}

// add takes a run's next bundle. It says errStopped when the query wants no more.
func (l *legLoader) add(t *txn, b *bundle, packed *packedBlock) (err error) {
	const legBytes = 600
	q, from := l.results.query, len(l.legs)
	if l.legs, err = b.appendTo(slices.Grow(l.legs, b.len())); err != nil {
		return err
	}
	added := l.legs[from:]
	named := func(leg telemetry.Call) bool { return slices.Contains(q.ResultsOf, leg.SpanID) }
	needed := !q.SkipResults && (!l.results.full() || l.results.continued || slices.ContainsFunc(added, named))
	rest, err := t.unpackBlock(packed, b.body, needed)
	if err != nil {
		return err
	}
	l.size += len(added)*legBytes + rest.size()
	for i := range added {
		if err := rest.next(&added[i]); err != nil {
			return err
		}
		l.results.pick(&added[i])
	}
	if fold.Enough(q, len(l.legs)) {
		return errStopped
	}
	return nil
}

// resultPicker takes a run's legs in order, and drops the results that the query does not want.
type resultPicker struct {
	query     *telemetry.RunQuery
	size      int
	continued bool // a call whose result is wanted goes on, so the result may be in any later request
}

func (p *resultPicker) full() bool { return p.query.ResultBytes > 0 && p.size >= p.query.ResultBytes }

func (p *resultPicker) pick(leg *telemetry.Call) {
	wanted := p.continued || slices.Contains(p.query.ResultsOf, leg.SpanID)
	p.continued = p.continued || wanted && leg.Outcome == telemetry.Continued
	switch {
	case p.query.SkipResults || p.full() && !wanted:
		leg.Result = telemetry.Payload{Cut: true}
	case p.full():
		leg.Result.JSON = strings.Clone(leg.Result.JSON) // lets go of its neighbours
	default:
		p.size += len(leg.Result.JSON)
	}
}

package sqlite

import (
	"database/sql"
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

// eachWithBlock is eachBundle with no query for each block. Long results, which may not be needed, are left behind.
func (t *txn) eachWithBlock(run *runRow, withResults bool, visit func(*bundle, *packedBlock) error) error {
	var packed packedBlock
	if t.format < 2 {
		return t.eachBundle(run, func(b *bundle) error { return visit(b, &packed) })
	}
	const query = `SELECT ` + bundleColumns + `, b.requests, iif(? AND length(b.results) < 16384, b.results, NULL)
		FROM calls c LEFT JOIN blocks b ON b.id = -c.body WHERE run = ? AND tool_call ORDER BY start, position, span`
	return t.each(query, []any{withResults, run.id}, func(rows *sql.Rows) error {
		var b bundle
		if err := rows.Scan(append(b.columns(), &packed.requests, &packed.results)...); err != nil {
			return err
		}
		return visit(&b, &packed)
	})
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
func (t *txn) loadLegs(row *runRow, q *telemetry.RunQuery) (legs []telemetry.Call, err error) {
	results := resultPicker{query: q}
	named := func(leg telemetry.Call) bool { return slices.Contains(q.ResultsOf, leg.SpanID) }
	err = t.eachWithBlock(row, !q.SkipResults, func(b *bundle, packed *packedBlock) (err error) {
		from := len(legs)
		if legs, err = b.appendTo(slices.Grow(legs, b.len())); err != nil {
			return err
		}
		added := legs[from:]
		needed := !q.SkipResults && (!results.full() || results.continued || slices.ContainsFunc(added, named))
		rest, err := t.unpackBlock(packed, b.body, needed)
		if err != nil {
			return err
		}
		for i := range added {
			if err := rest.next(&added[i]); err != nil {
				return err
			}
			results.pick(&added[i])
		}
		if fold.Enough(q, len(legs)) {
			return errStopped
		}
		return nil
	})
	return legs, ignoreStop(err)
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

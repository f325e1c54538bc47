package sqlite

import (
	"database/sql"
	"errors"
	"slices"

	"github.com/mcpcert/mcpcert/telemetry"
)

// loadLegs reads a run's requests, with as many of their results as the query wants.
func (t *txn) loadLegs(row *runRow, q *telemetry.RunQuery) ([]telemetry.Call, error) {
	const query = `SELECT c.facts, b.id, b.details, b.arguments, iif(?, '', b.result)
		FROM calls c CROSS JOIN bodies b ON b.id = c.body` + ofRunInOrder + ` LIMIT -1 OFFSET ?`
	var legs []telemetry.Call
	skip, size, continued := q.SkipResults, 0, false
	read := func(rows *sql.Rows) error {
		legs = append(legs, telemetry.Call{})
		leg := &legs[len(legs)-1]
		var body int64
		var packedFacts, packedDetails string
		if err := rows.Scan(&packedFacts, &body, &packedDetails, &leg.Arguments.JSON, &leg.Result.JSON); err != nil {
			return err
		}
		if err := unpackCall(packedFacts, packedDetails, leg); err != nil {
			return err
		}
		// The result of a call that goes on may be in any later request.
		wanted := continued || slices.Contains(q.ResultsOf, leg.SpanID)
		continued = continued || wanted && leg.Outcome == telemetry.Continued
		switch size += len(leg.Result.JSON); {
		case skip && wanted && !q.SkipResults:
			return t.scan(`SELECT result FROM bodies WHERE id = ?`, []any{body}, &leg.Result.JSON)
		case skip:
			leg.Result.Cut = true
		case q.ResultBytes > 0 && size >= q.ResultBytes:
			return errEnoughResults
		}
		return nil
	}
	err := t.each(query, []any{skip, row.id, 0}, read)
	if errors.Is(err, errEnoughResults) {
		skip = true
		err = t.each(query, []any{skip, row.id, len(legs)}, read)
	}
	return legs, err
}

var errEnoughResults = errors.New("enough results were read")

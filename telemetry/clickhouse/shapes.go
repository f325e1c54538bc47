package clickhouse

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/mcpcert/mcpcert/telemetry/internal/fold"
)

var errChanged = errors.New("calls were deleted while they were being counted; try again")

// mostShapes are known at once. Where errors are told apart by their text, each may have its own.
const mostShapes = 20_000

// fewShapes reports whether all of a run's shapes may be known at once.
func fewShapes(calls []briefCall) bool {
	if len(calls) <= mostShapes {
		return true
	}
	shapes := map[uint64]bool{}
	for i := 0; i < len(calls) && len(shapes) <= mostShapes; i++ {
		shapes[calls[i].shape] = true
	}
	return len(shapes) <= mostShapes
}

// learnShapes looks up a call of each shape that the waiting runs have, and that is not known.
func (t *tallying) learnShapes(ctx context.Context) error {
	if len(t.shapes) > mostShapes {
		clear(t.shapes)
	}
	unknown, from := map[uint64]bool{}, int64(math.MaxInt64)
	for _, run := range t.waiting {
		for _, call := range run.calls {
			if t.shapes[call.shape] == nil {
				unknown[call.shape], from = true, min(from, call.start)
			}
		}
	}
	if len(unknown) == 0 {
		return nil
	}
	q, shapes := t.newQuery(), slices.Collect(maps.Keys(unknown))
	where := conditions{"Record != 'note' AND Kind = '' AND Key IN " +
		q.sendTable([]string{"Key UInt64"}, len(shapes), func(i int) []any { return []any{shapes[i]} })}
	if from != 0 {
		where.add("Timestamp >= " + q.timestamp(from))
	}
	statement := fmt.Sprintf(`SELECT %s AS Key, Server, Tool, Source, Outcome, Signature, Error, Expected, Timed,
			KnownTool, ValidArguments, ValidResult, ReadOnly
		FROM %s WHERE %s LIMIT 1 BY Key LIMIT %s`, shapeUnder(t.plan), t.table("spans"), where, q.number(int64(len(shapes))))
	type example struct {
		legRow
		Key uint64
	}
	err := eachAs(ctx, q, statement, func(row *example) error {
		call, err := row.leg()
		t.shapes[row.Key] = &fold.Shape{Call: &call}
		delete(unknown, row.Key)
		return err
	})
	if err == nil && len(unknown) > 0 {
		return errChanged
	}
	return err
}

package clickhouse

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/internal/fold"
)

// A sample's runs lie all over the table, so to read their calls is to decompress everyone's. The column Sampled holds
// a copy of the calls of the runs with the lowest hashes, which a small sample is drawn from, and nothing for the rest.
// What it holds must never change under this name. A sample decompresses all of it, which LZ4 does the quicker.

const sampledUnder = 1 << 60 // a sixteenth of all hashes

// sampledFields are packed as one text, in the format RowBinary, since each column that is read has a price.
const sampledFields = `Timestamp Dated TraceId SpanId ParentSpanId Duration Timed Agent Release Run Task Source Server
	Fallbacks Method Tool RequestId FromServer ServerVersion Protocol Session Transport Address Arguments ArgumentsCut
	Result ResultCut KnownTool ValidArguments ValidResult Mismatch ReadOnly Idempotent Outcome ErrorType Error Signature
	Expected LegKind Awaits Follows Fingerprint ImportedAt Position Round Place Version`

func sampledColumn() string {
	fields := strings.Fields(sampledFields)
	for i, field := range fields {
		if slices.Contains([]string{"KnownTool", "ValidArguments", "ValidResult", "ReadOnly", "Idempotent"}, field) {
			fields[i] = "toString(" + field + ")"
		}
	}
	// Unlike an if, the array spares the other rows the work whatever the server's settings.
	return fmt.Sprintf(`Sampled String MATERIALIZED arrayMap(
		n -> formatRowNoNewline('RowBinary', %s), range(toUInt8(ToolCall AND xxHash64(Run) < %d)))[1] CODEC(LZ4)`,
		strings.Join(fields, ", "), uint64(sampledUnder))
}

func inSampled(run string) bool { return fold.Hash(run) < sampledUnder }

// sampledLeg is one record of a leg.
type sampledLeg struct {
	legRow
	Place   [2]uint64 // the lower half first
	Version uint64
}

// readSampled returns every record of each pick's legs, in no order.
func (s *store) readSampled(ctx context.Context, picks []pick) ([][]*sampledLeg, error) {
	if len(picks) == 0 {
		return nil, nil
	}
	ids, withID := make([]string, len(picks)), map[string][]int{}
	for i := range picks {
		ids[i], withID[picks[i].Run] = picks[i].Run, append(withID[picks[i].Run], i)
	}
	q := s.newQuery()
	q.blockRows = pageRows // the driver copies a block several times over, which is quicker within a cache
	statement := fmt.Sprintf("SELECT Sampled FROM %s PREWHERE Run IN %s WHERE ToolCall AND %s",
		s.table("spans"), q.sendList(ids), q.amongRequestsOf(picks))
	var leg sampledLeg
	fields, records := fieldsOf(&leg, strings.Fields(sampledFields)), make([][]*sampledLeg, len(picks))
	err := q.each(ctx, statement, func(rows driver.Rows) error {
		var packed string
		if err := rows.Scan(&packed); err != nil {
			return err
		}
		if !readRowBinary(packed, fields) {
			return errors.New("the column Sampled holds something that is no call")
		}
		for _, i := range withID[leg.Run] {
			if picks[i].has(&leg.legRow) {
				records[i] = append(records[i], new(leg))
			}
		}
		return nil
	})
	return records, err
}

// visitBest visits in order the best record of each of a run's legs, which is the one that FINAL would leave.
func visitBest(records []*sampledLeg, visit func(*telemetry.Call) error) (err error) {
	compare := func(a, b *sampledLeg) int {
		return cmp.Or(cmp.Compare(a.Place[1], b.Place[1]), cmp.Compare(a.Place[0], b.Place[0]),
			a.Timestamp.Compare(b.Timestamp), cmp.Compare(a.Position, b.Position), cmp.Compare(a.SpanID, b.SpanID))
	}
	slices.SortFunc(records, func(a, b *sampledLeg) int {
		return cmp.Or(compare(a, b), cmp.Compare(b.Version, a.Version))
	})
	records = slices.CompactFunc(records, func(a, b *sampledLeg) bool { return compare(a, b) == 0 })
	var leg telemetry.Call
	for i := 0; i < len(records) && err == nil; i++ {
		if leg, err = records[i].leg(); err == nil {
			err = visit(&leg)
		}
	}
	return err
}

package clickhouse

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"

	ch "github.com/ClickHouse/clickhouse-go/v2"
	"github.com/cespare/xxhash/v2"
	"go.opentelemetry.io/otel/trace"

	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/internal/convention"
)

// newRow is a row as it is inserted.
type newRow struct {
	spanRow
	callRow
	noteRow
	Record   string `ch:"Record"`
	ToolCall bool   `ch:"ToolCall"`
	Version  uint64 `ch:"Version"`

	// What a run object settles of its run, so that no query has to read a body.
	ObjectTime     *int64 `ch:"ObjectTime"`
	ObjectDuration *int64 `ch:"ObjectDuration"`
	ObjectImported bool   `ch:"ObjectImported"`

	// What only a trace viewer reads.
	SpanName      string       `ch:"SpanName"`
	SpanKind      string       `ch:"SpanKind"`
	ServiceName   string       `ch:"ServiceName"`
	ScopeName     string       `ch:"ScopeName"`
	StatusCode    string       `ch:"StatusCode"`
	StatusMessage string       `ch:"StatusMessage"`
	Resource      attributeMap `ch:"ResourceAttributes"`
	Attributes    attributeMap `ch:"SpanAttributes"`
}

func (s *store) Add(ctx context.Context, batch *telemetry.Batch) error {
	return s.server.explain(writing, s.add(ctx, batch))
}

func (s *store) add(ctx context.Context, batch *telemetry.Batch) error {
	if err := ctx.Err(); err != nil || len(batch.Calls)+len(batch.Notes) == 0 {
		return err
	}
	settings := writeSettings()
	settings["insert_deduplication_token"] = tokenOf(batch)
	settings["low_cardinality_allow_in_native_format"] = 0 // the server makes dictionaries far quicker than the driver
	insert, err := s.conn.PrepareBatch(ch.Context(ctx, ch.WithSettings(settings)),
		"INSERT INTO "+s.table("spans")+" ("+columnsOf[newRow]()+")")
	if err != nil {
		return err
	}
	defer insert.Close()
	if spent := s.spentColumns.Swap(nil); spent != nil {
		takeBuffers(insert.Columns(), *spent)
	}
	w := newRowWriter(insert)
	for i := range batch.Calls {
		w.row.setCall(&batch.Calls[i])
		if err := w.write(); err != nil {
			return err
		}
	}
	for i := range batch.Notes {
		err := w.row.setNote(&batch.Notes[i])
		if err == nil {
			err = w.write()
		}
		if err != nil {
			return err
		}
	}
	if err := insert.Send(); err != nil {
		return err
	}
	if w.size <= mostKept {
		s.spentColumns.Store(new(insert.Columns()))
	}
	return nil
}

// writeSettings make an acknowledgement mean that the rows are on their shard's disk.
func writeSettings() ch.Settings {
	return ch.Settings{
		"async_insert": 0, "distributed_foreground_insert": 1, "skip_unavailable_shards": 0,
		"max_partitions_per_insert_block": 0, // an import may span years
	}
}

// tokenOf covers the spans as well as the name, since ClickHouse drops whatever comes under a token that it knows.
func tokenOf(batch *telemetry.Batch) string {
	digest := xxhash.New()
	_, _ = digest.WriteString(batch.Name)
	var buffer []byte
	add := func(span *telemetry.Span, version uint64, importedAt int64) {
		buffer = append(append(buffer[:0], span.SpanID[:]...), span.Run...)
		for _, n := range []uint64{uint64(nanos(span.Start)), version, uint64(importedAt)} {
			buffer = binary.BigEndian.AppendUint64(buffer, n)
		}
		_, _ = digest.Write(buffer)
	}
	for i := range batch.Calls {
		add(&batch.Calls[i].Span, versionOfCall(&batch.Calls[i]), nanos(batch.Calls[i].ImportedAt))
	}
	for i := range batch.Notes {
		add(&batch.Notes[i].Span, versionOfNote(&batch.Notes[i]), 0)
	}
	return fmt.Sprintf("%016x-%d", digest.Sum64(), len(batch.Calls)+len(batch.Notes))
}

// versionOfCall orders two records of a span as fold.Supersedes does, but for a tie in all except the error's text,
// which a hash breaks. The lowest bit of a version is left for the copy that a certificate keeps.
func versionOfCall(c *telemetry.Call) uint64 {
	const durationBits, errorBits = 53, 8
	version := min(uint64(max(c.Duration, 0)), 1<<durationBits-1)<<errorBits | xxhash.Sum64String(c.Error)%(1<<errorBits)
	if c.Timed {
		version |= 1 << (durationBits + errorBits)
	}
	if c.Outcome != telemetry.TransportError {
		version |= 2 << (durationBits + errorBits)
	}
	return version << 1
}

func versionOfNote(n *telemetry.Note) uint64 { return xxhash.Sum64(n.Body) << 1 }

func (r *newRow) setCall(c *telemetry.Call) {
	*r = newRow{callRow: rowOfCall(c), Record: "request", ToolCall: c.IsToolCall(), Version: versionOfCall(c)}
	if r.spanRow = rowOfSpan(&c.Span, r.ImportedAt); r.ImportedAt != 0 {
		r.Record = "imported"
	}
	r.describe(convention.OfCall(c))
}

func (r *newRow) setNote(n *telemetry.Note) error {
	*r = newRow{
		spanRow: rowOfSpan(&n.Span, 0), callRow: rowOfCall(&telemetry.Call{}),
		noteRow: noteRow{Kind: string(n.Kind), Body: string(n.Body)}, Record: "note", Version: versionOfNote(n),
	}
	r.describe(convention.OfNote(n))
	if n.Kind != telemetry.NoteRun {
		return nil
	}
	var object telemetry.RunObject
	if err := json.Unmarshal(n.Body, &object); err != nil {
		return fmt.Errorf("an object of run %q: %w", n.Run, err)
	}
	r.ObjectDuration, r.ObjectImported = (*int64)(object.Duration), object.Imported
	if object.Time != nil && !object.Time.IsZero() {
		r.ObjectTime = new(nanos(*object.Time))
	}
	return nil
}

// spanKinds are as the Collector writes them.
var spanKinds = map[trace.SpanKind]string{
	trace.SpanKindClient: "Client", trace.SpanKindServer: "Server", trace.SpanKindInternal: "Internal",
}

func (r *newRow) describe(span convention.Span) {
	r.SpanName, r.SpanKind = span.Name, spanKinds[span.Kind]
	r.StatusCode, r.StatusMessage = span.Status.String(), span.StatusMessage
	r.ServiceName, r.ScopeName = convention.Service, convention.Scope
	r.Resource.list, r.Attributes.list = convention.Resource(), span.Attributes
}

package clickhouse

import (
	"cmp"
	"fmt"
	"strings"
	"time"
)

// formats holds the statements that bring a store from each format to the next. A statement must be harmless when it
// is run twice, or by two processes at once, and a released step never changes, but that it can be asked to give a
// new store the shortcuts that the others get on opening.
var formats = []func(l layout, retention time.Duration, shortcuts bool) []string{firstFormat}

const (
	ours         = "mcpcert"         // the comment on every table
	formatPrefix = "mcpcert_format_" // with a number, an empty view that says that the format's step is done
)

// layout says where a store's tables are.
type layout struct {
	database string
	cluster  Cluster
}

// table names a table as readers and writers use it.
func (l layout) table(name string) string { return "`" + l.database + "`." + name }

// local is the name of the table that holds a server's own rows.
func (l layout) local(name string) string {
	if l.cluster.Name == "" {
		return name
	}
	return name + "_local"
}

func (l layout) onCluster() string {
	if l.cluster.Name == "" || len(l.cluster.Nodes) > 0 {
		return ""
	}
	return " ON CLUSTER '" + l.cluster.Name + "'"
}

// alterSpans starts a statement that changes the table that holds spans.
func (l layout) alterSpans() string {
	return "ALTER TABLE " + l.table(l.local("spans")) + l.onCluster()
}

// createTable makes a table in which rows with one key are one row, the one of the highest Version.
func (l layout) createTable(name, columns, clauses, shardBy string) []string {
	engine := "ReplacingMergeTree(Version)"
	if l.cluster.Replicated {
		engine = fmt.Sprintf("ReplicatedReplacingMergeTree('%s/%s/%s', '{replica}', Version)",
			cmp.Or(l.cluster.KeeperPath, "/clickhouse/tables/{shard}"), l.database, name)
	}
	const create = "CREATE TABLE IF NOT EXISTS %s%s %s ENGINE = %s %s COMMENT '" + ours + "'"
	local := l.table(l.local(name))
	statements := []string{fmt.Sprintf(create, local, l.onCluster(), "("+columns+")", engine, clauses)}
	if l.cluster.Name == "" {
		return statements
	}
	engine = fmt.Sprintf("Distributed('%s', '%s', '%s', cityHash64(%s))", l.cluster.Name, l.database, l.local(name), shardBy)
	return append(statements, fmt.Sprintf(create, l.table(name), l.onCluster(), "AS "+local, engine, ""))
}

func (l layout) createView(name, query string) string {
	return fmt.Sprintf("CREATE VIEW IF NOT EXISTS %s%s AS (%s) COMMENT '%s'", l.table(name), l.onCluster(), query, ours)
}

// The journal lets go of a batch when its insert is acknowledged.
const durable = "SETTINGS fsync_after_insert = 1, fsync_part_directory = 1"

// spanKey is what the records of one span have in common.
const spanKey = "Record, Kind, Timestamp, Run, ImportedAt, Position, SpanId"

func firstFormat(l layout, retention time.Duration, shortcuts bool) []string {
	columns := spanColumns
	settings := durable + ", non_replicated_deduplication_window = 1000, materialize_ttl_recalculate_only = 1"
	if shortcuts {
		columns += ", " + sampledColumn() + ", PROJECTION " + headsProjection()
		settings += ", " + projectionSettings
	}
	// In order of time, a fleet's parts hardly overlap, which makes FINAL cheap.
	spans := l.createTable("spans", columns, `PARTITION BY toYYYYMMDD(Timestamp)
		PRIMARY KEY (Record, Kind, Timestamp) ORDER BY (`+spanKey+`) `+
		ttl(retention)+" "+settings, "Run")
	certificates := l.createTable("certificates", certificateColumns, "ORDER BY Id "+durable, "Id")
	return append(append(spans, certificates...), l.createView("tool_calls", l.toolCalls()))
}

// ttl lets a day's spans go together, so that a partition is rewritten once and few runs are cut in two.
func ttl(retention time.Duration) string {
	if retention < 0 {
		return ""
	}
	return fmt.Sprintf("TTL toStartOfDay(Received) + toIntervalDay(1) + toIntervalSecond(%d) WHERE NOT Kept",
		int64(retention/time.Second))
}

// spanColumns starts with the columns of the OpenTelemetry Collector's otel_traces.
var spanColumns = strings.NewReplacer(
	"Label", "LowCardinality(String)", "Fact", "Enum8('unknown' = 0, 'yes' = 1, 'no' = 2)", "Packed", "CODEC(ZSTD(1))",
).Replace(`
	Timestamp DateTime64(9, 'UTC') CODEC(Delta, ZSTD(1)),
	TraceId String Packed,
	SpanId String Packed,
	ParentSpanId String Packed,
	TraceState String,
	SpanName Label,
	SpanKind Label,
	ServiceName Label,
	ResourceAttributes Map(Label, String) Packed,
	ScopeName Label,
	ScopeVersion Label,
	SpanAttributes Map(Label, String) Packed,
	Duration UInt64 CODEC(T64, LZ4),
	StatusCode Label,
	StatusMessage String Packed,
	Events Nested(Timestamp DateTime64(9), Name Label, Attributes Map(Label, String)),
	Links Nested(TraceId String, SpanId String, TraceState String, Attributes Map(Label, String)),

	Record Enum8('request' = 1, 'imported' = 2, 'note' = 3),
	Kind Label,
	Agent Label,
	Release Label,
	Run String,
	Task Label,
	Source Label,
	Server Label,
	Dated Bool,
	Timed Bool,

	ToolCall Bool,
	Fallbacks UInt8,
	Method Label,
	Tool Label,
	RequestId String Packed,
	FromServer Bool,
	ServerVersion Label,
	Protocol Label,
	Session String Packed,
	Transport Label,
	Address Label,
	KnownTool Fact,
	ValidArguments Fact,
	ValidResult Fact,
	Mismatch String Packed,
	ReadOnly Fact,
	Idempotent Fact,
	Outcome Label,
	ErrorType Label,
	Error String Packed,
	Signature String,
	Expected Bool,
	LegKind Label,
	Awaits String Packed,
	Follows String Packed,
	Fingerprint UInt16,
	ImportedAt Int64,
	Position Int64,
	Round Int64,

	Arguments String Packed,
	ArgumentsCut Bool,
	Result String Packed,
	ResultCut Bool,
	Body String Packed,
	Size UInt32 DEFAULT length(Arguments) + length(Result) + length(Error) + length(Body) CODEC(T64, LZ4),

	ObjectTime Nullable(Int64),
	ObjectDuration Nullable(Int64),
	ObjectImported Bool,

	Place UInt128 DEFAULT ` + place + `,
	Owner UInt128 DEFAULT reinterpretAsUInt128(sipHash128(Run, Agent, Release)),
	Shape UInt128 DEFAULT ` + shape + `,
	Received DateTime('UTC') DEFAULT now(),
	Kept Bool,
	Version UInt64 CODEC(T64, LZ4),

	INDEX by_run Run TYPE bloom_filter(0.001) GRANULARITY 1,
	INDEX by_trace TraceId TYPE bloom_filter(0.001) GRANULARITY 1`)

// place is fold.Place as one number. A position orders an import's calls, and a span id the others.
const place = `bitShiftLeft(toUInt128(NOT ToolCall), 127)
	+ bitShiftLeft(toUInt128(if(Dated, greatest(toUnixTimestamp64Nano(Timestamp), 1), 0)), 64)
	+ if(Record = 'imported', toUInt64(Position), reinterpretAsUInt64(reverse(unhex(SpanId))))`

// shape lets a tally gather numbers, which is several times quicker than text. Its upper half stands for the tool, and
// its lower half for all that a tally asks of a call but its times. The lowest bit says that the call was OK.
const shape = `bitShiftLeft(toUInt128(sipHash64(Server, Tool)), 64) + bitOr(Outcome = 'ok', bitShiftLeft(sipHash64(
	Server, Tool, Source, Outcome, Signature, Expected, Timed, KnownTool, ValidArguments, ValidResult, ReadOnly), 1))`

const certificateColumns = `
	Id String,
	Agent LowCardinality(String),
	Release LowCardinality(String),
	Time DateTime64(9, 'UTC'),
	Verdict LowCardinality(String),
	Runs Array(String),
	Certificate String CODEC(ZSTD(1)),
	Version UInt64 DEFAULT bitNot(toUInt64(toUnixTimestamp64Micro(now64(6))))`

package clickhouse

import (
	"cmp"
	"context"
	"encoding/hex"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	ch "github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/ext"
	"github.com/ClickHouse/clickhouse-go/v2/lib/column"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
)

// query gathers the values of one statement. They travel apart from its text, as the server's own parameters: the
// driver's ? would paste them in.
type query struct {
	*store
	parameters ch.Parameters
	tables     []*ext.Table
	blockRows  int   // how many rows may arrive at once, where they are large; 0 for the server's default
	err        error // the first in filling a table, or in reading what goes into the statement
}

func (s *store) newQuery() *query { return &query{store: s, parameters: ch.Parameters{}} }

func (q *query) bind(kind, value string) string {
	name := fmt.Sprint("p", len(q.parameters))
	q.parameters[name] = value
	return "{" + name + ":" + kind + "}"
}

// text binds a string, in hex, which needs no escaping in either protocol.
func (q *query) text(value string) string {
	return "unhex(" + q.bind("String", hex.EncodeToString([]byte(value))) + ")"
}

func (q *query) number(value int64) string { return q.bind("Int64", strconv.FormatInt(value, 10)) }

func (q *query) timestamp(nanos int64) string {
	return "fromUnixTimestamp64Nano(" + q.number(nanos) + ", 'UTC')"
}

// sendTable sends rows, too many for parameters, as a table with columns such as "Run String". It returns the name.
func (q *query) sendTable(columns []string, n int, row func(i int) []any) string {
	var definitions []func(*ext.Table) error
	for _, definition := range columns {
		name, kind, _ := strings.Cut(definition, " ")
		definitions = append(definitions, ext.Column(name, column.Type(kind)))
	}
	name := fmt.Sprint("sent", len(q.tables))
	table, err := ext.NewTable(name, definitions...)
	for i := 0; i < n && err == nil; i++ {
		err = table.Append(row(i)...)
	}
	if q.tables = append(q.tables, table); q.err == nil {
		q.err = err
	}
	return name
}

func (q *query) sendList(values []string) string {
	return q.sendTable([]string{"Value String"}, len(values), func(i int) []any { return []any{values[i]} })
}

func (q *query) context(ctx context.Context, settings ch.Settings) context.Context {
	return ch.Context(ctx, ch.WithParameters(q.parameters), ch.WithExternalTable(q.tables...), ch.WithSettings(settings))
}

func readSettings() ch.Settings {
	return ch.Settings{
		// Whatever the user's profile says, an answer is whole or it is an error.
		"skip_unavailable_shards": 0, "read_overflow_mode": "throw", "result_overflow_mode": "throw",
		"timeout_overflow_mode": "throw", "group_by_overflow_mode": "throw", "set_overflow_mode": "throw",
		"sort_overflow_mode": "throw", "join_overflow_mode": "throw", "join_use_nulls": 0,
		"max_replica_delay_for_distributed_queries": 10, "fallback_to_stale_replicas_for_distributed_queries": 0,
		// Compiling these statements takes longer than it saves.
		"compile_expressions": 0, "compile_aggregate_expressions": 0, "compile_sort_description": 0,
		// So does skipping the branches of their conditions, none of which can fail.
		"short_circuit_function_evaluation": "disable",
		// The records of one span have one time.
		"do_not_merge_across_partitions_select_final": 1,
	}
}

// each runs a SELECT and visits its rows.
func (q *query) each(ctx context.Context, statement string, visit func(driver.Rows) error) error {
	if q.err != nil {
		return q.err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	settings := readSettings()
	if q.blockRows > 0 {
		settings["max_block_size"] = q.blockRows
	}
	rows, err := q.conn.Query(q.context(ctx, settings), statement)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := visit(rows); err != nil {
			cancel() // or closing would read all the rest
			return err
		}
	}
	if err := rows.Err(); err != nil {
		return err
	}
	return ctx.Err()
}

// strings returns a SELECT's one column. An error is kept for the statement that the query goes on to build.
func (q *query) strings(ctx context.Context, statement string) (values []string) {
	q.err = cmp.Or(q.err, q.each(ctx, statement, func(rows driver.Rows) error {
		values = append(values, "")
		return rows.Scan(&values[len(values)-1])
	}))
	return values
}

// eachAs visits a SELECT's rows as structs, whose fields' tags, or else names, name its columns. The struct is used
// again for the next row.
func eachAs[T any](ctx context.Context, q *query, statement string, visit func(*T) error) error {
	var row, empty T
	var fields []any
	return q.each(ctx, statement, func(rows driver.Rows) error {
		if fields == nil {
			fields = fieldsOf(&row, rows.Columns())
		}
		row = empty
		if err := rows.Scan(fields...); err != nil {
			return err
		}
		return visit(&row)
	})
}

// fieldsOf points to the fields of a struct that hold some columns. The driver would look them up for every row.
func fieldsOf[T any](row *T, columns []string) []any {
	pointers := make([]any, len(columns))
	for _, field := range reflect.VisibleFields(reflect.TypeFor[T]()) {
		if i := slices.Index(columns, cmp.Or(field.Tag.Get("ch"), field.Name)); i >= 0 {
			pointers[i] = reflect.ValueOf(row).Elem().FieldByIndex(field.Index).Addr().Interface()
		}
	}
	return pointers
}

// conditions are joined by AND.
type conditions []string

func (c conditions) String() string {
	if len(c) == 0 {
		return "true"
	}
	return "(" + strings.Join(c, ") AND (") + ")"
}

func (c *conditions) add(condition string) { *c = append(*c, condition) }

// equal adds that a column has a value, unless the value is empty.
func (c *conditions) equal(q *query, column, value string) {
	if value != "" {
		c.add(column + " = " + q.text(value))
	}
}

// within is the condition that a time is in a window. Bound makes a value of the time's type.
func within(expression string, since, until time.Time, bound func(int64) string) (c conditions) {
	if !since.IsZero() {
		c.add(expression + " >= " + bound(nanos(since)))
	}
	if !until.IsZero() {
		c.add(expression + " < " + bound(nanos(until)))
	}
	return c
}

// The range of a DateTime64(9).
var (
	earliest = time.Date(1900, 1, 1, 0, 0, 0, 0, time.UTC)
	latest   = time.Unix(0, math.MaxInt64).Truncate(24 * time.Hour)
)

func nanos(t time.Time) int64 {
	switch {
	case t.Before(earliest):
		return earliest.UnixNano()
	case t.After(latest):
		return latest.UnixNano()
	}
	return t.UnixNano()
}

func timeOf(nanos int64) time.Time { return time.Unix(0, nanos).UTC() }

package clickhouse

import (
	"strings"

	"github.com/ClickHouse/clickhouse-go/v2/lib/column"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
	"go.opentelemetry.io/otel/attribute"
)

// rowWriter appends rows to an insert through pointers into one row, which spares a copy of every field on the heap.
type rowWriter struct {
	row    newRow
	insert driver.Batch
	values []any
	copied []copiedField
	size   int // about what the rows take in memory
}

// copiedField is one whose column must be given a value, and no pointer.
type copiedField struct {
	column int
	value  func() any
}

func newRowWriter(insert driver.Batch) *rowWriter {
	w := &rowWriter{insert: insert}
	w.values = fieldsOf(&w.row, strings.Split(columnsOf[newRow](), ", "))
	for i, c := range insert.Columns() {
		switch field := w.values[i].(type) {
		case **int64:
			w.copied = append(w.copied, copiedField{i, func() any { return *field }})
		case *string:
			if _, ok := c.(*column.LowCardinality); ok { // its dictionary would take one pointer for one text
				w.copied = append(w.copied, copiedField{i, func() any { return *field }})
			}
		}
	}
	return w
}

func (w *rowWriter) write() error {
	for _, field := range w.copied {
		w.values[field.column] = field.value()
	}
	w.size += rowBytes + len(w.row.Arguments) + len(w.row.Result) + len(w.row.Error) + len(w.row.Body)
	return w.insert.Append(w.values...)
}

// mostKept is the size of the largest insert whose buffers are kept for the next.
const mostKept = 16 << 20

// takeBuffers gives an insert's large columns the memory of a finished insert's. Growing them from nothing allocates
// five times their size.
func takeBuffers(columns, spent []column.Interface) {
	for i, c := range columns {
		if c.Type() != spent[i].Type() {
			continue
		}
		switch c := c.(type) {
		case *column.String:
			*c = *spent[i].(*column.String)
			c.Reset()
		case *column.Map:
			*c = *spent[i].(*column.Map)
			c.Reset()
		}
	}
}

// attributeMap keeps attributes in order, which makes their column compress far better than a Go map would.
// It is its own iterator.
type attributeMap struct {
	list  []attribute.KeyValue
	next  int
	value string
}

func (m *attributeMap) Put(_, _ any) { panic("attributes are only written") }

func (m *attributeMap) Iterator() column.MapIterator {
	m.next = 0
	return m
}

func (m *attributeMap) Next() bool {
	m.next++
	return m.next <= len(m.list)
}

func (m *attributeMap) Key() any { return string(m.list[m.next-1].Key) }

func (m *attributeMap) Value() any {
	m.value = m.list[m.next-1].Value.String()
	return &m.value
}

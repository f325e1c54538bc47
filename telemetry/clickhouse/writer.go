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
	return w.insert.Append(w.values...)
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

package sqlite

import (
	"bytes"
	"cmp"
	"container/heap"
	"strings"

	"github.com/mcpcert/mcpcert/telemetry"
)

// cursor is a place in a bundle.
type cursor struct {
	bundle
	run    runRow
	newest int64 // the time of the bundle's last request
	at     key   // of the next request, with its run's start if it has none
	passed int   // requests that were read

	block   *block // nil until it is needed, and while there is no room for it
	inBlock int    // requests that were read of it
	size    int    // of the whole block
}

func (c *cursor) timeOf(call *telemetry.Call) int64 {
	if call.Start.IsZero() {
		return nanos(c.run.Start)
	}
	return nanos(call.Start)
}

func (c *cursor) before(other *cursor) bool {
	if c.at.start != other.at.start {
		return c.at.start < other.at.start
	}
	return cmp.Or(cmp.Compare(c.run.Run, other.run.Run), cmp.Compare(c.at.position, other.at.position),
		bytes.Compare(c.at.span[:], other.at.span[:])) < 0
}

// cursors is a heap.
type cursors []*cursor

func (h *cursors) Len() int           { return len(*h) }
func (h *cursors) Less(i, j int) bool { return (*h)[i].before((*h)[j]) }
func (h *cursors) Swap(i, j int)      { (*h)[i], (*h)[j] = (*h)[j], (*h)[i] }
func (h *cursors) Push(c any)         { *h = append(*h, c.(*cursor)) }

func (h *cursors) Pop() any {
	last := len(*h) - 1
	c := (*h)[last]
	(*h)[last], *h = nil, (*h)[:last]
	return c
}

// heldBytes is how much a merger keeps of blocks. Past it, a block is read again for each of its requests.
var heldBytes = 32 << 20

// merger puts the requests of many runs' bundles in order of time. It holds only the bundles that it is within.
type merger struct {
	*txn
	query telemetry.CallQuery
	skip  int // how many of the first requests to leave out
	emit  func(*telemetry.Call) error

	open cursors
	held int
	call telemetry.Call // room to read one in passing
}

// add takes the next bundle, in order of their first requests.
func (m *merger) add(c *cursor) error {
	if _, err := m.peek(c); err != nil {
		return err
	}
	if err := m.emitBefore(c); err != nil {
		return err
	}
	found, err := m.seek(c)
	if found {
		heap.Push(&m.open, c)
	}
	return err
}

// peek reads a cursor's next request into m.call, and returns what would be left of its bundle.
func (m *merger) peek(c *cursor) (bundle, error) {
	rest := c.bundle
	err := rest.next(&m.call)
	c.at = key{c.timeOf(&m.call), m.call.Position, m.call.SpanID}
	return rest, err
}

// seek moves a cursor past the requests that the query does not pick, and reports whether it has one that it does.
func (m *merger) seek(c *cursor) (bool, error) {
	for c.more() {
		rest, err := m.peek(c)
		if err != nil || picks(&m.query, &m.call, c.at.start) {
			return err == nil, err
		}
		c.bundle = rest
		c.passed++
	}
	return false, nil
}

// emitBefore emits the requests that come before a cursor's, or all if it is nil.
func (m *merger) emitBefore(limit *cursor) error {
	for len(m.open) > 0 && (limit == nil || m.open[0].before(limit)) {
		c := m.open[0]
		if err := m.emitNext(c); err != nil {
			return err
		}
		found, err := m.seek(c)
		if err != nil {
			return err
		}
		if found {
			heap.Fix(&m.open, 0)
		} else {
			heap.Pop(&m.open)
		}
		if c.block != nil && (!found || m.held > heldBytes) {
			c.block, m.held = nil, m.held-c.size
		}
	}
	return nil
}

func (m *merger) emitNext(c *cursor) error {
	call := new(telemetry.Call)
	if err := c.next(call); err != nil {
		return err
	}
	if c.passed++; m.skip > 0 {
		m.skip--
		return nil
	}
	if c.block == nil {
		loaded, err := m.loadBlock(c.body, true)
		if err != nil {
			return err
		}
		c.block, c.inBlock, c.size = &loaded, 0, loaded.size()
		m.held += c.size
	}
	for ; c.inBlock < c.passed; c.inBlock++ {
		if err := c.block.next(call); err != nil {
			return err
		}
	}
	call.Result.JSON = strings.Clone(call.Result.JSON) // a reader that keeps one must not keep its neighbours
	c.run.Adopt(call)
	return m.emit(call)
}

package sqlite

import (
	"bytes"
	"cmp"
	"database/sql"
	"errors"

	"github.com/klauspost/compress/s2"
	"go.opentelemetry.io/otel/trace"

	"github.com/mcpcert/mcpcert/telemetry"
)

// key is what a span is known by within its run, and what orders it there.
type key struct {
	start    int64
	position int
	span     trace.SpanID
}

func keyOf(call *telemetry.Call) key { return key{nanos(call.Start), call.Position, call.SpanID} }

func (k *key) compare(other *key) int {
	if k.start != other.start {
		return cmp.Compare(k.start, other.start)
	}
	return cmp.Or(cmp.Compare(k.position, other.position), bytes.Compare(k.span[:], other.span[:]))
}

// bundle is a row of calls: requests that follow one another in a run. SQLite charges far more for a row than for
// its bytes. A run's bundles never overlap, so their keys put all its requests in order.
//
// A bundle is read from the front, and its fields hold what is left.
type bundle struct {
	facts, traces string
	body          int64 // see the schema
}

const bundleColumns = `c.facts, c.trace, c.body`

func (b *bundle) columns() []any { return []any{&b.facts, &b.traces, &b.body} }

func (b *bundle) len() int { return len(b.traces) / len(trace.TraceID{}) }

func (b *bundle) more() bool { return b.facts != "" || b.traces != "" }

// next reads the facts and the trace of one request.
func (b *bundle) next(call *telemetry.Call) error {
	c, traces := codec{reading: true, in: b.facts}, codec{reading: true, in: b.traces}
	facts(&c, call)
	traces.bytes(call.TraceID[:])
	if b.facts, b.traces = c.in, traces.in; c.short || traces.short {
		return errDamaged
	}
	return nil
}

// appendTo reads all that is left.
func (b *bundle) appendTo(calls []telemetry.Call) ([]telemetry.Call, error) {
	for b.more() {
		calls = append(calls, telemetry.Call{})
		if err := b.next(&calls[len(calls)-1]); err != nil {
			return nil, err
		}
	}
	return calls, nil
}

// block is the rest of a bundle's requests, and is read from the front too.
type block struct {
	requests, results string
	withResults       bool
}

func (b *block) size() int { return len(b.requests) + len(b.results) }

func (b *block) next(call *telemetry.Call) error {
	requests, results := codec{reading: true, in: b.requests}, codec{reading: true, in: b.results}
	if request(&requests, call); b.withResults {
		results.text(&call.Result.JSON)
	}
	if b.requests, b.results = requests.in, results.in; requests.short || results.short {
		return errDamaged
	}
	return nil
}

func (t *txn) loadBlock(body int64, withResults bool) (block, error) {
	if body > 0 {
		return t.loadBody(body, withResults)
	}
	b := block{withResults: withResults}
	const query = `SELECT requests, iif(?, results, x'00') FROM blocks WHERE id = ?` // x'00' inflates to nothing
	err := t.scan(query, []any{withResults, -body}, &inflater{t, &b.requests}, &inflater{t, &b.results})
	if errors.Is(err, sql.ErrNoRows) {
		err = errDamaged
	}
	return b, err
}

// loadBody makes a block of what format 1 kept of one request.
func (t *txn) loadBody(id int64, withResults bool) (block, error) {
	var packed, arguments, result string
	const query = `SELECT details, arguments, iif(?, result, '') FROM bodies WHERE id = ?`
	err := t.scan(query, []any{withResults, id}, &packed, &arguments, &result)
	if errors.Is(err, sql.ErrNoRows) {
		err = errDamaged
	}
	return block{packed + string(pack((*codec).text, &arguments)), string(pack((*codec).text, &result)), withResults}, err
}

// inflater reads a compressed column.
type inflater struct {
	*txn
	into *string
}

// maxBlock is SQLite's own limit on a value. A block that claims more is not worth making room for.
const maxBlock = 1_000_000_000

func (i *inflater) Scan(value any) (err error) {
	blob, _ := value.([]byte)
	if size, err := s2.DecodedLen(blob); err != nil || size > maxBlock {
		return errDamaged
	}
	if i.scratch, err = s2.Decode(i.scratch[:cap(i.scratch)], blob); err != nil {
		return errDamaged
	}
	*i.into = string(i.scratch)
	return nil
}

// complete gives the requests of a bundle what their facts leave out.
func (t *txn) complete(calls []telemetry.Call, body int64, withResults bool) error {
	rest, err := t.loadBlock(body, withResults)
	for i := 0; i < len(calls) && err == nil; i++ {
		err = rest.next(&calls[i])
	}
	return err
}

// wholeCalls reads all of a bundle.
func (t *txn) wholeCalls(b bundle) ([]telemetry.Call, error) {
	calls, err := b.appendTo(make([]telemetry.Call, 0, b.len()))
	if err != nil {
		return nil, err
	}
	return calls, t.complete(calls, b.body, true)
}

// ends returns the keys of the first and the last request, and leaves the bundle unread.
func (b *bundle) ends() (first, last key, err error) {
	var call telemetry.Call
	rest := *b
	err = rest.next(&call)
	for first = keyOf(&call); err == nil && rest.more(); {
		err = rest.next(&call)
	}
	return first, keyOf(&call), err
}

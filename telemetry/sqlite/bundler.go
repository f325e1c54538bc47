package sqlite

import (
	"database/sql"
	"errors"
	"slices"
	"sort"
	"strconv"
	"sync"
	"time"

	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/internal/fold"
)

// Limits on a bundle. To read or insert one request costs the whole of its bundle.
const (
	bundleCalls = 100
	bundleBytes = 256 << 10 // a bundle ends with the request that passes this
	// bundleReach is the most by which the starts in a bundle differ. Queries count on it, so it is part of the format.
	bundleReach = time.Minute
)

// bundler writes runs and their requests.
type bundler struct {
	*txn
	lastRun, lastBlock int64
	large              largeResults
	*room
}

// room is the memory that each bundle uses again, and each batch: growing it anew brings on collections.
type room struct {
	facts, traces, requests, results codec
	deflated                         []byte
	servers, tools, outcomes         set
}

var rooms = sync.Pool{New: func() any { return new(room) }}

func newBundler(t *txn, r *room) (*bundler, error) {
	b := &bundler{txn: t, room: r}
	const query = `SELECT coalesce((SELECT max(id) FROM runs), 0), coalesce((SELECT max(id) FROM blocks), 0)`
	return b, t.scan(query, nil, &b.lastRun, &b.lastBlock)
}

// keyed is a request on its way into a bundle.
type keyed struct {
	key
	*telemetry.Call
}

func withKeys(calls []telemetry.Call) []keyed {
	all := make([]keyed, len(calls))
	for i := range calls {
		all[i] = keyed{keyOf(&calls[i]), &calls[i]}
	}
	return all
}

// inOrder sorts requests, and keeps the best record of each span. Of two as good it keeps the first.
func inOrder(calls []keyed) []keyed {
	slices.SortStableFunc(calls, func(a, b keyed) int { return a.compare(&b.key) })
	kept := calls[:0]
	for _, call := range calls {
		if last := len(kept) - 1; last < 0 || kept[last].key != call.key {
			kept = append(kept, call)
		} else if fold.Supersedes(call.Call, kept[last].Call) {
			kept[last] = call
		}
	}
	return kept
}

// insert adds requests, which are in order, among those that a run has. It reads only the bundles next to them, so a
// long run costs no more a call than a short one.
func (b *bundler) insert(run *runRow, calls []keyed) error {
	const query = `SELECT ` + bundleColumns + ` FROM calls c WHERE run = ? AND (start, position, span) <= (?, ?, ?)
		ORDER BY start DESC, position DESC, span DESC LIMIT 1`
	for len(calls) > 0 {
		var before bundle
		last := &calls[len(calls)-1]
		err := b.scan(query, []any{run.id, last.start, last.position, last.span[:]}, before.columns()...)
		if errors.Is(err, sql.ErrNoRows) {
			return b.write(run, calls)
		} else if err != nil {
			return err
		}
		first, final, err := before.ends()
		if err != nil {
			return err
		}
		from := sort.Search(len(calls), func(i int) bool { return calls[i].compare(&first) >= 0 })
		switch {
		case from == len(calls):
			err = errDamaged
		case calls[from].compare(&final) > 0:
			err = b.write(run, calls[from:])
		default:
			err = b.merge(run, before, calls[from:])
		}
		if err != nil {
			return err
		}
		calls = calls[:from]
	}
	return nil
}

// merge writes a bundle again, with more requests.
func (b *bundler) merge(run *runRow, old bundle, more []keyed) error {
	calls, err := b.remove(run.id, old)
	if err != nil {
		return err
	}
	return b.write(run, inOrder(append(calls, more...)))
}

// remove deletes a bundle, and returns its requests.
func (b *bundler) remove(run int64, old bundle) ([]keyed, error) {
	whole, err := b.wholeCalls(old)
	if err != nil {
		return nil, err
	}
	calls := withKeys(whole)
	if len(calls) == 0 {
		return nil, errDamaged
	}
	n, err := b.affect(`DELETE FROM calls WHERE (run, start, position, span) = (?, ?, ?, ?)`,
		run, calls[0].start, calls[0].position, calls[0].span[:])
	if err == nil && n == 0 {
		err = errDamaged
	}
	return calls, err
}

// move gives one run's requests to another.
func (b *bundler) move(from int64, to *runRow) error {
	for {
		var old bundle
		err := b.scan(`SELECT `+bundleColumns+` FROM calls c WHERE run = ? LIMIT 1`, []any{from}, old.columns()...)
		if errors.Is(err, sql.ErrNoRows) {
			return nil
		} else if err != nil {
			return err
		}
		calls, err := b.remove(from, old)
		if err != nil {
			return err
		}
		if err := b.insert(to, calls); err != nil {
			return err
		}
	}
}

// write makes bundles of requests that are in order, and between which the run has no others.
func (b *bundler) write(run *runRow, calls []keyed) error {
	for len(calls) > 0 {
		// Even shares leave room, so that latecomers do not each split off a bundle of one.
		shares := (len(calls) + bundleCalls - 1) / bundleCalls
		n := b.fill(calls[:(len(calls)+shares-1)/shares])
		if err := b.flush(run, calls[:n]); err != nil {
			return err
		}
		calls = calls[n:]
	}
	return nil
}

// fill packs as many of the requests as may share a bundle, and returns how many that is.
func (b *bundler) fill(calls []keyed) int {
	for _, c := range []*codec{&b.facts, &b.traces, &b.requests} {
		c.out = c.out[:0]
	}
	results := 0
	for i := range calls {
		call := &calls[i]
		if i > 0 && (!mayShare(&calls[0], call) || len(b.facts.out)+len(b.requests.out)+results >= bundleBytes) {
			return i
		}
		facts(&b.facts, call.Call)
		b.traces.bytes(call.TraceID[:])
		request(&b.requests, call.Call)
		results += len(call.Result.JSON)
	}
	return len(calls)
}

// mayShare reports whether two requests agree in what SQL must know for certain of a bundle.
func mayShare(first, later *keyed) bool {
	return first.IsToolCall() == later.IsToolCall() && first.ImportedAt.IsZero() == later.ImportedAt.IsZero() &&
		(first.start == noTime) == (later.start == noTime) && uint64(later.start-first.start) <= uint64(bundleReach)
}

// flush writes the bundle that fill has packed.
func (b *bundler) flush(run *runRow, calls []keyed) error {
	b.servers, b.tools, b.outcomes = b.servers[:0], b.tools[:0], b.outcomes[:0]
	var failed, timed bool
	var longest time.Duration
	for _, call := range calls {
		b.servers.add(call.Server)
		b.tools.add(call.Tool)
		b.outcomes.add(string(call.Outcome))
		failed = failed || fold.Failed(call.Call)
		if call.Timed && (!timed || call.Duration > longest) {
			longest, timed = call.Duration, true
		}
	}
	first, when := &calls[0], calls[len(calls)-1].start
	if when == noTime {
		when = nanos(run.Start)
	}
	b.lastBlock++
	q := &b.newCalls
	err := b.enqueue(q, run.id, first.start, int64(first.position), q.keep(first.span[:]), first.IsToolCall(),
		q.keep(b.facts.out), when, !first.ImportedAt.IsZero(), b.servers.text(), b.tools.text(), b.outcomes.text(),
		failed, measured(longest, timed), q.keep(b.traces.out), -b.lastBlock)
	if err != nil {
		return err
	}
	q = &b.newBlocks
	requests := q.keep(b.deflate(b.requests.out))
	results, err := b.deflateResults(calls)
	if err != nil {
		return err
	}
	return b.enqueue(q, b.lastBlock, requests, q.keep(results))
}

// set is the values that a bundle's requests have in one field.
type set []string

func (s *set) add(value string) {
	if !slices.Contains(*s, value) {
		*s = append(*s, value)
	}
}

// text returns the set as it is stored. The text of one value is part of it only if the value is in the set.
func (s *set) text() string {
	text := make([]byte, 0, 256)
	for _, value := range *s {
		text = strconv.AppendQuoteToASCII(append(text, '\n'), value)
	}
	return string(text)
}

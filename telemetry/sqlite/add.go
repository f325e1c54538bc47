package sqlite

import (
	"context"

	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/internal/fold"
)

// arrival is what a batch brings to one run id.
type arrival struct {
	run       string
	calls     []*telemetry.Call
	described bool     // it brings a run object
	old       []oldRow // the rows that the id has so far
}

func (s *store) Add(ctx context.Context, batch *telemetry.Batch) error { return s.add(ctx, batch, nil) }

// Prepare is Add in two steps. The first needs no database, so a shipper takes it while it adds the batch before.
func (s *store) Prepare(batch *telemetry.Batch) (add func(context.Context) error) {
	large := deflateLarge(batch)
	return func(ctx context.Context) error { return s.add(ctx, batch, large) }
}

func (s *store) add(ctx context.Context, batch *telemetry.Batch, large largeResults) error {
	err := s.change(ctx, func(t *txn) error {
		if err := s.inPlace(); err != nil {
			return err
		}
		if isNew, err := t.claim(batch); err != nil || !isNew {
			return err
		}
		for i := range batch.Notes {
			if err := t.addNote(&batch.Notes[i]); err != nil {
				return err
			}
		}
		return t.addToRuns(byRun(batch), large)
	})
	if err == nil && isQuiet(batch) {
		s.shrink(ctx)
	}
	return s.wrap("write to", err)
}

// isQuiet reports whether a batch is so small that the next is unlikely to follow soon.
func isQuiet(batch *telemetry.Batch) bool {
	const quietBytes, perCall = 256 << 10, 512
	size := 0
	for i := 0; i < len(batch.Calls) && size < quietBytes; i++ {
		size += perCall + len(batch.Calls[i].Arguments.JSON) + len(batch.Calls[i].Result.JSON)
	}
	return size < quietBytes
}

// shrink lets go of the writer's cache of pages, which a quiet proxy would hold for hours.
func (s *store) shrink(ctx context.Context) {
	_, _ = s.writer.ExecContext(ctx, "PRAGMA shrink_memory") // the batch is in, whatever comes of this
}

// claim notes the batch's name, and reports whether it is new. A batch with no name is always new.
func (t *txn) claim(batch *telemetry.Batch) (bool, error) {
	if batch.Name == "" {
		return true, nil
	}
	newest := int64(noTime)
	for i := range batch.Calls {
		newest = max(newest, nanos(batch.Calls[i].Start), nanos(batch.Calls[i].ImportedAt))
	}
	for i := range batch.Notes {
		newest = max(newest, nanos(batch.Notes[i].Start))
	}
	n, err := t.affect(`INSERT INTO batches VALUES (?, ?) ON CONFLICT DO NOTHING`, batch.Name, newest)
	return n > 0, err
}

// byRun keeps the batch's order, so that runs lie in the file about as they are read: by time.
func byRun(batch *telemetry.Batch) (arrivals []*arrival) {
	known := map[string]*arrival{}
	of := func(run string) *arrival {
		if known[run] == nil {
			known[run] = &arrival{run: run}
			arrivals = append(arrivals, known[run])
		}
		return known[run]
	}
	for i := range batch.Calls {
		arrived := of(batch.Calls[i].Run)
		arrived.calls = append(arrived.calls, &batch.Calls[i])
	}
	for i := range batch.Notes {
		if note := &batch.Notes[i]; note.Kind == telemetry.NoteRun && note.Run != "" {
			of(note.Run).described = true
		}
	}
	return arrivals
}

func (t *txn) addToRuns(arrivals []*arrival, large largeResults) error {
	if len(arrivals) == 0 {
		return nil
	}
	r := rooms.Get().(*room)
	defer rooms.Put(r)
	b, err := newBundler(t, r)
	if b.large = large; err == nil {
		err = t.loadOldRows(arrivals)
	}
	for i := 0; i < len(arrivals) && err == nil; i++ {
		err = b.addToRun(arrivals[i])
	}
	return err
}

func (b *bundler) addToRun(arrived *arrival) error {
	outline := outlineOf(arrived)
	if arrived.described {
		notes, err := b.notesOfRun(arrived.run)
		if err != nil {
			return err
		}
		_, given, err := fold.MergeObjects(notes)
		if err != nil {
			return err
		}
		outline.Describe(given)
	}
	for _, call := range arrived.calls {
		outline.Add(call)
	}
	rows, err := b.saveOutline(outline, arrived.old)
	if err != nil {
		return err
	}
	owned := make(map[fold.Owner][]keyed, len(rows))
	for _, call := range arrived.calls {
		if outline.Counts(call) {
			owner := outline.Owner(fold.Owner{Agent: call.Agent, Release: call.Release})
			owned[owner] = append(owned[owner], keyed{keyOf(call), call})
		}
	}
	add := b.insert
	if len(arrived.old) == 0 {
		add = b.write
	}
	for owner, calls := range owned {
		if err := add(rows[owner], inOrder(calls)); err != nil {
			return err
		}
	}
	return b.settleSources(outline)
}

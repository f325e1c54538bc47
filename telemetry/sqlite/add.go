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
	described bool // it brings a run object
}

func (s *store) Add(ctx context.Context, batch *telemetry.Batch) error {
	return s.wrap("write to", s.change(ctx, func(t *txn) error {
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
		a := adder{txn: t}
		if err := t.scan(`SELECT coalesce(max(id), 0) FROM bodies`, nil, &a.lastBody); err != nil {
			return err
		}
		for _, arrived := range byRun(batch) {
			if err := a.addToRun(arrived); err != nil {
				return err
			}
		}
		return nil
	}))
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

// adder writes calls. Its statements say OR FAIL, which spares SQLite a journal for each: any error undoes the whole
// batch anyway.
type adder struct {
	*txn
	lastBody int64
}

// addToRun reads none of the calls that the run already has, so a long run costs no more a call than a short one.
func (a *adder) addToRun(arrived *arrival) error {
	outline, old, err := a.loadOutline(arrived.run)
	if err != nil {
		return err
	}
	if arrived.described {
		notes, err := a.notesOfRun(arrived.run)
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
	rows, err := a.saveOutline(outline, old)
	if err != nil {
		return err
	}
	for _, call := range arrived.calls {
		if !outline.Counts(call) {
			continue
		}
		if err := a.addCall(rows[outline.Owner(fold.Owner{Agent: call.Agent, Release: call.Release})], call); err != nil {
			return err
		}
	}
	return nil
}

func (a *adder) addCall(run *runRow, call *telemetry.Call) error {
	start := nanos(call.Start)
	when := start
	if start == noTime {
		when = nanos(run.Start)
	}
	n, err := a.affect(`INSERT OR FAIL INTO calls VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
		ON CONFLICT DO NOTHING`,
		run.id, start, int64(call.Position), call.SpanID[:], call.IsToolCall(), pack(facts, call), when,
		!call.ImportedAt.IsZero(), call.Server, call.Tool, string(call.Outcome), fold.Failed(call),
		measured(call.Duration, call.Timed), call.TraceID[:], a.lastBody+1)
	if err != nil {
		return err
	}
	if n == 0 {
		return a.addAgain(run, call)
	}
	a.lastBody++
	_, err = a.exec(`INSERT OR FAIL INTO bodies VALUES (?, ?, ?, ?)`,
		a.lastBody, pack(details, call), call.Arguments.JSON, call.Result.JSON)
	return err
}

// addAgain keeps the better of two records of a span.
func (a *adder) addAgain(run *runRow, call *telemetry.Call) error {
	const thisSpan = ` FROM calls WHERE (run, start, position, span) = (?, ?, ?, ?)`
	key := []any{run.id, nanos(call.Start), call.Position, call.SpanID[:]}
	var packed string
	if err := a.scan(`SELECT facts`+thisSpan, key, &packed); err != nil {
		return err
	}
	var kept telemetry.Call
	if err := unpack(facts, packed, &kept); err != nil || !fold.Supersedes(call, &kept) {
		return err
	}
	if _, err := a.exec(`DELETE`+thisSpan, key...); err != nil {
		return err
	}
	return a.addCall(run, call)
}

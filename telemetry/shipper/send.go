package shipper

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/journal"
)

// sender sends segments to one destination, which it opens when it first has to.
type sender struct {
	Destination
	dir   string
	log   *slog.Logger
	sink  Sink
	ahead ahead
	// unmarked are segments that were sent, but could not be marked so. This process does not send them again.
	unmarked map[string]bool

	counts
	rejectionLogged time.Time
}

func newSender(dir string, destination Destination, log *slog.Logger) *sender {
	return &sender{Destination: destination, dir: dir, log: log, unmarked: map[string]bool{}}
}

var errOutOfTurn = errors.New("an earlier segment of its writer has not been taken")

// send sends a segment and marks it as sent. Later are the segments that are still to be sent after it.
func (s *sender) send(ctx context.Context, segment *journal.Segment, later []*journal.Segment) error {
	if s.Optional {
		release, ours := segment.Claim()
		if !ours {
			return nil
		}
		defer release()
	}
	name := segment.Name()
	if !s.unmarked[name] {
		if err := s.deliver(ctx, segment, later); err != nil {
			return err
		}
	}
	switch err := segment.Done(); {
	case err == nil:
		delete(s.unmarked, name)
	case len(s.unmarked) == 0:
		s.log.Warn("cannot clear a shipped segment from the journal", "cause", err)
		fallthrough
	default:
		s.unmarked[name] = true
	}
	return nil
}

func (s *sender) deliver(ctx context.Context, segment *journal.Segment, later []*journal.Segment) error {
	if s.sink == nil {
		sink, err := s.Open(ctx)
		if err != nil {
			return err
		}
		s.sink = sink
	}
	p := s.ahead.take(segment, s.sink)
	batch, damage := p.batch, p.damage
	if batch == nil {
		return p.err
	}
	// The report that a writer has closed vouches for all that it wrote.
	if slices.ContainsFunc(batch.Notes, closesWriter) && slices.ContainsFunc(later, segment.Follows) {
		return errOutOfTurn
	}
	// An optional destination's segment must be claimed before it is read.
	if len(later) > 0 && !s.Optional {
		s.ahead.start(later[0], s.sink)
	}
	err := p.add(ctx)
	taken := toolCalls(batch)
	if rejection, ok := errors.AsType[*Rejection](err); ok {
		taken -= rejection.Calls
		s.noteRejection(rejection)
	} else if err != nil {
		return fmt.Errorf("ship %s: %w", segment.Path(), err)
	}
	if s.shipped.Add(taken); damage != nil {
		s.damaged.Add(damage.Lost)
		s.log.Error("a journal segment was damaged; the rest of it was shipped", "file", damage.Path,
			"offset", damage.Offset, "bytes", damage.Bytes, "tool_calls_lost", damage.Lost)
	}
	return nil
}

// noteRejection logs once a minute at most: a wrong key has every batch rejected.
func (s *sender) noteRejection(rejection *Rejection) {
	total := s.rejected.Add(rejection.Calls)
	if time.Since(s.rejectionLogged) >= time.Minute {
		s.rejectionLogged = time.Now()
		s.log.Error("records were rejected for good, and will not be sent there again", "records", rejection.Records,
			"tool_calls_in_all", total, "cause", rejection.Cause)
	}
}

func toolCalls(batch *telemetry.Batch) (n int64) {
	for i := range batch.Calls {
		if batch.Calls[i].IsToolCall() {
			n++
		}
	}
	return n
}

func closesWriter(note telemetry.Note) bool {
	var report telemetry.WriterReport
	return note.Kind == telemetry.NoteWriter && json.Unmarshal(note.Body, &report) == nil && report.Closed
}

func (s *sender) warnOfOtherFormats() {
	if folders := journal.OtherFormats(s.dir); len(folders) > 0 {
		s.log.Warn("the journal holds records of a newer mcpcert, which only that can ship",
			"dir", s.dir, "folders", len(folders))
	}
}

package shipper

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/journal"
	"github.com/mcpcert/mcpcert/telemetry/sqlite"
)

// slowPlace takes a second to prepare a batch, and another to add it.
type slowPlace struct{ *place }

func (p slowPlace) Prepare(batch *telemetry.Batch) func(context.Context) error {
	time.Sleep(time.Second)
	return func(ctx context.Context) error {
		time.Sleep(time.Second)
		return p.Add(ctx, batch)
	}
}

func (p slowPlace) destination() Destination {
	return Destination{Address: p.address, Open: func(context.Context) (Sink, error) { return p, nil }}
}

// leaveSegments has w write a segment for each letter of tools, and close.
func (s *scene) leaveSegments(w *journal.Writer, tools string) {
	for tool := range strings.SplitSeq(tools, "") {
		w.Call(call(tool))
		pause(time.Second)
	}
	w.Close(s.Context())
}

func TestTheNextSegmentIsPreparedWhileOneIsSent(t *testing.T) {
	for refused, want := range map[string]string{"": "abcd", "c": "ab"} {
		inScene(t, func(s *scene) {
			s.leaveSegments(s.writer("store"), "abcd")
			s.store.refuses = refused
			shipper := Start(s.Context(), s.options(), slowPlace{s.store}.destination())

			pause(5*time.Second + time.Millisecond)
			s.store.want(t, want, 0)
			s.store.with(func() { s.store.refuses = "" })
			pause(time.Minute)
			shipper.Close(s.Context())
			s.store.want(t, "abcd", 1)
			if refused == "" && !slices.IsSortedFunc(s.store.batches, byName) {
				s.Error("the segments came out of order")
			}
			s.wantEmpty()
		})
	}
}

func TestNothingIsReadAheadOfItsClaim(t *testing.T) {
	inScene(t, func(s *scene) {
		destination := slowPlace{s.store}.destination()
		destination.Optional = true
		options := s.options()
		options.Destinations = []journal.Destination{destination.Name()}
		s.leaveSegments(journal.NewWriter(options), "abcd")
		shipper := Start(s.Context(), s.options(), destination)
		pause(5*time.Second + time.Millisecond)
		s.store.want(t, "ab", 0)
		shipper.Close(s.Context())
	})
}

func TestASegmentThatWasReadAheadIsNotSentForAnother(t *testing.T) {
	inScene(t, func(s *scene) {
		s.leaveSegments(s.writer("store"), "ab")
		segments, err := journal.Waiting(s.dir, s.store.destination().Name())
		if err != nil {
			s.Fatal(err)
		}
		var a ahead
		a.start(segments[0], s.store)
		if got := a.take(segments[1], s.store).batch.Name; got != segments[1].Name() {
			s.Errorf("got the batch %s, want %s", got, segments[1].Name())
		}
	})
}

// hastyPlace refuses each batch before it has prepared the next.
type hastyPlace struct {
	*place
	preparing *atomic.Int64
}

func (p hastyPlace) Prepare(*telemetry.Batch) func(context.Context) error {
	p.preparing.Add(1)
	defer p.preparing.Add(-1)
	time.Sleep(time.Second)
	return func(context.Context) error { return errDown }
}

func TestNothingIsStillReadAheadOnceTheShipperHasClosed(t *testing.T) {
	inScene(t, func(s *scene) {
		s.leaveSegments(s.writer("store"), "abcd")
		sink, destination := hastyPlace{s.store, new(atomic.Int64)}, s.store.destination()
		destination.Open = func(context.Context) (Sink, error) { return sink, nil }
		Start(s.Context(), s.options(), destination).Close(s.Context())
		if pause(0); sink.preparing.Load() > 0 {
			s.Error("a segment is still being prepared")
		}
	})
}

func TestAnotherDestinationMayRenameTheSegmentThatIsReadAhead(t *testing.T) {
	inScene(t, func(s *scene) {
		options, other := s.options(), journal.DestinationOf("other")
		options.Destinations = []journal.Destination{s.store.destination().Name(), other}
		s.leaveSegments(journal.NewWriter(options), "abcdefgh")
		destination := s.store.destination()
		destination.Open = func(context.Context) (Sink, error) { // which comes after the lane's listing
			segments, err := journal.Waiting(s.dir, other)
			for _, segment := range segments {
				err = errors.Join(err, segment.Done())
			}
			return s.store, err
		}
		Start(s.Context(), s.options(), destination).Close(s.Context())
		s.store.want(t, "abcdefgh", 1)
		s.wantEmpty()
	})
}

func TestSQLitePreparesItsBatches(t *testing.T) {
	store, err := sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "store.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	if _, prepares := store.(preparer); !prepares {
		t.Error("the store is no preparer")
	}
}

func byName(a, b *telemetry.Batch) int { return strings.Compare(a.Name, b.Name) }

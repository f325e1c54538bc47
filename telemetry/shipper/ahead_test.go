package shipper

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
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

func TestTheNextSegmentIsPreparedWhileOneIsSent(t *testing.T) {
	for refused, want := range map[string]string{"": "abcd", "c": "ab"} {
		inScene(t, func(s *scene) {
			w := s.writer("store")
			for tool := range strings.SplitSeq("abcd", "") {
				w.Call(call(tool))
				pause(time.Second)
			}
			w.Close(s.Context())
			s.store.refuses = refused
			destination := s.store.destination()
			destination.Open = func(context.Context) (Sink, error) { return slowPlace{s.store}, nil }
			shipper := Start(s.Context(), s.options(), destination)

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

func TestAnotherDestinationMayRenameTheSegmentThatIsReadAhead(t *testing.T) {
	inScene(t, func(s *scene) {
		options, other := s.options(), journal.DestinationOf("other")
		options.Destinations = []journal.Destination{s.store.destination().Name(), other}
		w := journal.NewWriter(options)
		for tool := range strings.SplitSeq("abcdefgh", "") {
			w.Call(call(tool))
			pause(time.Second)
		}
		w.Close(s.Context())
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

package shipper

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mcpcert/mcpcert/telemetry"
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

func byName(a, b *telemetry.Batch) int { return strings.Compare(a.Name, b.Name) }

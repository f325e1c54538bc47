package shipper

import (
	"context"
	"errors"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/journal"
)

// collector is an optional destination that answers as a function says.
type collector func(*telemetry.Batch) error

func (c collector) Add(_ context.Context, batch *telemetry.Batch) error { return c(batch) }

func (c collector) Close() error { return nil }

func (c collector) destination() Destination {
	return Destination{Address: "collector", Optional: true, Open: func(context.Context) (Sink, error) { return c, nil }}
}

func TestADeadCollectorCostsTheStoreNothing(t *testing.T) {
	inScene(t, func(s *scene) {
		const calls = 60
		var up atomic.Bool
		c := collector(func(*telemetry.Batch) error {
			if up.Load() {
				return nil
			}
			return errDown
		})
		options := journal.Options{Dir: s.dir, Log: s.logger(), MaxSize: 200_000}
		shipper := Start(s.Context(), options, c.destination(), s.store.destination())
		for n := range calls {
			large := call("a")
			large.Result.JSON = strings.Repeat("1", 20_000)
			shipper.Writer().Call(large)
			pause(time.Second)
			s.store.want(s.T, strings.Repeat("a", n+1), 0)
		}
		status, backlog := shipper.Status()[0], shipper.Backlogs()[0]
		if !status.Down || status.Failures == 0 || backlog.Calls < 5 || status.Shed != calls-backlog.Calls {
			s.Errorf("%+v with %+v", status, backlog)
		}
		up.Store(true)
		pause(time.Minute)
		if status = shipper.Status()[0]; status.Down || status.Shipped != backlog.Calls {
			s.Errorf("%+v after %+v", status, backlog)
		}
		shipper.Close(s.Context())
		s.logged("cannot write the journal", 0)
		s.wantEmpty()
	})
}

func TestARejectedBatchIsCountedAndHoldsUpNothing(t *testing.T) {
	inScene(t, func(s *scene) {
		shipper := s.start(collector(func(batch *telemetry.Batch) error {
			if len(batch.Calls) > 0 && batch.Calls[0].Tool == "a" {
				return &Rejection{Records: 1, Calls: 1, Cause: errors.New("HTTP 400")}
			}
			return nil
		}).destination())
		for _, tool := range []string{"a", "a", "b"} {
			shipper.Writer().Call(call(tool))
			pause(time.Second)
		}
		shipper.Close(s.Context())
		if got := shipper.Status()[0]; got != (Status{Shipped: 1, Rejected: 2}) {
			s.Errorf("%+v", got)
		}
		s.store.want(s.T, "aab", 1)
		s.logged("HTTP 400", 1)
		s.wantEmpty()
	})
}

func TestAPauseHoldsForNewSegmentsAndForTheExit(t *testing.T) {
	inScene(t, func(s *scene) {
		var tries atomic.Int64
		shipper := s.start(collector(func(*telemetry.Batch) error {
			tries.Add(1)
			return &Throttled{Wait: 100 * time.Second, Cause: errDown}
		}).destination())
		for range 25 {
			shipper.Writer().Call(call("a"))
			pause(10 * time.Second)
		}
		if shipper.Close(s.Context()); tries.Load() != 3 {
			s.Errorf("%d tries in 250 s", tries.Load())
		}
		s.store.want(s.T, strings.Repeat("a", 25), 1)
		s.logged("records are left in the journal", 1)
	})
}

func (s *scene) leaveFor(destination Destination) {
	w := journal.NewWriter(journal.Options{Dir: s.dir, Destinations: []journal.Destination{destination.Name()}})
	w.Call(call("a"))
	w.Close(s.Context())
}

func TestDrainWaitsOutAShortPause(t *testing.T) {
	inScene(t, func(s *scene) {
		began := time.Now()
		destination := collector(func(*telemetry.Batch) error {
			if time.Since(began) < 5*time.Second {
				return &Throttled{Wait: 5 * time.Second, Cause: errDown}
			}
			return nil
		}).destination()
		s.leaveFor(destination)
		if err := Drain(s.Context(), s.dir, destination, s.logger()); err != nil {
			s.Error(err)
		}
		s.wantEmpty()
	})
}

func TestTwoAdoptersSendASegmentOnce(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("segments are not claimed on Windows")
	}
	inScene(t, func(s *scene) {
		var calls atomic.Int64
		destination := collector(func(batch *telemetry.Batch) error {
			calls.Add(int64(len(batch.Calls)))
			time.Sleep(time.Second)
			return nil
		}).destination()
		s.leaveFor(destination)
		one, other := s.start(destination), s.start(destination)
		pause(time.Minute)
		one.Close(s.Context())
		if other.Close(s.Context()); calls.Load() != 1 {
			s.Errorf("sent %d times", calls.Load())
		}
		s.wantEmpty()
	})
}

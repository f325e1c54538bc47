package nightly

import (
	"context"
	"iter"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/mcpcert/mcpcert/telemetry"
)

// distantStore takes its time, and like ClickHouse it takes two unlike batches of one name.
type distantStore struct {
	telemetry.Store
	lag func() time.Duration
}

func (s distantStore) Add(ctx context.Context, batch *telemetry.Batch) error {
	time.Sleep(s.lag())
	return s.Store.Add(ctx, &telemetry.Batch{Name: unique(), Notes: batch.Notes})
}

func (s distantStore) Notes(ctx context.Context, kind telemetry.NoteKind, f telemetry.Filter) iter.Seq2[*telemetry.Note, error] {
	time.Sleep(s.lag())
	return s.Store.Notes(ctx, kind, f)
}

func (w *world) atRandomDistance(seed uint64) distantStore {
	random := rand.New(rand.NewPCG(1, seed))
	return distantStore{w.store, func() time.Duration { return time.Duration(random.Int64N(int64(100 * time.Millisecond))) }}
}

func TestOfRivalsExactlyOneGetsTheWorkAndNoTurnIsLost(t *testing.T) {
	inFakeTime(t, evening, func(w *world) {
		const rivals = 3
		for round := range 30 {
			var (
				holders   atomic.Int32
				processes sync.WaitGroup
			)
			for rival := range rivals {
				processes.Go(func() {
					store := w.atRandomDistance(uint64(round*rivals + rival))
					_, err := exclusively(w.t.Context(), store, "work", func(turn int) error {
						if holders.Add(1); turn != round+1 {
							w.t.Errorf("round %d has the turn %d", round+1, turn)
						}
						time.Sleep(time.Minute)
						return nil
					})
					if err != nil {
						w.t.Error(err)
					}
				})
			}
			processes.Wait()
			same(w.t, "holders", holders.Load(), 1)
		}
	})
}

func TestALateNoticeOfTheSameChangeIsNotPostedAgain(t *testing.T) {
	inFakeTime(t, evening, func(w *world) {
		w.record("a", "v1", telemetry.ToolError)
		store := distantStore{w.store, func() time.Duration { return 0 }}
		late := &work{Job: w.job(), store: store, since: time.Now().Add(-time.Hour), until: time.Now()}
		night, err := late.survey(w.t.Context())
		check(w.t, err)

		time.Sleep(time.Second)
		_, err = w.job().Once(w.t.Context(), store, time.Time{}, time.Time{})
		check(w.t, err)
		w.wantPosts("a/v1 >fail")

		time.Sleep(time.Second)
		check(w.t, late.remember(w.t.Context(), night, late.nameByChanges(night)))
		_, err = late.deliver(w.t.Context(), store)
		check(w.t, err)
		w.wantPosts()
	})
}

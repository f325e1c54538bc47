package nightly

import (
	"context"
	"errors"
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

func (s distantStore) Notes(ctx context.Context, kind telemetry.NoteKind, f telemetry.Filter,
) iter.Seq2[*telemetry.Note, error] {
	time.Sleep(s.lag())
	return s.Store.Notes(ctx, kind, f)
}

func (w *world) atRandomDistance(seed uint64) distantStore {
	random := rand.New(rand.NewPCG(1, seed))
	return distantStore{w.store, func() time.Duration { return time.Duration(random.Int64N(int64(100 * time.Millisecond))) }}
}

// race has three processes ask for the same work at once.
func (w *world) race(round int, do func(turn int)) {
	const rivals = 3
	var processes sync.WaitGroup
	for rival := range rivals {
		processes.Go(func() {
			store := w.atRandomDistance(uint64(round*rivals + rival))
			_, err := exclusively(w.t.Context(), store, "work", func(_ context.Context, turn int) error { do(turn); return nil })
			if err != nil {
				w.t.Error(err)
			}
		})
	}
	processes.Wait()
}

func TestOfRivalsExactlyOneGetsTheWork(t *testing.T) {
	inFakeTime(t, evening, func(w *world) {
		for round := range 30 {
			var holders atomic.Int32
			w.race(round, func(int) {
				holders.Add(1)
				time.Sleep(time.Minute)
			})
			same(w.t, "holders", holders.Load(), 1)
		}
	})
}

func TestRivalsForBriefWorkNeverShareATurn(t *testing.T) {
	inFakeTime(t, evening, func(w *world) {
		var turns atomic.Int64
		for round := range 30 {
			w.race(round, func(turn int) {
				if want := turns.Add(1); int64(turn) != want {
					w.t.Errorf("try %d has the turn %d", want, turn)
				}
				time.Sleep(time.Second)
			})
		}
	})
}

// unsureStore takes a batch, and says that it could not.
type unsureStore struct{ telemetry.Store }

func (s unsureStore) Add(ctx context.Context, batch *telemetry.Batch) error {
	return errors.Join(s.Store.Add(ctx, batch), errors.New("the connection was lost"))
}

func TestAClaimThatSeemedToFailBlocksNobodyAndIsNoTurn(t *testing.T) {
	inFakeTime(t, evening, func(w *world) {
		var turns []int
		for _, store := range []telemetry.Store{unsureStore{w.store}, w.store} {
			_, err := exclusively(w.t.Context(), store, "work", func(_ context.Context, turn int) error {
				turns = append(turns, turn)
				return nil
			})
			same(w.t, "failure", err != nil, store != w.store)
		}
		same(w.t, "turns", turns, []int{1})
	})
}

// cutOffStore takes no batch after a time.
type cutOffStore struct {
	telemetry.Store
	from time.Time
}

func (s cutOffStore) Add(ctx context.Context, batch *telemetry.Batch) error {
	if time.Now().After(s.from) {
		return errors.New("no route to the store")
	}
	return s.Store.Add(ctx, batch)
}

func TestAHolderThatCannotRenewStopsBeforeARivalCanStart(t *testing.T) {
	inFakeTime(t, evening, func(w *world) {
		store := cutOffStore{w.store, time.Now().Add(3 * lease)}
		_, err := exclusively(w.t.Context(), store, "work", func(ctx context.Context, _ int) error {
			if pause(ctx, time.Hour) || time.Now().Before(store.from) {
				w.t.Errorf("the work was ended %v after the store was cut off", time.Since(store.from))
			}
			time.Sleep(clockSkew - time.Second)
			rivalHad, err := exclusively(w.t.Context(), w.store, "work", func(context.Context, int) error { return nil })
			same(w.t, "the rival's turn", rivalHad, false)
			return errors.Join(err, ctx.Err())
		})
		same(w.t, "the claim's loss as the cause", errors.Is(err, errClaimLost), true)
	})
}

func TestWhatALateProcessFoundUndoesNothingAndIsNotPostedAgain(t *testing.T) {
	inFakeTime(t, evening, func(w *world) {
		w.record("a", "v1", telemetry.ToolError)
		store := distantStore{w.store, func() time.Duration { return 0 }}
		late := &work{Job: w.job(), store: store, since: time.Now().Add(-time.Hour), until: time.Now()}
		night, err := late.survey(w.t.Context())
		check(w.t, err)

		late.compared = late.compared.Add(1500 * time.Millisecond) // its clock is ahead
		once := func(posts ...string) {
			time.Sleep(time.Second)
			_, err := w.job().Once(w.t.Context(), store, time.Now().Add(-30*time.Second), time.Time{})
			check(w.t, err)
			w.wantPosts(posts...)
		}
		once("a/v1 >fail")
		time.Sleep(time.Minute)
		w.record("a", "v1", telemetry.OK)
		once("a/v1 fail>pass")

		time.Sleep(time.Second)
		check(w.t, late.remember(w.t.Context(), night, late.nameByChanges(night)))
		once()
	})
}

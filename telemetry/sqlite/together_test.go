package sqlite

import (
	"fmt"
	"slices"
	"sync"
	"testing"
)

func TestEveryShareOfATallyIsCountedOnce(t *testing.T) {
	const runs = mostCounters*stretchOfRuns + 1
	store, batch := openNew(t), batchOf(0, runs)
	for i := range batch.Calls {
		batch.Calls[i].Run = fmt.Sprint("r", i)
	}
	must(t, store.Add(t.Context(), batch))
	wantCalls(t, store, runs)
}

func TestReadersTogetherSeeOneSnapshot(t *testing.T) {
	s := openNew(t).(*store)
	look := func() (seen []int) {
		var mu sync.Mutex
		must(t, s.viewTogether(t.Context(), 3, func(view *txn, _, _ int) error {
			mu.Lock()
			defer mu.Unlock()
			seen = append(seen, 0)
			return view.scan("SELECT count(*) FROM batches", nil, &seen[len(seen)-1])
		}))
		return seen
	}
	if seen := look(); len(seen) != 3 {
		t.Errorf("%d of 3 read a store that is at rest", len(seen))
	}
	written := make(chan error, 1)
	go func() {
		var err error
		for n := 0; n < 40 && err == nil; n++ {
			err = s.Add(t.Context(), batchOf(n, 1))
		}
		written <- err
	}()
	for len(written) == 0 {
		if seen := look(); slices.Min(seen) != slices.Max(seen) {
			t.Errorf("they saw %v batches", seen)
		}
	}
	must(t, <-written)
}

package inorder

import (
	"errors"
	"iter"
	"sync/atomic"
	"testing"
)

func count(n int, read *int, end error) iter.Seq2[int, error] {
	return func(yield func(int, error) bool) {
		for i := range n {
			if *read++; !yield(i, nil) {
				return
			}
		}
		if end != nil {
			yield(0, end)
		}
	}
}

func TestResultsComeInOrderAndBeforeAnError(t *testing.T) {
	broken := errors.New("broken")
	for _, size := range []int{1, batchBytes / 7, mostBytes + 1} {
		var read, got int
		var last error
		for done, err := range Map(count(500, &read, broken), func(int) int { return size }, func(i int) int { return -i }) {
			if last = err; err != nil {
				continue
			}
			if done.Item != got || done.Result != -got || (read-got-1)*size > mostBytes+batchBytes {
				t.Fatalf("size %d: got %v at %d, with %d read", size, done, got, read)
			}
			got++
		}
		if got != 500 || !errors.Is(last, broken) {
			t.Errorf("size %d: %d results, then %v", size, got, last)
		}
	}
}

func TestALoopThatEndsEarlyLeavesNoWork(t *testing.T) {
	var read int
	var worked atomic.Int64
	work := func(int) int64 { return worked.Add(1) }
	for _, err := range Map(count(500, &read, nil), func(int) int { return batchBytes }, work) {
		if err != nil {
			t.Error(err)
		}
		break
	}
	if read > mostBatches+1 || worked.Load() != int64(read) {
		t.Errorf("read %d, and worked on %d", read, worked.Load())
	}
}

func TestAPanicReachesTheCaller(t *testing.T) {
	defer func() {
		if got := recover(); got != "bad" {
			t.Errorf("recovered %v", got)
		}
	}()
	for done, err := range Map(count(1, new(int), nil), func(int) int { return 1 }, func(int) int { panic("bad") }) {
		t.Errorf("got %v, %v", done, err)
	}
}

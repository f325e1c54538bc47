// Package inorder spreads the work on a stream over the cores, and keeps the stream's order.
package inorder

import (
	"iter"
	"runtime"
)

const (
	batchBytes  = 256 << 10 // enough work to be worth a goroutine
	mostBatches = 8         // under way at once
	mostBytes   = 8 << 20   // under way at once, but for the last batch
)

// Done is an item with what the work made of it.
type Done[T, R any] struct {
	Item   T
	Result R
}

type batch[T, R any] struct {
	items []Done[T, R]
	bytes int
	done  chan any // what the work panicked with, or nil
}

// Map yields each item with its result. Only work runs on other goroutines, and none outlives the loop. The items are
// read ahead as far as their sizes, in bytes, allow. An error comes after the items before it, and ends the stream.
func Map[T, R any](items iter.Seq2[T, error], size func(T) int, work func(T) R) iter.Seq2[Done[T, R], error] {
	return func(yield func(Done[T, R], error) bool) {
		q := queue[T, R]{work: work, yield: yield}
		defer q.abandon()
		ahead := min(2*runtime.GOMAXPROCS(0), mostBatches)
		var failure error
		for item, err := range items {
			if failure = err; err != nil {
				break
			}
			q.next.items = append(q.next.items, Done[T, R]{Item: item})
			if q.next.bytes += size(item); q.next.bytes < batchBytes {
				continue
			}
			if q.start(); !q.drainTo(ahead) {
				return
			}
		}
		if q.start(); q.drainTo(0) && failure != nil {
			yield(Done[T, R]{}, failure)
		}
	}
}

type queue[T, R any] struct {
	work    func(T) R
	yield   func(Done[T, R], error) bool
	next    batch[T, R]
	started []batch[T, R]
	bytes   int // of the started
}

func (q *queue[T, R]) start() {
	b := q.next
	b.done = make(chan any, 1)
	q.next, q.started, q.bytes = batch[T, R]{}, append(q.started, b), q.bytes+b.bytes
	go func() {
		defer func() { b.done <- recover() }()
		for i := range b.items {
			b.items[i].Result = q.work(b.items[i].Item)
		}
	}()
}

// drainTo yields the oldest batches until so many are left, and reports whether the loop wants more.
func (q *queue[T, R]) drainTo(left int) bool {
	for len(q.started) > left || q.bytes > mostBytes {
		b := q.started[0]
		q.started[0] = batch[T, R]{}
		q.started, q.bytes = q.started[1:], q.bytes-b.bytes
		if panicked := <-b.done; panicked != nil {
			panic(panicked) // where the caller, such as an HTTP server, can recover
		}
		for _, item := range b.items {
			if !q.yield(item, nil) {
				return false
			}
		}
	}
	return true
}

func (q *queue[T, R]) abandon() {
	for _, b := range q.started {
		<-b.done
	}
}

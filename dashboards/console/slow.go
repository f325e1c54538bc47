package console

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// patience is how long a page waits for slow work, before it goes out without.
const patience = 600 * time.Millisecond

// slowWork does in the background what may take longer than a page should, and remembers the results.
type slowWork struct {
	ctx   context.Context //nolint:containedctx // the work outlives the request that asked for it
	turns chan struct{}   // one at a time, which leaves a core for the pages

	mu   sync.Mutex
	jobs *simplelru.LRU[string, *job]
}

type job struct {
	done    chan struct{}
	value   any
	err     error
	stale   time.Time
	dropped atomic.Bool // nobody can ask for it any more
	last    *job        // shown until this one is done
}

func newSlowWork(ctx context.Context) *slowWork {
	const remembered = 4096
	drop := func(_ string, j *job) { j.dropped.Store(true) }
	jobs, _ := simplelru.NewLRU(remembered, drop) // the size is positive
	return &slowWork{ctx: ctx, turns: make(chan struct{}, 1), jobs: jobs}
}

// await returns the result of work under a key, and does the work again when the result is older than life. While it
// does, the old result stands. If there is none by the deadline, ready is false.
func await[T any](s *slowWork, key string, life time.Duration, deadline time.Time,
	work func(context.Context) (T, error),
) (value T, ready bool, err error) {
	j, last := s.jobFor(key, life, func(ctx context.Context) (any, error) { return work(ctx) })
	wait := time.NewTimer(time.Until(deadline))
	defer wait.Stop()
	select {
	case <-j.done:
	case <-wait.C:
	}
	if !j.isDone() {
		j = last
	}
	if j == nil || errors.Is(j.err, errDropped) {
		return value, false, nil
	}
	value, _ = j.value.(T)
	return value, true, j.err
}

func (j *job) isDone() bool {
	select {
	case <-j.done:
		return true
	default:
		return false
	}
}

func (s *slowWork) jobFor(key string, life time.Duration, work func(context.Context) (any, error)) (j, last *job) {
	s.mu.Lock()
	defer s.mu.Unlock()
	old, found := s.jobs.Get(key)
	if found && (!old.isDone() || time.Now().Before(old.stale)) {
		return old, old.last
	}
	j = &job{done: make(chan struct{})}
	if found && old.err == nil {
		j.last, old.last = old, nil
	}
	s.jobs.Add(key, j)
	go func() {
		defer close(j.done)
		s.turns <- struct{}{}
		defer func() { <-s.turns }()
		start := time.Now()
		if j.value, j.err = s.do(j, work); j.err != nil {
			life = 2 * time.Second // long enough for the page that waits to be told
		}
		// Work that is dear is done seldom, so that an open page does not keep a core busy.
		j.stale = time.Now().Add(max(life, 5*time.Since(start)))
	}()
	return j, j.last
}

var errDropped = errors.New("the work was dropped before its turn")

func (s *slowWork) do(j *job, work func(context.Context) (any, error)) (value any, err error) {
	defer func() { // net/http guards only its own goroutines
		if cause := recover(); cause != nil {
			err = fmt.Errorf("a fault in mcpcert: %v", cause)
		}
	}()
	if j.dropped.Load() {
		return nil, errDropped
	}
	return work(s.ctx)
}

// forget drops every result, after a change that may bear on any.
func (s *slowWork) forget() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.jobs.Purge()
}

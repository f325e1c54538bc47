package runner

import (
	"slices"
	"sync"

	"github.com/mcpcert/mcpcert/certify/suite"
)

// queue hands out trials in order, but never two at once of a task whose trials would disturb each other.
type queue struct {
	alone func(*suite.Task) bool

	mu      sync.Mutex
	changed sync.Cond
	waiting []Trial
	busy    map[*suite.Task]bool
}

func newQueue(trials []Trial, alone func(*suite.Task) bool) *queue {
	q := &queue{alone: alone, waiting: slices.Clone(trials), busy: map[*suite.Task]bool{}}
	q.changed.L = &q.mu
	return q
}

// take waits for a trial that may start, and reports false when none is left.
func (q *queue) take() (Trial, bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for len(q.waiting) > 0 {
		if i := slices.IndexFunc(q.waiting, func(t Trial) bool { return !q.busy[t.task] }); i >= 0 {
			trial := q.waiting[i]
			copy(q.waiting[1:], q.waiting[:i])
			q.waiting, q.busy[trial.task] = q.waiting[1:], q.alone(trial.task)
			return trial, true
		}
		q.changed.Wait()
	}
	return Trial{}, false
}

func (q *queue) done(trial Trial) {
	q.mu.Lock()
	defer q.mu.Unlock()
	delete(q.busy, trial.task)
	q.changed.Broadcast()
}

// abandon drops the trials that have not started.
func (q *queue) abandon() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.waiting = nil
}

package statefile

import (
	"sync"
	"time"
)

// Chore runs disk work in the background, one round at a time. Asking while a round runs leads to one more.
// The zero value is ready to use.
type Chore struct {
	mu      sync.Mutex
	current chan struct{} // closed when the running round ends; nil if none runs
	next    chan struct{} // the same for the round that waits
}

// Start asks for a round of work, which must be the same work each time. The channel is closed when a round that
// began after this call has ended.
func (c *Chore) Start(work func()) <-chan struct{} {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.current == nil {
		c.current = make(chan struct{})
		go c.run(work)
		return c.current
	}
	if c.next == nil {
		c.next = make(chan struct{})
	}
	return c.next
}

func (c *Chore) run(work func()) {
	for more := true; more; {
		work()
		c.mu.Lock()
		close(c.current)
		c.current, c.next = c.next, nil
		more = c.current != nil
		c.mu.Unlock()
	}
}

// Finish waits for the rounds that were asked for, but not past the deadline.
func (c *Chore) Finish(deadline time.Time) {
	c.mu.Lock()
	rounds := []chan struct{}{c.current, c.next}
	c.mu.Unlock()
	for _, round := range rounds {
		if round != nil {
			Await(round, deadline)
		}
	}
}

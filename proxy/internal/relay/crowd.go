package relay

import "sync"

const (
	// bulky is the size from which a piece of a body is likely to be part of a large message.
	bulky = 2 << 10
	// maxCrowd is how many bulky pieces may be in taps before further large messages wait.
	maxCrowd = 16
)

// crowd keeps a burst of large replies in their sockets until the taps can take them, where they would otherwise all
// be in memory at once. Only time in a tap counts, so no client or server can hold up another's reply.
type crowd struct {
	mu      sync.Mutex
	thinned sync.Cond
	size    int
}

func newCrowd() *crowd {
	c := new(crowd)
	c.thinned.L = &c.mu
	return c
}

// awaitRoom takes no place, since its caller may yet block on the network. So it wakes the next in line itself.
func (c *crowd) awaitRoom() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for c.size >= maxCrowd {
		c.thinned.Wait()
	}
	c.thinned.Signal()
}

// show never waits: a message that has begun should end, and let go of its memory.
func (c *crowd) show(tap Tap, piece []byte) {
	c.grow(1)
	defer c.grow(-1)
	tap.Write(piece)
}

func (c *crowd) grow(by int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.size += by; by < 0 {
		c.thinned.Signal()
	}
}

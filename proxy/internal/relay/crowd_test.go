package relay

import (
	"sync/atomic"
	"testing"
	"testing/synctest"
)

// slowTap takes a piece each time that its channel lets it.
type slowTap chan struct{}

func (s slowTap) Write([]byte) { <-s }
func (slowTap) End(error)      {}

func TestACrowdHoldsRepliesBackOnlyWhileTheTapsAreFull(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, tap := newCrowd(), make(slowTap)
		defer close(tap)
		for range maxCrowd {
			go c.show(tap, nil)
		}
		synctest.Wait()
		var admitted atomic.Int64
		for range 100 {
			go func() {
				c.awaitRoom()
				admitted.Add(1) // and shows nothing, as when its server falls silent
			}()
		}
		if synctest.Wait(); admitted.Load() != 0 {
			t.Errorf("%d replies began while the taps were full", admitted.Load())
		}
		tap <- struct{}{}
		if synctest.Wait(); admitted.Load() != 100 {
			t.Errorf("%d of 100 replies began once there was room", admitted.Load())
		}
	})
}

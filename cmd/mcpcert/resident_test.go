package main

import (
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mcpcert/mcpcert/telemetry"
)

type endCounter struct {
	telemetry.Recorder
	ended int
}

func (c *endCounter) Begin(*telemetry.Request) func(*telemetry.Reply) {
	return func(*telemetry.Reply) { c.ended++ }
}

func TestRestComesOnceAfterEachSpellOfCalls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var rests atomic.Int32
		calls := &endCounter{}
		r := newRest(calls, func() { rests.Add(1) })
		after := func(wait time.Duration, want int32, when string) {
			t.Helper()
			if time.Sleep(wait); rests.Load() != want {
				t.Fatalf("%s: %d rests, want %d", when, rests.Load(), want)
			}
		}
		after(time.Hour, 1, "after the start")
		for range 100 {
			r.Begin(nil)(nil)
			after(restAfter-time.Millisecond, 1, "between calls")
		}
		end := r.Begin(nil)
		after(time.Hour, 2, "during a long call")
		end(nil)
		after(time.Hour, 3, "after its end")
		r.stop()
		r.Begin(nil)(nil)
		after(time.Hour, 3, "after the stop")
		if calls.ended != 102 {
			t.Errorf("%d calls were passed on, want 102", calls.ended)
		}
	})
}

package timeslice

import (
	"testing"
	"time"
)

func TestOnlyABusyGoroutineYields(t *testing.T) {
	for pause, want := range map[time.Duration]int{
		50 * time.Microsecond: 249, time.Millisecond: 249, 5 * time.Millisecond: 199, 10 * time.Millisecond: 0,
	} {
		var slice Slice
		yields := 0
		for at := time.Duration(0); at < time.Second; at += pause {
			if slice.usedUp(time.Unix(0, 0).Add(at)) {
				yields++
			}
		}
		if yields != want {
			t.Errorf("with a message every %v, it yielded %d times in a second, want %d", pause, yields, want)
		}
	}
}

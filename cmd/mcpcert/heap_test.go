package main

import "testing"

func TestTheHeapGrowsToItsFloorAndThenSlowly(t *testing.T) {
	const mb = 1 << 20
	for live, want := range map[uint64]int{0: 875, 5 * mb: 500, 17 * mb: 100, 30 * mb: 30, 500 * mb: 30} {
		if got := growthFor(live, mb); got != want {
			t.Errorf("with %d MB live: %d%%, want %d%%", live/mb, got, want)
		}
	}
}

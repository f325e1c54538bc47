package main

import (
	"testing"
	"time"
)

func TestTheHeapGrowsToItsFloorAndThenSlowly(t *testing.T) {
	const mb = 1 << 20
	for live, want := range map[uint64]int{0: 875, 5 * mb: 500, 17 * mb: 100, 30 * mb: 30, 500 * mb: 30} {
		if got := growthFor(heapFloor, live, mb); got != want {
			t.Errorf("with %d MB live: %d%%, want %d%%", live/mb, got, want)
		}
	}
}

func TestTheFloorRisesOnlyWhileCollectionsComeQuickly(t *testing.T) {
	floor := uint64(heapFloor)
	for _, step := range []struct {
		times   int
		between time.Duration
		want    uint64
	}{
		{2, hurried / 2, heapFloor + 2*floorStep},
		{9, 2 * hurried, heapFloor + 2*floorStep},
		{99, hurried / 2, highestFloor},
		{1, time.Second, heapFloor},
	} {
		for range step.times {
			floor = nextFloor(floor, step.between)
		}
		if floor != step.want {
			t.Errorf("after %+v the floor is %d", step, floor)
		}
	}
}

package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"time"

	"github.com/mcpcert/mcpcert/cmd/mcpcert/internal/coldstart"
)

// A proxy holds little and turns much over, so a collection at every doubling would run hundreds of times a second.
// With a thousand streams open it holds much, and a doubling would be its whole allowance.
const (
	heapFloor    = 36 << 20
	leastGrowth  = 30 // percent
	runtimeFloor = 4 << 20

	// A flood of large results brings on collections so quickly that the shipper falls behind. The floor then rises.
	floorStep    = 4 << 20
	highestFloor = 96 << 20
	hurried      = 100 * time.Millisecond
	unhurried    = 500 * time.Millisecond
)

// paceCollector lets the heap reach heapFloor between collections, and beyond that grow by only leastGrowth.
func paceCollector() {
	if os.Getenv("GOGC") == "" {
		coldstart.End()
		pace(heapFloor)
	}
}

func pace(floor uint64) {
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/stack:bytes"}, {Name: "/gc/scan/globals:bytes"}}
	metrics.Read(samples)
	debug.SetGCPercent(growthFor(floor, samples[0].Value.Uint64(), samples[1].Value.Uint64()+samples[2].Value.Uint64()))
	// The next collection finds this garbage, and so brings us back here.
	runtime.AddCleanup(new(*byte), func(last time.Time) { pace(nextFloor(floor, time.Since(last))) }, time.Now())
}

func nextFloor(floor uint64, betweenCollections time.Duration) uint64 {
	switch {
	case betweenCollections < hurried:
		return min(floor+floorStep, highestFloor)
	case betweenCollections > unhurried:
		return heapFloor
	}
	return floor
}

// growthFor returns GOGC. The runtime applies it to the live heap with the roots, and to a floor of its own.
func growthFor(floor, live, roots uint64) int {
	room := floor - min(live+roots, floor)
	return max(int(100*room/max(live+roots, runtimeFloor)), leastGrowth)
}

// holdBallast slows the collector in a process that makes certificates. Reading keeps little and turns gigabytes over,
// so a collection at every doubling would take a third of the time. What it keeps comes in bursts, which a high GOGC
// would multiply. The ballast is never touched, but lets as much garbage as its size build up.
var holdBallast = sync.OnceValue(func() []byte { return make([]byte, 40<<20) })

package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// A proxy holds little and turns much over, so a collection at every doubling would run hundreds of times a second.
// With a thousand streams open it holds much, and a doubling would be its whole allowance.
const (
	heapFloor    = 36 << 20
	leastGrowth  = 30 // percent
	runtimeFloor = 4 << 20
)

// paceCollector lets the heap reach heapFloor between collections, and beyond that grow by only leastGrowth.
func paceCollector() {
	if os.Getenv("GOGC") != "" {
		return
	}
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/stack:bytes"}, {Name: "/gc/scan/globals:bytes"}}
	metrics.Read(samples)
	debug.SetGCPercent(growthFor(samples[0].Value.Uint64(), samples[1].Value.Uint64()+samples[2].Value.Uint64()))
	// The next collection finds this garbage, and so brings us back here.
	runtime.AddCleanup(new(*byte), func(struct{}) { paceCollector() }, struct{}{})
}

// growthFor returns GOGC. The runtime applies it to the live heap with the roots, and to a floor of its own.
func growthFor(live, roots uint64) int {
	room := heapFloor - min(live+roots, heapFloor)
	return max(int(100*room/max(live+roots, runtimeFloor)), leastGrowth)
}

package main

import (
	"os"
	"runtime"
)

// keepProcessorsSpare is for a stdio proxy, whose two relays each hold one of the runtime's processors while they wait.
// With none spare beside the shipper's, the runtime would take theirs away and give them back for every message.
func keepProcessorsSpare() {
	const needed = 4
	if os.Getenv("GOMAXPROCS") == "" && runtime.GOMAXPROCS(0) < needed {
		runtime.GOMAXPROCS(needed)
	}
}

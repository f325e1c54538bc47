package main

import (
	"context"
	"os"
	"runtime"
	"slices"
	"time"

	"github.com/mcpcert/mcpcert/telemetry/journal"
)

// ampleProcessors is how many of the runtime's processors a proxy can use even on fewer cores.
const ampleProcessors = 4

func lacksProcessors() bool {
	return os.Getenv("GOMAXPROCS") == "" && runtime.GOMAXPROCS(0) < ampleProcessors
}

// keepProcessorsSpare is for a stdio proxy, whose two relays each hold a processor while they wait. With none spare
// beside the shipper's, the runtime would take theirs away and give them back for every message.
func keepProcessorsSpare() {
	if lacksProcessors() {
		runtime.GOMAXPROCS(ampleProcessors)
	}
}

// lendProcessors is for an HTTP proxy that shares a few cores with other programs. A thread that waits for a core holds
// its processor meanwhile, so with none spare another core may sit idle.
func lendProcessors(ctx context.Context, s *spool) {
	if !lacksProcessors() || runtime.GOMAXPROCS(0) < runtime.NumCPU() { // under a quota, they would only be throttled
		return
	}
	own, l := runtime.GOMAXPROCS(0), lender{backlogs: s.shipper.Backlogs}
	for tick := time.Tick(lendEvery); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
		wanted := own
		if l.lends(s.Stats().Seen) {
			wanted = ampleProcessors
		}
		if wanted != runtime.GOMAXPROCS(0) {
			runtime.GOMAXPROCS(wanted)
		}
	}
}

const (
	lendEvery = 250 * time.Millisecond
	// More threads leave the shipper a smaller share, so they are lent only to a busy proxy whose shipper keeps up.
	busyCalls      = 1000     // since the last look
	shipperBehind  = 16 << 20 // four full segments
	looksInArrears = 120
)

type lender struct {
	backlogs func() []journal.Backlog
	seen     int64
	withheld int // for so many more looks
}

func (l *lender) lends(seen int64) bool {
	busy := seen-l.seen >= busyCalls
	if l.seen, l.withheld = seen, max(l.withheld-1, 0); !busy || l.withheld > 0 {
		return false
	}
	if slices.ContainsFunc(l.backlogs(), func(b journal.Backlog) bool { return b.Bytes > shipperBehind }) {
		l.withheld = looksInArrears
	}
	return l.withheld == 0
}

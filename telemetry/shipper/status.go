package shipper

import (
	"sync/atomic"

	"github.com/mcpcert/mcpcert/telemetry/journal"
)

// Status is how one destination has fared in this process.
type Status struct {
	Role     string
	Down     bool  // the last attempt failed
	Failures int64 // attempts

	// Tool calls: those that it took, and those that it will never get.
	Shipped, Damaged, Rejected, Shed int64
}

type counts struct {
	down                                 atomic.Bool
	failures, shipped, damaged, rejected atomic.Int64
}

// Status returns each destination's figures, without touching the disk.
func (s *Shipper) Status() []Status {
	all := make([]Status, len(s.lanes))
	for i, l := range s.lanes {
		all[i] = Status{
			Role: l.Role, Down: l.down.Load(), Failures: l.failures.Load(), Shipped: l.shipped.Load(),
			Damaged: l.damaged.Load(), Rejected: l.rejected.Load(), Shed: s.writer.Shed(l.Name()),
		}
	}
	return all
}

// Backlogs measures on the disk what waits for each destination, in the order of Status.
func (s *Shipper) Backlogs() []journal.Backlog {
	all := make([]journal.Backlog, len(s.lanes))
	for i, l := range s.lanes {
		all[i] = journal.Measure(l.dir, l.Name())
	}
	return all
}

// Package shipper moves the journal's segments to their destinations.
package shipper

import (
	"context"
	"log/slog"
	"slices"
	"sync"

	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/journal"
)

// Sink takes batches. It may be given one again, under the same name, if its answer was lost. After an error the
// batch is sent again, unless the error is a Rejection.
type Sink interface {
	Add(ctx context.Context, batch *telemetry.Batch) error
	Close() error
}

// Destination is a place that records are shipped to.
type Destination struct {
	// Address tells it from others, in the journal and in logs. It must hold no credentials.
	Address string
	// Open is called when there is first something to send, and again after any failure.
	Open func(ctx context.Context) (Sink, error)
	// Role is what metrics call it.
	Role string
	// Optional marks a destination that gets copies, such as a collector. It loses its oldest records when the
	// journal needs their room. It is not trusted to ignore a second sending, so only one process sends a segment.
	Optional bool
}

// Name is the destination as the journal knows it.
func (d Destination) Name() journal.Destination {
	if d.Optional {
		return journal.DestinationOf(d.Address).Optional()
	}
	return journal.DestinationOf(d.Address)
}

// Shipper sends the segments of one Writer, and those of writers that have ended. Each destination goes at its own
// pace.
type Shipper struct {
	writer *journal.Writer
	lanes  []*lane
	mu     sync.Mutex // orders the calls of Postpone

	stop   context.CancelFunc
	finish chan struct{}
	done   chan struct{}
}

// Start returns at once, with a new Writer. It sets the options' destinations.
func Start(ctx context.Context, options journal.Options, destinations ...Destination) *Shipper {
	if options.Log == nil {
		options.Log = slog.New(slog.DiscardHandler)
	}
	options.Destinations = nil
	for _, destination := range destinations {
		options.Destinations = append(options.Destinations, destination.Name())
	}
	s := &Shipper{writer: journal.NewWriter(options), finish: make(chan struct{}), done: make(chan struct{})}
	// Only Close ends the shipping, so that what ends ctx, such as a signal, leaves time to ship the rest.
	ctx, s.stop = context.WithCancel(context.WithoutCancel(ctx))
	for _, destination := range destinations {
		s.lanes = append(s.lanes, newLane(s, options, destination))
	}
	go s.run(ctx)
	return s
}

// Writer returns the writer whose records the Shipper sends.
func (s *Shipper) Writer() *journal.Writer { return s.writer }

func (s *Shipper) run(ctx context.Context) {
	defer close(s.done)
	var lanes sync.WaitGroup
	defer lanes.Wait()
	for _, lane := range s.lanes {
		lanes.Go(func() { lane.run(ctx) })
	}
	for {
		select {
		case <-s.finish:
			return
		case <-s.writer.Sealed():
		}
		s.Wake()
	}
}

// paceWriter postpones sealing while no destination could take a segment.
func (s *Shipper) paceWriter() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.writer.Postpone(!slices.ContainsFunc(s.lanes, func(l *lane) bool { return !l.failing.Load() }))
}

// Close closes the Writer, and ships what is left until ctx ends. The rest waits in the journal for a later process.
// It must be called once.
func (s *Shipper) Close(ctx context.Context) {
	defer s.stop()
	s.writer.Close(ctx)
	close(s.finish)
	select {
	case <-s.done:
	case <-ctx.Done():
		for _, lane := range s.lanes {
			if !lane.finished.Load() {
				lane.warnLeft(ctx.Err())
			}
		}
	}
}

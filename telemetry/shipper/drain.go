package shipper

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/mcpcert/mcpcert/telemetry/journal"
)

// sealWait is how long Drain waits for a live writer.
const sealWait = 2 * time.Second

// Drain sends everything that was in the journal for a destination when it was called, whoever wrote it. It opens
// the destination only if there is something to send, and never closes it.
func Drain(ctx context.Context, dir string, destination Destination, log *slog.Logger) error {
	s := newSender(dir, destination, log)
	s.warnOfOtherFormats()
	wait, cancel := context.WithTimeout(ctx, sealWait)
	defer cancel()
	open, err := journal.AwaitSeals(wait, dir, s.Name())
	if err != nil {
		return fmt.Errorf("take over the journal: %w", err)
	}
	for _, path := range open {
		log.Warn("a running mcpcert has not handed over its latest records, so they are left out", "file", path)
	}
	// A listing can miss a file that another destination renames meanwhile, so there are two.
	for range 2 {
		segments, err := journal.Waiting(dir, s.Name())
		if err != nil {
			return fmt.Errorf("read the journal: %w", err)
		}
		for _, segment := range segments {
			if err := s.sendPatiently(ctx, segment); err != nil {
				return err
			}
		}
	}
	return nil
}

// sendPatiently waits out a few short pauses, since a large import is what makes a collector ask for them.
func (s *sender) sendPatiently(ctx context.Context, segment *journal.Segment) error {
	const pauses, longest = 3, 10 * time.Second
	for waited := 0; ; waited++ {
		err := s.send(ctx, segment, nil)
		throttled, ok := errors.AsType[*Throttled](err)
		if !ok || waited == pauses || throttled.Wait > longest {
			return err
		}
		select {
		case <-time.After(throttled.Wait):
		case <-ctx.Done():
			return err
		}
	}
}

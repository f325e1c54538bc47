package shipper

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"time"

	"github.com/mcpcert/mcpcert/telemetry/journal"
)

const (
	adoptEvery = 30 * time.Second
	firstRetry = 100 * time.Millisecond
	lastRetry  = 10 * time.Second
	// attemptLimit is for one segment, so that a dead connection cannot hold a lane for ever.
	attemptLimit = time.Minute
	// longestPause bounds what a destination may ask for.
	longestPause = time.Hour
)

// lane keeps one destination supplied.
type lane struct {
	*sender
	shipper  *Shipper
	wake     chan struct{}
	finished atomic.Bool

	// refused says when each waiting segment last failed. These go last, so that one that can never be taken does
	// not hold up the rest.
	refused map[string]time.Time
	backoff time.Duration // 0 while all is well
	paused  time.Time     // until when the destination wants nothing
	failing atomic.Bool   // the destination seems to take nothing
	trouble string        // what was last logged of the journal itself
}

func newLane(shipper *Shipper, options journal.Options, destination Destination) *lane {
	return &lane{
		sender:  newSender(options.Dir, destination, options.Log.With("destination", destination.Address)),
		shipper: shipper, wake: make(chan struct{}, 1), refused: map[string]time.Time{},
	}
}

func (l *lane) run(ctx context.Context) {
	defer l.close(ctx)
	adopt := time.NewTicker(adoptEvery)
	defer adopt.Stop()
	l.warnOfOtherFormats()
	l.noteTrouble(journal.Adopt(l.dir, l.Name()))
	var retry <-chan time.Time
	for {
		if err := l.pass(ctx, retry == nil); ctx.Err() != nil {
			return
		} else if err != nil {
			retry = time.After(l.backOff(err))
		}
		wake := l.wake
		if l.failing.Load() {
			wake = nil
		}
		select {
		case <-wake:
		case <-retry:
			retry = nil
		case <-adopt.C:
			l.noteTrouble(journal.Adopt(l.dir, l.Name()))
		case <-l.shipper.finish:
			return
		}
	}
}

// pass sends what waits, up to the first failure. Segments that were refused are tried only if again is set.
func (l *lane) pass(ctx context.Context, again bool) error {
	if time.Now().Before(l.paused) {
		return nil
	}
	defer l.ahead.drop()
	var held error
	segments := l.waiting()
	for i, segment := range segments {
		_, refused := l.refused[segment.Name()]
		if refused && !again {
			return nil
		}
		attempt, cancel := context.WithTimeout(ctx, attemptLimit)
		err := l.send(attempt, segment, segments[i+1:])
		cancel()
		if err != nil {
			l.refused[segment.Name()] = time.Now()
			if errors.Is(err, errOutOfTurn) {
				held = err
				continue
			}
			l.closeSink()
			l.down.Store(true)
			l.failures.Add(1)
			// A second refusal may be the segment's fault, so the next new one gets its chance.
			l.setFailing(!refused)
			return err
		}
		delete(l.refused, segment.Name())
		l.down.Store(false)
		l.setFailing(false)
	}
	l.down.Store(false)
	l.setFailing(false)
	if held == nil && l.backoff > 0 {
		l.backoff = 0
		l.log.Info("shipping has caught up")
	}
	return held
}

// waiting lists the Writer's own segments, then those of writers that have ended, then those that were refused.
func (l *lane) waiting() []*journal.Segment {
	all, err := journal.Waiting(l.dir, l.Name())
	l.noteTrouble(err)
	var own, orphans, refused []*journal.Segment
	stillRefused := map[string]time.Time{}
	for _, segment := range all {
		switch at, wasRefused := l.refused[segment.Name()]; {
		case wasRefused:
			refused, stillRefused[segment.Name()] = append(refused, segment), at
		case segment.Writer == l.shipper.writer.ID():
			own = append(own, segment)
		case segment.Orphan:
			orphans = append(orphans, segment)
		}
	}
	l.refused = stillRefused
	slices.SortFunc(refused, func(a, b *journal.Segment) int { return l.refused[a.Name()].Compare(l.refused[b.Name()]) })
	return slices.Concat(own, orphans, refused)
}

func (l *lane) setFailing(failing bool) {
	if l.failing.Swap(failing) != failing {
		l.shipper.paceWriter()
	}
}

// backOff logs the first failure of an outage, and returns how long to wait. The wait varies, so that a fleet does
// not come back all at once.
func (l *lane) backOff(cause error) time.Duration {
	if l.backoff == 0 {
		l.log.Warn("cannot ship; records wait in the journal, and will be sent again", "cause", cause)
	} else {
		l.log.Debug("still cannot ship", "cause", cause)
	}
	l.backoff = min(cmp.Or(2*l.backoff, firstRetry), lastRetry)
	wait := l.backoff/2 + rand.N(l.backoff/2)
	if throttled, ok := errors.AsType[*Throttled](cause); ok {
		pause := min(throttled.Wait, longestPause)
		l.paused = time.Now().Add(pause)
		wait += pause
	}
	return wait
}

func (l *lane) noteTrouble(err error) {
	if err != nil && err.Error() != l.trouble {
		l.trouble = err.Error()
		l.log.Warn("cannot take over all that waits in the journal", "cause", err)
	}
}

// close makes one last pass. It does not wait out an outage: a client is waiting for the proxy to exit.
func (l *lane) close(ctx context.Context) {
	if time.Now().Before(l.paused) {
		l.warnLeft(errors.New("the destination has asked for a pause"))
	} else if ctx.Err() == nil {
		if err := l.pass(ctx, true); err != nil && ctx.Err() == nil {
			l.warnLeft(err)
		}
	}
	l.finished.Store(true)
	l.closeSink()
}

// closeSink has the next try open the destination again. A sink that failed may never recover: its store may have
// been read-only when it was opened, or have been replaced since.
func (l *lane) closeSink() {
	if l.sink != nil {
		_ = l.sink.Close()
		l.sink = nil
	}
}

func (l *lane) warnLeft(cause error) {
	l.log.Warn("records are left in the journal; the next mcpcert to use this data folder ships them", "cause", cause)
}

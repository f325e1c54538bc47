package nightly

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/mcpcert/mcpcert/telemetry"
)

const (
	// mostMissed is how many missed nights are caught up on.
	mostMissed = 7
	// mostTurns is how often a night is tried for a release that cannot be certified while the store answers.
	mostTurns = 5
	// The schedule looks at the store and the wall clock this often: another process may have done a night, and
	// timers stand still while a machine sleeps.
	glance     = 5 * time.Minute
	firstRetry = 30 * time.Second
	// Proxies elsewhere need a moment to ship a window's last calls, and longer for what an outage held back.
	lastCalls   = 5 * time.Second
	afterOutage = time.Minute
)

// Schedule does a job each night. Its methods may be called at once.
type Schedule struct {
	job     *Job
	store   func(context.Context) (telemetry.Store, error)
	started time.Time
	wasDown bool // the store, when Run last looked

	mu    sync.Mutex
	state state
}

// state is what the schedule last saw.
type state struct {
	running   bool
	loaded    time.Time
	progress  kept[progress]
	standings map[string]kept[standing]
	waiting   int // notices
	trouble   error
	failures  int
}

// Schedule returns a schedule that has yet to be run. It asks for the store each time, and never closes it.
func (j *Job) Schedule(store func(context.Context) (telemetry.Store, error)) *Schedule {
	return &Schedule{job: j, store: store, started: time.Now()}
}

// Zone is where the schedule's times of day are.
func (s *Schedule) Zone() *time.Location { return s.job.Zone() }

// Status returns the time of the next night, and what keeps the last from being done, written or told of.
func (s *Schedule) Status() (next time.Time, trouble error) {
	seen := s.seen()
	if text := seen.progress.value.Unwritten; text != "" {
		trouble = errors.New(text)
	}
	return s.job.calendar.next(time.Now()), errors.Join(seen.trouble, trouble)
}

func (s *Schedule) seen() state {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.state
}

func (s *Schedule) update(change func(*state)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(&s.state)
}

// Run does the nights that were missed, and then each as it comes, until ctx ends.
func (s *Schedule) Run(ctx context.Context) {
	s.update(func(seen *state) { seen.running = true })
	for retry := firstRetry; ; {
		next := s.job.calendar.next(time.Now().Add(-lastCalls))
		settled, err := s.attend(ctx)
		if ctx.Err() != nil {
			return
		}
		s.update(func(seen *state) {
			if seen.trouble = err; err != nil {
				seen.failures++
			}
		})
		wait := glance
		switch {
		case err != nil:
			wait, retry = retry, min(2*retry, glance)
			s.job.options.Log.Warn("nightly work failed, and will be tried again", "in", wait, "cause", err)
		case !settled:
			wait = firstRetry
		default:
			retry = firstRetry
		}
		if !pause(ctx, min(wait, time.Until(next)+lastCalls)) {
			return
		}
	}
}

// attend does all that is due. It is not settled while another process is at a night.
func (s *Schedule) attend(ctx context.Context) (settled bool, err error) {
	store, err := s.store(ctx)
	if err == nil {
		err = s.load(ctx, store)
	}
	recovered := s.wasDown
	if s.wasDown = err != nil; s.wasDown {
		return false, err
	}
	if recovered && pause(ctx, afterOutage) {
		return s.attend(ctx)
	}
	settled, err = s.catchUp(ctx, store)
	waiting, unposted := s.job.deliver(ctx, store)
	s.update(func(seen *state) { seen.waiting = waiting })
	return settled, errors.Join(err, unposted)
}

func (s *Schedule) load(ctx context.Context, store telemetry.Store) error {
	marks, err := read[progress](ctx, store, noteProgress)
	if err != nil {
		return err
	}
	standings, err := readStandings(ctx, store)
	if err != nil {
		return err
	}
	s.update(func(seen *state) {
		seen.loaded, seen.standings = time.Now(), standings
		for _, mark := range marks { // of which there is one at most
			if !mark.written.Before(seen.progress.written) {
				seen.progress = mark
			}
		}
	})
	return nil
}

func (s *Schedule) catchUp(ctx context.Context, store telemetry.Store) (settled bool, err error) {
	if s.seen().progress.written.IsZero() {
		if err := s.begin(ctx, store); err != nil {
			return false, err
		}
	}
	nights, passed := s.job.calendar.between(s.seen().progress.value.Through, time.Now().Add(-lastCalls), mostMissed)
	if passed > 0 {
		s.job.options.Log.Warn("too many nights were missed to do them all", "left out", passed, "doing", len(nights))
	}
	for _, night := range nights {
		had, err := exclusively(ctx, store, nightName(night), func(ctx context.Context, turn int) error {
			return s.do(ctx, store, night, turn)
		})
		if err != nil {
			return false, fmt.Errorf("the night to %s: %w", night.Format(TimeLayout), err)
		} else if !had {
			return false, nil
		}
	}
	return true, nil
}

// begin notes a store's first schedule. That owes the night before it started, if there is anything to certify in it.
func (s *Schedule) begin(ctx context.Context, store telemetry.Store) error {
	c, first := s.job.calendar, progress{Through: s.started}
	if last, _ := c.between(s.started.AddDate(0, -1, 0), s.started, 1); len(last) > 0 {
		seen, err := store.Releases(ctx, telemetry.Filter{Since: c.windowStart(last[0], s.job.options.Window), Until: last[0]})
		if err != nil {
			return fmt.Errorf("listing releases: %w", err)
		}
		if len(seen) > 0 {
			first.Through = last[0].Add(-time.Second)
		}
	}
	// A night that another process has just done must outrank it.
	note := noteAsOf(time.Now().Add(-clockSkew), noteProgress, "", first, time.Time{})
	if err := add(ctx, store, unique(), note); err != nil {
		return err
	}
	s.update(func(seen *state) { seen.progress = kept[progress]{first, note.Start} })
	return s.load(ctx, store)
}

// do does a night. Its last step is the one that says so, and all before that can be done again to no harm.
func (s *Schedule) do(ctx context.Context, store telemetry.Store, night time.Time, turn int) error {
	if err := s.load(ctx, store); err != nil || !night.After(s.seen().progress.value.Through) {
		return err
	}
	since := s.job.calendar.windowStart(night, s.job.options.Window)
	w := &work{Job: s.job, store: store, since: since, until: night, scheduled: true}
	n, err := w.survey(ctx)
	if err != nil {
		return err
	}
	if n.unsure != nil && turn < mostTurns {
		return n.unsure
	}
	log, done := s.job.options.Log, progress{Through: night, Done: true}
	if err := w.publish(ctx, n); err != nil { // a full disk must not hold back the news
		if turn < 2 || ctx.Err() != nil {
			return err
		}
		done.Unwritten = err.Error()
		log.Error("the night's reports were not written", "cause", err)
	}
	if err := w.remember(ctx, n, nightName(night), newNote(noteProgress, "", done, s.seen().progress.written)); err != nil {
		return err
	}
	for _, e := range n.Entries {
		if e.Verdict == Broken {
			log.Error("cannot certify", "agent", e.Agent, "release", e.Release, "cause", e.Reason)
		}
	}
	log.Info("certified a night", "night", night.Format(TimeLayout), "verdict", n.Verdict, "changes", len(n.Changes))
	return s.load(ctx, store)
}

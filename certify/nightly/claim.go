package nightly

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/mcpcert/mcpcert/telemetry"
)

const (
	// lease is how long a claim outlives its holder's last sign of life.
	lease        = 5 * time.Minute
	renewTimeout = 10 * time.Second
)

var errClaimLost = errors.New("the store took no renewal of this process's claim for minutes, so another may have the work")

// claim gives one process a piece of work. ClickHouse has no lock, so each process writes its claim and then reads all:
// of any two, one at least sees the other's. Only a process that sees no other goes on.
type claim struct {
	Work     string `json:"work"`
	Turn     int    `json:"turn"` // 0 once it has given way
	Holder   string `json:"holder"`
	Released bool   `json:"released,omitempty"`
}

// exclusively calls do with the number of its turn, from 1, unless another process has the work. That may have
// been done in the meantime, so do must look again. Its context ends before the claim could run out.
func exclusively(ctx context.Context, store telemetry.Store, work string, do func(ctx context.Context, turn int) error,
) (had bool, err error) {
	mine := &heldClaim{store: store, claim: claim{Work: work, Holder: unique()}}
	if holders, err := mine.look(ctx); err != nil || len(holders) > 0 {
		return false, err
	}
	if err = mine.write(ctx); err == nil { // a write that fails may yet have landed
		had, err = mine.outlastRivals(ctx)
	}
	if !had {
		mine.Turn, mine.Released = 0, true
		_ = mine.renew(ctx) // or the lease runs out
		return false, err
	}
	ctx, lose := context.WithCancelCause(ctx)
	defer lose(nil)
	done, released := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(released)
		mine.hold(ctx, done, lose)
	}()
	defer func() {
		close(done)
		<-released
	}()
	if err = do(ctx, mine.Turn); err != nil && errors.Is(context.Cause(ctx), errClaimLost) {
		err = errClaimLost
	}
	return true, err
}

// heldClaim is this process's own claim.
type heldClaim struct {
	claim
	store   telemetry.Store
	written time.Time
}

// look returns the holders whose claims to the work stand, in order, and takes the turn after all of the others'.
func (c *heldClaim) look(ctx context.Context) (holders []string, _ error) {
	all, err := read[claim](ctx, c.store, noteClaim)
	c.Turn = 1
	for _, other := range all {
		if other.value.Work != c.Work {
			continue
		}
		if other.value.Holder != c.Holder {
			c.Turn = max(c.Turn, other.value.Turn+1)
		}
		if !other.value.Released && time.Since(other.written) < lease {
			holders = append(holders, other.value.Holder)
		}
	}
	slices.Sort(holders)
	return holders, err
}

func (c *heldClaim) write(ctx context.Context) error {
	note := newNote(noteClaim, c.Holder, c.claim, c.written)
	c.written = note.Start
	return add(ctx, c.store, unique(), note)
}

// outlastRivals reports whether the claim is the only one. Of several, all but the first give way. The first waits for
// that, but not for long: a rival who saw no other claim is at work.
func (c *heldClaim) outlastRivals(ctx context.Context) (bool, error) {
	const looks, lookEvery = 20, 250 * time.Millisecond
	for range looks {
		holders, err := c.look(ctx)
		switch {
		case err != nil || slices.Index(holders, c.Holder) != 0:
			return false, err
		case len(holders) == 1:
			return true, nil
		case !pause(ctx, lookEvery):
			return false, ctx.Err()
		}
	}
	return false, nil
}

// hold renews the claim until done, and then releases it. It calls lose before a rival whose clock is ahead could take
// the work. It looks at the wall clock every second, since timers stand still while a machine sleeps.
func (c *heldClaim) hold(ctx context.Context, done <-chan struct{}, lose context.CancelCauseFunc) {
	const renewEvery = lease / 10 // so that several may fail
	for renewed := c.written; ; {
		switch {
		case time.Since(renewed) > lease-clockSkew-2*renewTimeout:
			lose(errClaimLost)
		case time.Since(c.written) >= renewEvery && c.renew(ctx) == nil:
			renewed = c.written
		}
		select {
		case <-done:
			c.Released = true
			_ = c.renew(ctx) // or the lease runs out
			return
		case <-time.After(time.Second):
		}
	}
}

// renew goes on through a shutdown.
func (c *heldClaim) renew(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), renewTimeout)
	defer cancel()
	return c.write(ctx)
}

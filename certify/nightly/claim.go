package nightly

import (
	"context"
	"fmt"
	"time"

	"github.com/mcpcert/mcpcert/telemetry"
)

// lease is how long a claim outlives its holder's last sign of life.
const lease = 5 * time.Minute

// claim gives one process a piece of work. A store takes a batch's name only once, so of those who ask for the same
// turn, one finds its own claim there.
type claim struct {
	Work     string `json:"work"`
	Turn     int    `json:"turn"`
	Holder   string `json:"holder"`
	Released bool   `json:"released,omitempty"`
}

// exclusively calls do with the number of its turn, from 1, unless another process has the work. That may have
// been done in the meantime, so do must look again.
func exclusively(ctx context.Context, store telemetry.Store, work string, do func(turn int) error) (had bool, err error) {
	last, err := lastClaim(ctx, store, work)
	if err != nil || !last.value.Released && time.Since(last.written) < lease {
		return false, err
	}
	mine := claim{Work: work, Turn: last.value.Turn + 1, Holder: unique()}
	// Claims expire, and names may not: the day keeps a turn that is counted again from being refused for ever.
	name := fmt.Sprint("claim-", work, "-", mine.Turn, "-", time.Now().UTC().Format(time.DateOnly))
	if err := add(ctx, store, name, newNote(noteClaim, mine.Holder, mine, time.Time{})); err != nil {
		return false, err
	}
	if last, err = lastClaim(ctx, store, work); err != nil || last.value != mine {
		return false, err
	}
	done, released := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(released)
		hold(context.WithoutCancel(ctx), store, last, done)
	}()
	defer func() {
		close(done)
		<-released
	}()
	return true, do(mine.Turn)
}

// hold renews a claim until done, and then releases it. If it cannot, the lease runs out.
func hold(ctx context.Context, store telemetry.Store, c kept[claim], done <-chan struct{}) {
	for !c.value.Released {
		select {
		case <-done:
			c.value.Released = true
		case <-time.After(lease / 3):
		}
		note := newNote(noteClaim, c.value.Holder, c.value, c.written)
		c.written = note.Start
		brief, cancel := context.WithTimeout(ctx, 10*time.Second)
		_ = add(brief, store, unique(), note)
		cancel()
	}
}

func lastClaim(ctx context.Context, store telemetry.Store, work string) (last kept[claim], err error) {
	all, err := read[claim](ctx, store, noteClaim)
	for _, c := range all {
		if c.value.Work == work && c.value.Turn > last.value.Turn {
			last = c
		}
	}
	return last, err
}

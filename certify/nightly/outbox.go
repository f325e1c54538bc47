package nightly

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/mcpcert/mcpcert/certify"
	"github.com/mcpcert/mcpcert/telemetry"
)

// message is what a webhook gets as plain JSON.
type message struct {
	Schema  int             `json:"schema"`
	ID      string          `json:"id"` // the same at every try
	Verdict certify.Verdict `json:"verdict"`
	Since   time.Time       `json:"since"`
	Until   time.Time       `json:"until"`
	Changes []Change        `json:"changes"`
}

// notice is a message on its way.
type notice struct {
	Message message  `json:"message"`
	Agent   string   `json:"agent,omitempty"`   // that its maker was limited to
	Reached []string `json:"reached,omitempty"` // digests of webhooks
	Done    bool     `json:"done,omitempty"`
	// Unasked says that its maker had no webhook. It still waits a while, or a run by hand would swallow the change
	// that the schedule is there to tell of.
	Unasked bool `json:"unasked,omitempty"`
}

const unaskedWait = 48 * time.Hour

// waitingNotices leaves out those of a job for another agent, which has webhooks of its own.
func (j *Job) waitingNotices(ctx context.Context, store telemetry.Store) ([]kept[notice], error) {
	all, err := read[notice](ctx, store, noteNotice)
	all = slices.DeleteFunc(all, func(n kept[notice]) bool {
		ours := n.value.Agent == j.options.Agent || n.value.Unasked && j.options.Agent == ""
		return !ours || n.value.Done || n.value.Unasked && time.Since(n.written) > unaskedWait
	})
	slices.SortStableFunc(all, func(a, b kept[notice]) int { return a.value.Message.Until.Compare(b.value.Message.Until) })
	return all, err
}

// deliver posts the notices that wait, oldest first, and returns how many still do.
func (j *Job) deliver(ctx context.Context, store telemetry.Store) (left int, err error) {
	if len(j.hooks) == 0 {
		return 0, nil
	}
	waiting, err := j.waitingNotices(ctx, store)
	if left = len(waiting); err != nil || left == 0 {
		return left, err
	}
	_, err = exclusively(ctx, store, "post", func(ctx context.Context, _ int) error {
		waiting, err := j.waitingNotices(ctx, store)
		if err != nil {
			return err
		}
		left, err = j.postAll(ctx, store, waiting)
		return err
	})
	return left, err
}

// postAll gives up on a webhook at its first failure, so that it never hears of changes out of order.
func (j *Job) postAll(ctx context.Context, store telemetry.Store, waiting []kept[notice]) (left int, err error) {
	failures := make([]error, len(j.hooks))
	for _, n := range waiting {
		for i, h := range j.hooks {
			if failures[i] != nil || slices.Contains(n.value.Reached, h.id) {
				continue
			}
			if failures[i] = h.send(ctx, n.value.Message); failures[i] == nil {
				n.value.Reached = append(n.value.Reached, h.id)
			}
		}
		n.value.Unasked, n.value.Agent = false, j.options.Agent
		n.value.Done = !slices.ContainsFunc(j.hooks, func(h hook) bool { return !slices.Contains(n.value.Reached, h.id) })
		if !n.value.Done {
			left++
		}
		if err := recordNotice(ctx, store, n); err != nil {
			return len(waiting), err
		}
	}
	return left, errors.Join(failures...)
}

// recordNotice goes on through a shutdown, since what is posted and not recorded is posted again.
func recordNotice(ctx context.Context, store telemetry.Store, n kept[notice]) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer cancel()
	for {
		err := add(ctx, store, unique(), newNote(noteNotice, n.value.Message.ID, n.value, n.written))
		if err == nil || !pause(ctx, time.Second) {
			return err
		}
	}
}

// pause reports whether it waited to the end.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

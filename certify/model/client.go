package model

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync"
	"sync/atomic"
	"time"
)

const (
	firstBackoff = 500 * time.Millisecond
	longestWait  = 2 * time.Minute
)

// client retries for both APIs. A wait that the server asks for holds all of its requests back.
type client struct {
	api
	endpoint
	timeout time.Duration
	retries int

	reached atomic.Bool // the server has answered before
	mu      sync.Mutex
	resume  time.Time // the server asked for no request before it
}

func (c *client) Ask(ctx context.Context, request Request) (Reply, error) {
	var reply Reply
	err := c.retry(ctx, func(ctx context.Context) (response *http.Response, err error) {
		reply, response, err = c.try(ctx, request)
		return response, err
	})
	if err != nil {
		return Reply{}, err
	}
	reply.Usage.Input = cmp.Or(max(reply.Usage.Input, 0), request.Tokens())
	reply.Usage.Output = cmp.Or(max(reply.Usage.Output, 0), int64(len(reply.Text)/BytesAToken))
	return reply, nil
}

// attempt sends a request once. The response is nil if none came.
type attempt func(ctx context.Context) (*http.Response, error)

func (c *client) retry(ctx context.Context, try attempt) error {
	var pause time.Duration
	for tries := 1; ; tries++ {
		if err := c.wait(ctx, pause); err != nil {
			return err
		}
		failed := c.once(ctx, try)
		switch {
		case failed == nil:
			return nil
		case ctx.Err() != nil:
			return ctx.Err()
		case failed.unusable:
			return fmt.Errorf("%w: %s", ErrUnusable, failed.text)
		case !failed.passing || c.retries == 0:
			return failed
		case failed.retryAfter > longestWait:
			return fmt.Errorf("%w: %s; it asks for a wait of %s", ErrUnusable, failed.text,
				failed.retryAfter.Round(time.Second))
		case tries > c.retries:
			return fmt.Errorf("%w (tried %d times)", failed, tries)
		case failed.retryAfter > 0:
			pause = 0
			c.holdAll(failed.retryAfter)
		default:
			backoff := min(firstBackoff<<min(tries-1, 10), longestWait)
			pause = backoff - rand.N(backoff/4)
		}
	}
}

func (c *client) once(ctx context.Context, try attempt) *failure {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	response, err := try(ctx) //nolint:bodyclose // post has read and closed it
	if err != nil {
		failed := c.explain(response, err)
		c.reached.CompareAndSwap(false, response != nil && !failed.unusable)
		return failed
	}
	c.reached.Store(true)
	return nil
}

func (c *client) holdAll(wait time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if resume := time.Now().Add(wait); resume.After(c.resume) {
		c.resume = resume
	}
}

// wait sleeps for the pause, and then for as long as the server has asked.
func (c *client) wait(ctx context.Context, pause time.Duration) error {
	for {
		c.mu.Lock()
		pause = max(pause, time.Until(c.resume))
		c.mu.Unlock()
		if pause <= 0 {
			return ctx.Err()
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
			pause = 0
		}
	}
}

package model

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

// limited answers 429, with each header in turn, and then succeeds. It notes when it was tried.
type limited struct {
	api
	headers []http.Header
	start   time.Time
	tried   chan time.Duration
}

func (l *limited) try(context.Context, Request) (Reply, *http.Response, error) {
	n := len(l.tried)
	if l.tried <- time.Since(l.start); n >= len(l.headers) {
		return Reply{}, nil, nil
	}
	return Reply{}, &http.Response{StatusCode: http.StatusTooManyRequests, Header: l.headers[n]}, refusalError{}
}

func TestRetryAfterHoldsEveryRequestBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		now := time.Now()
		for _, header := range []func() http.Header{
			func() http.Header { return http.Header{"Retry-After": {"30"}} },
			func() http.Header { return http.Header{"Retry-After-Ms": {"30000"}} },
			func() http.Header {
				return http.Header{"Retry-After": {now.Add(30 * time.Second).UTC().Format(http.TimeFormat)}}
			},
		} {
			now = time.Now()
			server := &limited{headers: []http.Header{header()}, start: now, tried: make(chan time.Duration, 10)}
			c := &client{api: server, timeout: time.Minute, retries: 1}
			errs := make(chan error)
			for range 2 {
				go func() {
					_, err := c.Ask(t.Context(), Request{})
					errs <- err
				}()
				synctest.Wait()
			}
			if err := errors.Join(<-errs, <-errs); err != nil {
				t.Fatal(err)
			}
			got := []time.Duration{<-server.tried, <-server.tried, <-server.tried}
			if !slices.Equal(got, []time.Duration{0, 30 * time.Second, 30 * time.Second}) {
				t.Errorf("tried at %v", got)
			}
		}
	})
}

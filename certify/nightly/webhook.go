package nightly

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strconv"
	"time"
)

const (
	formatSlack = "slack"
	formatJSON  = "json"

	postTries   = 3
	postTimeout = 10 * time.Second
	longestWait = 30 * time.Second // for a Retry-After; past it, the notice waits in the store
)

// hook is a webhook. Any part of its URL may be the secret, so errors call it by its number.
type hook struct {
	id, url string
	number  int
	slack   bool
	client  *http.Client
}

func newHooks(webhooks []Webhook) (hooks []hook, err error) {
	for i, w := range webhooks {
		address, err := webURL(w.URL, "a webhook")
		if err != nil {
			return nil, err
		} else if address == nil {
			continue // ${NAME:-} turns one off
		}
		atSlack := address.Hostname() == "hooks.slack.com" || address.Hostname() == "hooks.slack-gov.com"
		h := hook{
			id: digest(address.String())[:16], url: address.String(), number: i + 1,
			slack: w.Format == formatSlack || w.Format == "" && atSlack,
			client: &http.Client{
				Timeout:       postTimeout,
				CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
			},
		}
		if !slices.ContainsFunc(hooks, func(other hook) bool { return other.id == h.id }) {
			hooks = append(hooks, h)
		}
	}
	return hooks, nil
}

func (h hook) send(ctx context.Context, m message) error {
	if ctx.Err() != nil {
		return fmt.Errorf("webhook %d: %w", h.number, context.Cause(ctx))
	}
	var content any = m
	if h.slack {
		content = slackMessageOf(m)
	}
	body, _ := json.Marshal(content) // text, numbers and times always encode
	for try := 1; ; try++ {
		wait, err := h.post(ctx, m.ID, body, time.Duration(try)*time.Second)
		if err == nil {
			return nil
		}
		if wait == 0 || wait > longestWait || try == postTries || !pause(ctx, wait) {
			return fmt.Errorf("webhook %d: %w", h.number, err)
		}
	}
}

// post returns how long to wait before another try, or 0 if that would not help.
func (h hook) post(ctx context.Context, id string, body []byte, wait time.Duration) (time.Duration, error) {
	// A post that a shutdown cut off might have arrived, and would be made again.
	request, err := http.NewRequestWithContext(context.WithoutCancel(ctx), http.MethodPost, h.url, bytes.NewReader(body))
	if err != nil {
		return 0, errors.New("its URL cannot be used")
	}
	request.Close = true
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "mcpcert")
	request.Header.Set("Idempotency-Key", id)
	response, err := h.client.Do(request)
	if err != nil {
		return wait, withoutAddress(err)
	}
	defer response.Body.Close()
	status := response.StatusCode
	err = fmt.Errorf("it answered %d %s", status, http.StatusText(status)) // its own words may repeat the URL
	switch {
	case status/100 == 2:
		return 0, nil
	case status/100 == 3:
		return 0, fmt.Errorf("%w, and redirects are not followed", err)
	case status/100 != 5 && status != http.StatusTooManyRequests && status != http.StatusRequestTimeout:
		return 0, err
	}
	if seconds, bad := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 31); bad == nil {
		wait = max(wait, time.Duration(seconds)*time.Second)
	}
	return wait, err
}

// withoutAddress says why a request failed in words that cannot hold any of its URL.
func withoutAddress(err error) error {
	if failure, ok := errors.AsType[*url.Error](err); ok && failure.Timeout() {
		return fmt.Errorf("no answer within %s", postTimeout)
	}
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return errors.New("its host was not found")
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return errors.New("its TLS certificate is not trusted")
	}
	if failure, ok := errors.AsType[*os.SyscallError](err); ok {
		return failure
	}
	return errors.New("the connection ended with no HTTP answer")
}

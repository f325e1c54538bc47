package model

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/mcpcert/mcpcert/internal/termtext"
	"github.com/mcpcert/mcpcert/telemetry"
)

// failure is a try that went wrong. It wraps nothing, since a server's words may quote the key.
type failure struct {
	text       string
	passing    bool // another try may work
	unusable   bool // no request will
	tooLong    bool // for the model's context
	retryAfter time.Duration
}

func (f *failure) Error() string { return f.text }

// Servers report these under statuses that otherwise mean a bad request, or a wait.
var (
	noCredit = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)insufficient_quota|credit balance`)
	})
	badSetup = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)model_not_found|(invalid|unknown|not a valid) model|` +
			`model\b[^.]{0,80}(not found|does not exist)|(invalid|valid|incorrect)[ _]api[ _]key|api key not valid`)
	})
)

var contextFull = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)context[ _](length|window|size|limit)|(prompt|input) is too long|` +
		`exceeds the maximum number of tokens|longer than the maximum model length`)
})

func (c *client) explain(response *http.Response, err error) *failure {
	if body, ok := errors.AsType[refusalError](err); ok {
		return c.refusal(response, body)
	}
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	f := &failure{passing: true, unusable: !c.reached.Load()}
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		f.text, f.unusable = fmt.Sprintf("no answer within %s; timeout under model: sets that", c.timeout), false
	case response == nil:
		f.text = fmt.Sprintf("no answer from %s: %v", c.url, err)
		f.unusable = f.unusable && !errors.Is(err, io.EOF)
	default:
		f.text = fmt.Sprintf("the answer from %s is not that of the API (%v); check url and api under model:", c.url, err)
		f.unusable = f.unusable && !errors.Is(err, io.ErrUnexpectedEOF)
	}
	f.text = c.clean(f.text)
	return f
}

func (c *client) refusal(response *http.Response, body []byte) *failure {
	status := response.StatusCode
	f := &failure{text: strings.TrimSpace(fmt.Sprintf("HTTP %d %s", status, http.StatusText(status)))}
	// An answer to a bad key often quotes a part of it.
	if said := messageOf(body); said != "" && status != http.StatusUnauthorized {
		f.text += ": " + c.clean(said)
	}
	switch {
	case status == http.StatusUnauthorized && c.key == "":
		f.text, f.unusable = f.text+"; give it a key under model:", true
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		f.text, f.unusable = f.text+"; check key under model:", true
	case status < http.StatusBadRequest || status == http.StatusNotFound || status == http.StatusMethodNotAllowed:
		f.text, f.unusable = f.text+"; check name, url and api under model:", true
	case status == http.StatusPaymentRequired || noCredit().Match(body):
		f.unusable = true
	case status == http.StatusRequestTimeout || status == http.StatusConflict || status == http.StatusTooManyRequests ||
		status >= http.StatusInternalServerError:
		f.passing, f.retryAfter = true, retryAfter(response.Header)
	default:
		f.unusable = badSetup().Match(body)
		f.tooLong = status == http.StatusRequestEntityTooLarge || contextFull().Match(body)
	}
	return f
}

// clean takes the key out before it cuts, or a part of it could stay.
func (c *client) clean(text string) string {
	const width = 300
	if c.key != "" {
		text = strings.ReplaceAll(text, c.key, telemetry.Redacted)
	}
	return termtext.Line(text, width)
}

// messageOf reads an error in the shape of either API, or of the servers that imitate them.
func messageOf(body []byte) string {
	var nested struct{ Error struct{ Message string } }
	var flat struct{ Error, Message, Detail string }
	_, _ = json.Unmarshal(body, &nested), json.Unmarshal(body, &flat) // a part of another shape stays empty
	for _, said := range []string{nested.Error.Message, flat.Message, flat.Error, flat.Detail} {
		if said != "" {
			return said
		}
	}
	return ""
}

// retryAfter is 0 where the server names no wait.
func retryAfter(header http.Header) time.Duration {
	const year = 365 * 24 * time.Hour
	for _, field := range []struct {
		name string
		unit time.Duration
	}{{"Retry-After-Ms", time.Millisecond}, {"Retry-After", time.Second}} {
		if n, err := strconv.ParseFloat(header.Get(field.name), 64); err == nil && n >= 0 {
			return time.Duration(min(n*float64(field.unit), float64(year)))
		}
	}
	if at, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		return max(time.Until(at), 0)
	}
	return 0
}

package otlp

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"mime"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	statuspb "google.golang.org/genproto/googleapis/rpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/mcpcert/mcpcert/telemetry/shipper"
)

const protobufType = "application/x-protobuf"

type httpClient struct {
	*target
	client http.Client
}

func newHTTPClient(t *target, config *tls.Config) *httpClient {
	transport := &http.Transport{
		Proxy: http.ProxyFromEnvironment, TLSClientConfig: config, ForceAttemptHTTP2: true, IdleConnTimeout: time.Minute,
	}
	return &httpClient{target: t, client: http.Client{Transport: transport, CheckRedirect: checkRedirect}}
}

// checkRedirect follows only a redirect that keeps the body, and keeps the headers on the host that they are for.
func checkRedirect(next *http.Request, earlier []*http.Request) error {
	const most = 5
	first := earlier[0].URL
	if next.Method != http.MethodPost || next.URL.Scheme != first.Scheme || next.URL.Host != first.Host || len(earlier) > most {
		return http.ErrUseLastResponse
	}
	return nil
}

func (c *httpClient) Close() error {
	c.client.CloseIdleConnections()
	return nil
}

func (c *httpClient) export(ctx context.Context, body []byte) ([]byte, error) {
	request, err := c.newRequest(ctx, body)
	if err != nil {
		return nil, c.withoutURL(err)
	}
	response, err := c.client.Do(request)
	if err != nil {
		return nil, c.withoutURL(err)
	}
	defer response.Body.Close()
	// The status has said what became of the spans, so an answer that breaks off is no cause to send them again.
	answer, _ := io.ReadAll(io.LimitReader(response.Body, responseLimit+1))
	kind, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type"))
	switch {
	case len(answer) > responseLimit:
		return nil, refusal{errors.New("the answer is over 4 MiB")}
	case response.StatusCode/100 != 2:
		return nil, c.failure(response, c.explain(kind, answer))
	case kind == "text/html" && len(answer) > 0:
		return nil, refusal{errors.New("the endpoint answered with a web page, so it is no OTLP collector")}
	case kind != protobufType:
		return nil, nil
	}
	return answer, nil
}

func (c *httpClient) newRequest(ctx context.Context, body []byte) (*http.Request, error) {
	header := http.Header{"User-Agent": {c.userAgent}}
	for name, value := range c.headers {
		header.Set(name, value)
	}
	header.Set("Content-Type", protobufType)
	if c.Compression == gzipped {
		header.Set("Content-Encoding", "gzip")
		body = compress(body)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.url.String(), bytes.NewReader(body))
	if err == nil {
		request.Header, request.Host = header, header.Get("Host")
	}
	return request, err
}

func compress(body []byte) []byte {
	var packed bytes.Buffer
	w, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
	_, _ = w.Write(body) // a buffer cannot fail
	_ = w.Close()
	return packed.Bytes()
}

// withoutURL drops the URL that net/http puts into its errors, which may hold a token.
func (c *httpClient) withoutURL(err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err
	}
	return errors.New(c.quote(err.Error()))
}

// explain returns what the body of a failure says.
func (c *httpClient) explain(kind string, answer []byte) string {
	var status statuspb.Status
	switch {
	case kind == protobufType && proto.Unmarshal(answer, &status) == nil:
		return c.quote(status.GetMessage())
	case kind == "text/plain" || kind == "application/json":
		return c.quote(strings.TrimSpace(string(answer)))
	}
	return ""
}

func (c *httpClient) failure(response *http.Response, explanation string) error {
	text := "HTTP " + strconv.Itoa(response.StatusCode) + " " + http.StatusText(response.StatusCode)
	if explanation != "" {
		text += ": " + explanation
	}
	err := errors.New(text)
	switch response.StatusCode {
	case http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		if wait := retryAfter(response.Header.Get("Retry-After")); wait > 0 {
			return &shipper.Throttled{Wait: wait, Cause: err}
		}
		return err
	}
	return refusal{err}
}

// retryAfter reads a number of seconds or a date.
func retryAfter(value string) time.Duration {
	if seconds, err := strconv.ParseUint(value, 10, 31); err == nil || errors.Is(err, strconv.ErrRange) {
		return time.Duration(seconds) * time.Second
	}
	if date, err := http.ParseTime(value); err == nil {
		return time.Until(date)
	}
	return 0
}

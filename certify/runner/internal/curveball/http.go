package curveball

import (
	"bytes"
	"context"
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/mcpcert/mcpcert/certify/runner/internal/rpc"
)

// largestRequest bounds what is held in memory to be read.
const largestRequest = 64 << 20

// front stands before a server that speaks Streamable HTTP, at the same paths.
type front struct {
	Server
	pass, passList httputil.ReverseProxy
	held           sync.Map // context.CancelFunc by rpc.ID
}

// Handler passes requests on to the origin, but for those that the plan or the refusal takes.
func (s Server) Handler(origin *url.URL, transport http.RoundTripper) http.Handler {
	f := &front{Server: s}
	f.pass = httputil.ReverseProxy{
		Transport: transport, FlushInterval: -1, ErrorLog: log.New(io.Discard, "", 0),
		Rewrite: func(r *httputil.ProxyRequest) {
			r.Out.URL.Scheme, r.Out.URL.Host, r.Out.Host = origin.Scheme, origin.Host, ""
		},
		// The proxy in front then reports the server as unreachable, as it would have.
		ErrorHandler: func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) },
	}
	f.pass.ModifyResponse = func(response *http.Response) error { return f.keepRedirectHere(origin, response) }
	f.passList = f.pass
	f.passList.ModifyResponse = func(response *http.Response) error {
		return errors.Join(f.keepRedirectHere(origin, response), f.hideVanished(response))
	}
	return f
}

func (f *front) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, largestRequest))
	request, readable := rpc.Read(body)
	if err != nil || !readable && len(body) > 0 && f.Refuse != nil {
		http.Error(w, "mcpcert: without --allow-writes, only single JSON-RPC messages are passed on", http.StatusBadRequest)
		return
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	if request.Method == rpc.Cancelled {
		if drop, held := f.held.Load(request.Params.RequestID); held {
			drop.(context.CancelFunc)()
		}
	}
	switch throw := f.Meet(&request); {
	case throw.Reply != nil:
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(throw.Reply)
	case throw.Delay > 0 && !f.hold(r.Context(), request.ID, throw.Delay):
		w.WriteHeader(http.StatusAccepted)
	case request.Method == rpc.ListTools && f.Hides():
		r.Header.Del("Accept-Encoding")
		f.passList.ServeHTTP(w, r)
	default:
		f.pass.ServeHTTP(w, r)
	}
}

// hold reports whether the caller still waits after the delay.
func (f *front) hold(ctx context.Context, id rpc.ID, delay time.Duration) bool {
	ctx, drop := context.WithCancel(ctx)
	defer drop()
	f.held.Store(id, drop)
	defer f.held.Delete(id)
	select {
	case <-ctx.Done():
		return false
	case <-time.After(delay):
		return true
	}
}

// keepRedirectHere stops a redirect from leading the agent round the proxy, and so round the refusal.
func (f *front) keepRedirectHere(origin *url.URL, response *http.Response) error {
	to, _ := response.Location()
	switch {
	case to == nil || response.StatusCode/100 != 3:
	// A server behind TLS may not know it, and name neither its scheme nor its port.
	case strings.EqualFold(to.Host, origin.Host) || to.Port() == "" && strings.EqualFold(to.Host, origin.Hostname()):
		response.Header.Set("Location", "/"+strings.TrimLeft(to.RequestURI(), `/\`))
	case f.Refuse != nil:
		return errors.New("the server redirects to another")
	}
	return nil
}

func (f *front) hideVanished(response *http.Response) error {
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return err
	}
	_ = response.Body.Close()
	if strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream") {
		var events []byte
		for line := range bytes.Lines(body) {
			if data, found := bytes.CutPrefix(line, []byte("data:")); found {
				line = append([]byte("data:"), f.HideVanished(data)...)
			}
			events = append(events, line...)
		}
		body = events
	} else {
		body = f.HideVanished(body)
	}
	response.Body, response.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	response.Header.Set("Content-Length", strconv.Itoa(len(body)))
	return nil
}

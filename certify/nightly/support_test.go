package nightly

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/mcpcert/mcpcert/certify"
	"github.com/mcpcert/mcpcert/internal/yamlfile"
	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/sqlite"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

func decode(t *testing.T, text string, into any) {
	t.Helper()
	node, err := yamlfile.Parse(strings.NewReader(text), "test.yaml")
	check(t, err)
	check(t, node.Decode(into))
}

func moment(t *testing.T, text string) time.Time {
	t.Helper()
	parsed, err := time.Parse("2006-01-02 15:04", text)
	check(t, err)
	return parsed
}

// world is a real store, and a webhook that can fail.
type world struct {
	t        *testing.T
	store    telemetry.Store
	settings string
	runs     int
	down     atomic.Bool
	refusing atomic.Bool
	asked    func(telemetry.Filter) error // is told of each release that is about to be certified

	mu    sync.Mutex
	posts []string
}

// inFakeTime runs a test from a time in UTC on.
func inFakeTime(t *testing.T, start string, test func(*world)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(moment(t, start)))
		store, err := sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "mcpcert.db"))
		check(t, err)
		t.Cleanup(func() { store.Close() })
		test(&world{t: t, store: store})
	})
}

func (w *world) waitUntil(text string) {
	time.Sleep(time.Until(moment(w.t, text)))
	synctest.Wait()
}

func (w *world) record(agent, release string, outcome telemetry.Outcome) {
	w.recordAt(time.Now().Add(-time.Second), agent, release, outcome)
}

func (w *world) recordAt(start time.Time, agent, release string, outcome telemetry.Outcome) {
	w.runs++
	run := fmt.Sprint("r", w.runs)
	check(w.t, w.store.Add(w.t.Context(), &telemetry.Batch{Name: run, Calls: []telemetry.Call{{
		Span: telemetry.Span{
			TraceID: [16]byte{1}, SpanID: [8]byte{byte(w.runs)}, Source: telemetry.Live, Start: start,
			Duration: time.Millisecond, Timed: true, Labels: telemetry.Labels{Agent: agent, Release: release, Run: run},
		},
		Method: telemetry.MethodToolCall, Tool: "get_order", Outcome: outcome,
		KnownTool: telemetry.Yes, ValidArguments: telemetry.Yes,
	}}}))
}

func (w *world) RoundTrip(r *http.Request) (*http.Response, error) {
	answer := httptest.NewRecorder()
	var m message
	if err := json.NewDecoder(r.Body).Decode(&m); err != nil || w.refusing.Load() {
		answer.WriteHeader(http.StatusServiceUnavailable)
		return answer.Result(), nil
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, c := range m.Changes {
		w.posts = append(w.posts, fmt.Sprintf("%s/%s %s>%s", c.Agent, c.Release, c.Previous, c.Verdict))
	}
	return answer.Result(), nil
}

func (w *world) wantPosts(want ...string) {
	w.t.Helper()
	w.mu.Lock()
	defer w.mu.Unlock()
	same(w.t, "posts", w.posts, want)
	w.posts = nil
}

func (w *world) job() *Job {
	var lenient certify.Settings
	decode(w.t, "{confidence: off, thresholds: {selection_accuracy: off}}", &lenient)
	options := Options{Log: slog.New(slog.DiscardHandler), Request: func(f telemetry.Filter) (r certify.Request, err error) {
		if w.asked != nil {
			err = w.asked(f)
		}
		return certify.Request{Filter: f, Settings: lenient, Now: time.Now()}, err
	}}
	decode(w.t, "webhook: http://127.0.0.1/hook\n"+w.settings, &options.Settings)
	job, err := New(options)
	check(w.t, err)
	job.hooks[0].client.Transport = w
	return job
}

func (w *world) open(context.Context) (telemetry.Store, error) {
	if w.down.Load() {
		return nil, errors.New("the store is down")
	}
	return w.store, nil
}

// serve starts a process.
func (w *world) serve() (s *Schedule, stop func()) { return w.serveFrom(w.open) }

func (w *world) serveFrom(open func(context.Context) (telemetry.Store, error)) (s *Schedule, stop func()) {
	s = w.job().Schedule(open)
	ctx, cancel := context.WithCancel(w.t.Context())
	var running sync.WaitGroup
	running.Go(func() { s.Run(ctx) })
	stop = func() {
		cancel()
		running.Wait()
	}
	w.t.Cleanup(stop)
	return s, stop
}

// wantCertificates takes each as "release since until", in UTC and in any order.
func (w *world) wantCertificates(want ...string) {
	w.t.Helper()
	all, err := w.store.Certificates(w.t.Context(), "", "", 0)
	check(w.t, err)
	count := map[string]int{}
	for _, k := range all {
		c, err := certify.FromKept(k)
		check(w.t, err)
		count[c.Release+c.Window.Since.UTC().Format(" 01-02T15:04")+c.Window.Until.UTC().Format(" 01-02T15:04")]++
	}
	once := map[string]int{}
	for _, text := range want {
		once[text] = 1
	}
	same(w.t, "certificates", count, once)
}

func wantMetrics(t *testing.T, s *Schedule, lines ...string) string {
	t.Helper()
	answer := httptest.NewRecorder()
	s.Metrics().ServeHTTP(answer, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	text, _ := io.ReadAll(answer.Body)
	for _, line := range lines {
		if !strings.Contains(string(text), "\nmcpcert_nightly_"+line+"\n") {
			t.Fatalf("no %s in:\n%s", line, text)
		}
	}
	return string(text)
}

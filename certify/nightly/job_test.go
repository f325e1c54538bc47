package nightly

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/mcpcert/mcpcert/certify"
	"github.com/mcpcert/mcpcert/internal/yamlfile"
	"github.com/mcpcert/mcpcert/telemetry"
)

// night runs the job as a new process would, checks what it finds and posts, and lets a day go by.
func (w *world) night(verdict certify.Verdict, posts ...string) {
	w.t.Helper()
	n, err := w.job().Once(w.t.Context(), w.store, time.Time{}, time.Time{})
	check(w.t, err)
	same(w.t, "verdict", n.Verdict, verdict)
	w.wantPosts(posts...)
	time.Sleep(24 * time.Hour)
}

func TestOnlyChangesArePosted(t *testing.T) {
	inFakeTime(t, evening, func(w *world) {
		w.night(certify.Inconclusive)
		w.record("a", "v1", telemetry.OK)
		w.night(certify.Pass)
		w.record("a", "v2", telemetry.OK)
		w.night(certify.Pass)
		w.record("a", "v2", telemetry.OK)
		w.record("a", "v3", telemetry.ToolError)
		w.night(certify.Fail, "a/v3 pass>fail")
		w.record("a", "v2", telemetry.OK)
		w.record("a", "v3", telemetry.ToolError)
		w.night(certify.Fail)
		w.refusing.Store(true)
		w.night(Silent)
		w.refusing.Store(false)
		w.record("a", "v2", telemetry.OK)
		w.night(certify.Pass, "a/ fail>silent", "a/v2 silent>pass")
	})
}

// meetingStore holds back the first two writes of verdicts until both have come.
type meetingStore struct {
	telemetry.Store
	came atomic.Int32
	both sync.WaitGroup
}

func (s *meetingStore) Add(ctx context.Context, batch *telemetry.Batch) error {
	if batch.Notes[0].Kind == noteStanding && s.came.Add(1) <= 2 {
		s.both.Done()
		s.both.Wait()
	}
	return s.Store.Add(ctx, batch)
}

func TestTwoAtOncePostAChangeOnce(t *testing.T) {
	inFakeTime(t, evening, func(w *world) {
		for _, next := range []struct {
			outcome telemetry.Outcome
			post    string
		}{{telemetry.ToolError, "a/v1 >fail"}, {telemetry.OK, "a/v1 fail>pass"}, {telemetry.ToolError, "a/v1 pass>fail"}} {
			w.record("a", "v1", next.outcome)
			store := &meetingStore{Store: w.store}
			store.both.Add(2)
			var running sync.WaitGroup
			for _, job := range []*Job{w.job(), w.job()} {
				running.Go(func() {
					if _, err := job.Once(w.t.Context(), store, time.Time{}, time.Time{}); err != nil {
						w.t.Error(err)
					}
				})
			}
			running.Wait()
			w.wantPosts(next.post)
			time.Sleep(24 * time.Hour)
		}
	})
}

func TestSilenceOutlivesRetentionUntilTheAgentIsRetired(t *testing.T) {
	inFakeTime(t, evening, func(w *world) {
		w.record("a", "v1", telemetry.OK)
		w.night(certify.Pass)
		w.night(Silent, "a/ pass>silent")
		for range 3 {
			check(w.t, w.store.Expire(w.t.Context(), time.Now().Add(-25*time.Hour)))
			w.night(Silent)
		}
		w.settings = "retired: a"
		w.record("b", "v1", telemetry.OK)
		w.night(certify.Pass)
		wantMetrics(w.t, w.job().Schedule(w.open), `entries{verdict="silent"} 0`)
	})
}

func TestALookBackChangesNothing(t *testing.T) {
	inFakeTime(t, evening, func(w *world) {
		w.record("a", "v1", telemetry.ToolError)
		w.night(certify.Fail, "a/v1 >fail")
		w.record("a", "v1", telemetry.OK)
		w.night(certify.Pass, "a/v1 fail>pass")
		n, err := w.job().Once(w.t.Context(), w.store, time.Time{}, moment(w.t, evening))
		check(w.t, err)
		same(w.t, "verdict", n.Verdict, certify.Fail)
		w.record("a", "v1", telemetry.OK)
		w.night(certify.Pass)
	})
}

func TestRunWithNoWebhookDoesNotSwallowAChange(t *testing.T) {
	inFakeTime(t, evening, func(w *world) {
		w.record("a", "v1", telemetry.ToolError)
		byHand := w.job()
		byHand.hooks = nil
		_, err := byHand.Once(w.t.Context(), w.store, time.Time{}, time.Time{})
		check(w.t, err)
		w.night(certify.Fail, "a/v1 >fail")
	})
}

func TestWhatCannotBeCertifiedIsNoPass(t *testing.T) {
	inFakeTime(t, evening, func(w *world) {
		w.asked = func(f telemetry.Filter) error { return map[string]error{"a": errors.New("bad suite")}[f.Agent] }
		w.record("a", "v0", telemetry.OK)
		w.record("b", "v1", telemetry.OK)
		w.record("c", "", telemetry.OK)
		w.night(Broken, "a/v0 >error", "c/ >error")
		w.wantCertificates("v1 01-08T23:00 01-09T23:00")
	})
}

func TestFileNamesAreSafeAndDistinct(t *testing.T) {
	safe, dir := regexp.MustCompile(`^[a-z0-9_~][a-z0-9._~-]{0,70}$`), t.TempDir()
	for _, label := range []string{
		"", ".", "..", "../x", `..\x`, "/x", "x", "X", "x.", "x ", ".x", "-x", "x:y", "x/y", "x-y", "é", "e\u0301", "\x00", "\xff",
		"\xfe", "con", "CON", "nul.txt", "com1", "k", "\u212a", fileName("X"), strings.Repeat("x", 300), strings.Repeat("x", 301),
	} {
		name := fileName(label)
		if !safe.MatchString(name) || isDevice(name) || strings.HasSuffix(name, ".") {
			t.Errorf("%q is named %q", label, name)
		}
		check(t, os.Mkdir(filepath.Join(dir, name), 0o700))
	}
	same(t, "a plain label", fileName("gpt-4.1_mini"), "gpt-4.1_mini")
}

func TestRecordedTextStaysTextInSlack(t *testing.T) {
	hostile := "<!channel> <https://x.example|y> @here" + strings.Repeat("&", 5000)
	var m message
	for range 100 {
		m.Changes = append(m.Changes, Change{
			Agent: hostile, Release: hostile, PreviousRelease: "&" + hostile, Reason: hostile, URL: "https://console.example/",
		})
	}
	s := slackMessageOf(m)
	if len(s.Blocks) > 50 || strings.Contains(s.Text, "channel") {
		t.Errorf("%d blocks under %q", len(s.Blocks), s.Text)
	}
	for _, block := range s.Blocks {
		text := block.Text
		recorded := strings.Contains(text.Text, "channel")
		if utf8.RuneCountInString(text.Text) > 3000 ||
			recorded && (text.Type != "plain_text" || strings.Contains(text.Text, "<")) {
			t.Errorf("a block is %+v", text)
		}
	}
}

func TestWebhookRetriesButFollowsNoRedirectAndKeepsItsSecret(t *testing.T) {
	t.Parallel()
	var tries, followed atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/secret/busy":
			var s slackMessage
			if json.NewDecoder(r.Body).Decode(&s) != nil || s.Text == "" || tries.Add(1) == 1 {
				w.WriteHeader(http.StatusTooManyRequests)
			}
		case "/secret/moved":
			http.Redirect(w, r, "/secret/new", http.StatusTemporaryRedirect)
		case "/secret/new":
			followed.Add(1)
		default:
			http.Error(w, r.URL.String(), http.StatusNotFound)
		}
	}))
	defer server.Close()
	at := func(path string) hook {
		hooks, err := newHooks([]Webhook{{URL: yamlfile.EnvText{Text: server.URL + "/secret/" + path}, Format: formatSlack}})
		check(t, err)
		return hooks[0]
	}
	check(t, at("busy").send(t.Context(), message{}))
	failures := []error{at("moved").send(t.Context(), message{}), at("gone").send(t.Context(), message{})}
	stopped, stop := context.WithCancel(t.Context())
	stop()
	failures = append(failures, at("busy").send(stopped, message{})) // which is no try
	server.Close()
	_, refused := at("busy").post(t.Context(), "", nil, 0)
	for _, err := range append(failures, refused) {
		if err == nil || strings.Contains(err.Error(), "secret") || strings.Contains(err.Error(), "127.0.0.1") {
			t.Errorf("the error is %v", err)
		}
	}
	same(t, "tries, and redirects followed", []int32{tries.Load(), followed.Load()}, []int32{2, 0})
}

package console

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/mcpcert/mcpcert/certify"
	"github.com/mcpcert/mcpcert/certify/suite"
	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/recorder"
	"github.com/mcpcert/mcpcert/telemetry/sqlite"
	"github.com/mcpcert/mcpcert/telemetry/transcript"
)

// site is a console on a real store.
type site struct {
	t       testing.TB
	store   telemetry.Store
	suite   *suite.Suite
	options Options
	handler http.Handler
}

func newSite(t testing.TB) *site {
	store, err := sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "store.db"))
	if err != nil {
		t.Fatal(err)
	}
	return siteOn(t, store)
}

func siteOn(t testing.TB, store telemetry.Store) *site {
	t.Cleanup(func() { _ = store.Close() })
	s := &site{t: t, store: store}
	s.options = Options{
		Store: func(context.Context) (telemetry.Store, error) { return store, nil },
		Request: func(filter telemetry.Filter) (certify.Request, error) {
			return certify.Request{Filter: filter, Suite: s.suite, Now: time.Now()}, nil
		},
		Record: func(ctx context.Context, note *telemetry.Note) error {
			return store.Add(ctx, &telemetry.Batch{Notes: []telemetry.Note{*note}})
		},
		Zone: time.UTC, Log: slog.New(slog.DiscardHandler),
	}
	s.restart()
	return s
}

// restart makes a console of the options as they are now, which remembers nothing.
func (s *site) restart() { s.handler = New(s.t.Context(), s.options) }

func (s *site) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *site) useSuite(text string) {
	var err error
	s.suite, err = suite.Parse(strings.NewReader(text), "suite.yaml")
	s.must(err)
}

type siteBatch struct{ telemetry.Batch }

func (b *siteBatch) Call(call *telemetry.Call) { b.Calls = append(b.Calls, *call) }
func (b *siteBatch) Note(note *telemetry.Note) { b.Notes = append(b.Notes, *note) }

// importRuns records run objects, one a line, with the calls in their messages.
func (s *site) importRuns(lines ...string) {
	var batch siteBatch
	runs := recorder.NewRuns(&batch, recorder.Options{}, nil)
	for run, err := range transcript.Read(strings.NewReader(strings.Join(lines, "\n")), "runs") {
		s.must(err)
		_, err = runs.Import(run)
		s.must(err)
	}
	s.must(s.store.Add(s.t.Context(), &batch.Batch))
}

// oneCall is a run object with one call, which fails if its result starts with "Error".
func oneCall(labels telemetry.Labels, tool, result string) string {
	quoted := func(text string) []byte {
		encoded, _ := json.Marshal(text)
		return encoded
	}
	return fmt.Sprintf(`{"agent":%s,"release":%s,"run":%s,"task":%s,"cost":0.01,"messages":[{"role":"user","content":%[6]s},`+
		`{"role":"assistant","tool_calls":[{"id":"1","function":{"name":%[5]s,"arguments":%[7]s}}]},`+
		`{"role":"tool","tool_call_id":"1","content":%[6]s,"is_error":%[8]t},{"role":"assistant","content":%[6]s}]}`,
		quoted(labels.Agent), quoted(labels.Release), quoted(labels.Run), quoted(labels.Task), quoted(tool), quoted(result),
		quoted(`{"text":`+string(quoted(result))+`}`), strings.HasPrefix(result, "Error"))
}

// send makes a request, with headers as names and values. A body is a form unless a header says otherwise.
func (s *site) send(method, path, body string, headers ...string) *httptest.ResponseRecorder {
	r := httptest.NewRequestWithContext(s.t.Context(), method, "http://localhost"+path, strings.NewReader(body))
	if body != "" {
		r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	for i := 0; i < len(headers); i += 2 {
		if r.Header.Set(headers[i], headers[i+1]); headers[i] == "Host" {
			r.Host = headers[i+1]
		}
	}
	w := httptest.NewRecorder()
	s.handler.ServeHTTP(w, r)
	return w
}

// get returns a page or its JSON, once nothing in it is pending.
func (s *site) get(path string) string {
	s.t.Helper()
	for {
		w := s.send(http.MethodGet, path, "")
		body, _ := io.ReadAll(w.Body)
		switch {
		case w.Code == http.StatusAccepted || strings.Contains(string(body), `<meta http-equiv="refresh"`):
			time.Sleep(10 * time.Millisecond)
		case w.Code != http.StatusOK:
			s.t.Fatalf("%s: status %d\n%s", path, w.Code, body)
		default:
			return string(body)
		}
	}
}

func (s *site) getJSON(path string, into any) {
	s.t.Helper()
	s.must(json.Unmarshal([]byte(s.get(path)), into))
}

// wantPage checks that a page holds each text.
func (s *site) wantPage(path string, texts ...string) {
	s.t.Helper()
	page := s.get(path)
	for _, text := range texts {
		if !strings.Contains(page, text) {
			s.t.Errorf("%s lacks %q:\n%s", path, text, page)
		}
	}
}

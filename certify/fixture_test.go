package certify_test

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/mcpcert/mcpcert/certify"
	"github.com/mcpcert/mcpcert/certify/suite"
	"github.com/mcpcert/mcpcert/internal/yamlfile"
	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/sqlite"
)

var morning = time.Date(2026, 1, 31, 9, 0, 0, 0, time.UTC)

// shop records one release of an agent whose task tN is to refund order N.
type shop struct {
	t     *testing.T
	store telemetry.Store
	batch telemetry.Batch
	spans uint64
}

func newShop(t *testing.T) *shop {
	t.Helper()
	t.Parallel()
	store, err := sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "store.db"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { store.Close() })
	return &shop{t: t, store: store}
}

func (s *shop) span(run, task string) telemetry.Span {
	s.spans++
	span := telemetry.Span{
		TraceID: trace.TraceID{1}, Start: morning.Add(time.Duration(s.spans) * time.Millisecond),
		Labels: telemetry.Labels{Agent: "shop", Release: "v1", Run: run, Task: task},
		Server: "orders", Source: telemetry.Live,
	}
	binary.BigEndian.PutUint64(span.SpanID[:], s.spans)
	return span
}

// call records a clean call, and returns it to be spoilt before the next one.
func (s *shop) call(run, task, tool string, order int) *telemetry.Call {
	call := telemetry.Call{
		Span: s.span(run, task), Method: telemetry.MethodToolCall, Tool: tool, Outcome: telemetry.OK,
		Arguments: telemetry.Payload{JSON: fmt.Sprintf(`{"order":%d}`, order)},
		KnownTool: telemetry.Yes, ValidArguments: telemetry.Yes, ReadOnly: telemetry.FactOf(tool != "refund"),
	}
	call.Duration, call.Timed = 20*time.Millisecond, true
	s.batch.Calls = append(s.batch.Calls, call)
	return &s.batch.Calls[len(s.batch.Calls)-1]
}

// refunds records a clean run of each of so many tasks, and shows each call to change.
func (s *shop) refunds(tasks int, change func(task int, call *telemetry.Call)) {
	trial := s.spans
	for i := range tasks {
		call := s.call(fmt.Sprintf("r%d-%d", trial, i), fmt.Sprint("t", i), "refund", i)
		if change != nil {
			change(i, call)
		}
	}
}

// traffic records so many runs that have no task, of one call each.
func (s *shop) traffic(runs int, tool string, change func(run int, call *telemetry.Call)) {
	for i := range runs {
		if call := s.call(fmt.Sprint("live", s.spans), "", tool, i); change != nil {
			change(i, call)
		}
	}
}

func fail(call *telemetry.Call, message string) {
	call.Outcome, call.Error, call.Signature = telemetry.ToolError, message, message
}

func (s *shop) note(kind telemetry.NoteKind, span telemetry.Span, body any) {
	data, err := json.Marshal(body)
	if err != nil {
		s.t.Fatal(err)
	}
	s.batch.Notes = append(s.batch.Notes, telemetry.Note{Span: span, Kind: kind, Body: data})
}

func (s *shop) lose(calls int64) {
	s.note(telemetry.NoteWriter, s.span("", ""),
		telemetry.WriterReport{Writer: "w", Seen: calls, Lost: calls, Closed: true})
}

// refundSuite has so many tasks. The YAML in extra is added to each.
func refundSuite(tasks int, extra func(task int) string) string {
	text := "tasks:\n"
	for i := range tasks {
		text += fmt.Sprintf("  - id: t%d\n    expect: [{tool: refund, args: {order: %d}}]\n", i, i)
		if extra != nil {
			text += "    " + extra(i) + "\n"
		}
	}
	return text
}

func (s *shop) request(tasks, settings string) certify.Request {
	s.t.Helper()
	s.batch.Name = fmt.Sprint("batch", s.spans)
	if err := s.store.Add(s.t.Context(), &s.batch); err != nil {
		s.t.Fatal(err)
	}
	s.batch = telemetry.Batch{}

	r := certify.Request{
		Filter: telemetry.Filter{Labels: telemetry.Labels{Agent: "shop", Release: "v1"}}, Now: morning.Add(time.Hour),
	}
	node, err := yamlfile.Parse(strings.NewReader(settings), "mcpcert.yaml")
	if err == nil {
		err = node.Decode(&r.Settings)
	}
	if err == nil && tasks != "" {
		r.Suite, err = suite.Parse(strings.NewReader(tasks), "suite.yaml")
	}
	if err != nil {
		s.t.Fatal(err)
	}
	return r
}

func (s *shop) certify(tasks, settings string) result {
	s.t.Helper()
	return s.make(s.request(tasks, settings))
}

func (s *shop) make(r certify.Request) result {
	s.t.Helper()
	c, err := certify.Make(s.t.Context(), s.store, r)
	if err != nil {
		s.t.Fatal(err)
	}
	return result{s.t, c}
}

type result struct {
	t *testing.T
	*certify.Certificate
}

// is checks the verdict, and that the named checks are all those that keep it from being a pass.
func (r result) is(verdict certify.Verdict, causes ...string) result {
	r.t.Helper()
	if r.Verdict != verdict {
		r.t.Errorf("the verdict is %s, want %s", r.Verdict, verdict)
	}
	want := map[string]bool{}
	for _, name := range causes {
		if want[name] = true; r.Metrics[name].Verdict != verdict {
			r.t.Errorf("%s is %q, want %s", name, r.Metrics[name].Verdict, verdict)
		}
	}
	for name, m := range r.Metrics {
		if !want[name] && (m.Verdict == certify.Fail || m.Verdict == certify.Inconclusive && verdict != certify.Fail) {
			r.t.Errorf("%s is %s: %s", name, m.Verdict, m.Reason)
		}
	}
	return r
}

func (r result) has(metric string, value float64, n int64) result {
	r.t.Helper()
	m := r.Metrics[metric]
	if m.Value == nil || math.Abs(*m.Value-value) > 1e-9 || m.N != n {
		data, _ := json.Marshal(m)
		r.t.Errorf("%s is %s, want %g of %d", metric, data, value, n)
	}
	return r
}

func (r result) says(metric, reason string) result {
	r.t.Helper()
	if got := r.Metrics[metric].Reason; !strings.Contains(got, reason) {
		r.t.Errorf("%s says %q, want %q", metric, got, reason)
	}
	return r
}

func (r result) warns(text string) result {
	r.t.Helper()
	if all := strings.Join(r.Warnings, "\n"); !strings.Contains(all, text) {
		r.t.Errorf("no warning says %q:\n%s", text, all)
	}
	return r
}

func (r result) cautions(text string) result {
	r.t.Helper()
	if all := strings.Join(r.Caveats, "; "); !strings.Contains(all, text) {
		r.t.Errorf("no caveat says %q: %s", text, all)
	}
	return r
}

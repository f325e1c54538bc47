package grafana

import (
	"debug/buildinfo"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/mcpcert/mcpcert/certify"
	"github.com/mcpcert/mcpcert/internal/stacktest"
	"github.com/mcpcert/mcpcert/internal/testenv"
	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/clickhouse"
)

// scene is two proxies after known traffic. One writes to ClickHouse; the other's store is down, and its journal full.
type scene struct {
	*stacktest.Grafana
	healthy, stalled string // their admin addresses
	calls            []call // those in the time range
	certificates     []*certify.Certificate
	began            time.Time

	// The time ranges of the stalled proxy's traffic, and of calls, run from one scrape to another. Prometheus then
	// has nothing to extrapolate.
	outage, scraped, stored stacktest.View
}

const (
	// stalledCalls of 60 KB each fit neither the stalled proxy's journal nor its memory.
	stalledCalls = 400
	configFile   = `servers: {orders: {url: %q}, billing: {url: %[1]q}}
tools: {find: {expected_errors: [not found]}, refund: {read_only: false}}
suite: suite.yaml
`
	suiteFile = "tasks: [{id: look-up, prompt: Refund it., expect: [{tool: refund}]}]\n"
)

func newScene(t *testing.T) *scene {
	s := &scene{began: time.Now(), healthy: stacktest.FreeAddress(t), stalled: stacktest.FreeAddress(t)}
	dir := t.TempDir()
	prometheus := stacktest.StartPrometheus(t, stacktest.Write(t, dir, "prometheus.yaml", fmt.Sprintf(
		"scrape_configs: [{job_name: mcpcert, scrape_interval: 500ms, static_configs: [{targets: [%q, %q]}]}]",
		s.healthy, s.stalled)))
	server := stacktest.ClickHouse(t, func(string) string { return "secret" })
	s.Grafana = stacktest.NewGrafana(t, prometheus, server.As("reader", "secret").Native)
	binary, store := build(t, dir), server.As("writer", "secret").Native

	upstream := httptest.NewServer(http.HandlerFunc(serve))
	t.Cleanup(upstream.Close)
	stacktest.Write(t, dir, "suite.yaml", suiteFile)
	config := stacktest.Write(t, dir, "mcpcert.yaml", fmt.Sprintf(configFile, upstream.URL))
	env := []string{"MCPCERT_STORE=" + store, "MCPCERT_CONFIG=" + config}
	startProxy := func(admin string, flags ...string) string {
		address := stacktest.FreeAddress(t)
		args := append([]string{"proxy", "--listen", address, "--admin", admin}, flags...)
		stacktest.Start(t, stacktest.Command(t, env, binary, args...))
		stacktest.AwaitListener(t, admin)
		return address
	}
	healthy := startProxy(s.healthy)
	stalled := startProxy(s.stalled, "--store", "clickhouse://"+stacktest.FreeAddress(t)+"/down", "--journal-limit", "1MiB")

	// An earlier round is outside the time range, and makes the series exist before it.
	play(t, healthy, script("earlier-"), 0)
	s.playOutage(t, stalled)
	s.scraped.From = prometheus.AwaitScrape(t, s.healthy).Add(-time.Millisecond)
	s.calls = play(t, healthy, script(""), 0)
	s.awaitShipping(t)
	s.scraped.To = prometheus.AwaitScrape(t, s.healthy)

	addOtherRecords(t, store)
	for _, release := range []string{"v1", "v2"} {
		printed := stacktest.Output(t, stacktest.Command(t, env, binary, "certify", "--agent", "support", "--release", release,
			"--since", s.scraped.From.Format(time.RFC3339Nano), "--format", "json"), 1, 3)
		s.certificates = append(s.certificates, &certify.Certificate{})
		stacktest.Check(t, json.Unmarshal([]byte(printed), s.certificates[len(s.certificates)-1]))
	}
	s.stored = stacktest.View{From: s.scraped.From, To: time.Now().Add(time.Second)}
	return s
}

func build(t *testing.T, dir string) string {
	binary, err := testenv.Build(dir, "./cmd/mcpcert")
	stacktest.Check(t, err)
	info, err := buildinfo.ReadFile(binary)
	stacktest.Check(t, err)
	if strings.Contains(info.String(), "grafana-foundation-sdk") {
		t.Error("the dashboards' builders are in the program")
	}
	return binary
}

func (s *scene) playOutage(t *testing.T, proxy string) {
	s.outage.From = s.Prometheus.AwaitScrape(t, s.stalled).Add(-time.Millisecond)
	play(t, proxy, slices.Repeat(script("")[:1], stalledCalls), 60_000)
	stacktest.Await(t, "calls to wait and be lost", func() bool {
		return s.metric(t, s.stalled, "mcpcert_shipping_backlog_calls", time.Now()) > 0 &&
			s.metric(t, s.stalled, "mcpcert_journal_lost_calls_total", time.Now()) > 0 &&
			s.metric(t, s.stalled, "mcpcert_shipping_up", time.Now()) == 0
	})
	s.outage.To = s.Prometheus.AwaitScrape(t, s.stalled)
}

func (s *scene) awaitShipping(t *testing.T) {
	stacktest.Await(t, "both rounds to be stored", func() bool {
		return s.metric(t, s.healthy, "mcpcert_shipping_calls_total", time.Now()) == float64(2*legs(s.calls))
	})
}

// metric is the sum of one proxy's series of a name.
func (s *scene) metric(t *testing.T, instance, name string, at time.Time) (sum float64) {
	rows, err := s.Prometheus.Instant(fmt.Sprintf("%s{instance=%q}", name, instance), "value", at)
	stacktest.Check(t, err)
	for _, row := range rows {
		sum += row["value"].(float64)
	}
	return sum
}

// addOtherRecords stores a mock's failed call, which is no live call, and the reports of a writer that fell silent
// after a loss and of one that ended.
func addOtherRecords(t *testing.T, url string) {
	store, err := clickhouse.Open(t.Context(), clickhouse.Options{URL: url})
	stacktest.Check(t, err)
	defer store.Close()
	span := func(id byte, age time.Duration, run string) telemetry.Span {
		return telemetry.Span{
			TraceID: trace.TraceID{id}, SpanID: trace.SpanID{id}, Start: time.Now().Add(-age), Source: telemetry.Mock,
			Labels: telemetry.Labels{Agent: "support", Release: "v0", Run: run}, Server: "orders",
		}
	}
	report := func(id byte, body string) telemetry.Note {
		return telemetry.Note{Span: span(id, 20*time.Minute, ""), Kind: telemetry.NoteWriter, Body: json.RawMessage(body)}
	}
	stacktest.Check(t, store.Add(t.Context(), &telemetry.Batch{
		Name:  "others",
		Calls: []telemetry.Call{{Span: span(1, 0, "mocked"), Method: "tools/call", Tool: "find", Outcome: telemetry.ToolError}},
		Notes: []telemetry.Note{
			report(2, `{"writer":"gone","seen":9,"lost":3,"cause":"disk full"}`), report(3, `{"writer":"done","closed":true}`),
		},
	}))
}

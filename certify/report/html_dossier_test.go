package report

import (
	"encoding/binary"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/mcpcert/mcpcert/certify"
	"github.com/mcpcert/mcpcert/certify/grade"
	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/sqlite"
)

// storeWithRun holds run r2 of release v7, whose call 30 fails.
func storeWithRun(tb testing.TB, calls int) telemetry.Store {
	tb.Helper()
	store, err := sqlite.Open(tb.Context(), filepath.Join(tb.TempDir(), "store.db"))
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { store.Close() })
	var batch telemetry.Batch
	for i := range calls {
		call := telemetry.Call{
			Span: telemetry.Span{
				TraceID: trace.TraceID{1}, Start: time.Unix(1_769_000_000+int64(i), 0), Source: telemetry.Live,
				Labels: telemetry.Labels{Agent: "shop", Release: "v7", Run: "r2"},
			},
			Method: telemetry.MethodToolCall, Tool: "get", Outcome: telemetry.OK,
			Arguments: telemetry.Payload{JSON: fmt.Sprintf(`{"to":"private%d"}`, i)}, Result: telemetry.Payload{JSON: `"private"`},
		}
		binary.BigEndian.PutUint64(call.SpanID[:], uint64(len(batch.Calls))+1)
		if i+1 == 30 {
			call.Outcome, call.Error, call.Signature = telemetry.ToolError, "no user private", "no user <name>"
		}
		batch.Calls = append(batch.Calls, call)
	}
	if err := store.Add(tb.Context(), &batch); err != nil {
		tb.Fatal(err)
	}
	return store
}

func citingRun() *certify.Certificate {
	c := failedCertificate("shop")
	m := c.Metrics["error_rate"]
	m.Run = "r2"
	c.Metrics["error_rate"] = m
	return c
}

func TestLinksLeadToTheGuiltyCall(t *testing.T) {
	d, err := Gather(t.Context(), storeWithRun(t, 60), citingRun(), grade.Grader{})
	if err != nil {
		t.Fatal(err)
	}
	page := htmlOf(t, d)
	wantInOrder(t, page, "r2, call 30", "get failed: no user <name>", "26 other calls", "27 other calls")
	if strings.Contains(page, "private") {
		t.Error("the page quotes an argument, a result or an unmasked error")
	}
	for _, link := range regexp.MustCompile(`href="#([^"]*)"`).FindAllStringSubmatch(page, -1) {
		if strings.Count(page, ` id="`+link[1]+`"`) != 1 {
			t.Errorf("%s leads to no one place", link[0])
		}
	}
	body, err := HTMLBody(d, Links{Run: func(agent, release, run string, call int) string {
		return fmt.Sprintf("/%s/%s/%s#%d", agent, release, run, call)
	}})
	if err != nil || !strings.Contains(string(body), `href="/shop/v7/r2#30"`) {
		t.Errorf("no link to the call in the console (%v)", err)
	}
}

func TestGatherReadsOnlyEarlierCertificatesOfTheSameScope(t *testing.T) {
	store, c := storeWithRun(t, 1), citingRun()
	keep := func(id, release string, days int, task string) {
		other := citingRun()
		other.ID, other.Release, other.Time, other.Scope.Task = id, release, c.Time.AddDate(0, 0, days), task
		if err := other.Keep(t.Context(), store); err != nil {
			t.Fatal(err)
		}
	}
	keep(c.ID, "v7", 0, "")
	keep("first", "v7", -3, "")
	keep("second", "v7", -2, "")
	keep("narrow", "v7", -1, "refund")
	keep("stale", "v6", -5, "")
	keep("latest", "v6", -4, "")
	for day := range earlierOfRelease + 5 {
		keep(fmt.Sprint("later", day), "v7", day+1, "")
	}
	d, err := Gather(t.Context(), store, c, grade.Grader{})
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, earlier := range slices.Concat(d.nights, d.releases) {
		got = append(got, earlier.ID)
	}
	if want := []string{"first", "second", "latest"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func BenchmarkGatherLongRun(b *testing.B) {
	store, c := storeWithRun(b, 5000), citingRun()
	for b.Loop() {
		if _, err := Gather(b.Context(), store, c, grade.Grader{}); err != nil {
			b.Fatal(err)
		}
	}
}

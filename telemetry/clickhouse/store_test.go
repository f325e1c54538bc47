package clickhouse

import (
	"encoding/binary"
	"flag"
	"fmt"
	"log/slog"
	"net/url"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/mcpcert/mcpcert/internal/testenv"
	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/internal/storetest"
	"github.com/mcpcert/mcpcert/telemetry/sqlite"
)

var everywhere = flag.Bool("everywhere", false, "run the whole suite over HTTP and on two shards too")

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal(t testing.TB, what string, got, want any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func says(t testing.TB, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("the error does not say %q: %v", part, err)
		}
	}
}

func open(t testing.TB, options Options) telemetry.Store {
	t.Helper()
	store, err := Open(t.Context(), options)
	must(t, err)
	t.Cleanup(func() { must(t, store.Close()) })
	return store
}

func shared(t testing.TB) *testenv.ClickHouseServer {
	t.Helper()
	return testenv.ClickHouse(t, testenv.ClickHouseOptions{})
}

func openNew(t testing.TB) telemetry.Store { return open(t, Options{URL: shared(t).Native}) }

func openSQLite(t testing.TB) telemetry.Store {
	t.Helper()
	store, err := sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "store.db"))
	must(t, err)
	t.Cleanup(func() { must(t, store.Close()) })
	return store
}

func hostOf(t testing.TB, address string) string {
	t.Helper()
	u, err := url.Parse(address)
	must(t, err)
	return u.Host
}

func clusterOf(t testing.TB, server *testenv.ClickHouseServer) Cluster {
	cluster := Cluster{Name: testenv.ClickHouseCluster}
	for _, shard := range server.Shards {
		cluster.Nodes = append(cluster.Nodes, hostOf(t, shard.Native))
	}
	return cluster
}

var day = time.Date(2026, 1, 31, 0, 0, 0, 0, time.UTC)

// batchOf has a call for each run.
func batchOf(name string, runs ...string) *telemetry.Batch {
	batch := &telemetry.Batch{Name: name}
	for i, run := range runs {
		labels := telemetry.Labels{Agent: "shop", Release: "v1", Run: run}
		call := telemetry.Call{
			Span:   telemetry.Span{Start: day, Labels: labels, Source: telemetry.Live},
			Method: telemetry.MethodToolCall, Tool: "get", Outcome: telemetry.OK,
		}
		binary.BigEndian.PutUint64(call.SpanID[:], uint64(i+1))
		batch.Calls = append(batch.Calls, call)
	}
	return batch
}

func numbered(prefix string, n int) (runs []string) {
	for i := range n {
		runs = append(runs, fmt.Sprintf("%s%05d", prefix, i))
	}
	return runs
}

func runsIn(t testing.TB, store telemetry.Store) (runs []string) {
	t.Helper()
	for run, err := range store.Runs(t.Context(), telemetry.RunQuery{}) {
		must(t, err)
		runs = append(runs, run.Run)
	}
	return runs
}

func callsIn(t testing.TB, store telemetry.Store) int64 {
	t.Helper()
	tally, err := store.Tally(t.Context(), telemetry.Filter{}, telemetry.TallyPlan{})
	must(t, err)
	return tally.Calls
}

func TestStore(t *testing.T) {
	t.Parallel()
	storetest.Run(t, openNew)
}

func TestOverHTTPTheAnswersAreSQLites(t *testing.T) {
	t.Parallel()
	server, reference := shared(t), openSQLite(t)
	store := open(t, Options{URL: server.HTTP})
	storetest.Agree(t, store, reference)
	equal(t, "a small sample", smallSample(t, store), smallSample(t, reference))
	checkView(t, server, reference)
	if *everywhere {
		storetest.Run(t, func(t testing.TB) telemetry.Store { return open(t, Options{URL: shared(t).HTTP}) })
	}
}

func TestOnTwoShardsTheAnswersAreSQLites(t *testing.T) {
	t.Parallel()
	server, reference := testenv.ClickHouse(t, testenv.ClickHouseOptions{Shards: 2}), openSQLite(t)
	open(t, Options{URL: server.Native, Cluster: clusterOf(t, server)})
	for _, shard := range server.Shards { // as the first format was made
		shard.Query("ALTER TABLE spans DROP COLUMN Sampled")
		shard.Query("ALTER TABLE spans_local DROP PROJECTION heads, DROP COLUMN Sampled")
	}
	var log strings.Builder
	visitor := open(t, Options{URL: server.Native, Log: slog.New(slog.NewTextHandler(&log, nil))})
	equal(t, "shortcuts and warnings, given only a URL", []any{visitor.(*store).sampled, log.String()}, []any{false, ""})
	owner := open(t, Options{URL: server.Native, Cluster: clusterOf(t, server)})
	other := open(t, Options{URL: server.Shards[1].Native})
	equal(t, "shortcuts on the other shard", other.(*store).sampled, true)
	storetest.Agree(t, other, reference)
	equal(t, "a small sample", smallSample(t, other), smallSample(t, reference))
	checkView(t, server, reference)
	equal(t, "shards, and the most that one run is on",
		server.Query("SELECT uniqExactArray(on), max(length(on)) FROM "+
			"(SELECT groupUniqArray(_shard_num) AS on FROM spans GROUP BY Run)"), "2\t1")

	cited := runsIn(t, reference)[:10]
	for _, store := range []telemetry.Store{owner, reference} {
		must(t, store.KeepCertificate(t.Context(), telemetry.KeptCertificate{ID: "c", Time: day, Runs: cited}))
		must(t, store.Expire(t.Context(), day.Add(9500*time.Millisecond)))
	}
	equal(t, "runs after expiry", runsIn(t, owner), runsIn(t, reference))
	equal(t, "shielded runs", server.Query("SELECT uniqExact(Run) FROM spans FINAL WHERE Kept"), "10")
	if *everywhere {
		databases := 0
		storetest.Run(t, func(t testing.TB) telemetry.Store {
			databases++
			return open(t, Options{URL: fmt.Sprint(server.Native, databases), Cluster: clusterOf(t, server)})
		})
	}

	server.Shards[1].Kill()
	_, err := owner.Tally(t.Context(), telemetry.Filter{}, telemetry.TallyPlan{})
	says(t, err, "read clickhouse://")
	says(t, owner.Add(t.Context(), batchOf("half", numbered("h", 20)...)), "write to clickhouse://")
	server.Shards[1].Start()
	must(t, owner.Add(t.Context(), batchOf("half", numbered("h", 20)...)))
	equal(t, "a batch that one shard missed", server.Query("SELECT count() FROM spans WHERE Run LIKE 'h%'"), "20")
}

func TestListsLongerThanAPage(t *testing.T) {
	t.Parallel()
	store, runs := openNew(t), numbered(strings.Repeat("r", spoolMemory/pageRows), pageRows+100)
	must(t, store.Add(t.Context(), batchOf("many", runs...)))
	equal(t, "runs", runsIn(t, store), runs)
	var called []string
	for call, err := range store.Calls(t.Context(), telemetry.CallQuery{}) {
		must(t, err)
		called = append(called, call.Run)
	}
	equal(t, "calls", called, runs)

	cited := []string{}
	for i := 0; i < len(runs); i += 100 {
		cited = append(cited, runs[i])
	}
	must(t, store.KeepCertificate(t.Context(), telemetry.KeptCertificate{ID: "c", Time: day, Runs: cited}))
	must(t, store.Expire(t.Context(), day.Add(time.Hour)))
	equal(t, "cited runs, too many for one mutation", runsIn(t, store), cited)
}

func BenchmarkAdd(b *testing.B)  { storetest.BenchmarkAdd(b, openNew) }
func BenchmarkRead(b *testing.B) { storetest.BenchmarkRead(b, openNew) }

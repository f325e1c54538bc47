package clickhouse

import (
	"bytes"
	"context"
	"encoding/json"
	"log/slog"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	ch "github.com/ClickHouse/clickhouse-go/v2"

	"github.com/mcpcert/mcpcert/internal/testenv"
	"github.com/mcpcert/mcpcert/telemetry"
)

func TestTenProcessesCreateOneStore(t *testing.T) {
	t.Parallel()
	server := shared(t)
	var group sync.WaitGroup
	for _, run := range numbered("r", 10) {
		group.Go(func() {
			store, err := Open(t.Context(), Options{URL: server.Native})
			if err == nil {
				defer store.Close()
				err = store.Add(t.Context(), batchOf(run, run))
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	equal(t, "runs", runsIn(t, open(t, Options{URL: server.Native})), numbered("r", 10))
}

func TestAStoreThatIsNotOursToChange(t *testing.T) {
	t.Parallel()
	server := shared(t)
	refused := func(cluster Cluster, want string) {
		t.Helper()
		_, err := Open(t.Context(), Options{URL: server.Native, Cluster: cluster})
		says(t, err, want)
	}
	server.CreateDatabase()
	server.Query("CREATE TABLE spans (n UInt8) ENGINE = Memory")
	refused(Cluster{}, "its table spans is not mcpcert's")
	equal(t, "tables", server.Query("SHOW TABLES"), "spans")

	server.Query("DROP TABLE spans")
	open(t, Options{URL: server.Native})
	refused(Cluster{Name: "main"}, "made for one server")
	server.Query("CREATE VIEW mcpcert_format_2 AS SELECT 1")
	refused(Cluster{}, "it has format 2")
}

// oldServer does not know the settings that the projection needs.
type oldServer struct{ ch.Conn }

func (s oldServer) Exec(ctx context.Context, statement string, args ...any) error {
	return s.Conn.Exec(ctx, strings.ReplaceAll(statement, "_projection_mode", "_unknown_mode"), args...)
}

func TestAServerThatRefusesTheShortcutsGetsAStoreWithout(t *testing.T) {
	t.Parallel()
	server := shared(t)
	s := open(t, Options{URL: server.Native}).(*store)
	server.Query("DROP DATABASE " + server.Database + " SYNC")
	s.conn = oldServer{s.conn}
	var log bytes.Buffer
	must(t, s.prepare(t.Context(), 0, false, slog.New(slog.NewTextHandler(&log, nil))))
	must(t, s.Add(t.Context(), batchOf("b", "r")))
	equal(t, "shortcuts, warnings and calls", []any{s.sampled, log.String(), callsIn(t, s)}, []any{false, "", int64(1)})
}

func TestACreationThatWasCutShortIsFinished(t *testing.T) {
	t.Parallel()
	server := shared(t)
	must(t, open(t, Options{URL: server.Native}).Add(t.Context(), batchOf("b", "r")))
	tables := server.Query("SHOW TABLES")
	server.Query("DROP TABLE certificates, tool_calls, mcpcert_format_1")
	equal(t, "runs", runsIn(t, open(t, Options{URL: server.Native})), []string{"r"})
	equal(t, "tables", server.Query("SHOW TABLES"), tables)
}

// The fixture is a store as the first format wrote it. It never changes.
func loadFirstFormat(t *testing.T, server *testenv.ClickHouseServer) {
	t.Helper()
	dump, err := os.ReadFile("testdata/format1.sql")
	must(t, err)
	server.CreateDatabase()
	for statement := range strings.SplitSeq(strings.TrimSuffix(string(dump), ";\n"), ";\n") {
		server.Query(strings.ReplaceAll(statement, "fixture.", server.Database+"."))
	}
}

func TestTheFirstFormatIsRead(t *testing.T) {
	t.Parallel()
	server, fresh := shared(t), shared(t)
	loadFirstFormat(t, server)
	store := open(t, Options{URL: server.Native})
	reference := open(t, Options{URL: fresh.Native})
	fillFixture(t, reference)
	equal(t, "contents", contents(t, store), contents(t, reference))
	equal(t, "calls", callsIn(t, store), int64(2))
	fillFixture(t, store)
	equal(t, "calls, sent again", callsIn(t, store), int64(2))

	const columns = `SELECT table, name, type, is_in_sorting_key FROM system.columns
		WHERE database = currentDatabase() ORDER BY table, name`
	equal(t, "columns", server.Query(columns), fresh.Query(columns))
}

func fillFixture(t *testing.T, store telemetry.Store) {
	batch := batchOf("fixture", "live", "imported")
	live, imported := &batch.Calls[0], &batch.Calls[1]
	live.Duration, live.Timed, live.KnownTool, live.Arguments.JSON = time.Second, true, telemetry.Yes, `{"id":1}`
	live.Outcome, live.Error, live.Signature = telemetry.ToolError, "no order 17", "no order N"
	batch.Notes = []telemetry.Note{{Span: imported.Span, Kind: telemetry.NoteRun, Body: json.RawMessage(`{"imported":true}`)}}
	batch.Notes[0].Task = "12"
	imported.Start, imported.ImportedAt, imported.Position = time.Time{}, day, 3
	must(t, store.Add(t.Context(), batch))
	must(t, store.KeepCertificate(t.Context(), telemetry.KeptCertificate{
		ID: "c", Agent: "shop", Release: "v1", Time: day, Verdict: "fail", Runs: []string{"live"}, JSON: json.RawMessage(`{}`),
	}))
}

func contents(t *testing.T, store telemetry.Store) (all []any) {
	for run, err := range store.Runs(t.Context(), telemetry.RunQuery{}) {
		must(t, err)
		all = append(all, run)
	}
	certificates, err := store.Certificates(t.Context(), "", "", 0)
	must(t, err)
	return append(all, certificates)
}

// Replication needs a Keeper, which the tests' ClickHouse cannot use. This shows only that the server can parse it.
func TestReplicatedStatementsParse(t *testing.T) {
	t.Parallel()
	server := shared(t)
	server.CreateDatabase()
	l := layout{database: "db", cluster: Cluster{Name: "main", Replicated: true}}
	statements := append(firstFormat(l, time.Hour, false), l.shortcutSteps()...)
	for _, statement := range append(statements, l.alterSpans()+" MODIFY "+ttl(time.Hour)) {
		if !strings.Contains(statement, " ON CLUSTER 'main' ") {
			t.Errorf("this is for one server alone: %.80s", statement)
		}
		server.Query("SELECT formatQuery($sql$" + statement + "$sql$)")
	}
	const engine = "ReplicatedReplacingMergeTree('/clickhouse/tables/{shard}/db/spans', '{replica}', Version)"
	if !strings.Contains(statements[0], engine) {
		t.Errorf("spans are not in %s", engine)
	}
}

package clickhouse

import (
	"fmt"
	"testing"
	"time"

	"github.com/mcpcert/mcpcert/internal/testenv"
	"github.com/mcpcert/mcpcert/telemetry"
)

func TestABatchCountsOnceThroughAKillAndPastTheWindow(t *testing.T) {
	t.Parallel()
	server := testenv.ClickHouse(t, testenv.ClickHouseOptions{Own: true})
	store, batch := open(t, Options{URL: server.Native}), batchOf("first", numbered("r", 100)...)
	rows := func() string { return server.Query("SELECT count() FROM spans WHERE Run LIKE 'r%'") }
	must(t, store.Add(t.Context(), batch))
	server.Kill()
	says(t, store.Add(t.Context(), batch), "check that ClickHouse is running")
	server.Start()
	equal(t, "rows after the kill", rows(), "100")
	server.Query("SYSTEM STOP MERGES spans")
	must(t, store.Add(t.Context(), batch))
	equal(t, "rows within the window", rows(), "100")

	server.Query("ALTER TABLE spans MODIFY SETTING non_replicated_deduplication_window = 1")
	for i := range 2 {
		must(t, store.Add(t.Context(), batchOf("first", fmt.Sprint("under the same name ", i))))
	}
	must(t, store.Add(t.Context(), batch))
	equal(t, "rows past the window", rows(), "200")
	equal(t, "calls", callsIn(t, store), int64(102))
	equal(t, "the view", server.Query("SELECT count() FROM tool_calls(since = '2026-01-01', until = '2026-02-28')"), "102")
}

func TestTheTTLSparesCertificatesAndTheirRuns(t *testing.T) {
	t.Parallel()
	server := shared(t)
	store := open(t, Options{URL: server.Native})
	storedDaysAgo := func(days int, which string) {
		server.Query(fmt.Sprintf("ALTER TABLE spans UPDATE Received = now() - toIntervalDay(%d) WHERE %s", days, which) +
			" SETTINGS mutations_sync = 2")
		server.Query("OPTIMIZE TABLE spans FINAL")
	}
	must(t, store.Add(t.Context(), batchOf("a", "cited", "old", "recent")))
	must(t, store.KeepCertificate(t.Context(), telemetry.KeptCertificate{ID: "1", Time: day, Runs: []string{"cited"}}))
	must(t, store.Add(t.Context(), batchOf("again, and one more", "cited", "cited")))
	must(t, store.KeepCertificate(t.Context(), telemetry.KeptCertificate{ID: "2", Time: day}))
	storedDaysAgo(29, "Run = 'recent'")
	storedDaysAgo(32, "Run != 'recent'")
	equal(t, "runs", runsIn(t, store), []string{"cited", "recent"})
	equal(t, "calls", callsIn(t, store), int64(3))
	kept, err := store.Certificates(t.Context(), "", "", 0)
	must(t, err)
	equal(t, "certificates", len(kept), 2)
}

func TestTheBestRecordOfACitedSpanIsShielded(t *testing.T) {
	t.Parallel()
	server := shared(t)
	store, standIn := open(t, Options{URL: server.Native}), batchOf("stand-in", "cited")
	server.Query("SYSTEM STOP MERGES spans")
	standIn.Calls[0].Outcome = telemetry.TransportError
	for i, batch := range []*telemetry.Batch{standIn, batchOf("its real end", "cited"), {}} {
		must(t, store.Add(t.Context(), batch))
		must(t, store.KeepCertificate(t.Context(), telemetry.KeptCertificate{ID: fmt.Sprint(i), Runs: []string{"cited"}}))
	}
	equal(t, "the span", server.Query("SELECT Outcome, Kept FROM spans FINAL"), "ok\ttrue")
	equal(t, "inserts: two records and their copies", server.Query("SELECT uniqExact(_part) FROM spans"), "4")
}

func TestRetentionChangesOnlyWhenItIsGiven(t *testing.T) {
	t.Parallel()
	server := shared(t)
	const week = 7 * 24 * time.Hour
	for _, c := range []struct{ given, want time.Duration }{
		{0, defaultRetention}, {week, week}, {0, week}, {-time.Hour, forEver}, {0, forEver}, {week, week},
		{200 * 52 * week, forEver},
	} {
		found, err := open(t, Options{URL: server.Native, Retention: c.given}).(*store).inspect(t.Context())
		must(t, err)
		equal(t, fmt.Sprint("retention after ", c.given), found.retention, c.want)
	}
}

package clickhouse

import (
	"bytes"
	"fmt"
	"log/slog"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mcpcert/mcpcert/internal/testenv"
	"github.com/mcpcert/mcpcert/telemetry"
)

// lowRuns returns ids that are in Sampled.
func lowRuns(n int) []string {
	return slices.DeleteFunc(numbered("low", 100*n), func(run string) bool { return !inSampled(run) })[:n]
}

// twoSendings are batches that have some spans in common, alike or not. Their calls fill every field.
func twoSendings() (first, second *telemetry.Batch) {
	const text = "'\\\x00\xff\n"
	low := lowRuns(5)
	long, plain, cut, split, undated := low[0], low[1], low[2], low[3], low[4]
	runs := append(slices.Repeat([]string{long}, 2*callsARow+1), plain, plain, cut, cut, split, split, undated, "high")
	first = batchOf("first", runs...)
	for i := range first.Calls {
		c := &first.Calls[i]
		c.Start, c.Duration, c.Timed = day.Add(time.Duration(i*7%50)*time.Second), time.Duration(i*i*i*977), true
		c.TraceID[0], c.ParentID[0], c.Server, c.Tool = 1, 2, "server", fmt.Sprint(text, i%3)
		c.RequestID, c.ServerVersion, c.Protocol, c.Session, c.Transport, c.Address = "1", "2", "3", "4", "5", "6"
		c.Arguments = telemetry.Payload{JSON: fmt.Sprintf(`{"n":%d}`, i), Cut: i%2 == 0}
		c.Result = telemetry.Payload{JSON: `"` + strings.Repeat("é", i) + `"`, Cut: i%3 == 0}
		c.KnownTool, c.ValidResult, c.ReadOnly, c.Mismatch = telemetry.Yes, telemetry.No, telemetry.Yes, "7"
		c.Fallbacks, c.Round, c.Leg.Fingerprint = telemetry.RunInferred, i, 300
		if i%4 == 0 {
			c.Outcome, c.ErrorType, c.Error, c.Signature = telemetry.ToolError, "8", fmt.Sprint("error ", i), "error N"
		}
	}
	last := first.Calls[len(runs)-8:]
	last[5].Release, last[6].Start = "v2", time.Time{}
	second = &telemetry.Batch{Name: "second", Calls: slices.Concat(first.Calls[:9], last[1:3])}
	last[2].Outcome, last[2].Timed, last[2].Duration = telemetry.TransportError, false, 0
	return first, second
}

// smallSample has most of its runs from Sampled.
func smallSample(t *testing.T, store telemetry.Store) (all []any) {
	t.Helper()
	for _, query := range []telemetry.RunQuery{{Sample: 0.0625}, {Sample: 0.0625, SkipResults: true, MostCalls: 5}} {
		for run, err := range store.Runs(t.Context(), query) {
			must(t, err)
			all = append(all, run)
		}
	}
	return all
}

// answers are those that the shortcuts serve.
func answers(t *testing.T, store telemetry.Store) []any {
	t.Helper()
	all := smallSample(t, store)
	for _, expected := range [][]telemetry.ExpectedError{nil, {{Tools: "*", Error: regexp.MustCompile("2")}}} {
		tally, err := store.Tally(t.Context(), telemetry.Filter{}, telemetry.TallyPlan{Expected: expected})
		must(t, err)
		all = append(all, tally)
	}
	return all
}

func TestShortcutsAreAddedToTheFirstFormatAndChangeNoAnswer(t *testing.T) {
	t.Parallel()
	server := testenv.ClickHouse(t, testenv.ClickHouseOptions{Users: []testenv.ClickHouseUser{
		{Name: "writer", Password: password, Grants: "INSERT"},
		{Name: "reader", Password: password, Grants: "SELECT", ReadOnly: true},
		{Name: "extender", Password: password, Grants: extending.grants},
	}})
	loadFirstFormat(t, server)
	server.Query("TRUNCATE TABLE spans")
	var log bytes.Buffer
	as := func(user string) *store {
		return open(t, Options{URL: server.As(user, password).Native, Log: slog.New(slog.NewTextHandler(&log, nil))}).(*store)
	}
	writer, early, reference := as("writer"), as("reader"), openSQLite(t)
	first, second := twoSendings()
	must(t, reference.Add(t.Context(), first))
	must(t, reference.Add(t.Context(), second))
	want := answers(t, reference)

	must(t, writer.Add(t.Context(), first))
	as("extender")
	server.Query("SYSTEM STOP MERGES spans")
	must(t, writer.Add(t.Context(), second)) // it opened the store before the change
	late := as("reader")
	equal(t, "who has the shortcuts", []bool{writer.sampled, early.sampled, late.sampled}, []bool{false, false, true})
	equal(t, "warnings", log.String(), "")
	equal(t, "answers from an old part and a new one", answers(t, late), want)

	server.Query("SYSTEM START MERGES spans")
	server.Query("ALTER TABLE spans MATERIALIZE COLUMN Sampled, MATERIALIZE PROJECTION heads SETTINGS mutations_sync = 2")
	equal(t, "answers from new parts", answers(t, late), want)
	h, err := late.newHeads(t.Context())
	must(t, err)
	filter := telemetry.Filter{Labels: telemetry.Labels{Release: "v1"}}
	plan := h.strings(t.Context(), "EXPLAIN "+h.gather(t.Context(), &filter, &telemetry.TallyPlan{}))
	if !strings.Contains(fmt.Sprint(plan), "ReadFromMergeTree (heads)") {
		t.Errorf("a tally does not read the projection (%v): %q", h.err, plan)
	}

	server.Query("DELETE FROM spans WHERE Release = 'v1'")
	equal(t, "calls after a user's DELETE", callsIn(t, late), int64(1))
}

func TestSampledHasEveryColumnOfALeg(t *testing.T) {
	for column := range strings.SplitSeq(wholeLeg, ", ") {
		if !slices.Contains(strings.Fields(sampledFields), column) {
			t.Errorf("Sampled lacks %s; a column of another name must take its place", column)
		}
	}
}

func TestARowOfAnotherLengthIsRefused(t *testing.T) {
	var text string
	var number uint16
	for row, want := range map[string]bool{
		"\x02ab\x01\x01": true, "\x02ab\x01": false, "\x02ab\x01\x01\x01": false, "\x09ab": false, "\xff": false, "": false,
	} {
		equal(t, fmt.Sprintf("%q is read", row), readRowBinary(row, []any{&text, &number}), want)
	}
}

func TestMoreShapesThanAreKnownAtOnce(t *testing.T) {
	t.Parallel()
	const calls = mostShapes + 9000
	store := openNew(t)
	batch := batchOf("errors", slices.Repeat([]string{""}, calls)...)
	for i := range batch.Calls {
		c := &batch.Calls[i]
		c.Run, c.Outcome, c.Error = fmt.Sprint(i/2), telemetry.ToolError, fmt.Sprint("no order ", i)
	}
	must(t, store.Add(t.Context(), batch))
	tally, err := store.Tally(t.Context(), telemetry.Filter{}, telemetry.TallyPlan{
		Expected: []telemetry.ExpectedError{{Tools: "*", Error: regexp.MustCompile("0$")}},
	})
	must(t, err)
	equal(t, "runs, expected errors and failures", []any{tally.Runs, tally.Expected, tally.Failed},
		[]any{int64(calls / 2), int64(calls / 10), telemetry.Share{Hits: calls * 9 / 10, N: calls, Squares: 2 * calls}})
}

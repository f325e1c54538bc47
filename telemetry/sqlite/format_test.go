package sqlite

import (
	"errors"
	"iter"
	"os"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.opentelemetry.io/otel/trace"

	"github.com/mcpcert/mcpcert/telemetry"
)

// fillAsFormat1 adds what testdata/format1.sql was dumped with. Neither may ever change.
func fillAsFormat1(t *testing.T, store telemetry.Store) {
	span := func(id byte, run string) telemetry.Span {
		return telemetry.Span{
			TraceID: trace.TraceID{1}, SpanID: trace.SpanID{id}, ParentID: trace.SpanID{7: 9},
			Start: day.Add(time.Duration(id) * time.Second), Duration: time.Millisecond, Timed: true,
			Labels: telemetry.Labels{Agent: "shop", Release: "v1", Run: run, Task: "t"}, Server: "orders", Source: telemetry.Suite,
		}
	}
	const object = `{"imported":true,"duration_ns":5,"answer":{"text":"done"}}`
	imported := span(3, "old")
	imported.Start, imported.Duration, imported.Timed, imported.Source = time.Time{}, 0, false, telemetry.Import
	must(t, store.Add(t.Context(), &telemetry.Batch{Name: "first", Calls: []telemetry.Call{{
		Span: span(1, "live"), Fallbacks: telemetry.RunInferred, Method: "tools/call", Tool: "export", RequestID: "7",
		ServerVersion: "1.0", Protocol: "2025-11-25", Session: "s", Transport: "tcp", Address: "localhost:80",
		Arguments: telemetry.Payload{JSON: `{"n":1}`}, Result: telemetry.Payload{JSON: `{"ta`, Cut: true},
		KnownTool: telemetry.Yes, ValidArguments: telemetry.No, Mismatch: "n", ReadOnly: telemetry.No, Idempotent: telemetry.Yes,
		Outcome: telemetry.Continued, Leg: telemetry.Leg{Kind: telemetry.LegTask, Awaits: "h", Fingerprint: 513},
	}, {
		Span: span(2, "live"), Method: "tasks/get", ValidResult: telemetry.No, Leg: telemetry.Leg{Follows: "h"},
		Outcome: telemetry.ProtocolError, ErrorType: "-32603", Error: "no order 7", Signature: "no order N", Expected: true,
	}, {
		Span: imported, Method: "tools/call", Tool: "get", Outcome: telemetry.OK,
		ImportedAt: day.Add(4 * time.Second), Position: 1, Round: 2,
	}}, Notes: []telemetry.Note{
		{Span: span(4, "old"), Kind: telemetry.NoteRun, Body: []byte(object)},
		{Span: span(5, "live"), Kind: telemetry.NoteStartup, Body: []byte(`{"answered":true}`)},
	}}))
	must(t, store.KeepCertificate(t.Context(), telemetry.KeptCertificate{
		ID: "c", Agent: "shop", Release: "v1", Time: day, Verdict: "pass", Runs: []string{"old"}, JSON: []byte(`{}`),
	}))
}

func all[T any](t *testing.T, stream iter.Seq2[*T, error]) (values []*T) {
	for value, err := range stream {
		must(t, err)
		values = append(values, value)
	}
	return values
}

func contents(t *testing.T, store telemetry.Store) []any {
	tally, err := store.Tally(t.Context(), telemetry.Filter{}, telemetry.TallyPlan{})
	must(t, err)
	certificates, err := store.Certificates(t.Context(), "", "", 0)
	must(t, err)
	return []any{
		tally, certificates,
		all(t, store.Calls(t.Context(), telemetry.CallQuery{All: true})), all(t, store.Runs(t.Context(), telemetry.RunQuery{})),
	}
}

func schemaOf(t *testing.T, path string) (schema string) {
	const query = `SELECT group_concat(sql, ';' ORDER BY name) FROM sqlite_schema`
	must(t, direct(t, path).QueryRow(query).Scan(&schema))
	return schema
}

func readFormat1(t *testing.T) string {
	dump, err := os.ReadFile("testdata/format1.sql")
	must(t, err)
	return string(dump)
}

func format1(t *testing.T, dump string) string {
	path := newPath(t)
	direct(t, path, dump).Close()
	return path
}

func TestFormat1OpensWhole(t *testing.T) {
	oldPath, freshPath := format1(t, readFormat1(t)), newPath(t)
	old, fresh := openAt(t, oldPath), openAt(t, freshPath)
	fillAsFormat1(t, fresh)
	wantCalls(t, old, 2)
	if diff := cmp.Diff(contents(t, fresh), contents(t, old)); diff != "" {
		t.Errorf("the old file reads otherwise (-fresh +old):\n%s", diff)
	}
	if diff := cmp.Diff(schemaOf(t, freshPath), schemaOf(t, oldPath)); diff != "" {
		t.Errorf("the schema changed without a migration (-fresh +old):\n%s", diff)
	}

	more := batchOf(9, 2)
	more.Calls[0].Labels = telemetry.Labels{Agent: "shop", Release: "v1", Run: "live"}
	more.Calls[1].Run = "old"
	must(t, old.Add(t.Context(), more))
	must(t, fresh.Add(t.Context(), more))
	if diff := cmp.Diff(contents(t, fresh), contents(t, old)); diff != "" {
		t.Errorf("the old file's runs go on otherwise (-fresh +old):\n%s", diff)
	}

	fillAgain := func(store telemetry.Store) {
		batch := &telemetry.Batch{}
		for _, call := range all(t, store.Calls(t.Context(), telemetry.CallQuery{})) {
			call.Duration++ // which makes it the better record
			batch.Calls = append(batch.Calls, *call)
		}
		must(t, store.Add(t.Context(), batch))
	}
	fillAgain(old)
	fillAgain(fresh)
	if diff := cmp.Diff(contents(t, fresh), contents(t, old)); diff != "" {
		t.Errorf("the old file's calls are replaced otherwise (-fresh +old):\n%s", diff)
	}
	var bodies int
	if must(t, direct(t, oldPath).QueryRow("SELECT count(*) FROM bodies").Scan(&bodies)); bodies != 0 {
		t.Errorf("%d bodies outlived their calls", bodies)
	}
}

func TestRowsOfFormat1ArePicked(t *testing.T) {
	store := openAt(t, format1(t, readFormat1(t)))
	for want, match := range map[string]telemetry.CallMatch{
		"get": {Tool: "get"}, "export": {Outcome: telemetry.Continued, SlowerThan: 1, Trace: trace.TraceID{1}},
	} {
		filter := telemetry.Filter{Server: "orders"}
		calls := all(t, store.Calls(t.Context(), telemetry.CallQuery{Filter: filter, CallMatch: match, Last: 5}))
		runs := all(t, store.Runs(t.Context(), telemetry.RunQuery{Filter: filter, CallMatch: match}))
		if len(calls) != 1 || calls[0].Tool != want || len(runs) != 1 {
			t.Errorf("%+v picks %v of %d runs, want one call to %s", match, calls, len(runs), want)
		}
	}
}

func TestAnExportLeavesTheFormatAlone(t *testing.T) {
	path, copied := format1(t, readFormat1(t)), openNew(t)
	before := schemaOf(t, path)
	for _, batch := range all(t, Export(t.Context(), path)) {
		must(t, copied.Add(t.Context(), batch))
	}
	wantCalls(t, copied, 2)
	if schemaOf(t, path) != before {
		t.Error("the file was migrated")
	}
}

func TestManyMigrateAtOnce(t *testing.T) {
	path := format1(t, readFormat1(t))
	var group sync.WaitGroup
	for n := range 5 {
		group.Go(func() {
			store, err := Open(t.Context(), path)
			if err == nil {
				err = errors.Join(store.Add(t.Context(), batchOf(n, 1)), store.Close())
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	wantCalls(t, openAt(t, path), 2+5)
}

func TestAMigrationIsAllOrNothing(t *testing.T) {
	path, released := newPath(t), migrations
	defer func() { migrations = released }()
	fillAsFormat1(t, openAt(t, path))

	migrations = slices.Concat(released, []string{"CREATE TABLE more (x)", "DROP TABLE nothing_so_named"})
	_, err := Open(t.Context(), path)
	wantError(t, err, "nothing_so_named")

	migrations = migrations[:len(migrations)-1]
	wantCalls(t, openAt(t, path), 2)
	wantCalls(t, openAt(t, path), 2)
	direct(t, path, "SELECT x FROM more")
}

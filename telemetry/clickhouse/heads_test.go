package clickhouse

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/internal/fold"
)

// relabelled has runs whose objects give an agent, a release, both or neither, once or twice. One task is common, and
// each of the others has one run.
func relabelled() *telemetry.Batch {
	batch := batchOf("relabelled", numbered("r", 81)...)
	agents, releases := []string{"", "shop", "desk"}, []string{"", "v1", "v2"}
	for i := range batch.Calls {
		call := &batch.Calls[i]
		if call.Task = "common"; i%10 == 0 {
			call.Task = fmt.Sprint("rare", i)
		}
		for n, digits := range []int{i % 9, i / 9} {
			note := telemetry.Note{Span: call.Span, Kind: telemetry.NoteRun, Body: json.RawMessage(`{}`)}
			note.SpanID[0], note.Start = byte(2-n), day.Add(time.Duration(n+1)*time.Second)
			note.Agent, note.Release, note.Task = agents[digits%3], releases[digits/3], ""
			batch.Notes = append(batch.Notes, note)
		}
	}
	return batch
}

func TestRunsThatNeedNoJoinArePickedAsInSQLite(t *testing.T) {
	t.Parallel()
	store, reference := openNew(t), openSQLite(t)
	picked := func(store telemetry.Store, query telemetry.RunQuery) (runs []telemetry.Labels) {
		query.HeadsOnly = true
		for run, err := range store.Runs(t.Context(), query) {
			must(t, err)
			runs = append(runs, run.Labels)
		}
		return runs
	}
	must(t, store.Add(t.Context(), relabelled()))
	must(t, reference.Add(t.Context(), relabelled()))
	for _, query := range []telemetry.RunQuery{
		{Filter: telemetry.Filter{Labels: telemetry.Labels{Agent: "desk", Release: "v2"}}},
		{Filter: telemetry.Filter{Labels: telemetry.Labels{Agent: "desk", Release: "v1"}}},
		{Filter: telemetry.Filter{Labels: telemetry.Labels{Release: "v2"}}},
		{Filter: telemetry.Filter{Labels: telemetry.Labels{Agent: "shop"}}, Sample: 0.2, Gradable: true},
		{Sample: 1e-9},
	} {
		want := picked(reference, query)
		if len(want) == 0 {
			t.Fatalf("no run for %+v", query)
		}
		equal(t, fmt.Sprintf("runs for %+v", query), picked(store, query), want)
	}
}

func TestAnObjectAloneIsNotTakenForARunOfTheSameHash(t *testing.T) {
	t.Parallel()
	const called, alone = "r0303709", "CrKzkdbE"
	equal(t, "the half hash", fold.Hash(alone)/2, fold.Hash(called)/2)
	store, batch := openNew(t), batchOf("b", called)
	object := telemetry.Note{Span: batch.Calls[0].Span, Kind: telemetry.NoteRun, Body: json.RawMessage(`{}`)}
	object.Run, object.Start = alone, day.Add(time.Second)
	batch.Notes = append(batch.Notes, object)
	must(t, store.Add(t.Context(), batch))
	equal(t, "runs", runsIn(t, store), []string{called, alone})
}

// An insert writes into the buffers of the one before it.
func TestABatchHoldsNothingOfTheLast(t *testing.T) {
	t.Parallel()
	const lz4 = "?compress=lz4" // as to a remote server
	server := shared(t)
	for i, address := range []string{server.Native, server.HTTP, server.Native + lz4, server.HTTP + lz4} {
		store := open(t, Options{URL: address})
		for size := 3; size > 0; size-- {
			batch := batchOf("b", numbered(fmt.Sprint("r", i, size), size)...)
			for j := range batch.Calls {
				batch.Calls[j].Tool, batch.Calls[j].Result.JSON = batch.Calls[j].Run, `"`+batch.Calls[j].Run+`"`
			}
			must(t, store.Add(t.Context(), batch))
		}
		equal(t, "runs", len(runsIn(t, store)), 6*(i+1))
	}
	equal(t, "spans, and those that are whole", server.Query(`SELECT count(), countIf(Tool = Run
		AND Result = concat('"', Run, '"') AND SpanAttributes['gen_ai.tool.name'] = Run
		AND ResourceAttributes = map('service.name', 'mcpcert')) FROM spans`), "24\t24")
}

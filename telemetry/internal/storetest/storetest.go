// Package storetest holds every telemetry.Store to the same behaviour.
package storetest

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"iter"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"go.opentelemetry.io/otel/trace"

	"github.com/mcpcert/mcpcert/telemetry"
)

// Opener returns an empty store, and closes it when the test ends.
type Opener func(testing.TB) telemetry.Store

// Run runs the whole suite, each test on a store of its own.
func Run(t *testing.T, open Opener) {
	for name, test := range map[string]func(*fixture){
		"an empty store":                         emptyStore,
		"a call comes back whole":                callComesBackWhole,
		"hostile labels are only values":         hostileLabels,
		"a batch and a span count once":          takenOnce,
		"a batch is taken whole or not at all":   wholeOrNothing,
		"a real end beats a stand-in":            realEndWins,
		"the best record gives a run its source": bestRecordGivesTheSource,
		"calls are picked":                       callsArePicked,
		"runs are picked":                        runsArePicked,
		"a window takes whole runs":              windowTakesWholeRuns,
		"runs are sampled":                       runsAreSampled,
		"releases are listed":                    releasesAreListed,
		"a handshake makes no run":               handshakeMakesNoRun,
		"objects merge":                          objectsMerge,
		"an object alone is a run":               objectAlone,
		"one id in two releases":                 sharedID,
		"an import done twice":                   importTwice,
		"a later import replaces":                laterImportReplaces,
		"recorded calls beat imported ones":      recordedBeatsImported,
		"legs make one call":                     legsAreJoined,
		"calls are tallied":                      callsAreTallied,
		"a plan adds groups and expected errors": planIsApplied,
		"a long run is tallied":                  longRun,
		"errors are capped":                      errorsAreCapped,
		"notes are kept":                         notesAreKept,
		"start-ups are tallied":                  startupsAreTallied,
		"losses and silence are tallied":         writersAreTallied,
		"certificates are kept":                  certificatesAreKept,
		"old runs expire":                        oldRunsExpire,
		"iterators nest and stop":                iteratorsNest,
		"writers and readers at once":            atOnce,
	} {
		t.Run(name, func(t *testing.T) { test(&fixture{TB: t, store: open(t)}) })
	}
	t.Run("arrival changes no answer", func(t *testing.T) { arrivalChangesNothing(t, open) })
}

const ms = time.Millisecond

// at returns a time so many seconds into the tests' day.
func at(seconds int) time.Time {
	return time.Date(2026, 1, 31, 0, 0, seconds, 0, time.UTC)
}

// fixture is a store under test, and makes spans for it.
type fixture struct {
	testing.TB
	store          telemetry.Store
	spans, batches uint64
}

func spanID(n uint64) (id trace.SpanID) {
	binary.BigEndian.PutUint64(id[:], n)
	return id
}

func (f *fixture) span(labels telemetry.Labels, second int) telemetry.Span {
	f.spans++
	return telemetry.Span{SpanID: spanID(f.spans), Start: at(second), Labels: labels, Source: telemetry.Live}
}

func v1(run string) telemetry.Labels { return telemetry.Labels{Agent: "shop", Release: "v1", Run: run} }

// edit changes a call from the ordinary.
type edit func(*telemetry.Call)

// call makes a good call of 100 ms, by release v1 of agent shop to server orders.
func (f *fixture) call(run string, second int, tool string, edits ...edit) telemetry.Call {
	call := telemetry.Call{
		Span: f.span(v1(run), second), Method: telemetry.MethodToolCall, Tool: tool, Outcome: telemetry.OK,
		Arguments: telemetry.Payload{JSON: `{"id":1}`}, Result: telemetry.Payload{JSON: `{"content":[]}`},
		KnownTool: telemetry.Yes, ValidArguments: telemetry.Yes,
	}
	call.Server, call.Duration, call.Timed = "orders", 100*ms, true
	for _, edit := range edits {
		edit(&call)
	}
	return call
}

func release(name string) edit            { return func(c *telemetry.Call) { c.Release = name } }
func task(name string) edit               { return func(c *telemetry.Call) { c.Task = name } }
func server(name string) edit             { return func(c *telemetry.Call) { c.Server = name } }
func source(from telemetry.Source) edit   { return func(c *telemetry.Call) { c.Source = from } }
func took(d time.Duration) edit           { return func(c *telemetry.Call) { c.Duration = d } }
func fallback(b telemetry.Fallbacks) edit { return func(c *telemetry.Call) { c.Fallbacks = b } }
func method(name string) edit             { return func(c *telemetry.Call) { c.Method = name } }
func expected(c *telemetry.Call)          { c.Expected = true }

func ended(outcome telemetry.Outcome, message string) edit {
	return func(c *telemetry.Call) { c.Outcome, c.Error, c.Signature = outcome, message, message }
}

func (f *fixture) note(kind telemetry.NoteKind, labels telemetry.Labels, second int, body any) telemetry.Note {
	text, err := json.Marshal(body)
	f.must(err)
	return telemetry.Note{Span: f.span(labels, second), Kind: kind, Body: text}
}

func (f *fixture) object(labels telemetry.Labels, second int, object telemetry.RunObject) telemetry.Note {
	return f.note(telemetry.NoteRun, labels, second, object)
}

func (f *fixture) addBatch(calls []telemetry.Call, notes []telemetry.Note) {
	f.Helper()
	f.batches++
	f.must(f.store.Add(f.Context(), &telemetry.Batch{Name: fmt.Sprint("batch-", f.batches), Calls: calls, Notes: notes}))
}

func (f *fixture) add(calls ...telemetry.Call)      { f.Helper(); f.addBatch(calls, nil) }
func (f *fixture) addNotes(notes ...telemetry.Note) { f.Helper(); f.addBatch(nil, notes) }

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

// equal takes an empty map or slice to be the same as none.
func (f *fixture) equal(what string, got, want any) {
	f.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		f.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func collect[T any](f *fixture, all iter.Seq2[*T, error]) (values []T) {
	f.Helper()
	for value, err := range all {
		f.must(err)
		values = append(values, *value)
	}
	return values
}

func (f *fixture) calls(query telemetry.CallQuery) []telemetry.Call {
	f.Helper()
	return collect(f, f.store.Calls(f.Context(), query))
}

func (f *fixture) runs(query telemetry.RunQuery) []telemetry.Run {
	f.Helper()
	return collect(f, f.store.Runs(f.Context(), query))
}

func (f *fixture) notes(kind telemetry.NoteKind, filter telemetry.Filter) []telemetry.Note {
	f.Helper()
	return collect(f, f.store.Notes(f.Context(), kind, filter))
}

func (f *fixture) onlyRun() telemetry.Run {
	f.Helper()
	runs := f.runs(telemetry.RunQuery{})
	if len(runs) != 1 {
		f.Fatalf("the store has %d runs, want 1: %+v", len(runs), runs)
	}
	return runs[0]
}

func (f *fixture) tally(filter telemetry.Filter, plan telemetry.TallyPlan) *telemetry.Tally {
	f.Helper()
	tally, err := f.store.Tally(f.Context(), filter, plan)
	f.must(err)
	return tally
}

func (f *fixture) tallyAll() *telemetry.Tally {
	f.Helper()
	return f.tally(telemetry.Filter{}, telemetry.TallyPlan{})
}

func (f *fixture) releases(filter telemetry.Filter) []telemetry.Release {
	f.Helper()
	releases, err := f.store.Releases(f.Context(), filter)
	f.must(err)
	return releases
}

// list writes a word for each value.
func list[T any](values []T, word func(T) string) string {
	words := make([]string, len(values))
	for i, value := range values {
		words[i] = word(value)
	}
	return strings.Join(words, " ")
}

func tools(calls []telemetry.Call) string {
	return list(calls, func(c telemetry.Call) string { return c.Tool })
}

func ids(runs []telemetry.Run) string {
	return list(runs, func(r telemetry.Run) string { return r.Run })
}

func by(labels telemetry.Labels) telemetry.Filter { return telemetry.Filter{Labels: labels} }

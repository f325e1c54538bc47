package storetest

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"testing"
	"time"

	"github.com/mcpcert/mcpcert/telemetry"
)

// arrivalChangesNothing adds the same spans in one batch, and shuffled, in pieces and with repeats.
func arrivalChangesNothing(t *testing.T, open Opener) {
	for seed := range uint64(2) {
		random := rand.New(rand.NewPCG(seed, 0))
		whole, pieces := &fixture{TB: t, store: open(t)}, &fixture{TB: t, store: open(t)}
		var spans []telemetry.Batch
		for i := range 25 {
			spans = append(spans, whole.randomRun(random, fmt.Sprint("r", i))...)
		}
		whole.addBatch(gather(spans))

		for range len(spans) / 4 {
			spans = append(spans, spans[random.IntN(len(spans))])
		}
		random.Shuffle(len(spans), func(i, j int) { spans[i], spans[j] = spans[j], spans[i] })
		for len(spans) > 0 {
			n := min(1+random.IntN(30), len(spans))
			pieces.addBatch(gather(spans[:n]))
			spans = spans[n:]
		}

		if got, want := pieces.answers(), whole.answers(); !reflect.DeepEqual(got, want) {
			whole.equal(fmt.Sprint("answers with seed ", seed), got, want)
		}
		whole.checkTallyAgainstRuns()
	}
}

func gather(batches []telemetry.Batch) (calls []telemetry.Call, notes []telemetry.Note) {
	for _, batch := range batches {
		calls, notes = append(calls, batch.Calls...), append(notes, batch.Notes...)
	}
	return calls, notes
}

func oneOf[T any](random *rand.Rand, values ...T) T { return values[random.IntN(len(values))] }

// randomRun returns the spans of a run id, each in a batch of its own. It draws from few values, so that times tie
// and labels clash.
func (f *fixture) randomRun(random *rand.Rand, run string) (spans []telemetry.Batch) {
	var calls []telemetry.Call
	var notes []telemetry.Note
	for range oneOf(random, 0, 1, 3, 8) {
		call := f.randomCall(random, run)
		if calls = append(calls, call); random.IntN(8) == 0 {
			call.Outcome, call.Leg.Kind, call.Duration = telemetry.TransportError, "", time.Second
			calls = append(calls, call)
		}
	}
	for i := range oneOf(random, 0, 0, 1, 3) {
		imported, object := f.imported(run, 20+i, oneOf(random, "", "a", "a b", "b a c"))
		calls, notes = append(calls, imported...), append(notes, object...)
	}
	for range random.IntN(3) {
		labels := telemetry.Labels{Run: run, Release: oneOf(random, "", "", "v2", "v3"), Task: oneOf(random, "", "t3")}
		note := f.object(labels, 20+random.IntN(4), telemetry.RunObject{
			Cost: new(random.Float64()), Time: oneOf(random, nil, nil, new(at(random.IntN(9)))),
		})
		again := note
		again.Start = at(20 + random.IntN(4))
		notes = append(notes, note, again)
	}
	for i := range calls {
		spans = append(spans, telemetry.Batch{Calls: calls[i : i+1]})
	}
	for i := range notes {
		spans = append(spans, telemetry.Batch{Notes: notes[i : i+1]})
	}
	return spans
}

func (f *fixture) randomCall(random *rand.Rand, run string) telemetry.Call {
	return f.call(run, random.IntN(9), oneOf(random, "a", "b"),
		release(oneOf(random, "v1", "v1", "v2")), task(oneOf(random, "", "t1", "t2")),
		server(oneOf(random, "orders", "files")), source(oneOf(random, telemetry.Live, telemetry.Suite)),
		took(oneOf(random, ms, 100*ms, 3*time.Second)), fallback(telemetry.Fallbacks(oneOf(random, 0, 0, 2, 4))),
		oneOf(random, task(""), follows(""), follows(""), follows("h"), method("initialize")),
		oneOf(random, ended(telemetry.OK, ""), ended(telemetry.OK, ""), ended(telemetry.ToolError, "no"),
			ended(telemetry.Unknown, ""), goesOn(telemetry.LegTask, "h"), goesOn(telemetry.LegChallenge, "")),
	)
}

func (f *fixture) answers() map[string]any {
	part := telemetry.Filter{Labels: telemetry.Labels{Release: "v2"}, Server: "orders", Since: at(3), Until: at(22)}
	failed := telemetry.CallMatch{Failed: true}
	return map[string]any{
		"releases":        f.releases(telemetry.Filter{}),
		"calls":           f.calls(telemetry.CallQuery{All: true}),
		"runs":            f.runs(telemetry.RunQuery{}),
		"objects":         f.notes(telemetry.NoteRun, telemetry.Filter{}),
		"tally":           f.tallyAll(),
		"some calls":      f.calls(telemetry.CallQuery{Filter: part, Last: 10}),
		"some runs":       ids(f.runs(telemetry.RunQuery{CallMatch: failed, Last: 5})),
		"a sample":        ids(f.runs(telemetry.RunQuery{Sample: 0.3, Gradable: true})),
		"tally of a part": f.tally(part, telemetry.TallyPlan{}),
	}
}

// checkTallyAgainstRuns counts again, the plain way, from the runs that the store streams.
func (f *fixture) checkTallyAgainstRuns() {
	var failed telemetry.Share
	var calls, unrecovered int64
	runs := f.runs(telemetry.RunQuery{})
	for _, run := range runs {
		var finished int64
		open := map[[2]string]int64{}
		for _, call := range run.Calls {
			calls++
			tool := [2]string{call.Server, call.Tool}
			if call.Outcome != telemetry.Unknown {
				finished++
			}
			if call.Outcome.Failed() {
				failed.Hits++
				open[tool]++
			} else if call.Outcome == telemetry.OK {
				delete(open, tool)
			}
		}
		failed.N, failed.Squares = failed.N+finished, failed.Squares+finished*finished
		for _, n := range open {
			unrecovered += n
		}
	}
	if unrecovered == 0 || unrecovered == failed.Hits {
		f.Fatal("the runs lack a failure of each kind, so the test shows nothing")
	}
	tally := f.tallyAll()
	f.equal("tally against runs", []any{tally.Runs, tally.Calls, tally.Failed, tally.Unrecovered},
		[]any{int64(len(runs)), calls, failed, unrecovered})
}

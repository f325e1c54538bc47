package storetest

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"testing"
	"time"

	"github.com/mcpcert/mcpcert/telemetry"
)

// awkward is part of names, where a store that pastes values into SQL would stumble.
const awkward = "'\\?$1{x:String}\n\t\"\\N"

// Agree fills two empty stores with the same random spans, and holds one to the other's answers: first with calls
// alone, and then with legs, objects, imports and reused ids besides. It leaves the spans in both.
func Agree(t *testing.T, store, reference telemetry.Store) {
	got, want := &fixture{TB: t, store: store}, &fixture{TB: t, store: reference}
	random := rand.New(rand.NewPCG(7, 0))
	add := func(calls []telemetry.Call, notes []telemetry.Note) {
		got.addBatch(calls, notes)
		want.addBatch(calls, notes)
	}
	for i := range 3 {
		var calls []telemetry.Call
		for j := range 40 {
			calls = append(calls, want.ordinaryRun(random, fmt.Sprint("o", awkward, i, j))...)
		}
		add(calls, nil)
	}
	got.equal("tallies of calls alone", got.plannedTallies(), want.plannedTallies())

	var spans []telemetry.Batch
	for i := range 120 {
		spans = append(spans, want.randomRun(random, fmt.Sprint("r", awkward, i))...)
	}
	random.Shuffle(len(spans), func(i, j int) { spans[i], spans[j] = spans[j], spans[i] })
	add(gather(spans[:len(spans)/2]))
	add(gather(spans[len(spans)/3:]))
	got.equal("answers", got.answers(), want.answers())
	got.equal("tallies", got.plannedTallies()[1], want.plannedTallies()[1])
}

// ordinaryRun has no legs, and so may be counted by a store's own SQL.
func (f *fixture) ordinaryRun(random *rand.Rand, run string) (calls []telemetry.Call) {
	from, name := oneOf(random, telemetry.Live, telemetry.Suite), oneOf(random, "", "t1", awkward)
	fact := func() telemetry.Fact {
		return oneOf(random, telemetry.Yes, telemetry.Yes, telemetry.No, telemetry.NotKnown)
	}
	for range 1 + random.IntN(12) {
		call := f.call(run, random.IntN(9), oneOf(random, "a", "b", awkward), source(from), task(name),
			server(oneOf(random, "orders", "files")), fallback(telemetry.Fallbacks(oneOf(random, 0, 0, 0, 1, 2, 4))),
			took(oneOf(random, 0, 999, 1000, 1001, time.Second, time.Second+1, time.Duration(random.Int64N(1e10)))),
			oneOf(random, task(name), task(name), task(name), expected, func(c *telemetry.Call) { c.Timed, c.Duration = false, 0 }),
			ended(oneOf(random, telemetry.OK, telemetry.OK, telemetry.OK, telemetry.ToolError, telemetry.ProtocolError,
				telemetry.Cancelled, telemetry.Unknown), oneOf(random, "no", "none")))
		call.Error = oneOf(random, "Not found", "not\nfound", "full")
		call.KnownTool, call.ValidArguments, call.ValidResult, call.ReadOnly = fact(), fact(), fact(), fact()
		calls = append(calls, call)
	}
	return calls
}

func (f *fixture) plannedTallies() []*telemetry.Tally {
	type patterns = []telemetry.ToolPattern
	plan := telemetry.TallyPlan{
		Expected: []telemetry.ExpectedError{{Tools: "orders/*", Error: regexp.MustCompile(`(?i)not.found`)}},
		Groups:   []telemetry.ToolGroup{{Only: patterns{awkward, "files/a"}}, {Except: patterns{"*b"}}},
	}
	part := telemetry.Filter{Labels: telemetry.Labels{Release: "v1", Task: awkward}, Server: "files", Since: at(1)}
	return []*telemetry.Tally{f.tally(part, telemetry.TallyPlan{}), f.tally(telemetry.Filter{}, plan)}
}

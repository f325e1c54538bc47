package sqlite

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/internal/fold"
)

// crowd makes calls of three runs, in order of time, that fill bundles to each of their limits. Many times tie.
func crowd(random *rand.Rand, n int) []telemetry.Call {
	calls, now := make([]telemetry.Call, n), day
	for i := range calls {
		call := &calls[i]
		now = now.Add(time.Duration(random.IntN(3)/2) * 100 * time.Millisecond)
		call.Method, call.Outcome, call.Result.JSON = telemetry.MethodToolCall, telemetry.OK, fmt.Sprint(i)
		switch rare := random.IntN(600); {
		case rare == 0:
			now = now.Add(bundleReach - 5*time.Second)
		case rare == 1:
			call.Result.JSON = strings.Repeat("7", bundleBytes)
		case rare == 2:
			call.Method = "ping"
		case rare < 30:
			call.Outcome = telemetry.ToolError
		}
		binary.BigEndian.PutUint64(call.SpanID[:], random.Uint64())
		call.Labels = telemetry.Labels{Release: "v1", Run: fmt.Sprint("r", random.IntN(3))}
		call.Start, call.Duration, call.Timed = now, time.Duration(random.IntN(1000)), true
		call.TraceID, call.Arguments.JSON = trace.TraceID{byte(1 + random.IntN(50))}, fmt.Sprint(-i)
		call.Server, call.Tool = []string{"a", "ab", "\"a\""}[random.IntN(3)], fmt.Sprint("t", random.IntN(40))
	}
	slices.SortFunc(calls, func(a, b telemetry.Call) int {
		return cmp.Or(a.Start.Compare(b.Start), cmp.Compare(a.Run, b.Run), slices.Compare(a.SpanID[:], b.SpanID[:]))
	})
	return calls
}

// deliver adds the calls about in order, with latecomers, repeats, stand-ins, and a release that objects put right.
func deliver(t *testing.T, random *rand.Rand, store telemetry.Store, calls []telemetry.Call) {
	const batches = 6
	var sent [batches]telemetry.Batch
	send := func(n int, call telemetry.Call) {
		call.Release = []string{"v1", "v1", "v0"}[random.IntN(3)]
		sent[n].Calls = append(sent[n].Calls, call)
	}
	for i, call := range calls {
		n := i * batches / len(calls)
		switch random.IntN(40) {
		case 0:
			n = random.IntN(batches)
		case 1:
			send(random.IntN(batches), call)
		case 2:
			standIn := call
			standIn.Outcome, standIn.Result.JSON = telemetry.TransportError, ""
			send(random.IntN(batches), standIn)
		}
		send(n, call)
	}
	for i := range 3 {
		object := telemetry.Note{Kind: telemetry.NoteRun, Body: []byte("{}")}
		object.Run, object.Release, object.Start = fmt.Sprint("r", i), "v1", day
		sent[2*i].Notes = append(sent[2*i].Notes, object)
	}
	for i := range sent {
		must(t, store.Add(t.Context(), &sent[i]))
	}
}

func pickPlainly(calls []telemetry.Call, q *telemetry.CallQuery) (picked []*telemetry.Call) {
	for i := range calls {
		c := &calls[i]
		if (q.All || c.IsToolCall()) && fold.Matches(&q.CallMatch, c) && cmp.Or(q.Run, c.Run) == c.Run &&
			cmp.Or(q.Server, c.Server) == c.Server && !c.Start.Before(q.Since) && (q.Until.IsZero() || c.Start.Before(q.Until)) {
			picked = append(picked, c)
		}
	}
	return picked[max(len(picked)-cmp.Or(q.Last, len(picked)), 0):]
}

func sometimes[T any](random *rand.Rand, value T) (picked T) {
	if random.IntN(4) == 0 {
		return value
	}
	return picked
}

func TestBundlesChangeNoAnswer(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	store, calls := openNew(t), crowd(random, 2000)
	deliver(t, random, store, calls)
	check := func(q telemetry.CallQuery) {
		got, want := all(t, store.Calls(t.Context(), q)), pickPlainly(calls, &q)
		if len(got)+len(want) > 0 && !reflect.DeepEqual(got, want) {
			t.Errorf("%+v gives %d calls, which are not the %d wanted", q, len(got), len(want))
		}
	}
	check(telemetry.CallQuery{All: true})
	for range 60 {
		var q telemetry.CallQuery
		like := &calls[random.IntN(len(calls))]
		q.Run, q.Server, q.Tool = sometimes(random, like.Run), sometimes(random, like.Server), sometimes(random, like.Tool)
		q.Trace, q.Outcome = sometimes(random, like.TraceID), sometimes(random, like.Outcome)
		q.Failed, q.SlowerThan = sometimes(random, fold.Failed(like)), sometimes(random, like.Duration-1)
		q.Since, q.Until = sometimes(random, like.Start), sometimes(random, like.Start.Add(time.Second))
		q.Last = random.IntN(2) * (1 + random.IntN(30))
		check(q)
	}
	defer func(released int) { heldBytes = released }(heldBytes)
	heldBytes = 0
	check(telemetry.CallQuery{Last: 200})

	for _, run := range all(t, store.Runs(t.Context(), telemetry.RunQuery{})) {
		want := pickPlainly(calls, &telemetry.CallQuery{Filter: telemetry.Filter{Labels: run.Labels}})
		if !slices.EqualFunc(run.Calls, want, func(a telemetry.Call, b *telemetry.Call) bool { return a == *b }) {
			t.Errorf("run %s has %d calls, which are not the %d wanted", run.Run, len(run.Calls), len(want))
		}
	}
	wantCalls(t, store, int64(len(pickPlainly(calls, &telemetry.CallQuery{}))))
}

// oneRun makes a batch of one run's calls, so far apart.
func oneRun(calls int, apart time.Duration) *telemetry.Batch {
	batch := batchOf(0, calls)
	for i := range batch.Calls {
		batch.Calls[i].Run, batch.Calls[i].Start = "r", day.Add(time.Duration(i)*apart)
	}
	return batch
}

func TestARunOfManyBundlesIsTalliedWhole(t *testing.T) {
	const calls = 2*2*pageOfFacts + 1
	store := openNew(t)
	must(t, store.Add(t.Context(), oneRun(calls, bundleReach)))
	wantCalls(t, store, calls)
}

func TestResultsAreReadUpToALimit(t *testing.T) {
	store, batch := openNew(t), oneRun(3*bundleCalls, time.Millisecond)
	must(t, store.Add(t.Context(), batch))
	const named = 2*bundleCalls + 5
	query := telemetry.RunQuery{ResultBytes: 2500, ResultsOf: []trace.SpanID{batch.Calls[named].SpanID}}
	for i, call := range all(t, store.Runs(t.Context(), query))[0].Calls {
		want := telemetry.Payload{Cut: true}
		if i < 3 || i == named {
			want = batch.Calls[i].Result
		}
		if call.Result != want {
			t.Errorf("call %d has a result of %d bytes, want %d", i, len(call.Result.JSON), len(want.JSON))
		}
	}
}

func TestExpiryTakesOldStraysOutOfABundle(t *testing.T) {
	store, batch := openNew(t), oneRun(5, time.Second)
	for i := range batch.Calls {
		batch.Calls[i].Method = "ping"
	}
	must(t, store.Add(t.Context(), batch))
	must(t, store.Expire(t.Context(), batch.Calls[3].Start))
	got := all(t, store.Calls(t.Context(), telemetry.CallQuery{All: true}))
	if !reflect.DeepEqual(got, []*telemetry.Call{&batch.Calls[3], &batch.Calls[4]}) {
		t.Errorf("%d requests are left, which are not the last two", len(got))
	}
}

func TestADamagedBlockIsAnError(t *testing.T) {
	for _, damage := range []string{
		"DELETE FROM blocks", "UPDATE blocks SET results = substr(results, 1, 5)", "UPDATE blocks SET requests = x'00'",
		"UPDATE blocks SET requests = x'ffffffff0f'", "UPDATE calls SET trace = x'00'",
	} {
		path := newPath(t)
		store := openAt(t, path)
		must(t, store.Add(t.Context(), batchOf(1, 1)))
		direct(t, path, damage)
		var err error
		for _, last := range store.Calls(t.Context(), telemetry.CallQuery{}) {
			err = last
		}
		wantError(t, err, path, "damaged")
	}
}

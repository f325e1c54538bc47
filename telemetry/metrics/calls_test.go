package metrics

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/internal/fold"
)

var own = telemetry.Labels{Agent: "shop", Release: "v1"}

func toolCall(agent, tool string, known telemetry.Fact, outcome telemetry.Outcome) *telemetry.Call {
	return &telemetry.Call{
		Span: telemetry.Span{
			Labels: telemetry.Labels{Agent: agent, Release: "v1", Run: "r"}, Server: "orders",
			Start: time.Now(), Duration: 20 * time.Millisecond, Timed: true,
		},
		Method: telemetry.MethodToolCall, Tool: tool, KnownTool: known, Outcome: outcome,
	}
}

func (c *calls) of(agent, tool string) series {
	all, _ := c.snapshot()
	if i := slices.IndexFunc(all, func(s series) bool { return s.labels.agent == agent && s.labels.tool == tool }); i >= 0 {
		return all[i]
	}
	return series{}
}

func (c *calls) finished() (n uint64) {
	all, _ := c.snapshot()
	for _, s := range all {
		n += s.finished
	}
	return n
}

func TestRealToolsKeepTheirSeriesThroughAFlood(t *testing.T) {
	const invented = 10_000
	yes, no, unknown, failed := telemetry.Yes, telemetry.No, telemetry.NotKnown, telemetry.ToolError
	floods := map[string]struct {
		real telemetry.Fact
		call func(name string) *telemetry.Call
	}{
		"unlisted tools":   {yes, func(n string) *telemetry.Call { return toolCall("shop", n, no, failed) }},
		"no list":          {unknown, func(n string) *telemetry.Call { return toolCall("shop", n, unknown, failed) }},
		"agents":           {yes, func(n string) *telemetry.Call { return toolCall(n, "early", yes, telemetry.OK) }},
		"agents, no list":  {unknown, func(n string) *telemetry.Call { return toolCall(n, "early", unknown, telemetry.OK) }},
		"agents and tools": {yes, func(n string) *telemetry.Call { return toolCall(n, n, no, failed) }},
	}
	for name, flood := range floods {
		for _, flags := range []telemetry.Labels{own, {}} {
			c := newCalls(DefaultMaxLabelSets, flags)
			c.add(toolCall("shop", "early", flood.real, telemetry.OK))
			c.add(flood.call(strings.Repeat("x", 1<<20)))
			c.add(flood.call("\xff"))
			for i := range invented - 2 {
				c.add(flood.call("made-up-" + strconv.Itoa(i)))
			}
			c.add(toolCall("shop", "early", flood.real, telemetry.OK))
			for range 20 {
				c.add(toolCall("shop", "late", flood.real, telemetry.OK))
			}
			// Where the agent is only a claim, a new tool is counted under (other) until it has become regular.
			late, inOther := c.of("shop", "late").finished, c.of(other, "late").finished
			if early := c.of("shop", "early").finished; early != 2 || late+inOther != 20 || late < 11 || flags == own && late != 20 {
				t.Errorf("%s, with flags %v: early %d, late %d and %d", name, flags, early, late, inOther)
			}
			wantBounded(t, c, invented+22)
		}
	}
}

func wantBounded(t *testing.T, c *calls, calls uint64) {
	t.Helper()
	all, _ := c.snapshot()
	if len(all) > c.sets.limit || c.finished() != calls {
		t.Errorf("%d calls in %d label sets, want %d in %d at most", c.finished(), len(all), calls, c.sets.limit)
	}
	for _, s := range all {
		if !s.labels.wellFormed() || s.unlisted > 0 && s.labels.tool != unlisted && s.labels.tool != other {
			t.Fatalf("%.100q has a series", s.labels)
		}
	}
}

func TestWithNoListARegularToolWinsASeriesFromAServerThatTakesAnyName(t *testing.T) {
	c := newCalls(DefaultMaxLabelSets, own)
	for i := range 10_000 {
		c.add(toolCall("shop", strconv.Itoa(i), telemetry.NotKnown, telemetry.OK))
	}
	for range 20 {
		c.add(toolCall("shop", "late", telemetry.NotKnown, telemetry.OK))
	}
	if got := c.of("shop", "late").finished; got != 11 {
		t.Errorf("%d calls", got)
	}
}

func TestTheLimitHoldsWhateverIsSent(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func() string { return []string{"shop", other, unlisted, strconv.Itoa(random.IntN(30))}[random.IntN(4)] }
	for _, limit := range []int{1, 2, 3, 10, 100} {
		c := newCalls(limit, own)
		for range 20_000 {
			call := toolCall(pick(), pick(), telemetry.Fact(random.IntN(3)), telemetry.Outcomes()[random.IntN(3)])
			call.Release = []string{"v1", other}[random.IntN(2)]
			c.add(call)
			c.expect(labelSet{pick(), "v1", "orders", pick()})
		}
		wantBounded(t, c, 20_000)
	}
}

func TestIdleLabelSetsGiveWayOnlyWhenRoomIsShort(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCalls(4, own)
		call := func(agent string) { c.add(toolCall(agent, "get", telemetry.Yes, telemetry.OK)) }
		call("old")
		call("busy")
		if time.Sleep(2 * idleAfter); c.of("old", "get").finished != 1 {
			t.Error("a series went with no need")
		}
		call("busy")
		call("new")
		if c.of("old", "get").finished != 0 || c.of("busy", "get").finished != 2 {
			t.Error("the wrong series went")
		}
	})
}

// randomLegs is a run of calls whose legs follow one another, or break off.
func randomLegs(random *rand.Rand) (legs []telemetry.Call) {
	kinds := []telemetry.LegKind{telemetry.LegTask, telemetry.LegInput, telemetry.LegChallenge, telemetry.LegRetry}
	for n := range 30 {
		tool, follows, poll := strconv.Itoa(random.IntN(3)), "", false
		for step := 0; step == 0 || random.IntN(4) > 0; step++ {
			leg := toolCall("shop", tool, telemetry.Yes, telemetry.Outcomes()[random.IntN(7)])
			leg.Leg.Follows, leg.Leg.Fingerprint = follows, uint16(n%2)
			leg.Expected = leg.Outcome == telemetry.ToolError && random.IntN(2) == 0
			if leg.ValidArguments = telemetry.Fact(random.IntN(3)); poll {
				leg.Method = "tasks/get"
			} else if random.IntN(2) == 0 {
				leg.Outcome, leg.Expected = telemetry.Continued, false
			}
			if leg.Outcome != telemetry.Continued {
				legs = append(legs, *leg)
				break
			}
			if leg.Leg.Kind = kinds[random.IntN(4)]; poll || leg.Leg.Kind == telemetry.LegTask || leg.Leg.Kind == telemetry.LegInput {
				follows, poll = fmt.Sprint(n, "/", step), poll || leg.Leg.Kind == telemetry.LegTask
				leg.Leg.Awaits = follows
			}
			legs = append(legs, *leg)
		}
	}
	return legs
}

func tallyOf(legs []telemetry.Call) *telemetry.Tally {
	tallier := fold.NewTallier(telemetry.TallyPlan{}, "")
	tallier.BeginRun(&fold.Head{})
	for i := range legs {
		tallier.Add(&legs[i])
	}
	tallier.EndRun()
	return tallier.Tally()
}

func TestCountsAreThoseOfAStoresTally(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for seed := range uint64(100) {
			c, legs := newCalls(DefaultMaxLabelSets, own), randomLegs(rand.New(rand.NewPCG(seed, 0)))
			for i := range legs {
				c.add(&legs[i])
			}
			time.Sleep(taskPatience + time.Minute)
			for _, want := range tallyOf(legs).Tools {
				s := c.of("shop", want.Tool)
				failed := s.failed[0] + s.failed[1] + s.failed[2] + s.failed[3]
				got := fmt.Sprint(s.finished+s.unknown, failed, s.expected, s.unknown, s.invalid)
				if want := fmt.Sprint(want.Calls, want.Failed, want.Expected, want.Unknown, want.Invalid); got != want {
					t.Fatalf("seed %d: got %s, want %s", seed, got, want)
				}
			}
			if c.legs.open != 0 || c.legs.waiting.Len() != 0 {
				t.Fatalf("seed %d: %d calls are still held", seed, c.legs.open)
			}
		}
	})
}

func TestCallsThatNeverGoOnAreHeldWithinALimit(t *testing.T) {
	c := newCalls(DefaultMaxLabelSets, own)
	for i := range maxOpen + 500 {
		leg := toolCall("shop", "get", telemetry.Yes, telemetry.Continued)
		leg.Run, leg.Leg.Kind = strconv.Itoa(i), telemetry.LegChallenge
		c.add(leg)
	}
	if got := c.of("shop", "get").failed; c.legs.open != maxOpen || got != [...]uint64{0, 0, 500, 0} {
		t.Errorf("%d are held, and the failures are %v", c.legs.open, got)
	}
}

func BenchmarkCount(b *testing.B) {
	c, call := newCalls(DefaultMaxLabelSets, own), toolCall("shop", "get_order", telemetry.Yes, telemetry.OK)
	b.ReportAllocs()
	for b.Loop() {
		c.add(call)
	}
}

func BenchmarkCountInventedNames(b *testing.B) {
	c, call := newCalls(DefaultMaxLabelSets, own), toolCall("", "", telemetry.NotKnown, telemetry.ToolError)
	for i := 0; b.Loop(); i++ {
		call.Agent = strconv.Itoa(i)
		call.Tool = call.Agent
		c.add(call)
	}
}

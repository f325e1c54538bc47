package stats_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/mcpcert/mcpcert/certify/internal/stats"
)

func rises(n int, before, after float64) []stats.Pair {
	pair := stats.Pair{Before: stats.Mean{Value: before, Trials: 4}, After: stats.Mean{Value: after, Trials: 4}}
	return slices.Repeat([]stats.Pair{pair}, n)
}

func TestPValuesMatchTheExactOnes(t *testing.T) {
	singly := func(hits, n float64) stats.Share { return stats.Share{Hits: hits, N: n, Squares: n} }
	inTens := func(hits, n float64) stats.Share { return stats.Share{Hits: hits, N: n, Squares: 10 * n} }
	for name, c := range map[string]struct{ got, want, within float64 }{
		// (1 + 35 + 595 + 6545 + 52360 + 324632 + 1623160) / 2^35
		"29 worse, 6 better": {stats.PairedRise(slices.Concat(rises(29, 0, 1), rises(6, 1, 0))), 2007328.0 / (1 << 35), 1e-9},
		"6 worse, 29 better": {stats.PairedRise(slices.Concat(rises(6, 0, 1), rises(29, 1, 0))), 1 - 384168.0/(1<<35), 1e-9},
		"20 better":          {stats.PairedRise(rises(20, 1, 0)), 1, 0},
		"no change":          {stats.PairedRise(rises(20, 1, 1)), 1, 0},
		"five worse":         {stats.PairedRise(rises(5, 0.25, 0.5)), 1.0 / 32, 0},
		// The 17 small ones cannot outweigh the large one, so its sign decides, and then theirs.
		"drawn":           {stats.PairedRise(slices.Concat(rises(1, 0, 1), rises(9, 0, 0.01), rises(8, 0.01, 0))), 0.25, 0.04},
		"the tea tasting": {stats.Rise(singly(1, 4), singly(3, 4)), 17.0 / 70, 1e-9},
		"runs of ten":     {stats.Rise(inTens(10, 40), inTens(30, 40)), 17.0 / 70, 1e-9},
		"a fall":          {stats.Rise(singly(4, 4), singly(0, 4)), 1, 1e-9},
	} {
		if math.Abs(c.got-c.want) > c.within {
			t.Errorf("%s: p is %g, want %g", name, c.got, c.want)
		}
	}
}

func TestHolm(t *testing.T) {
	got, want := stats.Holm([]float64{0.25, 0.0625, 0.75, 0.078125}), []float64{0.5, 0.25, 0.75, 0.25}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

// Flipping signs alone calls too many of these a rise: one trial of a hard task nearly always looks worse than
// the mean of twenty.
func TestUnevenTrialsAreNoRise(t *testing.T) {
	r, called := rand.New(rand.NewPCG(1, 1)), 0
	mean := func(trials int64) stats.Mean {
		var bad float64
		for range trials {
			bad += math.Floor(r.Float64() + 0.9)
		}
		return stats.Mean{Value: bad / float64(trials), Trials: trials}
	}
	const releases = 300
	for range releases {
		pairs := make([]stats.Pair, 20)
		for i := range pairs {
			pairs[i] = stats.Pair{Before: mean(20), After: mean(1)}
		}
		if stats.PairedRise(pairs) <= 0.05 {
			called++
		}
	}
	if called > releases/20 {
		t.Errorf("%d of %d equal releases are called a rise", called, releases)
	}
	worse := stats.Pair{Before: stats.Mean{Value: 0.1, Trials: 20}, After: stats.Mean{Value: 1, Trials: 1}}
	if p := stats.PairedRise(slices.Repeat([]stats.Pair{worse}, 10)); p > 0.001 {
		t.Errorf("ten tasks that now fail have p = %g", p)
	}
}

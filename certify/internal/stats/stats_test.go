package stats

import (
	"math"
	"testing"
	"time"
)

func independent(hits, n float64) Share { return Share{Hits: hits, N: n, Squares: n} }

func near(t *testing.T, what string, got, want, slack float64) {
	t.Helper()
	if !(math.Abs(got-want) <= slack) {
		t.Errorf("%s = %.7f, want %.7f", what, got, want)
	}
}

func TestReferenceBounds(t *testing.T) {
	for _, c := range []struct{ hits, n, low float64 }{
		{95, 100, 0.8977}, {20, 20, 0.8609}, {29, 29, 0.9019}, {59, 59, 0.9505}, {0, 10, 0}, {1, 1, 0.05},
	} {
		near(t, "low", independent(c.hits, c.n).Low(0.95), c.low, 5e-5)
		near(t, "high of the misses", independent(c.n-c.hits, c.n).High(0.95), 1-c.low, 5e-5)
	}
	near(t, "low at 99%", independent(20, 20).Low(0.99), math.Pow(0.01, 1.0/20), 1e-9)
}

func TestAClusterIsWorthOneObservation(t *testing.T) {
	var trials, single Share
	for task := range 50 {
		trials.Add(float64(4*min(max(32-task, 0), 1)), 4)
	}
	near(t, "size", trials.EffectiveSize(), 50, 1e-9)
	near(t, "low", trials.Low(0.95), 0.5142, 5e-5)
	near(t, "high", trials.High(0.95), 0.7528, 5e-5)

	single.Add(500, 500)
	near(t, "low of one clean run", single.Low(0.95), 0.05, 1e-9)
}

func TestBoundsHoldAtEverySize(t *testing.T) {
	for _, n := range []float64{1, 1.3, 7, 1e3, 1e5, 1e7, 1e9} {
		for _, p := range []float64{1e-6, 0.002, 0.05, 0.5, 0.95, 0.999999} {
			share := Share{Hits: p * 1e9, N: 1e9, Squares: 1e18 / n}
			low, high := share.Low(0.95), share.High(0.95)
			if !(0 <= low && low < p && p < high && high <= 1) {
				t.Errorf("%g at size %g has bounds %g and %g", p, n, low, high)
			}
			if margin := 1.6449 * math.Sqrt(p*(1-p)/n); n*p*(1-p) > 1e4 {
				near(t, "low by the normal curve", low, p-margin, margin/50)
			}
		}
	}
}

func TestMissesNeverNarrowTheBound(t *testing.T) {
	share := Share{Hits: 500, N: 500, Squares: 2500}.WithMisses(100)
	near(t, "value", share.Value(), 5.0/6, 1e-9)
	near(t, "size", share.EffectiveSize(), 100, 1e-9)
	near(t, "size with nothing else", Share{}.WithMisses(100).EffectiveSize(), 1, 1e-9)
}

func TestMore(t *testing.T) {
	for _, c := range []struct {
		share    Share
		clusters int64
		floor    float64
		want     int64
	}{
		{independent(20, 20), 20, 0.9, 9},
		{independent(29, 29), 29, 0.9, 0},
		{Share{500, 500, 250_000}, 1, 0.95, 58},
		{Share{80, 80, 640}, 10, 0.9, 19},
	} {
		if got, ok := c.share.More(c.clusters, c.floor, 0.95); !ok || got != c.want {
			t.Errorf("%+v needs %d more (%t), want %d", c.share, got, ok, c.want)
		}
	}
	if got, ok := independent(95, 100).More(100, 0.95, 0.95); ok {
		t.Errorf("a share at its floor is settled by %d more", got)
	}
}

func TestPassK(t *testing.T) {
	tasks := []Trials{{4, 4}, {2, 4}, {0, 4}, {1, 1}}
	for k, want := range map[int64]Share{
		1: {2.5, 4, 4}, 2: {1 + 1.0/6, 3, 3}, 3: {1, 3, 3}, 4: {1, 3, 3}, 5: {},
	} {
		got := PassK(tasks, k)
		near(t, "hits", got.Hits, want.Hits, 1e-12)
		near(t, "tasks", got.N, want.N, 0)
	}
}

func milliseconds(n int, unanswered int64) Times {
	times := Times{Unanswered: unanswered, Squares: int64(n) + unanswered}
	for i := range n {
		times.Answered.Add(time.Duration(i+1) * time.Millisecond)
	}
	return times
}

func TestQuantileAndItsBounds(t *testing.T) {
	times := milliseconds(100, 0)
	value, _ := times.Quantile(0.95)
	low, _ := times.Low(0.95, 0.95)
	high, _ := times.High(0.95, 0.95)
	if value != 95*time.Millisecond || low != 91*time.Millisecond || high != 99*time.Millisecond {
		t.Errorf("p95 is %v, from %v to %v; want 95ms, from 91ms to 99ms", value, low, high)
	}
	if times.Within(high).Low(0.95) < 0.95 || times.Within(high-time.Millisecond).Low(0.95) >= 0.95 {
		t.Error("the upper bound is not the shortest limit that would pass")
	}
	if high, ok := milliseconds(58, 0).High(0.95, 0.95); ok {
		t.Errorf("58 calls bound p95 at %v", high)
	}
}

func TestNoAnswerIsWithinNoLimit(t *testing.T) {
	times := milliseconds(94, 6)
	near(t, "share within an hour", times.Within(time.Hour).Value(), 0.94, 1e-12)
	if value, ok := times.Quantile(0.95); ok {
		t.Errorf("p95 is %v though 6%% had no answer", value)
	}
	if value, _ := times.Quantile(0.5); value != 50*time.Millisecond {
		t.Errorf("p50 is %v, want 50ms", value)
	}
}

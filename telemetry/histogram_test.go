package telemetry

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"
)

func TestBucketRoundsUpToThreeDigits(t *testing.T) {
	for d, want := range map[time.Duration]time.Duration{
		0: 0, 999: 999, 1000: 1000, 1001: 1010, 9991: 10_000,
		1500 * time.Millisecond: 1500 * time.Millisecond, 1500*time.Millisecond + 1: 1510 * time.Millisecond,
	} {
		if got := Bucket(d); got != want {
			t.Errorf("Bucket(%d) = %d, want %d", d, got, want)
		}
	}
}

func TestHistogramQuantiles(t *testing.T) {
	var h Histogram
	if h.Quantile(0.95) != 0 || h.Within(time.Second) != 0 {
		t.Error("an empty histogram has durations")
	}
	for i := range 20 {
		h.Add(time.Duration(i+1) * time.Second)
	}
	for q, want := range map[float64]time.Duration{0: 1, 0.5: 10, 0.95: 19, 0.951: 20, 1: 20} {
		if got := h.Quantile(q); got != want*time.Second {
			t.Errorf("Quantile(%v) = %v, want %ds", q, got, want)
		}
	}
}

func TestHistogramAgreesWithItsDurations(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var whole, merged Histogram
	var halves [2]Histogram
	durations := make([]time.Duration, 500)
	for i := range durations {
		durations[i] = time.Duration(random.ExpFloat64() * float64(time.Second))
		whole.Add(durations[i])
		halves[i%2].Add(durations[i])
	}
	merged.Merge(halves[0])
	merged.Merge(halves[1])
	if !reflect.DeepEqual(merged, whole) {
		t.Error("two halves do not merge into the whole")
	}
	slices.Sort(durations)
	for i, d := range durations {
		if got := whole.Rank(int64(i + 1)); got < d || got > d+d/100 {
			t.Errorf("Rank(%d) = %v, want %v or up to 1%% more", i+1, got, d)
		}
	}
	for _, limit := range []time.Duration{250 * time.Millisecond, 1500 * time.Millisecond, whole.Max} {
		if want, _ := slices.BinarySearch(durations, limit+1); whole.Within(limit) != int64(want) {
			t.Errorf("Within(%v) = %d, want %d", limit, whole.Within(limit), want)
		}
	}
}

package telemetry

import (
	"maps"
	"math"
	"slices"
	"time"
)

// Histogram counts durations, each rounded up to three significant digits. Its size is bounded, two can be merged,
// and a limit such as 1.5s or 250ms falls on the edge of a bucket, so the count within it is exact.
// The zero value is empty.
type Histogram struct {
	Buckets map[time.Duration]int64
	N       int64
	Sum     time.Duration
	Max     time.Duration
}

// Bucket rounds d up to three significant digits.
func Bucket(d time.Duration) time.Duration {
	unit := time.Duration(1)
	for thousands := d / 1000; unit <= thousands; {
		unit *= 10
	}
	return (d + unit - 1) / unit * unit
}

// Add counts one duration.
func (h *Histogram) Add(d time.Duration) {
	if h.Buckets == nil {
		h.Buckets = map[time.Duration]int64{}
	}
	h.Buckets[Bucket(d)]++
	h.N++
	h.Sum += d
	h.Max = max(h.Max, d)
}

// Merge adds other's durations.
func (h *Histogram) Merge(other Histogram) {
	if h.Buckets == nil && other.N > 0 {
		h.Buckets = make(map[time.Duration]int64, len(other.Buckets))
	}
	for bucket, n := range other.Buckets {
		h.Buckets[bucket] += n
	}
	h.N += other.N
	h.Sum += other.Sum
	h.Max = max(h.Max, other.Max)
}

// Within counts the durations that are certainly no longer than limit.
func (h Histogram) Within(limit time.Duration) int64 {
	if h.Max <= limit {
		return h.N
	}
	var within int64
	for bucket, n := range h.Buckets {
		if bucket <= limit {
			within += n
		}
	}
	return within
}

// Rank returns the kth shortest duration, counting from 1.
func (h Histogram) Rank(k int64) time.Duration {
	for _, bucket := range slices.Sorted(maps.Keys(h.Buckets)) {
		if k -= h.Buckets[bucket]; k <= 0 {
			return min(bucket, h.Max)
		}
	}
	return h.Max
}

// Quantile returns the shortest duration that a share q of all are within.
func (h Histogram) Quantile(q float64) time.Duration {
	const slack = 1e-9 // 0.95 × 20 must be 19, whichever way the product rounds
	return h.Rank(int64(math.Ceil(q*float64(h.N) - slack)))
}

// Package stats says how far an observed figure can be trusted.
package stats

import (
	"math"
	"sort"

	"gonum.org/v1/gonum/stat/distuv"
)

// Share is Hits of N observations that come in clusters: the calls of a run, or the trials of a task. Those of one
// cluster rise and fall together, so they are worth little more than one.
type Share struct {
	Hits, N float64
	Squares float64 // the sum of each cluster's size squared
}

// Add counts one cluster.
func (s *Share) Add(hits, n float64) {
	s.Hits += hits
	s.N += n
	s.Squares += n * n
}

// Value is the observed share. N must not be 0.
func (s Share) Value() float64 { return s.Hits / s.N }

// EffectiveSize is how many independent observations the share is worth if each cluster moves as one.
func (s Share) EffectiveSize() float64 {
	if s.N == 0 {
		return 0
	}
	return s.N * s.N / max(s.Squares, s.N)
}

// Low is the one-sided Clopper-Pearson lower bound at the effective size.
func (s Share) Low(confidence float64) float64 {
	if s.Hits <= 0 {
		return 0
	}
	size := s.EffectiveSize()
	hits := s.Value() * size
	return distuv.Beta{Alpha: hits, Beta: size - hits + 1}.Quantile(1 - confidence)
}

// High is the one-sided Clopper-Pearson upper bound at the effective size.
func (s Share) High(confidence float64) float64 { return 1 - s.Misses().Low(confidence) }

// Misses is the share that is not s.
func (s Share) Misses() Share { return Share{Hits: s.N - s.Hits, N: s.N, Squares: s.Squares} }

// WithMisses adds n observations that are no hits. Their clusters are not known, so the effective size stays as it
// was: what was not seen never narrows a bound.
func (s Share) WithMisses(n float64) Share {
	if s.N == 0 {
		return Share{N: n, Squares: n * n}
	}
	growth := (s.N + n) / s.N
	return Share{Hits: s.Hits, N: s.N + n, Squares: s.Squares * growth * growth}
}

// MostClusters is the most that More will ask for.
const MostClusters = 1_000_000

// More returns how many clusters like the given number would lift the lower bound to floor, if the share stayed as
// it is. It reports false when the share is too near the floor for MostClusters to do so.
func (s Share) More(clusters int64, floor, confidence float64) (int64, bool) {
	more := sort.Search(MostClusters+1, func(more int) bool {
		growth := 1 + float64(more)/float64(max(clusters, 1))
		return Share{s.Hits * growth, s.N * growth, s.Squares * growth}.Low(confidence) >= floor
	})
	return int64(more), more <= MostClusters
}

// AtLeast reports whether value reaches floor, where both may carry the rounding of a division.
func AtLeast(value, floor float64) bool { return value >= floor-1e-12*math.Abs(floor) }

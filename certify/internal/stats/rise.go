package stats

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/combin"
)

// Rise is the one-sided p-value of the rise from one share to another, by Fisher's exact test at their effective
// sizes. Neither may be empty.
func Rise(before, after Share) float64 {
	sizeBefore, sizeAfter := math.Round(before.EffectiveSize()), math.Round(after.EffectiveSize())
	hitsAfter := math.Round(after.Value() * sizeAfter)
	hits := math.Round(before.Value()*sizeBefore) + hitsAfter
	ways := combin.LogGeneralizedBinomial
	all, p := ways(sizeBefore+sizeAfter, hits), 0.0
	for k := hitsAfter; k <= min(hits, sizeAfter); k++ {
		p += math.Exp(ways(sizeAfter, k) + ways(sizeBefore, hits-k) - all)
	}
	return min(p, 1)
}

// Holm corrects p-values for their number: the chance that any true hypothesis gets a value within a level is at most
// that level, however the tests depend on each other.
func Holm(values []float64) []float64 {
	order := make([]int, len(values))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(values[a], values[b]) })
	corrected, highest := make([]float64, len(values)), 0.0
	for rank, i := range order {
		highest = max(highest, min(values[i]*float64(len(values)-rank), 1))
		corrected[i] = highest
	}
	return corrected
}

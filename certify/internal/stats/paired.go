package stats

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"
)

// Pair is one task's share of bad observations in two releases.
type Pair struct{ Before, After Mean }

// Mean is a share from 0 to 1 over so many trials, at least one.
type Mean struct {
	Value  float64
	Trials int64
}

func (p Pair) rise() float64 { return p.After.Value - p.Before.Value }

func (p Pair) uneven() bool { return p.Before.Trials != p.After.Trials }

const (
	tie            = 1e-9 // sums that differ by less differ by rounding alone
	mostEnumerated = 16   // tasks that differ
	mostDraws      = 19_999
	enoughExtremes = 200
)

// PairedRise is the one-sided p-value of the rise from before to after: the chance of one as large if each task's two
// results were as likely the other way round. A task weighs the same however many trials it had. The same pairs always
// give the same value.
func PairedRise(pairs []Pair) float64 {
	var sizes []float64
	var rise float64
	for _, pair := range pairs {
		if d := pair.rise(); math.Abs(d) > tie {
			sizes, rise = append(sizes, math.Abs(d)), rise+d
		}
	}
	p := signFlips(sizes, rise-tie)
	// One trial against the mean of ten is lopsided by nature, so there the trials must bear the rise out too.
	if slices.ContainsFunc(pairs, Pair.uneven) {
		p = max(p, drawn(rise-tie, func(r *rand.Rand) (sum float64) {
			for _, pair := range pairs {
				sum += pair.redeal(r)
			}
			return sum
		}))
	}
	return p
}

// signFlips is the chance that sizes with random signs sum to at least floor.
func signFlips(sizes []float64, floor float64) float64 {
	switch n := float64(len(sizes)); {
	case n <= mostEnumerated:
		return enumerated(sizes, floor)
	case slices.Max(sizes)-slices.Min(sizes) < tie: // McNemar's exact test
		falls := math.Floor((n - floor/sizes[0]) / 2)
		return distuv.Binomial{N: n, P: 0.5}.CDF(falls)
	}
	return drawn(floor, func(r *rand.Rand) (sum float64) {
		for _, size := range sizes {
			sum += size * sign(r)
		}
		return sum
	})
}

func enumerated(sizes []float64, floor float64) float64 {
	switch {
	case len(sizes) > 0:
		return (enumerated(sizes[1:], floor-sizes[0]) + enumerated(sizes[1:], floor+sizes[0])) / 2
	case floor <= 0:
		return 1
	}
	return 0
}

// drawn estimates the chance that a draw reaches floor. It stops early where that is common, which keeps the value
// valid (Besag and Clifford's sequential p-value).
func drawn(floor float64, draw func(*rand.Rand) float64) float64 {
	r, extremes := rand.New(rand.NewPCG(1, 2)), 0
	for n := 1; n <= mostDraws; n++ {
		if draw(r) >= floor {
			if extremes++; extremes == enoughExtremes {
				return enoughExtremes / float64(n)
			}
		}
	}
	return float64(extremes+1) / (mostDraws + 1)
}

func sign(r *rand.Rand) float64 { return float64(r.Uint64()&2) - 1 }

// redeal returns the rise after the task's trials were dealt out afresh to the two releases. All that was bad is put
// in as few trials as it can be, since the calls of a run may fail together.
func (p Pair) redeal(r *rand.Rand) float64 {
	if !p.uneven() {
		return p.rise() * sign(r)
	}
	before, after := float64(p.Before.Trials), float64(p.After.Trials)
	all := p.Before.Value*before + p.After.Value*after
	left, dealt := all, 0.0
	for i := range min(p.Before.Trials, p.After.Trials) {
		bad := min(max(left-float64(r.Int64N(p.Before.Trials+p.After.Trials-i)), 0), 1)
		left, dealt = left-bad, dealt+bad
	}
	if after < before {
		return dealt/after - left/before
	}
	return left/after - dealt/before
}

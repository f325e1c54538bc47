package certify

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/mcpcert/mcpcert/certify/internal/stats"
)

var releases = flag.Int("releases", 200, "how many releases to simulate for each shape")

const borderlineErrorRate = 0.05

// runSizes draw the number of calls in a run.
var runSizes = []struct {
	name string
	draw func(*rand.Rand) int
}{
	{"6 calls", func(*rand.Rand) int { return 6 }},
	{"1 to 20 calls", func(r *rand.Rand) int { return 1 + r.IntN(20) }},
	{"long tail", func(r *rand.Rand) int { return int(math.Ceil(math.Exp(1 + r.NormFloat64()))) }},
}

// correlations draw the chance that a call of one run fails. Its mean is the threshold.
var correlations = []struct {
	name string
	draw func(*rand.Rand) float64
}{
	{"independent", func(*rand.Rand) float64 { return borderlineErrorRate }},
	{"correlation 0.2", betaChance(0.2)},
	{"correlation 0.7", betaChance(0.7)},
	{"all or nothing", func(r *rand.Rand) float64 { return math.Floor(r.Float64() + borderlineErrorRate) }},
}

func betaChance(correlation float64) func(*rand.Rand) float64 {
	weight := 1/correlation - 1
	return func(r *rand.Rand) float64 {
		return distuv.Beta{Alpha: weight * borderlineErrorRate, Beta: weight * (1 - borderlineErrorRate), Src: r}.Rand()
	}
}

// simulate returns the share of releases that pass error_rate, and the share that would if calls counted singly.
func simulate(runs int, draw func(*rand.Rand) (calls int, chance float64)) (passed, passedSingly float64) {
	r := rand.New(rand.NewPCG(1, uint64(runs)))
	check := newChecker(0)
	for range *releases {
		var failed stats.Share
		for range runs {
			calls, chance := draw(r)
			hits := 0
			for range calls {
				if r.Float64() < chance {
					hits++
				}
			}
			failed.Add(float64(hits), float64(calls))
		}
		if check.passes(failed.Misses(), 1-borderlineErrorRate) {
			passed++
		}
		if failed.Squares = failed.N; check.passes(failed.Misses(), 1-borderlineErrorRate) {
			passedSingly++
		}
	}
	return passed / float64(*releases), passedSingly / float64(*releases)
}

func TestSimulatedReleaseAtItsThresholdRarelyPasses(t *testing.T) {
	var worstSingly float64
	for _, runs := range []int{100, 300} {
		for _, size := range runSizes {
			for _, correlation := range correlations {
				passed, singly := simulate(runs, func(r *rand.Rand) (int, float64) { return size.draw(r), correlation.draw(r) })
				shape := fmt.Sprintf("%d runs, %s, %s", runs, size.name, correlation.name)
				t.Logf("%-42s passes %4.1f%%; counting calls singly, %4.1f%%", shape, 100*passed, 100*singly)
				if passed > 0.05 {
					t.Errorf("%s: %.1f%% of borderline releases pass", shape, 100*passed)
				}
				worstSingly = max(worstSingly, singly)
			}
		}
	}
	if worstSingly < 0.2 {
		t.Errorf("the shapes are too tame to test anything: counted singly, at most %.1f%% pass", 100*worstSingly)
	}
}

func TestSimulatedGoodReleaseUsuallyPasses(t *testing.T) {
	passed, _ := simulate(300, func(r *rand.Rand) (int, float64) { return 1 + r.IntN(20), betaChance(0.2)(r) / 5 })
	t.Logf("with an error rate of 1%%, %.1f%% pass", 100*passed)
	if passed < 0.95 {
		t.Errorf("only %.1f%% of releases with a fifth of the errors allowed pass", 100*passed)
	}
}

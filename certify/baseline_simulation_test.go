package certify_test

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/mcpcert/mcpcert/certify"
	"github.com/mcpcert/mcpcert/telemetry"
)

var equalReleases = flag.Int("equal", 12, "how many equal releases to hold against each other, for each shape")

const simulatedTasks = 24

type releaseShape struct {
	name     string
	suite    bool
	trials   [2]int // of even and of odd releases
	together bool   // a task's trials share their luck, which each release draws anew
}

// simulated records a release in which tasks differ in how hard they are, and the calls of a run fail, miss their
// schemas and are slow together.
func (s *shop) simulated(r *rand.Rand, release string, trials int, together bool, handicap float64) {
	defer s.as(release)()
	for i := range simulatedTasks {
		task, luck := fmt.Sprint("t", i), r.Uint64()
		for trial := range trials {
			dice, run := r, fmt.Sprint(release, task, "-", trial)
			if together {
				dice = rand.New(rand.NewPCG(luck, 0))
			}
			trouble := distuv.Beta{Alpha: 0.15, Beta: 0.6, Src: dice}.Rand()
			pace := time.Duration(math.Exp(dice.NormFloat64()) * float64(time.Second))
			for range 1 + dice.IntN(3) {
				call := s.call(run, task, "get_order", i)
				call.Duration = pace + time.Duration(dice.IntN(100))*time.Millisecond
				call.ValidArguments = telemetry.FactOf(dice.Float64() >= trouble)
				if dice.Float64() < trouble {
					fail(call, "busy")
				}
			}
			if dice.Float64() >= 0.6*float64(i)/simulatedTasks+handicap {
				s.call(run, task, "refund", i)
			}
		}
	}
}

func TestSimulatedEqualReleasesAreRarelyARegression(t *testing.T) {
	for _, shape := range []releaseShape{
		{"no suite, 3 trials", false, [2]int{3, 3}, false},
		{"suite, 1 trial", true, [2]int{1, 1}, false},
		{"suite, 3 trials", true, [2]int{3, 3}, false},
		{"suite, 3 trials that move as one", true, [2]int{3, 3}, true},
		{"suite, 5 trials against 1", true, [2]int{5, 1}, false},
	} {
		t.Run(shape.name, func(t *testing.T) {
			s, r, tasks := newShop(t), rand.New(rand.NewPCG(1, 5)), ""
			if shape.suite {
				tasks = refundSuite(simulatedTasks, nil)
			}
			made := make([]*certify.Certificate, *equalReleases)
			for i := range made {
				s.simulated(r, fmt.Sprint("v", i), shape.trials[i%2], shape.together, 0)
				made[i] = s.against(fmt.Sprint("v", i), certify.Against{}, tasks,
					"thresholds: {unrecovered_error_rate: 5%}").Certificate
			}
			share := regressionShare(made, made)
			t.Logf("%s: %.2f%% of %d pairs are called a regression", shape.name, 100*share, len(made)*(len(made)-1))
			if share > 0.05 {
				t.Error("that is over 5%")
			}
			if shape.suite {
				s.simulated(r, "worse", shape.trials[0], shape.together, 0.65)
				worse := s.against("worse", certify.Against{}, tasks, "").Certificate
				if share := regressionShare(made, []*certify.Certificate{worse}); share < 0.75 {
					t.Errorf("a far worse release is a regression from only %.0f%% of the others", 100*share)
				}
			}
		})
	}
}

func regressionShare(baselines, releases []*certify.Certificate) float64 {
	var called, pairs float64
	for _, before := range baselines {
		for _, after := range releases {
			if before != after {
				called, pairs = called+min(float64(len(certify.CompareWith(before, after, 0.95).Regressions)), 1), pairs+1
			}
		}
	}
	return called / pairs
}

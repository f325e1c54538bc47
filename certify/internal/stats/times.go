package stats

import (
	"math"
	"sort"
	"time"

	"github.com/mcpcert/mcpcert/telemetry"
)

// Times are durations that come in clusters. One with no answer is longer than any limit.
type Times struct {
	Answered   telemetry.Histogram
	Unanswered int64
	Squares    int64 // as in Share, over both
}

// N counts them all.
func (t Times) N() int64 { return t.Answered.N + t.Unanswered }

// Within is the share that is no longer than limit.
func (t Times) Within(limit time.Duration) Share { return t.shortest(t.Answered.Within(limit)) }

// Quantile returns the shortest limit that a share q are within. There is none if too many had no answer.
func (t Times) Quantile(q float64) (time.Duration, bool) {
	return t.first(func(s Share) bool { return AtLeast(s.Value(), q) })
}

// Low returns the shortest limit that a share q may be within.
func (t Times) Low(q, confidence float64) (time.Duration, bool) {
	if t.shortest(0).High(confidence) >= q {
		return 0, t.N() > 0
	}
	return t.first(func(s Share) bool { return s.High(confidence) >= q })
}

// High returns the shortest limit that a share q are surely within. There is none if the data are too few.
func (t Times) High(q, confidence float64) (time.Duration, bool) {
	return t.first(func(s Share) bool { return s.Low(confidence) >= q })
}

func (t Times) shortest(k int64) Share {
	return Share{Hits: float64(k), N: float64(t.N()), Squares: float64(t.Squares)}
}

// first returns the shortest duration for which the share within it is enough.
func (t Times) first(enough func(Share) bool) (time.Duration, bool) {
	n := int(min(t.Answered.N, math.MaxInt))
	i := sort.Search(n, func(i int) bool { return enough(t.shortest(int64(i) + 1)) })
	if i == n {
		return 0, false
	}
	return t.Answered.Rank(int64(i) + 1), true
}

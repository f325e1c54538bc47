package traffic

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mcpcert/mcpcert/telemetry"
)

// Load says how long and how hard clients call.
type Load struct {
	WarmUp, Length time.Duration
	Rate           float64 // calls a second; 0 for as many as are answered
	FirstRun       int     // so that a second load on a store adds to none of the first one's runs
}

// Measure is what a load came to.
type Measure struct {
	Calls   int64               // all that were answered, in the warm-up too
	Latency telemetry.Histogram // of those that were answered after the warm-up
	Rate    float64             // calls a second, from the warm-up to the end
}

// Apply has all clients call until the time is up, or one of them gets a wrong reply.
func (l Load) Apply(ctx context.Context, clients []*Client) (Measure, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var (
		runs  atomic.Int64
		group sync.WaitGroup
		total Measure
	)
	began, parts := time.Now(), make([]Measure, len(clients))
	for i, client := range clients {
		group.Go(func() {
			var err error
			if parts[i], err = l.drive(ctx, client, began, &runs); err != nil {
				stop(err)
			}
		})
	}
	group.Wait()
	for _, part := range parts {
		total.Calls += part.Calls
		total.Rate += part.Rate
		total.Latency.Merge(part.Latency)
	}
	if total.Latency.N == 0 {
		stop(errors.New("no call was answered in time"))
	}
	return total, context.Cause(ctx)
}

func (l Load) drive(ctx context.Context, client *Client, began time.Time, runs *atomic.Int64) (m Measure, _ error) {
	end := l.WarmUp + l.Length
	for ctx.Err() == nil {
		run := int(runs.Add(1) - 1)
		if l.Rate > 0 {
			due := time.Duration(float64(run*RunLength) / l.Rate * float64(time.Second))
			time.Sleep(min(due, end) - time.Since(began))
		}
		for i := range RunLength {
			start := time.Since(began)
			if start >= end {
				return m, nil
			}
			took, err := client.Call((l.FirstRun+run)*RunLength + i)
			if err != nil {
				return m, err
			}
			m.Calls++
			// A call across an edge counts in part, or a slow proxy's rate would depend on where the edges fall.
			if inside := min(start+took, end) - max(start, l.WarmUp); inside > 0 {
				m.Rate += float64(inside) / float64(took) / l.Length.Seconds()
				m.Latency.Add(took)
			}
		}
	}
	return m, nil
}

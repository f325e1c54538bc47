package console

import (
	"context"
	"fmt"
	"time"

	"github.com/mcpcert/mcpcert/telemetry"
)

const (
	trafficWindow = 24 * time.Hour
	trafficLife   = 15 * time.Second
)

// traffic is a release's calls in the day up to its last run: the live ones, if it has any.
type traffic struct {
	Source     telemetry.Source `json:"source"` // empty with no call
	Since      time.Time        `json:"since"`
	Calls      int64            `json:"calls"`
	ErrorRate  *float64         `json:"error_rate"`
	LatencyP50 *float64         `json:"latency_p50"` // of the calls that were answered
	LatencyP95 *float64         `json:"latency_p95"`
}

// traffic returns nil if the count is not ready by the deadline.
func (c *console) traffic(store telemetry.Store, row *releaseRow, deadline time.Time) (*traffic, error) {
	filter := telemetry.Filter{
		Labels: telemetry.Labels{Agent: row.Agent, Release: row.Release}, Since: row.Last.Add(-trafficWindow),
	}
	// A release that is at rest changes only when it gains or loses a run.
	key, life := fmt.Sprintf("%q %q %d", row.Agent, row.Release, row.Runs), time.Hour
	if time.Since(row.Last) < trafficWindow {
		key, life = fmt.Sprintf("%q %q", row.Agent, row.Release), trafficLife
	}
	t, _, err := await(c.tallies, key, life, deadline, func(ctx context.Context) (*traffic, error) {
		return c.countTraffic(ctx, store, filter)
	})
	return t, err
}

func (c *console) countTraffic(ctx context.Context, store telemetry.Store, filter telemetry.Filter) (*traffic, error) {
	request, _ := c.Request(filter) // a suite that cannot be read has no bearing on calls
	plan := telemetry.TallyPlan{Expected: request.Settings.Tools.ExpectedErrors(), Now: time.Now()}
	t := &traffic{Since: filter.Since}
	for _, filter.Source = range []telemetry.Source{telemetry.Live, telemetry.Suite, telemetry.Import, telemetry.Mock} {
		tally, err := store.Tally(ctx, filter, plan)
		if err != nil {
			return nil, fmt.Errorf("counting calls: %w", err)
		}
		if tally.Calls == 0 {
			continue
		}
		t.Source, t.Calls = filter.Source, tally.Calls
		if failed := tally.Failed; failed.N > 0 {
			t.ErrorRate = new(float64(failed.Hits) / float64(failed.N))
		}
		if times := tally.Latency[t.Source].Answered; times.N > 0 && t.Source != telemetry.Mock {
			t.LatencyP50, t.LatencyP95 = new(times.Quantile(0.5).Seconds()), new(times.Quantile(0.95).Seconds())
		}
		break
	}
	return t, nil
}

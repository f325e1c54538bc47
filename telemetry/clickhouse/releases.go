package clickhouse

import (
	"context"
	"fmt"

	"github.com/mcpcert/mcpcert/telemetry"
)

func (s *store) Releases(ctx context.Context, filter telemetry.Filter) (releases []telemetry.Release, err error) {
	// The order is by each release's first run of all: a window must not change which of two is the newer.
	h, err := s.newHeads(ctx)
	if err != nil {
		return nil, s.server.explain(reading, err)
	}
	h.narrow(&telemetry.Filter{Labels: telemetry.Labels{Agent: filter.Agent, Release: filter.Release}})
	passes := h.passes(&filter)
	statement := fmt.Sprintf(`SELECT RunAgent, RunRelease,
			minIf(RunStart, %s) AS First, maxIf(RunStart, %[1]s) AS Last, toInt64(countIf(%[1]s)) AS Runs
		FROM %s WHERE Present GROUP BY RunAgent, RunRelease HAVING Runs > 0 ORDER BY min(RunStart), RunAgent, RunRelease`,
		passes, h.subquery(ctx))
	type row struct {
		RunAgent, RunRelease string
		First, Last, Runs    int64
	}
	err = eachAs(ctx, h.query, statement, func(r *row) error {
		releases = append(releases, telemetry.Release{
			Agent: r.RunAgent, Release: r.RunRelease, First: startOf(r.First), Last: startOf(r.Last), Runs: r.Runs,
		})
		return nil
	})
	if err != nil {
		return nil, s.server.explain(reading, err)
	}
	return releases, nil
}

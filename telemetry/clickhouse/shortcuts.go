package clickhouse

import (
	"context"
	"slices"
	"strings"
)

// The table of spans has two shortcuts for large releases: the column Sampled and the projection heads. The server
// derives both from the other columns, and reads those where a part is older than they are. So they are no part of a
// format: a store is whole without them, and a writer need not know of them.

// headsProjection has what plainHeads works out, for each run's requests in each part. The server uses it for a query
// that asks for nothing else, and has conditions only on its keys.
func headsProjection() string {
	return `heads (SELECT ` + strings.ReplaceAll(extent, "Own", "Record = 'request'") + `,
		` + callsSize + `, ` + gatheredCalls(plainShape) + `
		GROUP BY Record, Agent, Release, ` + halfHash + `, Run)`
}

// projectionSettings keep a projection true when rows are replaced or deleted.
const projectionSettings = "deduplicate_merge_projection_mode = 'rebuild', lightweight_mutation_projection_mode = 'rebuild'"

// addShortcuts rewrites no row. A store is taken to have them when its table spans has the column, so that comes last.
func (s *store) addShortcuts(ctx context.Context) error {
	err := s.alter(ctx, s.alterSpans()+" MODIFY SETTING "+projectionSettings,
		s.alterSpans()+" ADD PROJECTION IF NOT EXISTS "+headsProjection())
	for _, table := range slices.Compact([]string{s.local("spans"), "spans"}) {
		if err == nil {
			err = s.alter(ctx, "ALTER TABLE "+s.table(table)+s.onCluster()+" ADD COLUMN IF NOT EXISTS "+sampledColumn())
		}
	}
	return err
}

package clickhouse

import (
	"context"
	"slices"
	"strings"
	"time"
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
const projectionSettings = "deduplicate_merge_projection_mode = 'rebuild', " +
	"lightweight_mutation_projection_mode = 'rebuild'"

// shortcutSteps rewrite no row. A store is taken to have the shortcuts when spans has the column, so that comes last.
func (l layout) shortcutSteps() []string {
	steps := []string{
		l.alterSpans() + " MODIFY SETTING " + projectionSettings,
		l.alterSpans() + " ADD PROJECTION IF NOT EXISTS " + headsProjection(),
	}
	for _, table := range slices.Compact([]string{l.local("spans"), "spans"}) {
		steps = append(steps, "ALTER TABLE "+l.table(table)+l.onCluster()+" ADD COLUMN IF NOT EXISTS "+sampledColumn())
	}
	return steps
}

// addShortcuts has every node take a step before any takes the next.
func (s *store) addShortcuts(ctx context.Context) error {
	const patience = 10 * time.Second // ON CLUSTER would wait minutes for a node that is down
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for _, step := range s.shortcutSteps() {
		if err := s.alter(ctx, step); err != nil {
			return err
		}
	}
	return nil
}

// ruledOut reports whether the user may not add the shortcuts, or the server is too old for them. Neither is a fault.
func ruledOut(err error) bool {
	return slices.Contains([]int32{codeAccessDenied, codeReadOnly, codeUnknownSetting}, codeOf(err))
}

package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/mcpcert/mcpcert/internal/termtext"
	"github.com/mcpcert/mcpcert/telemetry"
)

// otherServerHint explains an empty result when none of the latest calls went to a wanted server. A proxy with no
// --server records under the name that the server gives itself, which is seldom the user's name for it.
func otherServerHint(ctx context.Context, store telemetry.Store, wanted ...string) string {
	const latest = 100
	if slices.Contains(wanted, "") {
		return ""
	}
	var newest string
	for call, err := range store.Calls(ctx, telemetry.CallQuery{Last: latest}) {
		if err != nil || slices.Contains(wanted, call.Server) {
			return ""
		}
		newest = call.Server
	}
	if newest == "" {
		return ""
	}
	return fmt.Sprintf(`The newest call is on record under the server name "%s". A proxy's --server sets that name.`,
		termtext.Line(newest, 80))
}

package main

import (
	"context"
	"fmt"

	"github.com/mcpcert/mcpcert/internal/termtext"
	"github.com/mcpcert/mcpcert/telemetry"
)

// otherServerHint explains an empty result when no call at all went to a wanted server. A proxy with no --server records
// under the name that the server gives itself, which is seldom the user's name for it.
func otherServerHint(ctx context.Context, store telemetry.Store, wanted ...string) string {
	newestOn := func(server string) (string, error) {
		for call, err := range store.Calls(ctx, telemetry.CallQuery{Filter: telemetry.Filter{Server: server}, Last: 1}) {
			if err != nil {
				return "", err
			}
			return call.Server, nil
		}
		return "", nil
	}
	for _, server := range wanted {
		if server == "" {
			return ""
		}
		if found, err := newestOn(server); err != nil || found != "" {
			return ""
		}
	}
	newest, _ := newestOn("") // a hint may be left out
	if newest == "" {
		return ""
	}
	return fmt.Sprintf(`The newest call is on record under the server name "%s". A proxy's --server sets that name.`,
		termtext.Line(newest, 80))
}

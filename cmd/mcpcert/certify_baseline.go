package main

import (
	"context"
	"fmt"
	"os"

	"github.com/mcpcert/mcpcert/certify"
	"github.com/mcpcert/mcpcert/telemetry"
)

// readBaseline tells what --baseline names. A release on record comes before a file of the same name.
func readBaseline(ctx context.Context, store telemetry.Store, agent, name string) (certify.Against, error) {
	release := certify.Against{Release: name}
	if info, err := os.Stat(name); name == certify.Previous || err != nil || info.IsDir() {
		return release, nil // what is no file may be a release
	}
	known, err := labelledReleases(ctx, store, telemetry.Filter{Labels: telemetry.Labels{Agent: agent, Release: name}})
	if err != nil || len(known) > 0 {
		return release, err
	}
	file, err := os.Open(name)
	if err != nil {
		return release, fmt.Errorf("--baseline: %w", err)
	}
	defer file.Close()
	certificate, err := certify.ReadBaseline(file, name)
	return certify.Against{Certificate: certificate}, err
}

package certify

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/mcpcert/mcpcert/telemetry"
)

// seal gives the certificate its id, a digest of all else in it.
func (c *Certificate) seal() error {
	data, err := json.Marshal(c)
	if err != nil {
		return fmt.Errorf("encoding the certificate: %w", err)
	}
	sum := sha256.Sum256(data)
	c.ID = hex.EncodeToString(sum[:6])
	return nil
}

// Keep stores the certificate, and with it the runs that it cites.
func (c *Certificate) Keep(ctx context.Context, store telemetry.Store) error {
	data, err := json.Marshal(c)
	if err != nil {
		return fmt.Errorf("encoding the certificate: %w", err)
	}
	return store.KeepCertificate(ctx, telemetry.KeptCertificate{
		ID: c.ID, Agent: c.Agent, Release: c.Release, Time: c.Time, Verdict: string(c.Verdict),
		Runs: c.citedRuns(), JSON: data,
	})
}

// FromKept reads a certificate that a store kept.
func FromKept(kept telemetry.KeptCertificate) (*Certificate, error) {
	var c Certificate
	err := json.Unmarshal(kept.JSON, &c)
	switch {
	case c.Schema > schema:
		return nil, fmt.Errorf("certificate %s was made by a newer mcpcert (%q); upgrade to read it", kept.ID, c.Version)
	case err != nil:
		return nil, fmt.Errorf("reading certificate %s: %w", kept.ID, err)
	}
	return &c, nil
}

func (c *Certificate) citedRuns() []string {
	runs := []string{c.Grading.UngradedRun, c.Grading.DisagreedRun, c.Grading.RecoveredRun}
	for _, metric := range c.Metrics {
		runs = append(runs, metric.Run)
	}
	for _, task := range c.FailedTasks {
		runs = append(runs, task.Run)
	}
	for _, tool := range c.Tools {
		runs = append(runs, tool.Run, tool.SlowestRun)
	}
	for _, kind := range c.Errors {
		runs = append(runs, kind.Run)
	}
	runs = append(runs, c.comparedRuns()...)
	runs = append(runs, c.Rules.citedRuns()...)
	runs = append(runs, c.faultRuns()...)
	runs = append(runs, c.Reviews.citedRuns()...)
	slices.Sort(runs)
	return slices.DeleteFunc(slices.Compact(runs), func(run string) bool { return run == "" })
}

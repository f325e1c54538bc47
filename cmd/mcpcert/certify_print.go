package main

import (
	"context"

	"github.com/mcpcert/mcpcert/certify"
	"github.com/mcpcert/mcpcert/certify/report"
	"github.com/mcpcert/mcpcert/telemetry"
)

func (a *app) printCertificate(ctx context.Context, store telemetry.Store, c *certify.Certificate, as format) error {
	if as == formatJSON {
		return report.JSON(a.stdout, c)
	}
	terminal := a.terminal()
	terminal.UsualSuite = a.config.forAgent(c.Agent).Suite
	if screenColumns(a.stdout) > 0 { // a real message may hold personal data, which must not reach a CI log
		terminal.Example = func(kind certify.ErrorKind) string { return exampleOf(ctx, store, c, kind) }
	}
	return report.Text(a.stdout, c, terminal)
}

// exampleOf returns the message of this kind in the run that is cited for it, or "" if that cannot be read.
func exampleOf(ctx context.Context, store telemetry.Store, c *certify.Certificate, kind certify.ErrorKind) string {
	for call, err := range store.Calls(ctx, telemetry.CallQuery{
		Filter: telemetry.Filter{
			Labels: telemetry.Labels{Agent: c.Agent, Release: c.Release, Run: kind.Run}, Server: kind.Server,
		},
		CallMatch: telemetry.CallMatch{Tool: kind.Tool, Outcome: kind.Outcome},
	}) {
		if err == nil && call.Signature == kind.Signature {
			return call.Error
		}
	}
	return ""
}

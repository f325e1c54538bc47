package main

import (
	"context"

	"github.com/mcpcert/mcpcert/telemetry/otlp"
	"github.com/mcpcert/mcpcert/telemetry/shipper"
)

// exports returns the destinations that get a copy of what the store gets.
func (a *app) exports() []shipper.Destination {
	settings := a.config.OTLP
	for _, path := range []*string{&settings.Certificate, &settings.ClientCertificate, &settings.ClientKey} {
		*path = a.config.resolve(*path)
	}
	collector, on := otlp.Destination(settings, version(), a.log)
	if !on {
		return nil
	}
	collector.Role = "otlp"
	return []shipper.Destination{collector}
}

// drainExport cannot fail a command: the store is what counts.
func (a *app) drainExport(ctx context.Context, dir string, export shipper.Destination) {
	log, open := a.log.With("destination", export.Address), export.Open
	var opened shipper.Sink
	export.Open = func(ctx context.Context) (_ shipper.Sink, err error) {
		opened, err = open(ctx)
		return opened, err
	}
	if err := shipper.Drain(ctx, dir, export, log); err != nil {
		log.Warn("records are left in the journal; the next proxy or import that exports there sends them", "cause", err)
	}
	if opened != nil {
		_ = opened.Close()
	}
}

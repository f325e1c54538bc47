// Package otlp exports the journal's records as OpenTelemetry spans, over HTTP or gRPC.
package otlp

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"

	"go.opentelemetry.io/otel/attribute"

	"github.com/mcpcert/mcpcert/telemetry/internal/convention"
	"github.com/mcpcert/mcpcert/telemetry/shipper"
)

// Destination returns the collector that the OTEL_ variables and the settings name, and whether there is one. It
// never fails, since the variables are often meant for another program: it logs what it cannot use. It touches no
// file and no network. Version is that of mcpcert.
func Destination(settings Settings, version string, log *slog.Logger) (shipper.Destination, bool) {
	if turnedOff() {
		return shipper.Destination{}, false
	}
	t, err := findTarget(settings.Connection, log)
	if err != nil {
		log.Warn("OTLP export is off", "cause", err)
	}
	if t == nil {
		return shipper.Destination{}, false
	}
	t.userAgent = "mcpcert/" + version
	// Sent without its headers a batch would be refused for good. Unsent, it waits until they are mended.
	unusable := t.setHeaders()
	resource, ignored := settings.resource()
	if ignored != nil {
		log.Warn("an OTLP setting is ignored", "cause", ignored)
	}
	e := newExporter(newEncoder(resource, version, settings.Payloads == nil || *settings.Payloads), log)
	return shipper.Destination{
		Address: t.address(resource[convention.ServiceName]), Optional: true,
		Open: func(context.Context) (shipper.Sink, error) {
			if unusable != nil {
				return nil, unusable
			}
			return e.open(t)
		},
	}, true
}

// findTarget returns nil if no endpoint is given.
func findTarget(connection Connection, log *slog.Logger) (t *target, err error) {
	origin, endpoint := exporterVariable("ENDPOINT")
	if endpoint != "" {
		connection = Connection{} // the file's credentials are for the file's endpoint
	} else {
		origin = "endpoint under otlp"
		if endpoint, err = connection.Endpoint.Expand(); endpoint == "" {
			return nil, err
		}
	}
	if ignored := connection.applyVariables(); ignored != nil {
		log.Warn("an OTLP setting is ignored", "cause", ignored)
	}
	if connection.Timeout <= 0 {
		connection.Timeout = defaultTimeout
	}
	connection.Timeout = min(connection.Timeout, longestTimeout)
	t = &target{Connection: connection, headers: map[string]string{}}
	if err := t.setEndpoint(endpoint, strings.Contains(origin, "_TRACES_")); err != nil {
		return nil, fmt.Errorf("%s %w", origin, err)
	}
	return t, nil
}

// address tells this collector from others. The path is there as a digest, since some services put a token in it.
// The service's name keeps one service's proxy from sending another's records as its own.
func (t *target) address(service string) string {
	sum := sha256.Sum256([]byte(t.url.Path + "\x00" + service))
	return fmt.Sprintf("otlp+%s://%s#%x", t.url.Scheme, t.url.Host, sum[:3])
}

// resource lays the variables over the file's keys, and those over the defaults.
func (s Settings) resource() (attributes map[string]string, ignored error) {
	attributes = map[string]string{}
	for _, given := range convention.Resource() {
		attributes[string(given.Key)] = given.Value.AsString()
	}
	inFile, badFile := expandAll(s.ResourceAttributes)
	name, badName := s.ServiceName.Expand()
	inVariable, badVariable := parsePairs("OTEL_RESOURCE_ATTRIBUTES", getenv("OTEL_RESOURCE_ATTRIBUTES"))
	maps.Copy(attributes, inFile)
	maps.Copy(attributes, inVariable)
	attributes[convention.ServiceName] = cmp.Or(getenv("OTEL_SERVICE_NAME"), inVariable[convention.ServiceName], name,
		attributes[convention.ServiceName])
	return attributes, errors.Join(badFile, badName, badVariable)
}

func sortedAttributes(values map[string]string) (attributes []attribute.KeyValue) {
	for _, key := range slices.Sorted(maps.Keys(values)) {
		attributes = append(attributes, attribute.String(key, values[key]))
	}
	return attributes
}

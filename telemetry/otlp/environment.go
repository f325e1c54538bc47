package otlp

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"
)

func getenv(name string) string { return strings.TrimSpace(os.Getenv(name)) }

// exporterVariable returns an OTEL_EXPORTER_OTLP_ variable: the one for traces, else the one for all signals.
func exporterVariable(suffix string) (name, value string) {
	name = "OTEL_EXPORTER_OTLP_TRACES_" + suffix
	if getenv(name) == "" {
		name = "OTEL_EXPORTER_OTLP_" + suffix
	}
	return name, getenv(name)
}

// turnedOff reports whether the environment forbids export.
func turnedOff() bool {
	if strings.EqualFold(getenv("OTEL_SDK_DISABLED"), "true") {
		return true
	}
	exporters := strings.ToLower(getenv("OTEL_TRACES_EXPORTER"))
	for exporter := range strings.SplitSeq(exporters, ",") {
		if strings.TrimSpace(exporter) == "otlp" {
			return false
		}
	}
	return exporters != ""
}

// applyVariables lays the variables over the file's keys, but for the endpoint and the headers. One that cannot be
// read is passed over, as OpenTelemetry's SDKs do.
func (c *Connection) applyVariables() (ignored error) {
	apply := func(suffix string, set func(string) error) {
		if name, value := exporterVariable(suffix); value != "" {
			if err := set(value); err != nil {
				ignored = errors.Join(ignored, fmt.Errorf("%s %w", name, err))
			}
		}
	}
	path := func(into *string) func(string) error {
		return func(value string) error { *into = value; return nil }
	}
	apply("PROTOCOL", c.Protocol.set)
	apply("COMPRESSION", c.Compression.set)
	apply("TIMEOUT", c.setTimeout)
	apply("INSECURE", c.setInsecure)
	apply("CERTIFICATE", path(&c.Certificate))
	apply("CLIENT_CERTIFICATE", path(&c.ClientCertificate))
	apply("CLIENT_KEY", path(&c.ClientKey))
	return ignored
}

func (c *Connection) setTimeout(text string) error {
	milliseconds, err := strconv.ParseUint(text, 10, 31)
	if err != nil {
		return errors.New("must be a number of milliseconds")
	}
	if c.Timeout = time.Duration(milliseconds) * time.Millisecond; milliseconds == 0 {
		c.Timeout = longestTimeout // zero asks for no limit
	}
	return nil
}

func (c *Connection) setInsecure(text string) error {
	var word string
	err := choose(&word, text, "true", "false")
	if err == nil {
		c.Insecure = word == "true"
	}
	return err
}

// parsePairs reads key=value,key=value with percent escapes. Its error quotes nothing, since values are often secret.
func parsePairs(name, text string) (map[string]string, error) {
	pairs := map[string]string{}
	for i, pair := range strings.Split(text, ",") {
		if strings.TrimSpace(pair) == "" {
			continue
		}
		key, value, found := strings.Cut(pair, "=")
		key, badKey := url.PathUnescape(strings.TrimSpace(key))
		value, badValue := url.PathUnescape(strings.TrimSpace(value))
		if !found || key == "" || badKey != nil || badValue != nil {
			return nil, fmt.Errorf("%s: entry %d is not key=value; write a comma in a value as %%2C, and %% as %%25", name, i+1)
		}
		pairs[key] = value
	}
	return pairs, nil
}

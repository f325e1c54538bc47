package nightly

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"

	"github.com/mcpcert/mcpcert/internal/yamlfile"
)

// Settings are the nightly: key of the configuration, but for its window.
type Settings struct {
	At      At                          `yaml:"at"`
	Zone    Zone                        `yaml:"zone"`
	Webhook yamlfile.OneOrMore[Webhook] `yaml:"webhook"`
	Console yamlfile.EnvText            `yaml:"console"` // the URL at which readers reach the console
	Retired yamlfile.OneOrMore[string]  `yaml:"retired"` // agents that may be silent
}

// At is a time of day as HH:MM, or a cron expression. Empty means 02:00.
type At string

// Set checks and takes a value.
func (a *At) Set(text string) error {
	*a = At(strings.TrimSpace(text))
	_, err := parseAt(string(*a))
	return err
}

// DecodeYAML reads the at: key.
func (a *At) DecodeYAML(n *yamlfile.Node) error { return decodeText(n, a.Set) }

// Zone is the name of a time zone. Empty means UTC, so that machines that share a store agree.
type Zone string

// Set checks and takes a value.
func (z *Zone) Set(text string) error {
	*z = Zone(text)
	_, err := parseZone(text)
	return err
}

// DecodeYAML reads the zone: key.
func (z *Zone) DecodeYAML(n *yamlfile.Node) error { return decodeText(n, z.Set) }

func decodeText(n *yamlfile.Node, set func(string) error) error {
	var text string
	if err := n.Decode(&text); err != nil {
		return err
	}
	return set(text)
}

// Webhook is where changes of verdict are posted.
type Webhook struct {
	URL    yamlfile.EnvText `yaml:"url"`
	Format string           `yaml:"format"` // slack or json; empty goes by the host
}

// DecodeYAML reads a URL, or a map with url and format.
func (w *Webhook) DecodeYAML(n *yamlfile.Node) error {
	if n.IsScalar() {
		return n.Decode(&w.URL)
	}
	type fields Webhook
	switch err := n.Decode((*fields)(w)); {
	case err != nil:
		return err
	case w.URL.Text == "":
		return n.Errorf("a webhook needs a url")
	case w.Format != "" && w.Format != formatSlack && w.Format != formatJSON:
		return n.Get("format").MustBe("slack or json")
	}
	return nil
}

func (s Settings) calendar() (c calendar, err error) {
	if c.readings, err = parseAt(string(cmp.Or(s.At, "02:00"))); err == nil {
		c.zone, err = parseZone(string(s.Zone))
	}
	return c, err
}

// webURL never quotes what it refuses, which may be a secret.
func webURL(text yamlfile.EnvText, what string) (*url.URL, error) {
	address, err := text.Expand()
	if address = strings.TrimSpace(address); err != nil || address == "" {
		return nil, err
	}
	parsed, err := url.Parse(address)
	if err == nil && (parsed.Scheme == "http" || parsed.Scheme == "https") && parsed.Hostname() != "" {
		return parsed, nil
	}
	if text.File == "" {
		return nil, fmt.Errorf("%s must be a URL that starts with https:// or http://", what)
	}
	return nil, text.Errorf("%s must be a URL that starts with https:// or http://", what)
}

package otlp

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/mcpcert/mcpcert/internal/yamlfile"
)

// Settings are the key otlp of mcpcert.yaml.
type Settings struct {
	Connection
	ServiceName        yamlfile.EnvText            `yaml:"service_name"`
	ResourceAttributes map[string]yamlfile.EnvText `yaml:"resource_attributes"`
	// Payloads says whether arguments, results and conversations are exported. Nil means that they are.
	Payloads *bool `yaml:"payloads"`
}

// Connection is the settings that belong to one endpoint.
type Connection struct {
	Endpoint          yamlfile.EnvText            `yaml:"endpoint"`
	Protocol          protocol                    `yaml:"protocol"`
	Headers           map[string]yamlfile.EnvText `yaml:"headers"`
	Compression       compression                 `yaml:"compression"`
	Timeout           time.Duration               `yaml:"timeout"`
	Insecure          bool                        `yaml:"insecure"`
	Certificate       string                      `yaml:"certificate"`
	ClientCertificate string                      `yaml:"client_certificate"`
	ClientKey         string                      `yaml:"client_key"`
}

type protocol string

const (
	overHTTP protocol = "http/protobuf"
	overGRPC protocol = "grpc"
)

func (p *protocol) set(text string) error { return choose(p, text, overHTTP, overGRPC) }

// DecodeYAML implements yamlfile.Decoder.
func (p *protocol) DecodeYAML(n *yamlfile.Node) error { return p.set(n.Text) }

type compression string

const gzipped compression = "gzip"

func (c *compression) set(text string) error { return choose(c, text, gzipped, "none") }

// DecodeYAML implements yamlfile.Decoder.
func (c *compression) DecodeYAML(n *yamlfile.Node) error { return c.set(n.Text) }

func choose[T ~string](into *T, text string, one, other T) error {
	value := T(strings.ToLower(text))
	if !slices.Contains([]T{one, other}, value) {
		return errors.New("must be " + string(one) + " or " + string(other))
	}
	*into = value
	return nil
}

// Package mcpclient says how the servers of mcpcert.yaml are reached, and talks to them as a client.
package mcpclient

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpcert/mcpcert/internal/yamlfile"
)

// Server is how to reach an MCP server: by its URL, or by starting its command.
type Server struct {
	URL     string
	Headers map[string]string
	CA      string // a file of certificates to trust besides the system's

	Command []string
	Env     map[string]string
	Dir     string
}

// Settings are an entry of servers:, with its variables not yet expanded.
type Settings struct{ fields }

type fields struct {
	At      yamlfile.Position
	URL     yamlfile.EnvText            `yaml:"url"`
	Headers map[string]yamlfile.EnvText `yaml:"headers"`
	CA      yamlfile.EnvText            `yaml:"ca"`
	Command []yamlfile.EnvText          `yaml:"command"`
	Env     map[string]yamlfile.EnvText `yaml:"env"`
	Cwd     yamlfile.EnvText            `yaml:"cwd"`
}

// DecodeYAML implements yamlfile.Decoder.
func (s *Settings) DecodeYAML(n *yamlfile.Node) error {
	if command := n.Get("command"); command != nil && command.IsScalar() {
		return command.Errorf("write the command as a list of its words, such as [npx, -y, my-server]")
	}
	if err := n.Decode(&s.fields); err != nil {
		return err
	}
	switch remote := s.Remote(); {
	case remote == (len(s.Command) > 0):
		return n.Errorf("server %q needs either a url or a command", n.Key)
	case remote && (len(s.Env) > 0 || s.Cwd.Text != ""):
		return n.Errorf("server %q: env and cwd go with a command, not a url", n.Key)
	case !remote && (len(s.Headers) > 0 || s.CA.Text != ""):
		return n.Errorf("server %q: headers and ca go with a url, not a command", n.Key)
	case remote && !strings.HasPrefix(strings.ToLower(s.URL.Text), "http") && !strings.HasPrefix(s.URL.Text, "${"):
		return s.URL.Errorf("the url of server %q must start with http:// or https://", n.Key)
	}
	return nil
}

// Remote reports whether the server is reached by a URL.
func (s Settings) Remote() bool { return s.URL.Text != "" }

// Address returns the server with only its URL and CA, which is all that a proxy needs.
func (s Settings) Address() (Server, error) {
	return Settings{fields{At: s.At, URL: s.URL, CA: s.CA}}.Expand()
}

// Expand returns the server with its variables' values. Paths are taken from the folder of the file.
func (s Settings) Expand() (server Server, err error) {
	text := func(t yamlfile.EnvText) string {
		value, cause := t.Expand()
		if err == nil {
			err = cause
		}
		return value
	}
	texts := func(written map[string]yamlfile.EnvText) map[string]string {
		values := make(map[string]string, len(written))
		for key, t := range written {
			values[key] = text(t)
		}
		return values
	}
	path := func(name string) string {
		if filepath.IsAbs(name) || strings.HasPrefix(name, scratch) {
			return name
		}
		return filepath.Join(filepath.Dir(s.At.File), name)
	}
	server = Server{URL: text(s.URL), Headers: texts(s.Headers), Env: texts(s.Env), Dir: path(text(s.Cwd))}
	if ca := text(s.CA); ca != "" {
		server.CA = path(ca)
	}
	for _, word := range s.Command {
		server.Command = append(server.Command, text(word))
	}
	return server, err
}

// scratch stands for a folder of a trial's own, in a server's command, env and cwd.
const scratch = "{scratch}"

// InScratch returns the server with dir in the place of each {scratch}.
func (s Server) InScratch(dir string) Server {
	s.Command, s.Env = slices.Clone(s.Command), maps.Clone(s.Env)
	for i, word := range s.Command {
		s.Command[i] = strings.ReplaceAll(word, scratch, dir)
	}
	for name, value := range s.Env {
		s.Env[name] = strings.ReplaceAll(value, scratch, dir)
	}
	s.Dir = strings.ReplaceAll(s.Dir, scratch, dir)
	return s
}

// TLS returns what checks the server's certificate, or nil for the system's roots alone.
func (s Server) TLS() (*tls.Config, error) {
	if s.CA == "" {
		return nil, nil
	}
	certificates, err := os.ReadFile(s.CA)
	if err != nil {
		return nil, fmt.Errorf("read the CA: %w", err)
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool()
	}
	if !roots.AppendCertsFromPEM(certificates) {
		return nil, fmt.Errorf("%s holds no certificate in PEM form", s.CA)
	}
	return &tls.Config{RootCAs: roots}, nil
}

// SecretParts lists what may be a key: any long part of a header, or of the URL besides its host.
func (s Server) SecretParts() []string {
	texts := slices.Collect(maps.Values(s.Headers))
	if u, err := url.Parse(s.URL); err == nil {
		texts = append(texts, u.User.String(), u.RequestURI())
	}
	parts := strings.FieldsFunc(strings.Join(texts, " "), func(r rune) bool { return strings.ContainsRune(" /?&=:;,", r) })
	return slices.DeleteFunc(parts, func(part string) bool { return len(part) < 8 })
}

package main

import (
	"errors"
	"io/fs"
	"path/filepath"

	"github.com/mcpcert/mcpcert/certify"
	"github.com/mcpcert/mcpcert/certify/model"
	"github.com/mcpcert/mcpcert/certify/runner"
	"github.com/mcpcert/mcpcert/internal/mcpclient"
	"github.com/mcpcert/mcpcert/internal/yamlfile"
	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/otlp"
)

// config is mcpcert.yaml. A key is a tagged field here, of a type that its own package declares, and a key that an
// agent can override is a field of certify.Settings. Text that may hold ${VAR} is a yamlfile.EnvText, and a path
// goes through resolve.
type config struct {
	Store        yamlfile.EnvText              `yaml:"store"`
	Cluster      clusterSettings               `yaml:"cluster"`
	Retention    retention                     `yaml:"retention"`
	JournalLimit byteSize                      `yaml:"journal_limit"`
	Privacy      privacySettings               `yaml:"privacy"`
	Servers      map[string]mcpclient.Settings `yaml:"servers"`
	OTLP         otlp.Settings                 `yaml:"otlp"`
	Model        model.Settings                `yaml:"model"`
	Run          runner.Settings               `yaml:"run"`
	Nightly      nightlySettings               `yaml:"nightly"`
	certify.Settings
	Agents map[string]certify.Settings `yaml:"agents"`

	path string // empty when no file was read
}

// loadConfig reads the file at path or, with no path and if asked to, the default file where there is one.
func loadConfig(path string, readDefault bool) (*config, error) {
	if path != "" {
		return readConfig(path)
	}
	if readDefault {
		for _, name := range []string{"mcpcert.yaml", "mcpcert.yml"} {
			if c, err := readConfig(name); !errors.Is(err, fs.ErrNotExist) {
				return c, err
			}
		}
	}
	return &config{}, nil
}

func readConfig(path string) (*config, error) {
	file, err := yamlfile.Read(path)
	if err != nil {
		return nil, err
	}
	c := &config{path: path}
	if err := file.Decode(c); err != nil {
		return nil, err
	}
	return c, nil
}

// resolve returns a path that the file gave, which is relative to the file.
func (c *config) resolve(path string) string {
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(c.path), path)
}

// storeURL returns the store that the file names, or "".
func (c *config) storeURL() (string, error) { return c.Store.Expand() }

// forAgent returns an agent's own settings over those of all agents.
func (c *config) forAgent(name string) certify.Settings {
	settings := c.Agents[name].Over(c.Settings)
	settings.Suite = c.resolve(settings.Suite)
	return settings
}

// runSettings returns run:, with its paths resolved.
func (c *config) runSettings() runner.Settings {
	s := c.Run
	s.Fixture, s.Instructions, s.Distractors = c.resolve(s.Fixture), c.resolve(s.Instructions), nil
	for _, file := range c.Run.Distractors {
		s.Distractors = append(s.Distractors, c.resolve(file))
	}
	return s
}

func (c *config) expectedErrors(agent string) []telemetry.ExpectedError {
	return c.forAgent(agent).Tools.ExpectedErrors()
}

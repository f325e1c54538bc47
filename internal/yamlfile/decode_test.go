package yamlfile_test

import (
	"errors"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/mcpcert/mcpcert/internal/yamlfile"
)

type Common struct {
	Name string `json:"name,omitempty"`
}

type settings struct {
	At yamlfile.Position
	Common
	Count   *int                       `yaml:"count"`
	Share   float64                    `yaml:"share"`
	On      bool                       `yaml:"enabled"`
	Wait    time.Duration              `yaml:"timeout"`
	Match   *regexp.Regexp             `yaml:"match"`
	Command []string                   `yaml:"command"`
	Words   yamlfile.OneOrMore[string] `yaml:"words"`
	Inner   map[string]settings        `yaml:"inner"`
	Secret  yamlfile.EnvText           `yaml:"secret"`
	Even    even                       `yaml:"even"`
}

type even int

func (e *even) DecodeYAML(n *yamlfile.Node) error {
	if err := n.Decode((*int)(e)); err != nil || *e%2 == 0 {
		return err
	}
	return errors.New("is odd")
}

func decode(text string) (settings, error) {
	s := settings{Share: 0.5}
	n, err := yamlfile.Parse(strings.NewReader(text), "f.yaml")
	if err == nil {
		err = n.Decode(&s)
	}
	return s, err
}

func TestDecode(t *testing.T) {
	got, err := decode(`x-base: &base {count: 0, enabled: yes}
name: 1.10
share:
timeout: 1.5 s
words: one
inner:
  7:
    <<: *base
    even: 4
`)
	want := settings{
		At: yamlfile.Position{File: "f.yaml", Line: 1}, Common: Common{"1.10"}, Share: 0.5, Wait: 1500 * time.Millisecond,
		Words: []string{"one"},
		Inner: map[string]settings{"7": {At: yamlfile.Position{File: "f.yaml", Line: 8}, Count: new(0), On: true, Even: 4}},
	}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
}

func TestWrongValueNamesTheLineAndTheCause(t *testing.T) {
	for text, cause := range map[string]string{
		"timeuot: 1s":           `unknown key "timeuot"; did you mean "timeout"?`,
		"zzz: 1":                "the keys here are name, count,",
		"inner: {a: {count:1}}": "space after the colon",
		"count: 1.5":            `"count" must be a whole number, not 1.5`,
		"count: 1e400":          "whole number",
		"share: NaN":            "must be a number",
		"share: 1e400":          "must be a number",
		"enabled: maybe":        "true or false",
		"timeout: 5":            "with its unit",
		"timeout: -5s":          "with its unit",
		"match: (":              "missing closing )",
		"command: npx -y x":     "must be a list",
		"command: [a, ~]":       "is empty",
		"words: [[a]]":          "must be text, not a list",
		"inner: [a]":            "must be a map",
		"even: 3":               `"even": is odd`,
		"secret: ${A":           "${NAME}",
		"secret: ${1}":          "${NAME}",
	} {
		_, err := decode("name: a\n" + text)
		wantError(t, text, err, "f.yaml:2", cause)
	}
}

func TestVariablesAreLookedUpWhenUsed(t *testing.T) {
	s, err := decode("name: a\nsecret: $1 ${YF_KEY} ${YF_EMPTY}${YF_EMPTY:-x} ${YF_UNSET:-y} $${YF_KEY}")
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("YF_EMPTY", "")
	_, err = s.Secret.Expand()
	wantError(t, "", err, "f.yaml:2", "YF_KEY is not set")

	t.Setenv("YF_KEY", "${YF_EMPTY}: #")
	if got, err := s.Secret.Expand(); err != nil || got != "$1 ${YF_EMPTY}: # x y ${YF_KEY}" {
		t.Errorf("got %q, %v", got, err)
	}
}

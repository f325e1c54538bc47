package model

import (
	"cmp"
	"errors"
	"net/url"
	"os"
	"strings"
	"time"
	"unicode"

	"github.com/mcpcert/mcpcert/internal/yamlfile"
)

// Settings are model: in mcpcert.yaml. The zero value names no model.
type Settings struct{ fields }

type fields struct {
	At        yamlfile.Position
	API       string           `yaml:"api"`
	URL       yamlfile.EnvText `yaml:"url"`
	Name      yamlfile.EnvText `yaml:"name"`
	Key       yamlfile.EnvText `yaml:"key"`
	Context   int              `yaml:"context"`    // the tokens that a request and its reply may take together
	MaxTokens int              `yaml:"max_tokens"` // of a reply
	Timeout   time.Duration    `yaml:"timeout"`    // of one try
	Retries   int              `yaml:"retries"`
	Price     *price           `yaml:"price"`
}

// vendor is the maker of an API.
type vendor struct {
	url         string
	keyVariable string
	suffixes    []string // that users paste with the URL, and that are added to it here
	open        func(endpoint) api
}

var vendors = map[string]vendor{
	"openai":    {"https://api.openai.com/v1", "OPENAI_API_KEY", []string{"/chat/completions"}, newOpenAI},
	"anthropic": {"https://api.anthropic.com", "ANTHROPIC_API_KEY", []string{"/messages", "/v1"}, newAnthropic},
}

// leastRoom is the fewest tokens that must be left for a request.
const leastRoom = 3000

// DecodeYAML implements yamlfile.Decoder.
func (s *Settings) DecodeYAML(n *yamlfile.Node) error {
	s.fields = fields{API: "openai", Context: 32_000, MaxTokens: 4000, Timeout: 3 * time.Minute, Retries: 4}
	if err := n.Decode(&s.fields); err != nil {
		return err
	}
	switch _, known := vendors[s.API]; {
	case !known:
		return n.Get("api").MustBe("openai or anthropic")
	case s.Name.Text == "":
		return n.Errorf("model needs a name")
	case s.MaxTokens <= 0:
		return n.Get("max_tokens").MustBe("above 0")
	case s.Timeout <= 0:
		return n.Get("timeout").MustBe("above 0")
	case s.Retries < 0:
		return n.Get("retries").MustBe("0 or more")
	case s.Context-s.MaxTokens < leastRoom:
		return n.Errorf("the model's context (%d) must be at least %d tokens more than its max_tokens (%d)",
			s.Context, leastRoom, s.MaxTokens)
	}
	return nil
}

// Limits are a model's name and sizes.
type Limits struct {
	Name          string
	Input, Output int // the most tokens of a request, and of its reply
}

// Limits needs neither the URL nor the key.
func (s Settings) Limits() (Limits, error) {
	if s.API == "" {
		return Limits{}, errors.New(`no model is set; add one to mcpcert.yaml, such as ` +
			`model: {api: openai, url: "http://localhost:8080/v1", name: qwen3, key: "${MODEL_KEY}"}`)
	}
	name, err := s.Name.Expand()
	if err == nil && name == "" {
		err = s.Name.Errorf("the model's name is empty")
	}
	return Limits{Name: name, Input: s.Context - s.MaxTokens, Output: s.MaxTokens}, err
}

// endpoint is a model with its variables filled in.
type endpoint struct {
	Limits
	url, key string
	ownURL   bool // the user's, not the vendor's
}

func (s Settings) endpoint() (e endpoint, err error) {
	if e.Limits, err = s.Limits(); err != nil {
		return e, err
	}
	if e.key, err = s.Key.Expand(); err != nil {
		return e, err
	}
	maker := vendors[s.API]
	if e.url, err = s.address(maker); err != nil {
		return e, err
	}
	// The vendor's variable is meant for the vendor alone.
	if e.ownURL = e.url != maker.url; !e.ownURL && s.Key.Text == "" {
		e.key = os.Getenv(maker.keyVariable)
	}
	switch e.key = strings.TrimSpace(e.key); {
	case e.key == "" && !e.ownURL:
		return e, s.At.Errorf("the model has no key: give it one, or set %s", maker.keyVariable)
	case strings.ContainsFunc(e.key, unicode.IsControl):
		return e, s.At.Errorf("the model's key has a line break or another control character in it")
	}
	return e, nil
}

// address quotes no URL in an error, since one may hold a secret.
func (s Settings) address(maker vendor) (string, error) {
	text, err := s.URL.Expand()
	if err != nil || s.URL.Text == "" {
		return cmp.Or(text, maker.url), err
	}
	switch u, err := url.Parse(text); {
	case err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https":
		return "", s.URL.Errorf("the model's url must start with http:// or https://, and name a host")
	case u.User != nil || u.RawQuery != "" || u.Fragment != "":
		return "", s.URL.Errorf("the model's url must have no user, password or query; a key goes under key")
	}
	text = strings.TrimRight(text, "/")
	for _, suffix := range maker.suffixes {
		text = strings.TrimSuffix(text, suffix)
	}
	return text, nil
}

package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"regexp"
	"strings"
	"unicode"

	"github.com/dustin/go-humanize"
	"github.com/spf13/pflag"

	"github.com/mcpcert/mcpcert/internal/yamlfile"
	"github.com/mcpcert/mcpcert/telemetry/recorder"
	"github.com/mcpcert/mcpcert/telemetry/redact"
)

// privacySettings is the configuration's privacy key.
type privacySettings struct {
	Capture        captureMode                        `yaml:"capture"`
	PayloadLimit   payloadLimit                       `yaml:"payload_limit"`
	SecretKeys     yamlfile.OneOrMore[keyName]        `yaml:"secret_keys"`
	SecretPatterns yamlfile.OneOrMore[*regexp.Regexp] `yaml:"secret_patterns"`
	KeepKeys       yamlfile.OneOrMore[keyName]        `yaml:"keep_keys"`
	AnonymousKey   yamlfile.EnvText                   `yaml:"anonymous_key"`
}

// privacyFlags override the settings of the same names. A zero field was not given.
type privacyFlags struct {
	capture      captureMode
	payloadLimit payloadLimit
}

func (f *privacyFlags) register(flags *pflag.FlagSet) {
	flags.Var(f.capture.flag(), "capture", "how much to keep: "+f.capture.flag().list()+" (default redacted)")
	flags.Var(&f.payloadLimit, "payload-limit", "the most to keep of each set of arguments, result or message (default 64KiB)")
}

// recorderOptions says how a command records run objects, by the flags and the configuration. The caller adds the
// labels.
func (a *app) recorderOptions(f privacyFlags) (recorder.Options, error) {
	options := a.captureOptions(f)
	if options.Capture != recorder.CaptureAnonymous {
		return options, nil
	}
	key, err := a.recordingKey()
	options.Key = func() *redact.Key { return key }
	return options, err
}

// proxyRecorderOptions is recorderOptions for a proxy, which must not fail for want of a key, and whose server may
// repeat the secrets that it was started with.
func (a *app) proxyRecorderOptions(ctx context.Context, f privacyFlags) (options recorder.Options, err error) {
	options = a.captureOptions(f)
	if options.DataDir, err = a.dataPath(); err != nil {
		return options, err
	}
	options.Rules.LearnProcess(os.Args, os.Environ())
	if options.Capture == recorder.CaptureAnonymous {
		options.Key = a.seekRecordingKey(ctx)
	}
	return options, nil
}

func (a *app) captureOptions(f privacyFlags) recorder.Options {
	settings := a.config.Privacy
	return recorder.Options{
		Capture:      recorder.Capture(cmp.Or(f.capture, settings.Capture)),
		PayloadLimit: int(cmp.Or(f.payloadLimit, settings.PayloadLimit)),
		Rules: &redact.Rules{
			Keys: keyTexts(settings.SecretKeys), Keep: keyTexts(settings.KeepKeys), Patterns: settings.SecretPatterns,
		},
		ExpectedErrors: a.config.expectedErrors,
		Log:            a.log,
	}
}

type captureMode recorder.Capture

func (c *captureMode) flag() choice[recorder.Capture] {
	return choice[recorder.Capture]{(*recorder.Capture)(c), recorder.Captures()}
}

func (c *captureMode) DecodeYAML(n *yamlfile.Node) error { return decodeFlag(n, c.flag()) }

// payloadLimit is in bytes. Its ceiling keeps a few records within the journal's memory.
type payloadLimit int

func (p *payloadLimit) Type() string   { return "SIZE" }
func (p *payloadLimit) String() string { return byteSize(*p).String() }

func (p *payloadLimit) Set(text string) error {
	size, err := humanize.ParseBytes(text)
	if err != nil || size < 256 || size > 4<<20 {
		return errors.New("write a size from 256B to 4MiB, such as 16KB")
	}
	*p = payloadLimit(size)
	return nil
}

func (p *payloadLimit) DecodeYAML(n *yamlfile.Node) error { return decodeFlag(n, p) }

// keyName is a key in a rule.
type keyName string

func (k *keyName) DecodeYAML(n *yamlfile.Node) error {
	if err := n.Decode((*string)(k)); err != nil {
		return err
	}
	if !strings.ContainsFunc(n.Text, unicode.IsLetter) || strings.ContainsAny(n.Text, "*,^") {
		return n.Errorf("%.60q is no key: write a name such as ssn, or a list such as [ssn, date_of_birth]", n.Text)
	}
	return nil
}

func keyTexts(names []keyName) (texts []string) {
	for _, name := range names {
		texts = append(texts, string(name))
	}
	return texts
}

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/mcpcert/mcpcert/certify"
	"github.com/mcpcert/mcpcert/certify/nightly"
	"github.com/mcpcert/mcpcert/internal/moment"
	"github.com/mcpcert/mcpcert/internal/yamlfile"
	"github.com/mcpcert/mcpcert/telemetry"
)

// nightlySettings are the nightly: key of the configuration.
type nightlySettings struct {
	nightly.Settings
	Window nightlyWindow `yaml:"window"`
}

// nightlyWindow is how far a night looks back.
type nightlyWindow time.Duration

func (w *nightlyWindow) set(text string) error {
	age, ok := moment.Age(text)
	if !ok || age == 0 {
		return fmt.Errorf("%q is not a window: write a length of time such as 24h or 7d", text)
	}
	*w = nightlyWindow(age)
	return nil
}

func (w *nightlyWindow) DecodeYAML(n *yamlfile.Node) error {
	if !n.IsScalar() {
		return n.MustBe("a length of time such as 24h or 7d")
	}
	return w.set(n.Text)
}

// nightlyFlags override the nightly: key, for both nightly and serve.
type nightlyFlags struct {
	out, console, webhookFormat string
	webhooks, retired           []string
	window                      nightlyWindow
	at                          nightly.At
	zone                        nightly.Zone
	agent                       string
}

func (f *nightlyFlags) registerAt(flags *pflag.FlagSet) {
	flags.Func("at", "certify at this `TIME`: HH:MM or a cron expression (default 02:00)", f.at.Set)
}

func (f *nightlyFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&f.out, "out", "", "write the reports, their index and the badges to this `DIR`")
	flags.Func("window", "how far a night looks back, as a `DURATION` such as 7d (default 24h)", f.window.set)
	flags.Func("zone", "the time `ZONE`, such as Europe/Berlin (default UTC)", f.zone.Set)
	flags.StringArrayVar(&f.webhooks, "webhook", nil, "post changes of verdict to this `URL`; may be repeated")
	choiceVar(flags, &f.webhookFormat, "webhook-format", "what to post (default: by the URL)", "slack", "json")
	flags.StringVar(&f.console, "console-url", "", "the `URL` at which readers reach the console, for links in posts")
	flags.StringArrayVar(&f.retired, "retired", nil, "the `NAME` of an agent that may be silent; may be repeated")
}

func (f *nightlyFlags) over(s nightly.Settings) nightly.Settings {
	verbatim := func(text string) yamlfile.EnvText {
		return yamlfile.EnvText{Text: strings.ReplaceAll(text, "${", "$${")}
	}
	s.At, s.Zone = cmp.Or(f.at, s.At), cmp.Or(f.zone, s.Zone)
	s.Retired = slices.Concat(s.Retired, f.retired)
	if f.console != "" {
		s.Console = verbatim(f.console)
	}
	if s.Webhook = slices.Clone(s.Webhook); len(f.webhooks) > 0 {
		s.Webhook = nil
	}
	for _, address := range f.webhooks {
		s.Webhook = append(s.Webhook, nightly.Webhook{URL: verbatim(address)})
	}
	for i := range s.Webhook {
		s.Webhook[i].Format = cmp.Or(f.webhookFormat, s.Webhook[i].Format)
	}
	return s
}

func (a *app) newNightlyJob(f *nightlyFlags, options certifyOptions) (*nightly.Job, error) {
	if slices.Contains(f.webhooks, "") { // an unset variable must not turn the posts off
		return nil, errors.New("--webhook is empty")
	}
	return nightly.New(nightly.Options{
		Settings: f.over(a.config.Nightly.Settings), Window: time.Duration(cmp.Or(f.window, a.config.Nightly.Window)),
		Out: f.out, Agent: f.agent, Agents: slices.Collect(maps.Keys(a.config.Agents)), Log: a.log,
		Request: func(filter telemetry.Filter) (certify.Request, error) { return a.certifyRequest(filter, options) },
	})
}

func (a *app) newSchedule(
	f *nightlyFlags, suitePath string, store func(context.Context) (telemetry.Store, error),
) (*nightly.Schedule, error) {
	job, err := a.newNightlyJob(f, certifyOptions{suite: suitePath})
	if err != nil {
		return nil, err
	}
	return job.Schedule(store), nil
}

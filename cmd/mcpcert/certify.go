package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/mcpcert/mcpcert/certify"
	"github.com/mcpcert/mcpcert/internal/didyoumean"
	"github.com/mcpcert/mcpcert/telemetry"
)

// certifyOptions say how to certify a release. The zero value takes the configuration's suite, and prints text.
type certifyOptions struct {
	suite    string
	baseline string
	sample   int
	format   format
	reports  []string // files
}

func (o *certifyOptions) register(flags *pflag.FlagSet) {
	o.format.register(flags)
	o.registerGrading(flags)
}

// registerForCertificate is for the commands that end with one certificate.
func (o *certifyOptions) registerForCertificate(flags *pflag.FlagSet) {
	o.format.registerForCertificate(flags)
	flags.StringArrayVar(&o.reports, "report", nil,
		"also write the certificate to this `FILE`: .html, .md, .xml for JUnit, or .json (repeatable)")
	o.registerGrading(flags)
	o.registerBaseline(flags)
}

func (o *certifyOptions) registerGrading(flags *pflag.FlagSet) {
	flags.StringVar(&o.suite, "suite", "", "grade runs against the tasks in this `FILE`")
	flags.IntVar(&o.sample, "sample", certify.DefaultSample, "beyond `N` runs, grade only a sample of so many")
}

func (o *certifyOptions) registerBaseline(flags *pflag.FlagSet) {
	flags.StringVar(&o.baseline, "baseline", "",
		"fail if worse than this `RELEASE`: its name, previous, or the file of its certificate as JSON")
}

func (o *certifyOptions) check(cmd *cobra.Command) error {
	if cmd.Flags().Changed("baseline") && o.baseline == "" { // an unset variable must not turn the gate off
		return errors.New("--baseline is empty; name a release, previous, or a certificate's file")
	}
	if o.sample < 1 {
		return errors.New("--sample must be at least 1")
	}
	return o.checkReports()
}

func newCertifyCommand(a *app) *cobra.Command {
	var filters filterFlags
	var options certifyOptions
	cmd := &cobra.Command{
		Use:   "certify",
		Short: "Say whether a release may ship, and why",
		Long: `Certify holds the recorded runs of one release to your thresholds, prints a certificate and keeps it.

A check fails when its value misses its threshold, and passes when its bound meets the threshold too. Otherwise it
is inconclusive, and the certificate says what would settle it. With --baseline, a release also fails when it is
worse than that one beyond chance.

With no --agent it takes the only one, and with no --release the one first seen last.
Exit status: 0 pass, 1 fail, 2 could not do it, 3 inconclusive.`,
		Example: `  mcpcert certify --agent support --suite support.yaml
  mcpcert certify --agent support --release v7 --since 24h
  mcpcert certify --agent support --baseline previous
  mcpcert certify --agent support --report report.html --report junit.xml
  mcpcert certify --format json | jq .metrics.error_rate`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := options.check(cmd); err != nil {
				return err
			}
			return a.certify(cmd.Context(), &filters, options)
		},
	}
	filters.register(cmd.Flags())
	options.registerForCertificate(cmd.Flags())
	return cmd
}

func (a *app) certify(ctx context.Context, filters *filterFlags, options certifyOptions) error {
	store, filter, err := a.openFiltered(ctx, filters)
	if err != nil {
		return err
	}
	defer store.Close()
	store = listingOnce(store)
	if filter, err = pickRelease(ctx, store, filter); err != nil {
		return err
	}
	a.warnOfMisspeltAgent(filter.Agent)
	return exitByVerdict(a.certifyRelease(ctx, store, filter, options))
}

// openFiltered opens the store, unless the filters are wrong.
func (a *app) openFiltered(ctx context.Context, filters *filterFlags) (telemetry.Store, telemetry.Filter, error) {
	filter, err := filters.filter(time.Now())
	if err != nil {
		return nil, filter, err
	}
	store, err := a.openStore(ctx)
	return store, filter, err
}

func exitByVerdict(certificate *certify.Certificate, err error) error {
	switch {
	case err != nil:
		return err
	case certificate.Verdict == certify.Pass:
		return nil
	case certificate.Verdict == certify.Fail:
		return exitStatus(exitFail)
	}
	return exitStatus(exitInconclusive)
}

// certifyRelease makes, keeps and prints the certificate of the release that the filter names. A verdict of fail is
// no error.
func (a *app) certifyRelease(
	ctx context.Context, store telemetry.Store, filter telemetry.Filter, options certifyOptions,
) (*certify.Certificate, error) {
	request, err := a.certifyRequest(filter, options)
	if err != nil {
		return nil, err
	}
	if request.Baseline, err = readBaseline(ctx, store, filter.Agent, options.baseline); err != nil {
		return nil, err
	}
	certificate, err := certify.Make(ctx, store, request)
	if err != nil {
		return nil, err
	}
	if err := certificate.Keep(ctx, store); err != nil {
		fmt.Fprintln(a.stderr, "mcpcert: warning: the certificate was not kept:", err)
	}
	return certificate, a.printCertificate(ctx, store, certificate, options)
}

func (a *app) certifyRequest(filter telemetry.Filter, options certifyOptions) (certify.Request, error) {
	holdBallast()
	request := certify.Request{
		Filter: filter, Settings: a.config.forAgent(filter.Agent), Sample: options.sample,
		Keys: a.gradingKeys(), Now: time.Now(), Version: version(),
	}
	if options.suite != "" {
		request.Settings.Suite = options.suite
	}
	if path := request.Settings.Suite; path != "" {
		var err error
		if request.Suite, err = a.suites.load(path); errors.Is(err, fs.ErrNotExist) && options.suite == "" {
			return request, fmt.Errorf(`the configuration's "suite": %w`, err)
		} else if err != nil {
			return request, err
		}
	}
	return request, nil
}

// warnOfMisspeltAgent speaks up where an agent seems to miss its own settings by a slip.
func (a *app) warnOfMisspeltAgent(agent string) {
	if _, ok := a.config.Agents[agent]; ok {
		return
	}
	if near := didyoumean.Closest(agent, slices.Sorted(maps.Keys(a.config.Agents))); near != "" {
		fmt.Fprintf(a.stderr, "mcpcert: warning: %s has settings for the agent %q, but none for %q\n",
			a.config.path, near, agent)
	}
}

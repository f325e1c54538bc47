package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/mcpcert/mcpcert/certify"
	"github.com/mcpcert/mcpcert/certify/report"
	"github.com/mcpcert/mcpcert/telemetry"
)

// comparedUnasked is how many of the latest releases are compared when none is named.
const comparedUnasked = 6

func newCompareCommand(a *app) *cobra.Command {
	var filters filterFlags
	var options certifyOptions
	cmd := &cobra.Command{
		Use:   "compare [RELEASE...]",
		Short: "Put releases, or models, side by side",
		Long: fmt.Sprintf(`Compare shows releases of one agent side by side: their verdicts and metrics, pass^k,
what a task costs, and the kind of failure that each handles worst. It also says which are worse than the first
beyond chance.

With no release named it takes the last %d. It keeps no certificate, and its exit status does not depend on the
verdicts: to hold a release to another, use certify --baseline.`, comparedUnasked),
		Example: `  mcpcert compare --agent support --suite support.yaml
  mcpcert compare --agent support v6 v7 --format json`,
		RunE: func(cmd *cobra.Command, releases []string) error {
			return a.compare(cmd.Context(), &filters, options, releases)
		},
	}
	filters.registerSome(cmd.Flags(), "agent", "task", "server", "source", "since", "until")
	options.register(cmd.Flags())
	return cmd
}

// registerSome registers only the named filters.
func (f *filterFlags) registerSome(flags *pflag.FlagSet, names ...string) {
	all := pflag.NewFlagSet("", pflag.ContinueOnError)
	f.register(all)
	for _, name := range names {
		flags.AddFlag(all.Lookup(name))
	}
}

func (a *app) compare(ctx context.Context, filters *filterFlags, options certifyOptions, releases []string) error {
	if options.sample < 1 {
		return errors.New("--sample must be at least 1")
	}
	store, filter, err := a.openFiltered(ctx, filters)
	if err != nil {
		return err
	}
	defer store.Close()
	if filter.Agent, releases, err = a.pickReleases(ctx, store, filter, releases); err != nil {
		return err
	}
	a.warnOfMisspeltAgent(filter.Agent)
	request, err := a.certifyRequest(filter, options)
	if err != nil {
		return err
	}
	comparison, err := certify.Compare(ctx, store, request, releases)
	switch {
	case err != nil:
		return err
	case options.format == formatJSON:
		return report.ComparisonJSON(a.stdout, comparison)
	}
	return report.ComparisonText(a.stdout, comparison, a.terminal())
}

// pickReleases checks that the named releases have runs, or else picks the latest.
func (a *app) pickReleases(
	ctx context.Context, store telemetry.Store, filter telemetry.Filter, named []string,
) (agent string, releases []string, err error) {
	for i, release := range named {
		if release == "" {
			return "", nil, errors.New("a release's name is empty")
		}
		if filter.Release = release; slices.Index(named, release) == i {
			if filter, err = pickRelease(ctx, store, filter); err != nil {
				return "", nil, fmt.Errorf("comparing %q: %w", release, err)
			}
			releases = append(releases, release)
		}
	}
	if len(named) > 0 {
		return filter.Agent, releases, nil
	}
	if filter, err = pickRelease(ctx, store, filter); err != nil {
		return "", nil, err
	}
	filter.Release = ""
	all, err := labelledReleases(ctx, store, filter)
	if len(all) > comparedUnasked {
		fmt.Fprintf(a.stderr, "mcpcert: comparing the last %d of %d releases; name releases to see others\n",
			comparedUnasked, len(all))
	}
	for _, release := range all[max(len(all)-comparedUnasked, 0):] {
		releases = append(releases, release.Release)
	}
	return filter.Agent, releases, err
}

package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/mcpcert/mcpcert/certify/lint"
	"github.com/mcpcert/mcpcert/internal/didyoumean"
	"github.com/mcpcert/mcpcert/telemetry"
)

// neverFail is the --fail-on that no finding reaches.
const neverFail lint.Severity = "never"

// errorCheck is the one check that reads the store.
const errorCheck = "unhelpful_error"

type lintFlags struct {
	source     toolSource
	recorded   filterFlags
	format     format
	failOn     lint.Severity
	skip, only []string
	all        bool
}

func newLintCommand(a *app) *cobra.Command {
	f := lintFlags{failOn: lint.Error}
	cmd := &cobra.Command{
		Use:   "lint [--tools FILE | --upstream URL | -- COMMAND]",
		Short: "Tell whether a server's tools are fit for an agent",
		Long: `Examine the names, descriptions, schemas and hints of a server's tools, and the errors that they gave in
recorded calls. Each finding has a fix. No tool is called. With no server given, those in mcpcert.yaml are
examined together.

Exit status: 0, or 1 if a finding is as grave as --fail-on.`,
		Example: `  mcpcert lint -- npx -y @modelcontextprotocol/server-filesystem /srv
  mcpcert lint --upstream https://orders.example/mcp --header "Authorization: Bearer $TOKEN"
  mcpcert lint --tools tools.json --fail-on warning --skip no_read_only_hint`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 && cmd.ArgsLenAtDash() != 0 {
				return fmt.Errorf("what is %q? Give a file with --tools, a URL with --upstream, or a command after --", args[0])
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error { return a.lint(cmd.Context(), &f, args) },
	}
	flags := cmd.Flags()
	f.source.register(flags)
	f.format.register(flags)
	choiceVar(flags, &f.failOn, "fail-on", "the least severity that fails", lint.Error, lint.Warning, lint.Info, neverFail)
	flags.StringSliceVar(&f.skip, "skip", nil, "leave out these checks, each `CHECK` or CHECK:TOOL, where TOOL may have *")
	flags.StringSliceVar(&f.only, "only", nil, "keep only these checks, each `CHECK` or CHECK:TOOL, and print them in full")
	flags.BoolVar(&f.all, "all", false, "print every finding, not the first few of each check")
	flags.StringVar(&f.recorded.Agent, "agent", "", "read the errors that the agent of this `NAME` met")
	flags.StringVar(&f.recorded.Release, "release", "", "read the errors that this `RELEASE` met")
	flags.StringVar(&f.recorded.since, "since", "", "read the errors from this `TIME` on: 24h, 7d, 2026-01-31 or RFC 3339")
	flags.StringVar(&f.recorded.until, "until", "", "read the errors before this `TIME`, written as for --since")
	return cmd
}

func (a *app) lint(ctx context.Context, f *lintFlags, command []string) error {
	filter, err := f.recorded.filter(time.Now())
	if err = errors.Join(err, knownChecks("--skip", f.skip), knownChecks("--only", f.only)); err != nil {
		return err
	}
	ctx, stop := untilStopped(ctx) // a server has a process group of its own, which Ctrl-C does not reach
	defer stop()
	lists, err := a.listTools(ctx, &f.source, command)
	if err != nil {
		return err
	}
	page := lintPage{format: f.format, servers: len(lists), full: f.all || len(f.only) > 0}
	for _, list := range lists {
		page.tools += len(list.Tools)
	}
	if page.tools == 0 {
		return errors.New("no tool is listed, so there is nothing to examine")
	}
	// What a server calls itself need not be the label of its recorded calls.
	if f.source.server == "" && (len(command) > 0 || f.source.upstream != "") {
		lists[0].Server = ""
	}
	findings := lint.Tools(lists)
	if page.readErrors = f.readsErrors(); page.readErrors {
		recorded, err := a.lintErrors(ctx, filter, lists, &page)
		if err != nil {
			return fmt.Errorf("%w; to lint without the store, add --skip %s", err, errorCheck)
		}
		findings = append(findings, recorded...)
		lint.Sort(findings)
	}
	page.findings = slices.DeleteFunc(findings, f.leavesOut)
	if err := page.print(a.stdout); err != nil {
		return err
	}
	if f.failOn != neverFail && len(page.findings) > 0 && page.findings[0].Severity.AtLeast(f.failOn) {
		return exitStatus(exitFail)
	}
	return nil
}

// lintErrors also notes on the page what it had to go by.
func (a *app) lintErrors(ctx context.Context, filter telemetry.Filter, lists []telemetry.ToolList, page *lintPage,
) (found []lint.Finding, _ error) {
	store, err := a.openStore(ctx)
	if err != nil {
		return nil, err
	}
	defer store.Close()
	found, page.failedCalls, err = lint.Errors(ctx, store, filter, lists)
	if err != nil || page.failedCalls > 0 || page.format == formatJSON { // which has no place for a hint
		return found, err
	}
	servers := make([]string, len(lists))
	for i, list := range lists {
		servers[i] = list.Server
	}
	page.serverHint = otherServerHint(ctx, store, servers...)
	return found, nil
}

func knownChecks(flag string, picks []string) error {
	for _, pick := range picks {
		check, _, _ := strings.Cut(pick, ":")
		if slices.Contains(lint.Checks(), check) {
			continue
		}
		if meant := didyoumean.Closest(check, lint.Checks()); meant != "" {
			return fmt.Errorf("%s: there is no check %q; did you mean %s?", flag, check, meant)
		}
		return fmt.Errorf("%s: there is no check %q; there are %s", flag, check, strings.Join(lint.Checks(), ", "))
	}
	return nil
}

func (f *lintFlags) readsErrors() bool {
	asks := func(pick string) bool { return strings.HasPrefix(pick, errorCheck) }
	return !slices.Contains(f.skip, errorCheck) && (len(f.only) == 0 || slices.ContainsFunc(f.only, asks))
}

func (f *lintFlags) leavesOut(finding lint.Finding) bool {
	picks := func(pick string) bool {
		check, tools, narrowed := strings.Cut(pick, ":")
		return check == finding.Check && (!narrowed || telemetry.ToolPattern(tools).Matches(finding.Server, finding.Tool))
	}
	return slices.ContainsFunc(f.skip, picks) || len(f.only) > 0 && !slices.ContainsFunc(f.only, picks)
}

package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/mcpcert/mcpcert/certify/report"
	"github.com/mcpcert/mcpcert/cmd/mcpcert/internal/demo"
	"github.com/mcpcert/mcpcert/telemetry"
)

// The demo's files, in its data folder.
const (
	demoConfig = "demo.yaml"
	demoSuite  = "demo-suite.yaml"
)

func newDemoCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "See a good and a bad release of a scripted agent certified",
		Long: `Demo starts a small shop's MCP server behind the real proxy, has two releases of a scripted agent serve its
customers, and certifies both. It needs no network, key or database.

Its data is kept apart from yours, in the folder "demo" of the data folder, and replaced each time. If you type --data
or --store, the demo adds its runs there instead.`,
		Example:     "  mcpcert demo\n  mcpcert demo --data ./try",
		Args:        cobra.NoArgs,
		Annotations: map[string]string{noDefaultConfig: ""},
		RunE: func(cmd *cobra.Command, _ []string) error {
			if !cmd.Flags().Changed("store") {
				a.storeFlag = ""
			}
			if err := a.prepareDemo(cmd.Flags().Changed("data")); err != nil {
				return fmt.Errorf("set up the demo: %w", err)
			}
			return a.demo(cmd.Context())
		},
	}
	cmd.AddCommand(newShopCommand(a), newTrafficCommand(a))
	return cmd
}

// prepareDemo points the app at the demo's folder and configuration, and writes them.
func (a *app) prepareDemo(chosenFolder bool) error {
	if !chosenFolder {
		dir, err := a.dataPath()
		if err != nil {
			return err
		}
		a.dataFlag = filepath.Join(dir, "demo")
		// The suite marks the folder as the demo's own.
		if _, err := os.Stat(filepath.Join(a.dataFlag, demoSuite)); !errors.Is(err, fs.ErrNotExist) {
			if err := os.RemoveAll(a.dataFlag); err != nil {
				return err
			}
		}
	}
	a.configFlag = filepath.Join(a.dataFlag, demoConfig)
	settings := fmt.Sprintf("agents:\n  %s:\n    suite: %s\n%s", demo.Agent, demoSuite, demo.Rules)
	err := os.MkdirAll(a.dataFlag, 0o700)
	if err == nil {
		err = errors.Join(
			os.WriteFile(filepath.Join(a.dataFlag, demoSuite), []byte(demo.Suite()), 0o600),
			os.WriteFile(a.configFlag, []byte(settings), 0o600))
	}
	if err == nil {
		a.config, err = readConfig(a.configFlag)
	}
	return err
}

func (a *app) demo(ctx context.Context) error {
	fmt.Fprintf(a.stdout, `A shop's support agent serves %d customers, through the real proxy and a real MCP server.
The agent is scripted: no model runs, and nothing leaves this machine.
`, demo.Tasks)
	suffix, err := a.demoSuffix(ctx)
	if err != nil {
		return err
	}
	for _, release := range demo.Releases() {
		fmt.Fprintf(a.stdout, "\n━━ Release %s %s.\n\n", release.Name, release.About)
		if err := a.recordDemo(ctx, release, suffix); err != nil {
			return fmt.Errorf("play release %s: %w", release.Name, err)
		}
		if err := a.certifyDemo(ctx, release); err != nil {
			return err
		}
	}
	fmt.Fprint(a.stdout, "\n━━ Five of v2's returns. Each ends with \"Your return is booked\".\n\n")
	if err := a.showDemoReturns(ctx, suffix); err != nil {
		return err
	}
	fmt.Fprint(a.stdout, "\n━━ Try these next, on the demo's data.\n\n")
	for _, command := range [][]string{
		{"show", "v2-return-01" + suffix},
		{"runs", "--agent", demo.Agent, "--release", "v2", "--limit", "12"},
		{"calls", "--agent", demo.Agent, "--failed"},
		{"certify", "--agent", demo.Agent, "--release", "v1", "--format", "json"},
	} {
		fmt.Fprintln(a.stdout, " ", a.terminal().Command(command...))
	}
	return nil
}

// demoSuffix keeps the ids of these runs apart from those of an earlier demo in the same store.
func (a *app) demoSuffix(ctx context.Context) (string, error) {
	store, err := a.openStore(ctx)
	if err != nil {
		return "", err
	}
	defer store.Close()
	earlier, err := store.Releases(ctx, telemetry.Filter{Labels: telemetry.Labels{Agent: demo.Agent}})
	if len(earlier) == 0 {
		return "", err
	}
	return "-" + strconv.FormatInt(time.Now().UnixMilli(), 36), err
}

func (a *app) recordDemo(ctx context.Context, release demo.Release, suffix string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	// A variable keeps the store's password out of the list of processes.
	if err := os.Setenv("MCPCERT_STORE", a.storeFlag); err != nil {
		return err
	}
	command := []string{
		self, "proxy", "--data", a.dataFlag, "--config", a.configFlag, "--agent", demo.Agent, "--release", release.Name,
		"--server", "shop", "--capture", "redacted", "--", self, "demo", "shop",
	}
	conversations, err := release.Play(ctx, command, a.stderr, suffix)
	if err != nil {
		return err
	}
	return a.annotateDemo(ctx, conversations)
}

func (a *app) annotateDemo(ctx context.Context, conversations []demo.Conversation) error {
	var objects, complaints bytes.Buffer
	for _, conversation := range conversations {
		if err := jsonLines(&objects).Encode(conversation); err != nil {
			return err
		}
	}
	annotate := []string{
		"annotate", "--data", a.dataFlag, "--store", a.storeFlag, "--config", a.configFlag, "--capture", "redacted",
	}
	if run(ctx, annotate, &objects, &complaints, &complaints) != exitDone {
		return errors.New(complaints.String())
	}
	return nil
}

func (a *app) certifyDemo(ctx context.Context, release demo.Release) error {
	store, err := a.openStore(ctx)
	if err != nil {
		return err
	}
	defer store.Close()
	filter := telemetry.Filter{Labels: telemetry.Labels{Agent: demo.Agent, Release: release.Name}}
	_, err = a.certifyRelease(ctx, store, filter, certifyOptions{})
	return err
}

func (a *app) showDemoReturns(ctx context.Context, suffix string) error {
	graders, err := a.newGraders("")
	if err != nil {
		return err
	}
	store, err := a.openStore(ctx)
	if err != nil {
		return err
	}
	defer store.Close()
	var ways []report.Way
	for _, r := range demo.Returns() {
		for run, err := range store.Runs(ctx, telemetry.RunQuery{IDs: []string{r.Run + suffix}}) {
			if err != nil {
				return err
			}
			g, err := graders.grade(run)
			if err != nil {
				return err
			}
			ways = append(ways, report.Way{Run: run.Run, About: r.About, Grade: g})
		}
	}
	return report.Ways(a.stdout, ways, a.terminal())
}

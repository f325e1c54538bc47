package main

import (
	"fmt"
	"io"
	"log/slog"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/term"
)

// app is what every command shares: its streams, the flags that work everywhere, and the configuration.
type app struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	log            *slog.Logger

	dataFlag   string
	storeFlag  string
	configFlag string
	logLevel   slog.Level
	config     *config
	limits     limitFlags
	suites     suiteShelf
	prunes     bool // the command deletes old runs, and so may shorten the retention
}

// noDefaultConfig annotates a command that must not read ./mcpcert.yaml unasked.
const noDefaultConfig = "no-default-config"

func newRootCommand(a *app) *cobra.Command {
	root := &cobra.Command{
		Use:   "mcpcert",
		Short: "Record an agent's MCP calls, and certify its releases",
		Long: `mcpcert stands between an AI agent and its MCP servers, records every call, and tells whether a release
of the agent may ship.

Every flag has a variable: --data is MCPCERT_DATA.
Exit status: 0 pass or done, 1 fail, 2 could not do it, 3 inconclusive.`,
		Example: `  mcpcert demo
  mcpcert proxy --agent support --release v7 -- npx -y @modelcontextprotocol/server-filesystem /srv
  mcpcert certify --agent support --suite support.yaml`,
		Version:           version(),
		SilenceErrors:     true,
		SilenceUsage:      true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error { return a.prepare(cmd) },
	}
	root.SetIn(a.stdin)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.SetVersionTemplate("mcpcert {{.Version}}\n")
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})

	flags := root.PersistentFlags()
	flags.StringVar(&a.dataFlag, "data", "", "`DIR` for the journal and the default store (default: your state folder)")
	flags.StringVar(&a.storeFlag, "store", "",
		"the store's `URL`: clickhouse://…, http(s)://… or sqlite:FILE (default: in the data folder)")
	flags.StringVar(&a.configFlag, "config", "", "configuration `FILE` (default: ./mcpcert.yaml, except for proxy)")
	flags.TextVar(&a.logLevel, "log-level", slog.LevelInfo, "the lowest `LEVEL` to log: debug, info, warn or error")

	root.AddCommand(
		newDemoCommand(a),
		newProxyCommand(a),
		newWrapCommand(a),
		newUnwrapCommand(a),
		newAnnotateCommand(a),
		newImportCommand(a),
		newLintCommand(a),
		newTasksCommand(a),
		newRunCommand(a),
		newCallsCommand(a),
		newRunsCommand(a),
		newShowCommand(a),
		newCertifyCommand(a),
		newCompareCommand(a),
		newCertificatesCommand(a),
		newNightlyCommand(a),
		newJudgeCommand(a),
		newLabelsCommand(a),
		newMockCommand(a),
		newServeCommand(a),
		newDoctorCommand(a),
		newPruneCommand(a),
		newCopyCommand(a),
	)
	return root
}

func (a *app) prepare(cmd *cobra.Command) error {
	if cmd.Name() == "proxy" && trialTicket() != "" {
		return nil // the runner has all the settings, and the agent's variables are not meant for this process
	}
	if err := applyVariables(cmd.Flags()); err != nil {
		return err
	}
	a.log = slog.New(slog.NewTextHandler(a.stderr, &slog.HandlerOptions{Level: a.logLevel}))
	_, skipDefault := cmd.Annotations[noDefaultConfig]
	var err error
	if a.config, err = loadConfig(a.configFlag, !skipDefault); err != nil {
		return configError{err}
	}
	a.limits.override(a.config)
	return nil
}

// configError is a configuration file that cannot be read.
type configError struct{ error }

// applyVariables gives each flag that was not typed the value of its MCPCERT_ variable.
func applyVariables(flags *pflag.FlagSet) (err error) {
	flags.VisitAll(func(flag *pflag.Flag) {
		name := "MCPCERT_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
		value := os.Getenv(name)
		if err != nil || flag.Changed || value == "" || flag.Name == "help" || flag.Name == "version" {
			return
		}
		if cause := flag.Value.Set(value); cause != nil {
			err = fmt.Errorf("%s: %w", name, cause)
		}
	})
	return err
}

// colourful reports whether w is a terminal that wants colour.
func colourful(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd())) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
}

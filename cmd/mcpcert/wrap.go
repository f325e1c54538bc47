package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"sync"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/mcpcert/mcpcert/cmd/mcpcert/internal/clients"
	"github.com/mcpcert/mcpcert/telemetry/recorder"
)

// clientFlags are what wrap and unwrap share.
type clientFlags struct {
	servers []string
	dryRun  bool
}

func (f *clientFlags) register(flags *pflag.FlagSet) {
	flags.StringArrayVar(&f.servers, "server", nil, "only the server with this `NAME` in the file; repeat it for more")
	flags.BoolVar(&f.dryRun, "dry-run", false, "show the change, and write nothing")
}

func oneClientFile(cmd *cobra.Command, args []string) error {
	if len(args) != 1 {
		return fmt.Errorf("name one client's configuration file, such as .mcp.json; see %s --help", cmd.CommandPath())
	}
	return nil
}

func newWrapCommand(a *app) *cobra.Command {
	var f clientFlags
	cmd := &cobra.Command{
		Use:   "wrap FILE",
		Short: "Put the proxy in front of the servers in a client's configuration",
		Long: `Wrap changes each stdio server in the configuration of Claude Desktop, Claude Code, Cursor, Windsurf, VS Code,
Gemini CLI or Codex so that it starts behind the proxy. The rest of the file stays as it is, and unwrap undoes it.

The labels, --capture, --config, --data and --store go into the file, since a client passes few variables on. Wrapping
again changes only those that you give; an empty value takes one out.

A remote server is left alone: wrap says which proxy to start for it, and which URL to use then.`,
		Example: `  mcpcert wrap .mcp.json --agent support --release v7 --dry-run
  mcpcert wrap ~/.codex/config.toml --agent codex --server files
  mcpcert wrap .mcp.json --release v8`,
		Args: oneClientFile,
		RunE: func(cmd *cobra.Command, args []string) error { return a.wrap(args[0], &f, cmd.Flags()) },
	}
	labels := pflag.NewFlagSet("", pflag.ContinueOnError)
	new(labelFlags).register(labels)
	f.register(cmd.Flags())
	cmd.Flags().AddFlagSet(labels) // all but --server, which here picks
	choiceVar(cmd.Flags(), new(recorder.Capture), "capture", "how much to keep", recorder.Captures()...)
	return cmd
}

func (a *app) wrap(path string, f *clientFlags, flags *pflag.FlagSet) error {
	file, err := clients.Read(path)
	if err != nil {
		return err
	}
	var proxy clients.Proxy
	if proxy.Program, err = lastingProgram(); err != nil {
		return err
	}
	if proxy.Given, err = givenFlags(flags); err != nil {
		return err
	}
	if proxy.Defaults, err = a.defaultFlags(); err != nil {
		return err
	}
	if store := proxy.Defaults["store"]; store != "" && proxy.Given["config"] != "" {
		proxy.Given["store"] = store // wherever that configuration goes
	}
	servers, err := file.Wrap(proxy, f.servers)
	if err != nil {
		return err
	}
	unfit := func(s clients.Server) bool { return s.State == clients.Unfit }
	fit := func(s clients.Server) bool { return !unfit(s) }
	if i := slices.IndexFunc(servers, unfit); i >= 0 && (len(f.servers) > 0 || !slices.ContainsFunc(servers, fit)) {
		return fmt.Errorf("%s:%d: cannot wrap %s: %s", path, servers[i].Line, serverTitle(servers[i]), servers[i].Reason)
	}
	if !f.dryRun {
		if err := file.Save(); err != nil {
			return err
		}
	}
	a.printServers(servers, f.dryRun, "already wrapped")
	a.printDestinations(servers)
	a.printWhatIsNotCarried(servers)
	a.printRemoteAdvice(servers, proxy.Program, file.URLs())
	a.printEnding(path, servers, f.dryRun)
	return nil
}

// executable is replaced in tests, which run from a folder of Go's own.
var executable = os.Executable

// builtByGoRun matches go run's work folder, and its cache.
var builtByGoRun = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`/go-build\d+/b\d+/|/[0-9a-f]{64}-d/`)
})

// lastingProgram returns the absolute path that a client can start mcpcert by.
func lastingProgram() (string, error) {
	path, err := executable()
	if err != nil {
		return "", fmt.Errorf("find mcpcert's own path: %w", err)
	}
	if builtByGoRun().MatchString(filepath.ToSlash(path)) {
		return "", errors.New("go run deletes this copy of mcpcert, and the client would then start nothing; " +
			"run go install ./cmd/mcpcert, and wrap with the installed program")
	}
	// A package manager's link outlives the version that it leads to.
	if started, err := exec.LookPath(os.Args[0]); err == nil && sameFile(started, path) {
		path = started
	}
	return filepath.Abs(path)
}

func sameFile(a, b string) bool {
	first, errFirst := os.Stat(a)
	second, errSecond := os.Stat(b)
	return errFirst == nil && errSecond == nil && os.SameFile(first, second)
}

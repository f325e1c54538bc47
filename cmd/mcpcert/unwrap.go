package main

import (
	"github.com/spf13/cobra"

	"github.com/mcpcert/mcpcert/cmd/mcpcert/internal/clients"
)

func newUnwrapCommand(a *app) *cobra.Command {
	var f clientFlags
	cmd := &cobra.Command{
		Use:   "unwrap FILE",
		Short: "Take the proxy out of a client's configuration",
		Long: `Unwrap makes each server in a client's configuration start by its own command again. A file that was only wrapped
is then what it was, byte for byte; what you changed in it since stays. The calls on record stay too.`,
		Example:     "  mcpcert unwrap .mcp.json\n  mcpcert unwrap ~/.codex/config.toml --server files --dry-run",
		Args:        oneClientFile,
		Annotations: map[string]string{noDefaultConfig: ""},
		RunE:        func(_ *cobra.Command, args []string) error { return a.unwrap(args[0], &f) },
	}
	f.register(cmd.Flags())
	return cmd
}

func (a *app) unwrap(path string, f *clientFlags) error {
	file, err := clients.Read(path)
	if err != nil {
		return err
	}
	program, _ := executable() // it only helps to know a copy that has another name
	servers, err := file.Unwrap(program, f.servers)
	if err != nil {
		return err
	}
	if !f.dryRun {
		if err := file.Save(); err != nil {
			return err
		}
	}
	a.printServers(servers, f.dryRun, "not wrapped")
	for _, s := range servers {
		if port := localPort(s.URL); port != "" {
			a.sayLine("If port %s is a proxy, give %s its own URL again before you stop that.", port, serverTitle(s))
		}
	}
	a.printEnding(path, servers, f.dryRun)
	return nil
}

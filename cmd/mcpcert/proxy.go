package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/mcpcert/mcpcert/certify/runner"
	"github.com/mcpcert/mcpcert/proxy"
	"github.com/mcpcert/mcpcert/telemetry/metrics"
	"github.com/mcpcert/mcpcert/telemetry/recorder"
)

// proxyFlags set up either kind of proxy.
type proxyFlags struct {
	labelFlags
	privacy privacyFlags
	http    httpProxyFlags
	admin   adminFlags
}

func newProxyCommand(a *app) *cobra.Command {
	var f proxyFlags
	cmd := &cobra.Command{
		Use:   "proxy [flags] (-- COMMAND [ARG...] | --listen ADDR --upstream URL | --listen ADDR --config FILE)",
		Short: "Stand in front of an MCP server, and record every call",
		Long: `Proxy passes the bytes between a client and an MCP server on unchanged, and records each request with its reply.
No store or disk can fail a call, and a stalled disk holds one for 50 ms at most.

Given a command, it starts that stdio server, and exits as the server did. Given --listen and --upstream, it stands in
front of an HTTP server, at the same paths, until SIGTERM or Ctrl-C. Given --listen and --config, it stands in front of
each url in the file's servers:, under /NAME.

A request's own labels come before those of the flags. The proxy reads a configuration file only when --config names one.`,
		Example: `  mcpcert proxy --agent support --release v7 -- npx -y @modelcontextprotocol/server-filesystem /srv
  mcpcert proxy --agent support --release v7 --listen 127.0.0.1:8080 --upstream https://orders.example/mcp
  mcpcert proxy --listen 8080 --config mcpcert.yaml --admin 9464`,
		Annotations:           map[string]string{noDefaultConfig: ""},
		DisableFlagsInUseLine: true,
		RunE: func(cmd *cobra.Command, command []string) error {
			if ticket := trialTicket(); ticket != "" {
				return runner.Attach(ticket, a.stdin, a.stdout)
			}
			overHTTP := f.http.listen != "" || f.http.upstream != ""
			switch typedHTTP := cmd.Flags().Changed("listen") || cmd.Flags().Changed("upstream"); {
			case len(command) > 0 && typedHTTP:
				return errors.New("give either a server's command or --listen and --upstream, not both")
			case len(command) > 0:
				return a.proxyStdio(cmd.Context(), &f, command)
			case overHTTP:
				return a.proxyHTTP(cmd.Context(), &f)
			}
			return errors.New("no server: give its command after --, or --listen and --upstream; see mcpcert proxy --help")
		},
	}
	// Whatever follows the command's name is the server's own.
	cmd.Flags().SetInterspersed(false)
	f.register(cmd.Flags())
	f.privacy.register(cmd.Flags())
	f.http.register(cmd.Flags())
	f.admin.register(cmd.Flags())
	a.registerLimits(cmd.Flags())
	return cmd
}

// trialTicket is set in the entries that mcpcert run writes. Such a proxy only joins its client to the runner.
func trialTicket() string { return os.Getenv(runner.TicketVariable) }

// recording is the way from a proxy to the store.
type recording struct {
	spool    *spool
	recorder *recorder.Recorder
	metrics  *metrics.Metrics // nil with no --admin
	rest     *rest
	settings recorder.Options
	options  proxy.Options
}

func (a *app) startRecording(ctx context.Context, f *proxyFlags) (*recording, error) {
	options, err := a.proxyRecorderOptions(ctx, f.privacy)
	if err != nil {
		return nil, err
	}
	options.Labels, a.prunes = f.Labels, true
	r := &recording{settings: options}
	if r.spool, err = a.startSpool(ctx); err != nil {
		return nil, err
	}
	time.AfterFunc(afterStart, shedProgramPages)
	r.rest = newRest(r.newRecorder(&f.admin), giveBackMemory)
	r.options = proxy.Options{Recorder: r.rest, PayloadLimit: options.PayloadLimit, Log: a.log}
	return r, nil
}

func (r *recording) close() {
	r.rest.stop()
	r.recorder.Close()
	r.spool.Close()
}

func (a *app) proxyStdio(ctx context.Context, f *proxyFlags, command []string) error {
	keepProcessorsSpare()
	recording, err := a.startRecording(ctx, f)
	if err != nil {
		return err
	}
	stopAdmin, err := a.startAdmin(&f.admin, recording)
	if errors.Is(err, syscall.EADDRINUSE) {
		// A client may start several copies of one server, and each of them must work.
		a.log.Warn("going on without the admin listener", "cause", err)
	} else if err != nil {
		recording.close()
		return err
	}
	_ = os.Unsetenv("MCPCERT_ADMIN_TOKEN") // it is not the server's to have
	stdio := proxy.Stdio{
		Options: recording.options, Name: f.server, Command: command, Stdin: a.stdin, Stdout: a.stdout, Stderr: a.stderr,
	}
	state, err := stdio.Run()
	stopAdmin()
	recording.close()
	if err != nil {
		return fmt.Errorf("proxy: %w", err)
	}
	return exitAs(state)
}

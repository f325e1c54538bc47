package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/mcpcert/mcpcert/certify/mock"
	"github.com/mcpcert/mcpcert/internal/access"
	"github.com/mcpcert/mcpcert/internal/termtext"
	"github.com/mcpcert/mcpcert/telemetry"
)

type mockFlags struct {
	filterFlags
	listen string
}

func newMockCommand(a *app) *cobra.Command {
	var f mockFlags
	cmd := &cobra.Command{
		Use:   "mock [filters] [--listen ADDR]",
		Short: "Serve recorded tools and results as an MCP server",
		Long: `Serve the tools and results that are on record as an MCP server, over stdio or, with --listen, over HTTP. It
needs no keys and changes nothing. The filters pick the runs that it mirrors.

A call is answered from the caller's own run, in recorded order, else from one run of its task, else from any run.
A call that was never recorded gets an error, which a proxy records as a gap in the mirror and not as a failure.`,
		Example: `  mcpcert mock --server orders --source live --since 7d
  mcpcert mock --agent support --release v7 --listen 8090
  mcpcert proxy --agent support --release v8 -- mcpcert mock --release v7`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.mock(cmd.Context(), &f) },
	}
	f.register(cmd.Flags())
	cmd.Flags().StringVar(&f.listen, "listen", "", "serve Streamable HTTP at this loopback `ADDR`, and not stdio")
	return cmd
}

func (a *app) mock(ctx context.Context, f *mockFlags) error {
	filter, err := f.filter(time.Now())
	if err != nil {
		return err
	}
	if host, _, ok := splitAddress(f.listen); ok && host != "" && !access.IsLoopback(host) {
		return errors.New("--listen: a mock gives recorded results to whoever asks, so it listens only on loopback")
	}
	ctx, stop := untilStopped(ctx)
	defer stop()
	store, err := a.openStore(ctx)
	if err != nil {
		return err
	}
	defer store.Close()
	options := mock.Options{
		Filter: filter, Grader: a.config.forAgent(filter.Agent).Grader(nil), Log: a.log,
		Caller: telemetry.Labels{Run: os.Getenv("MCPCERT_TRIAL_RUN"), Task: os.Getenv("MCPCERT_TRIAL_TASK")},
	}
	options.Grader.Keys = a.gradingKeys()
	server, err := mock.New(ctx, store, options)
	if errors.Is(err, mock.ErrNothingRecorded) {
		advice := cmp.Or(otherServerHint(ctx, store, filter.Server), "Record some with mcpcert proxy or mcpcert import.")
		return fmt.Errorf("nothing to serve: %w%s. %s", err, f.inForce(), advice)
	} else if err != nil {
		return err
	}
	if f.listen == "" {
		err = server.ServeStdio(ctx, a.stdin, a.stdout)
	} else {
		err = a.serveMock(ctx, f.listen, server)
	}
	if summary := server.Summary(); summary != "" {
		fmt.Fprintln(a.stderr, "mcpcert mock:", termtext.Line(summary, 2000))
	}
	return err
}

// inForce names the filters, since one may have come unnoticed from a variable that was meant for a proxy.
func (f *mockFlags) inForce() string {
	var given []string
	for _, flag := range [][2]string{
		{"agent", f.Agent}, {"release", f.Release}, {"run", f.Run}, {"task", f.Task}, {"server", f.server},
		{"source", string(f.source)}, {"since", f.since}, {"until", f.until},
	} {
		if flag[1] != "" {
			given = append(given, fmt.Sprintf("--%s %q", flag[0], flag[1]))
		}
	}
	if given == nil {
		return ""
	}
	return " for " + strings.Join(given, " ")
}

func (a *app) serveMock(ctx context.Context, address string, server *mock.Server) error {
	listener, err := listen("--listen", address)
	if err != nil {
		return err
	}
	web := &http.Server{
		Handler: server.Handler(), ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 5 * time.Minute,
		ErrorLog: slog.NewLogLogger(a.log.Handler(), slog.LevelDebug),
	}
	a.log.Info("listening", "address", listener.Addr().String(), "tools", server.Tools())
	failed := make(chan error, 1)
	go func() { failed <- web.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	drain, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	_ = web.Shutdown(drain) // a call that is still open after that is cut off
	return web.Close()
}

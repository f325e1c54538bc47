package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/mcpcert/mcpcert/certify"
	"github.com/mcpcert/mcpcert/dashboards/console"
	"github.com/mcpcert/mcpcert/internal/access"
	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/journal"
)

// serveCommand is one use of mcpcert serve.
type serveCommand struct {
	*app
	address, token string
	suite          string
	noNightly      bool
	tls            tlsFlags
	nightly        nightlyFlags
}

func newServeCommand(a *app) *cobra.Command {
	c := &serveCommand{app: a}
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve the console, and certify every night",
		Long: `Serve runs until SIGTERM or Ctrl-C. It serves the console, where people read certificates and review runs, with
the same data as JSON under /api and the verdicts at /metrics. On its schedule it does what mcpcert nightly does.

It listens on loopback. At any other address it needs a token, which a browser signs in with and a program sends as
Authorization: Bearer TOKEN.`,
		Example: `  mcpcert serve --suite suite.yaml
  MCPCERT_TOKEN=… mcpcert serve --listen 0.0.0.0:7070 --at 02:00 --zone Europe/Berlin`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return c.serve(cmd.Context()) },
	}
	flags := cmd.Flags()
	flags.StringVar(&c.address, "listen", "127.0.0.1:7070", "the console's `ADDR`; with no host, on loopback")
	flags.StringVar(&c.token, "token", "", "the `TOKEN` that lets people and programs in, which it must have off loopback")
	flags.StringVar(&c.suite, "suite", "", "grade every agent's runs against the tasks in this `FILE`")
	flags.BoolVar(&c.noNightly, "no-nightly", false, "only serve the console, where cron or CI runs mcpcert nightly")
	c.tls.register(flags)
	c.nightly.register(flags)
	c.nightly.registerAt(flags)
	return cmd
}

func (c *serveCommand) serve(ctx context.Context) error {
	ctx, stop := untilStopped(ctx)
	defer stop()
	c.token = strings.TrimSpace(c.token)
	if host, _, _ := splitAddress(c.address); c.token == "" && host != "" && !access.IsLoopback(host) {
		return errors.New("--listen is not on loopback, so it needs a token: set MCPCERT_TOKEN or --token")
	}
	if _, err := c.request(telemetry.Filter{}); err != nil {
		return err
	}
	store, err := c.newStandingStore()
	if err != nil {
		return err
	}
	defer store.close()
	schedule, err := c.newSchedule(&c.nightly, c.suite, store.shipped)
	if err != nil {
		return err
	}
	listener, err := listen("--listen", c.address)
	if err != nil {
		return err
	}
	defer listener.Close()
	if listener, err = c.tls.wrap(listener, c.log); err != nil {
		return err
	}
	options := console.Options{
		Store: store.open, Request: c.request, Record: c.record, Metrics: schedule.Metrics(),
		Token: c.token, Zone: schedule.Zone(), Version: version(), Log: c.log,
	}
	var background sync.WaitGroup
	defer background.Wait()
	defer stop()
	store.shipFirst(ctx)
	background.Go(func() { store.keepShipping(ctx) })
	if !c.noNightly {
		options.Schedule = schedule.Status
		background.Go(func() { schedule.Run(ctx) })
	}
	return c.answer(ctx, listener, console.New(ctx, options))
}

func (c *serveCommand) request(filter telemetry.Filter) (certify.Request, error) {
	return c.certifyRequest(filter, certifyOptions{suite: c.suite})
}

// record sends a label the way of every span, so that it also reaches an exporter.
func (c *serveCommand) record(ctx context.Context, note *telemetry.Note) error {
	privacy, err := c.recorderOptions(privacyFlags{})
	if err == nil {
		err = privacy.RedactReview(note)
	}
	if err != nil {
		return err
	}
	return c.withStage(ctx, func(stage *journal.Stage) error {
		stage.Note(note)
		return nil
	})
}

func (c *serveCommand) answer(ctx context.Context, listener net.Listener, handler http.Handler) error {
	server := &http.Server{
		Handler: handler, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 5 * time.Minute,
		ErrorLog: slog.NewLogLogger(c.log.Handler(), slog.LevelDebug),
	}
	scheme := "http"
	if c.tls != (tlsFlags{}) {
		scheme = "https"
	}
	fmt.Fprintf(c.stderr, "The console is at %s://%s\n", scheme, listener.Addr())
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	ending, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	if server.Shutdown(ending) != nil {
		return server.Close()
	}
	return nil
}

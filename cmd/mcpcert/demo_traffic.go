package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/mcpcert/mcpcert/cmd/mcpcert/internal/demo"
	"github.com/mcpcert/mcpcert/telemetry"
)

// shippingTime is how long a call may take from a proxy to the store.
const shippingTime = 2 * time.Second

func newShopCommand(a *app) *cobra.Command {
	var address string
	var latency time.Duration
	cmd := &cobra.Command{
		Use:   "shop",
		Short: "Run the demo's MCP server",
		Long: `Shop runs the demo's MCP server over stdio or, with --listen, over HTTP at /mcp. Over HTTP its orders never
change, so the same tasks can be done again and again.`,
		Example:     "  mcpcert proxy --agent mine -- mcpcert demo shop\n  mcpcert demo shop --listen 8000",
		Args:        cobra.NoArgs,
		Annotations: map[string]string{noDefaultConfig: ""},
		RunE: func(cmd *cobra.Command, _ []string) error {
			// A stdio shop inherits its proxy's variables, so MCPCERT_LISTEN is not meant for it.
			if !cmd.Flags().Changed("listen") {
				return demo.ServeShop(cmd.Context(), a.stdin, a.stdout)
			}
			return a.serveShop(cmd.Context(), address, latency)
		},
	}
	cmd.Flags().StringVar(&address, "listen", "", "serve HTTP at this `ADDR`; with no host, on loopback")
	cmd.Flags().DurationVar(&latency, "latency", 20*time.Millisecond, "about how long a read takes over HTTP (`DURATION`)")
	return cmd
}

func (a *app) serveShop(ctx context.Context, address string, latency time.Duration) error {
	ctx, stop := untilStopped(ctx)
	defer stop()
	listener, err := listen("--listen", address)
	if err != nil {
		return err
	}
	server := &http.Server{Handler: demo.ShopHandler(latency), ReadHeaderTimeout: 10 * time.Second}
	context.AfterFunc(ctx, func() { server.Close() })
	a.log.Info("listening", "address", listener.Addr().String())
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func newTrafficCommand(a *app) *cobra.Command {
	var rounds int
	var pause time.Duration
	cmd := &cobra.Command{
		Use:   "traffic URL",
		Short: "Keep the demo's agent calling the shop, to fill dashboards",
		Long: `Traffic has both releases of the demo's agent do their tasks, round after round, at the URL of a proxy in front
of "mcpcert demo shop --listen". After each round it adds the conversations to the store and certifies the round, so give
it the proxy's store. A round that fails is logged, and the next one starts.`,
		Example: `  mcpcert demo shop --listen 8000 &
  mcpcert proxy --data ./try --listen 8080 --upstream http://127.0.0.1:8000/mcp --admin 9464 &
  mcpcert demo traffic --data ./try http://127.0.0.1:8080/mcp`,
		Args:        cobra.ExactArgs(1),
		Annotations: map[string]string{noDefaultConfig: ""},
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx, stop := untilStopped(cmd.Context())
			defer stop()
			return a.demoTraffic(ctx, args[0], rounds, pause)
		},
	}
	cmd.Flags().IntVar(&rounds, "rounds", 0, "stop after `N` rounds (default: go on until stopped)")
	cmd.Flags().DurationVar(&pause, "pause", 200*time.Millisecond, "the pause after each task (`DURATION`)")
	return cmd
}

func (a *app) demoTraffic(ctx context.Context, url string, rounds int, pause time.Duration) error {
	if _, err := a.findStore(); err != nil {
		return err
	}
	suite, err := a.keepTrafficSuite()
	if err != nil {
		return err
	}
	for round := 1; ; round++ {
		err := a.demoRound(ctx, url, suite, pause)
		switch {
		case ctx.Err() != nil:
			return nil //nolint:nilerr // being stopped is how it ends
		case round == rounds:
			return err
		case err != nil:
			a.log.Warn("the round failed", "cause", err)
			demo.Pause(ctx, 3*time.Second)
		}
	}
}

// keepTrafficSuite writes the suite where it outlasts the command, since certificates name it.
func (a *app) keepTrafficSuite() (string, error) {
	dir, err := a.dataPath()
	if err == nil {
		err = os.MkdirAll(dir, 0o700)
	}
	if err != nil {
		return "", err
	}
	path := filepath.Join(dir, "demo-traffic-suite.yaml")
	return path, os.WriteFile(path, []byte(demo.Suite()), 0o600)
}

func (a *app) demoRound(ctx context.Context, url, suite string, pause time.Duration) error {
	start, releases := time.Now(), demo.Releases()
	suffix := "-" + strconv.FormatInt(start.UnixMilli(), 36)
	failures := make([]error, len(releases))
	var playing sync.WaitGroup
	for i, release := range releases {
		playing.Go(func() {
			conversations, err := release.PlayAt(ctx, url, suffix, pause)
			if err == nil {
				err = a.annotateDemo(ctx, conversations)
			}
			if err != nil {
				failures[i] = fmt.Errorf("play release %s: %w", release.Name, err)
			}
		})
	}
	playing.Wait()
	if err := errors.Join(failures...); err != nil {
		return err
	}
	demo.Pause(ctx, shippingTime)
	store, err := a.openStore(ctx)
	if err != nil {
		return err
	}
	defer store.Close()
	for _, release := range releases {
		filter := telemetry.Filter{Labels: telemetry.Labels{Agent: demo.Agent, Release: release.Name}, Since: start}
		if _, err := a.certifyRelease(ctx, store, filter, certifyOptions{suite: suite}); err != nil {
			return err
		}
	}
	return nil
}

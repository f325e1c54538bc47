package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/pflag"

	"github.com/mcpcert/mcpcert/proxy"
)

// httpProxyFlags set up a proxy in front of HTTP servers.
type httpProxyFlags struct {
	listen, upstream string
	publicURL        string
	allowedHosts     []string
	drain            time.Duration
}

func (f *httpProxyFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&f.listen, "listen", "", "the `ADDR` that clients connect to; with no host, on loopback")
	flags.StringVar(&f.upstream, "upstream", "", "the HTTP server's `URL`")
	flags.StringVar(&f.publicURL, "public-url", "", "the `URL` that clients reach the proxy at, to put in OAuth's metadata")
	flags.StringSliceVar(&f.allowedHosts, "allow-host", nil, "a `HOST` that a loopback listener accepts in Host and Origin")
	flags.DurationVar(&f.drain, "drain", proxy.DefaultDrain, "how long calls in flight get to end when the proxy stops (`DURATION`)")
}

func (a *app) proxyHTTP(ctx context.Context, f *proxyFlags) error {
	switch {
	case f.http.listen == "":
		return errors.New("--upstream needs --listen, the address that clients connect to, such as 127.0.0.1:8080")
	case f.http.upstream == "":
		return errors.New("--listen needs --upstream, the server's URL")
	}
	options := proxy.HTTPOptions{
		Upstream:  &proxy.Upstream{Name: f.server, URL: f.http.upstream},
		PublicURL: f.http.publicURL, AllowedHosts: f.http.allowedHosts, Drain: max(f.http.drain, time.Nanosecond),
	}
	ctx, stop := untilStopped(ctx)
	defer stop()
	recording, err := a.startRecording(ctx, f)
	if err != nil {
		return err
	}
	defer recording.close()
	options.Options = recording.options
	server, err := proxy.NewHTTP(options)
	if err != nil {
		return err
	}
	listener, err := listen("--listen", f.http.listen)
	if err != nil {
		return err
	}
	a.log.Info("listening", "address", listener.Addr().String())
	server.Serve(ctx, listener)
	return nil
}

// untilStopped returns a context that ends at SIGTERM or Ctrl-C. A second signal ends the process at once.
func untilStopped(ctx context.Context) (context.Context, context.CancelFunc) {
	// Otherwise a log line to a closed stderr would end the process.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}

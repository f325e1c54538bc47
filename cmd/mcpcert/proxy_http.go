package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"github.com/spf13/pflag"

	"github.com/mcpcert/mcpcert/internal/mcpclient"
	"github.com/mcpcert/mcpcert/proxy"
)

// httpProxyFlags set up a proxy in front of HTTP servers.
type httpProxyFlags struct {
	listen, upstream string
	publicURL        string
	allowedHosts     []string
	drain            time.Duration
	upstreamCA       string
	tls              tlsFlags
}

func (f *httpProxyFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&f.listen, "listen", "", "the `ADDR` that clients connect to; with no host, on loopback")
	flags.StringVar(&f.upstream, "upstream", "", "the HTTP server's `URL`")
	flags.StringVar(&f.upstreamCA, "upstream-ca", "", "a PEM `FILE` of certificates to trust besides the system's")
	f.tls.register(flags)
	flags.StringVar(&f.publicURL, "public-url", "", "the `URL` that clients reach the proxy at, to put in OAuth's metadata")
	flags.StringSliceVar(&f.allowedHosts, "allow-host", nil, "a `HOST` that a loopback listener accepts in Host and Origin")
	flags.DurationVar(&f.drain, "drain", proxy.DefaultDrain, "the `DURATION` that calls in flight get at a stop")
}

func (a *app) proxyHTTP(ctx context.Context, f *proxyFlags) error {
	options, err := a.httpOptions(f)
	if err != nil {
		return err
	}
	paceCollector()
	ctx, stop := untilStopped(ctx)
	defer stop()
	listener, err := listen("--listen", f.http.listen)
	if err != nil {
		return err
	}
	defer listener.Close()
	if listener, err = f.http.tls.wrap(listener, a.log); err != nil {
		return err
	}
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
	stopAdmin, err := a.startAdmin(&f.admin, recording)
	if err != nil {
		return err
	}
	defer stopAdmin()
	a.log.Info("listening", "address", listener.Addr().String())
	for _, mounted := range options.Mounted {
		a.log.Info("serving", "server", mounted.Name, "path", "/"+mounted.Name)
	}
	go lendProcessors(ctx, recording.spool)
	server.Serve(ctx, listener)
	return nil
}

func (a *app) httpOptions(f *proxyFlags) (options proxy.HTTPOptions, err error) {
	options = proxy.HTTPOptions{
		PublicURL: f.http.publicURL, AllowedHosts: f.http.allowedHosts, Drain: max(f.http.drain, time.Nanosecond),
	}
	switch {
	case f.http.listen == "":
		return options, errors.New("--upstream needs --listen, the address that clients connect to, such as 127.0.0.1:8080")
	case f.http.upstream != "":
		upstream, err := f.http.newUpstream(f.server, mcpclient.Server{URL: f.http.upstream})
		options.Upstream = &upstream
		return options, err
	case a.config.path == "":
		return options, errors.New("--listen needs --upstream URL, or --config FILE with a url under servers")
	}
	for _, name := range slices.Sorted(maps.Keys(a.config.Servers)) {
		if !a.config.Servers[name].Remote() {
			a.log.Info("left out: a stdio server needs a proxy of its own", "server", name)
			continue
		}
		server, err := a.config.Servers[name].Address()
		if err != nil {
			return options, err
		}
		upstream, err := f.http.newUpstream(name, server)
		if err != nil {
			return options, fmt.Errorf("server %s: %w", name, err)
		}
		options.Mounted = append(options.Mounted, upstream)
	}
	if len(options.Mounted) == 0 {
		return options, fmt.Errorf("%s has no server with a url under servers:; add one, or give --upstream URL", a.config.path)
	}
	return options, nil
}

func (f *httpProxyFlags) newUpstream(name string, server mcpclient.Server) (proxy.Upstream, error) {
	server.CA = cmp.Or(server.CA, f.upstreamCA)
	config, err := server.TLS()
	return proxy.Upstream{Name: name, URL: server.URL, TLS: config}, err
}

// untilStopped returns a context that ends at SIGTERM or Ctrl-C. A second signal ends the process at once.
func untilStopped(ctx context.Context) (context.Context, context.CancelFunc) {
	// Otherwise a log line to a closed stderr would end the process.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}

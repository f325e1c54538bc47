package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/signal"
	"runtime"
	"time"

	"github.com/mcpcert/mcpcert/internal/bench/relay"
	"github.com/mcpcert/mcpcert/internal/bench/traffic"
)

const kb = 1 << 10

func serveCommand(flags *flag.FlagSet) action {
	listen := flags.String("listen", "", "the `address` to serve HTTP at (default: serve stdio)")
	size := flags.Uint("kb", 1, "the size of a result")
	sse := flags.Bool("sse", false, "answer with events")
	return func(context.Context, io.Writer) error {
		signal.Reset()
		upstream := traffic.NewUpstream(max(int(*size), 1)*kb, *sse)
		if *listen == "" {
			runtime.GOMAXPROCS(2) // with no processor spare, the runtime would keep taking the one that waits for input
			return upstream.ServeStdio(os.Stdin, os.Stdout)
		}
		listener, err := net.Listen("tcp", *listen)
		if err != nil {
			return err
		}
		return upstream.Serve(listener)
	}
}

func relayCommand(flags *flag.FlagSet) action {
	listen := flags.String("listen", "127.0.0.1:8080", "the `address` to serve at")
	address := flags.String("upstream", "", "the server's `URL`")
	sdk := flags.Bool("sdk", false, "relay with mcp-go, not httputil.ReverseProxy")
	return func(ctx context.Context, _ io.Writer) error {
		signal.Reset()
		upstream, err := url.Parse(*address)
		if err != nil {
			return err
		}
		handler := relay.ReverseProxy(upstream)
		if *sdk {
			if handler, err = relay.SDK(ctx, upstream); err != nil {
				return err
			}
		}
		return http.ListenAndServe(*listen, handler)
	}
}

func holdCommand(flags *flag.FlagSet) action {
	address := flags.String("url", "", "the `URL` of a proxy in front of bench serve")
	size := flags.Uint("kb", 1, "the size of a result, as given to serve")
	connections := flags.Int("connections", 32, "how many clients call at once")
	length := flags.Duration("time", 10*time.Second, "how long to call")
	rate := flags.Float64("rate", 0, "calls a second (default: as many as are answered)")
	return func(ctx context.Context, out io.Writer) error {
		clients, err := connect(*address, *connections, traffic.NewResults(max(int(*size), 1)*kb), *length)
		if err != nil {
			return err
		}
		defer hangUp(clients)
		m, err := traffic.Load{Length: *length, Rate: *rate, FirstRun: rand.IntN(1 << 30)}.Apply(ctx, clients)
		fmt.Fprintf(out, "%d calls, %.0f a second, median %v, p99 %v\n",
			m.Calls, m.Rate, m.Latency.Quantile(0.5), m.Latency.Quantile(0.99))
		return err
	}
}

// connect returns clients that have shaken hands, for a load of about the given length.
func connect(address string, n int, results traffic.Results, length time.Duration) (clients []*traffic.Client, _ error) {
	for range n {
		client, err := traffic.Dial(address, length+time.Minute)
		if err == nil {
			client.Results, clients = results, append(clients, client)
			err = client.Initialize()
		}
		if err == nil {
			err = client.ListTools()
		}
		if err != nil {
			hangUp(clients)
			return nil, fmt.Errorf("handshake: %w", err)
		}
	}
	return clients, nil
}

func hangUp(clients []*traffic.Client) {
	for _, client := range clients {
		client.Close()
	}
}

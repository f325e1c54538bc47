package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/mcpcert/mcpcert/internal/bench/traffic"
)

const (
	soakConnections = 32
	soakSamples     = 120
	topRateTime     = 10 * time.Second
)

func soakCommand(flags *flag.FlagSet) action {
	length := flags.Duration("time", 10*time.Minute, "how long to call")
	rate := flags.Float64("rate", 0, "calls a second (default: half of the top rate, which is measured first)")
	inSite := siteFlags(flags)
	return func(ctx context.Context, out io.Writer) error {
		if *length < 3*time.Second || *rate < 0 {
			return errors.New("-time must be at least 3s, and -rate not negative")
		}
		return inSite(ctx, func(s *site) error {
			fmt.Fprintf(out, "%s. %s, 1 KB results, %d connections.\n", machine(), s.kind(), soakConnections)
			load := traffic.Load{Length: *length, Rate: *rate}
			if load.Rate == 0 {
				top, err := s.soak(ctx, traffic.Load{WarmUp: time.Second, Length: min(*length, topRateTime)})
				if err != nil {
					return fmt.Errorf("measure the top rate: %w", err)
				}
				fmt.Fprintf(out, "Top rate: %.0f calls a second, which left a backlog of %.0f.\n", top.Rate, top.backlog)
				load.Rate = top.Rate / 2
			}
			progress("%.0f calls a second for %v: the store may take %.1f GB, and the journal 1 GB in %s; both are deleted",
				load.Rate, *length, load.Rate*length.Seconds()*1600/1e9, os.TempDir())
			result, err := s.soak(ctx, load)
			if len(result.samples) < 3 {
				return errors.Join(errors.New("the proxy gave too few samples"), err)
			}
			if err == nil {
				fmt.Fprintf(out, "Exactly %d calls are in the store, which takes %.0f MB, %.0f bytes a call.\n",
					result.Calls, result.size/mb, result.size/float64(result.Calls))
			}
			return errors.Join(err, result.report(out, load.Rate))
		})
	}
}

type sample struct {
	footprint
	metrics metrics
}

type soaked struct {
	traffic.Measure
	samples       []sample
	backlog, size float64
}

// soak puts a load on a new proxy with an empty store, samples it meanwhile, and checks the count.
func (s *site) soak(ctx context.Context, load traffic.Load) (result soaked, err error) {
	store, err := s.newStore()
	if err != nil {
		return result, err
	}
	defer store.discard()
	upstream, address, err := s.startUpstream(ctx, scenario{framing: plain, kb: 1})
	if err != nil {
		return result, err
	}
	defer upstream.stop()
	addresses, err := freeAddresses(2)
	if err != nil {
		return result, err
	}
	store.admin = addresses[1]
	proxy, err := startServer(store.httpProxy(ctx, addresses[0], address), addresses[0])
	if err != nil {
		return result, err
	}
	result, err = watch(ctx, load, proxy, addresses[0], &store.recording)
	if err = proxy.explain(err); err != nil {
		return result, err
	}
	if result.size, err = store.size(ctx); err != nil {
		return result, err
	}
	return result, store.checkCount(ctx, result.Calls)
}

func watch(ctx context.Context, load traffic.Load, proxy *process, address string, r *recording) (result soaked, _ error) {
	clients, err := connect(endpoint(address), soakConnections, traffic.NewResults(kb), load.Length)
	if err != nil {
		return result, err
	}
	defer hangUp(clients)
	done := make(chan error)
	go func() {
		var err error
		result.Measure, err = load.Apply(ctx, clients)
		done <- err
	}()
	// The odd milliseconds keep the samples out of step with the journal's seals.
	ticks := time.Tick(max(load.Length/soakSamples, 200*time.Millisecond) + 37*time.Millisecond)
	for {
		select {
		case err := <-done:
			if err == nil {
				result.backlog, err = r.drain()
			}
			return result, err
		case <-ticks:
			if m, err := r.metrics(); err == nil {
				result.samples = append(result.samples, sample{proxy.footprint(), m})
			} else {
				progress("a sample is missing: %v", err)
			}
		}
	}
}

// isFlat reports whether the last third is within a fifth of the first, give or take what is only noise.
func isFlat(first, last, noise float64) bool { return last <= first*1.2+noise }

func (s soaked) report(out io.Writer, rate float64) (failure error) {
	fmt.Fprintf(out, "%.0f calls a second of %.0f asked for; median %v, p99 %v.\n",
		s.Rate, rate, s.Latency.Quantile(0.5), s.Latency.Quantile(0.99))
	if s.Rate < 0.98*rate {
		failure = errors.New("the rate was not kept")
	}
	table := newTable(out, "median of", "first third", "middle", "last", "highest", "")
	for _, gauge := range []struct {
		name  string
		noise float64
		read  func(sample) float64
	}{
		{"memory, MB", 4, func(s sample) float64 { return s.memory / mb }},
		{"goroutines", 4, func(s sample) float64 { return s.metrics["go_goroutines"] }},
		{"open files", 4, func(s sample) float64 { return float64(s.files) }},
		{"backlog, calls", rate / 2, func(s sample) float64 { return s.metrics.backlog() }},
	} {
		var values []float64
		for _, sample := range s.samples {
			values = append(values, gauge.read(sample))
		}
		third := len(values) / 3
		first, middle, last := median(values[:third]), median(values[third:2*third]), median(values[2*third:])
		verdict := "flat"
		if !isFlat(first, last, gauge.noise) {
			verdict, failure = "grew", errors.Join(failure, fmt.Errorf("not flat: %s", gauge.name))
		}
		fmt.Fprintf(table, "%s\t%.0f\t%.0f\t%.0f\t%.0f\t%s\n", gauge.name, first, middle, last, slices.Max(values), verdict)
	}
	return errors.Join(table.Flush(), failure)
}

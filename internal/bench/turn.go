package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"time"

	"github.com/mcpcert/mcpcert/internal/bench/traffic"
)

// turn is one contender's go at one scenario. It has processes and a folder of its own, and none outlasts it.
type turn struct {
	*rig
	contender contender
	scenario  scenario
	upstream  string
	results   traffic.Results
	length    time.Duration

	scratch   string
	recording *recording // nil unless the contender is mcpcert
}

// score is how a turn went. Times are in seconds and memory in bytes.
type score struct {
	rate, median, p99 float64
	cpu, peak         float64
	backlog, drain    float64
	startup, idle     float64
}

func (t *turn) take(ctx context.Context) (_ score, err error) {
	if t.scratch, err = os.MkdirTemp(t.dir, "turn"); err != nil {
		return score{}, err
	}
	defer os.RemoveAll(t.scratch) // which also spares the next turn the writing back of these files
	addresses, err := freeAddresses(2)
	if err != nil {
		return score{}, err
	}
	if t.contender.binary != "" {
		t.recording = &recording{binary: t.contender.binary, dir: t.scratch, admin: addresses[1]}
	}
	switch {
	case t.scenario.framing == stdio:
		return t.overStdio(ctx)
	case t.scenario.framing == rest:
		return t.atRest(ctx)
	case t.contender.name == direct:
		return t.overHTTP(ctx, nil, t.upstream)
	}
	cmd, err := t.httpProxy(ctx, addresses[0])
	if err != nil {
		return score{}, err
	}
	proxy, err := startServer(cmd, addresses[0])
	if err != nil {
		return score{}, err
	}
	s, err := t.overHTTP(ctx, proxy, addresses[0])
	return s, proxy.explain(err)
}

func (t *turn) httpProxy(ctx context.Context, listen string) (*exec.Cmd, error) {
	switch {
	case t.recording != nil:
		return t.recording.httpProxy(ctx, listen, t.upstream), nil
	case t.contender.name == nginx:
		return nginxCommand(ctx, t.scratch, listen, t.upstream)
	}
	return program(ctx, t.self, "relay", "-listen", listen, "-upstream", endpoint(t.upstream),
		fmt.Sprint("-sdk=", t.contender.name == mcpGo)), nil
}

func (t *turn) overHTTP(ctx context.Context, proxy *process, address string) (score, error) {
	clients, err := connect(endpoint(address), t.scenario.connections, t.results, t.length)
	if err != nil {
		return score{}, err
	}
	for _, client := range clients {
		client.Reencoded = t.contender.name == mcpGo
	}
	return t.measure(ctx, proxy, clients)
}

// measure puts load on a proxy, which is nil if there is none, and hangs up.
func (t *turn) measure(ctx context.Context, proxy *process, clients []*traffic.Client) (s score, _ error) {
	defer hangUp(clients)
	load := traffic.Load{WarmUp: 100 * time.Millisecond, Length: t.length}
	if t.recording != nil {
		load.WarmUp = 600 * time.Millisecond // shipping begins after 500 ms, and must be under way while we measure
	}
	var before footprint
	if proxy != nil {
		before = proxy.footprint()
	}
	m, err := load.Apply(ctx, clients)
	s.rate, s.median, s.p99 = m.Rate, m.Latency.Quantile(0.5).Seconds(), m.Latency.Quantile(0.99).Seconds()
	if err != nil || proxy == nil {
		return s, err
	}
	if t.recording != nil {
		stopped := time.Now()
		if s.backlog, err = t.recording.drain(); err != nil {
			return s, err
		}
		s.drain = time.Since(stopped).Seconds()
	}
	after := proxy.footprint()
	s.cpu, s.peak = (after.cpu-before.cpu).Seconds()/float64(m.Calls), after.peak
	if t.recording == nil {
		return s, nil
	}
	proxy.stop()
	return s, t.recording.checkCount(ctx, m.Calls)
}

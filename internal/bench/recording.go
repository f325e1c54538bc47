package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"strings"
	"time"

	"github.com/mcpcert/mcpcert/internal/bench/traffic"
)

// recording is an mcpcert binary with a data folder and a store.
type recording struct {
	binary, dir string
	store       string // empty for SQLite in dir
	admin       string // the proxy's address for metrics
}

func (r *recording) command(ctx context.Context, name string, args ...string) *exec.Cmd {
	common := []string{name, "--data", r.dir}
	if r.store != "" {
		common = append(common, "--store", r.store)
	}
	cmd := program(ctx, r.binary, append(common, args...)...)
	cmd.Dir = r.dir // which has no mcpcert.yaml
	return cmd
}

func (r *recording) httpProxy(ctx context.Context, listen, upstream string) *exec.Cmd {
	return r.command(ctx, "proxy", "--admin", r.admin, "--listen", listen, "--upstream", endpoint(upstream))
}

// metrics are the proxy's, each summed over its labels.
type metrics map[string]float64

func (r *recording) metrics() (metrics, error) {
	response, err := (&http.Client{Timeout: 30 * time.Second}).Get("http://" + r.admin + "/metrics")
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	m := metrics{}
	for line := range strings.Lines(string(page)) {
		if end := strings.IndexAny(line, "{ "); end > 0 && line[0] != '#' {
			m[line[:end]] += number(line[strings.LastIndex(line, " "):])
		}
	}
	if _, found := m["mcpcert_journal_calls_total"]; err == nil && !found {
		err = fmt.Errorf("/metrics (%s) says nothing of the journal", response.Status)
	}
	return m, err
}

// backlog counts the calls that are on their way to the store, in the open segment too.
func (m metrics) backlog() float64 {
	return m["mcpcert_journal_calls_total"] - m["mcpcert_shipping_calls_total"] -
		m["mcpcert_journal_lost_calls_total"] - m["mcpcert_shipping_lost_calls_total"]
}

// drain waits until the proxy has shipped every call, and returns how many were waiting.
func (r *recording) drain() (backlog float64, _ error) {
	m, err := r.metrics()
	backlog = m.backlog()
	for least, moved := backlog, time.Now(); err == nil && m.backlog() > 0; m, err = r.metrics() {
		if m.backlog() < least {
			least, moved = m.backlog(), time.Now()
		} else if time.Since(moved) > time.Minute {
			return 0, fmt.Errorf("%.0f calls have waited a minute for the store", least)
		}
		time.Sleep(200 * time.Millisecond) // each look costs the proxy CPU, which counts against it
	}
	return backlog, err
}

// certificate is what the benchmarks read of one.
type certificate struct {
	Calls   int64 `json:"calls"`
	Metrics struct {
		ValidArguments struct {
			N int64 `json:"n"`
		} `json:"valid_argument_rate"`
	} `json:"metrics"`
}

// checkCertificate fails unless it counts exactly so many calls, each checked against its schema.
func checkCertificate(printed []byte, calls int64) error {
	var c certificate
	if err := json.Unmarshal(printed, &c); err != nil {
		return fmt.Errorf("certify printed no certificate: %w", err)
	}
	if c.Calls != calls {
		return fmt.Errorf("%d calls were made, and the store has %d", calls, c.Calls)
	}
	if checked := c.Metrics.ValidArguments.N; checked != calls {
		return fmt.Errorf("%d of %d calls were checked against their schema", checked, calls)
	}
	return nil
}

// checkCount fails unless the store has exactly so many calls.
func (r *recording) checkCount(ctx context.Context, calls int64) error {
	printed, err := r.command(ctx, "certify", "--agent", traffic.Agent, "--release", traffic.Release,
		"--sample", "10", "--format", "json").Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(printed) == 0 { // else the status is a verdict
		return fmt.Errorf("count the calls: %w: %s", err, exit.Stderr)
	}
	return checkCertificate(printed, calls)
}

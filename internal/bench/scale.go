package main

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/mcpcert/mcpcert/internal/bench/traffic"
)

// scale times commands on a store, and again when it has grown tenfold.
type scale struct {
	*site
	history
	store    *scratchStore
	commands []string
	costs    map[string][]cost // by command, the smaller store first
}

// cost is what one command took.
type cost struct {
	wall, cpu time.Duration
	peak      float64
}

var timers = map[string]func(*scale, context.Context, int) (cost, error){
	"certify": (*scale).timeCertify, "recertify": (*scale).timeCertify,
	"calls": (*scale).timeCalls, "import": (*scale).timeImport,
}

func scaleCommand(flags *flag.FlagSet) action {
	calls := flags.Int("calls", 100_000, "`N`, a multiple of 100: the release has N calls, then 10N")
	size := flags.Int("bytes", kb, "the size of a result")
	runLength := flags.Int("run-length", traffic.RunLength, "how many `calls` a run has")
	objects := flags.Bool("objects", false, "give each run in the store a task and a run object")
	commands := flags.String("commands", "certify,calls,import",
		"the `names` of the commands to time; recertify, after certify, finds warm caches and its cited runs kept")
	inSite := siteFlags(flags)
	return func(ctx context.Context, out io.Writer) error {
		if *calls < 100 || *calls%100 != 0 || *size < 200 || *runLength < 1 {
			return errors.New("-calls must be a multiple of 100, -bytes at least 200, and -run-length at least 1")
		}
		s := &scale{commands: strings.Split(*commands, ","), costs: map[string][]cost{}}
		if i := slices.IndexFunc(s.commands, func(name string) bool { return timers[name] == nil }); i >= 0 {
			return fmt.Errorf("%q is none of certify, recertify, calls and import", s.commands[i])
		}
		s.history = history{
			results: traffic.NewResults(*size), began: time.Now().Add(-72 * time.Hour), runLength: *runLength, objects: *objects,
		}
		return inSite(ctx, func(at *site) (err error) {
			s.site = at
			if s.store, err = at.newStore(); err != nil {
				return err
			}
			defer s.store.discard()
			fmt.Fprintf(out, "%s. %s, results of %d bytes, %s, and a tenth as many calls of an older release.\n",
				machine(), at.kind(), *size, &s.history)
			if err := s.grow(ctx, out, 0, *calls); err != nil {
				return err
			}
			if err := s.grow(ctx, out, *calls, *calls*10); err != nil {
				return err
			}
			return s.report(out, *calls)
		})
	}
}

// grow brings the release from one number of calls to another, and times the commands there.
func (s *scale) grow(ctx context.Context, out io.Writer, from, to int) error {
	progress("filling to %d calls in %s", to, os.TempDir())
	s.batchSize = 3000 // about a full segment of the journal
	if s.server != nil {
		s.batchSize = 50_000 // fewer parts to merge, as in a store that has had time to
	}
	store, err := s.store.open(ctx)
	if err != nil {
		return err
	}
	began := time.Now()
	err = errors.Join(s.add(ctx, store, previousRelease, previousFirst+from/10, previousFirst+to/10),
		s.add(ctx, store, traffic.Release, from, to), store.Close())
	if err != nil {
		return err
	}
	filled := time.Since(began)
	if err := s.store.awaitMerges(ctx); err != nil {
		return err
	}
	size, err := s.store.size(ctx)
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "%d calls: filled in %.1f s; %.0f MB, %.0f bytes a call\n",
		to, filled.Seconds(), size/mb, size/float64(to+to/10))
	for _, name := range s.commands {
		c, err := timers[name](s, ctx, to)
		if err != nil {
			return fmt.Errorf("%s on %d calls: %w", name, to, err)
		}
		progress("%s: %.2f s, %.0f MB", name, c.wall.Seconds(), c.peak/mb)
		s.costs[name] = append(s.costs[name], c)
	}
	return nil
}

func (s *scale) timeCertify(ctx context.Context, calls int) (cost, error) {
	var printed bytes.Buffer
	c, err := timeCommand(s.store.command(ctx, "certify", "--release", traffic.Release, "--format", "json"), &printed)
	if printed.Len() == 0 { // else the status is a verdict
		return c, errors.Join(errors.New("no certificate"), err)
	}
	return c, checkCertificate(printed.Bytes(), int64(calls))
}

type lineCount int

func (n *lineCount) Write(b []byte) (int, error) {
	*n += lineCount(bytes.Count(b, []byte("\n")))
	return len(b), nil
}

func (s *scale) timeCalls(ctx context.Context, calls int) (cost, error) {
	var lines lineCount
	c, err := timeCommand(s.store.command(ctx, "calls", "--release", traffic.Release, "--format", "json"), &lines)
	if err == nil && int(lines) != calls {
		err = fmt.Errorf("it printed %d", lines)
	}
	return c, err
}

// timeImport imports into an empty store.
func (s *scale) timeImport(ctx context.Context, calls int) (cost, error) {
	store, err := s.newStore()
	if err != nil {
		return cost{}, err
	}
	defer store.discard()
	runs, tools := filepath.Join(store.dir, "runs.jsonl"), filepath.Join(store.dir, "listed.json")
	err = errors.Join(s.writeRuns(runs, calls), os.WriteFile(tools, []byte(`{"tools":`+traffic.ToolList()+`}`), 0o600))
	if err != nil {
		return cost{}, err
	}
	c, err := timeCommand(store.command(ctx, "import", "--tools", tools, runs), io.Discard)
	if err != nil {
		return c, err
	}
	return c, store.checkCount(ctx, int64(calls))
}

// timeCommand watches /proc for the peak, since the one in a child's rusage starts at its parent's.
func timeCommand(cmd *exec.Cmd, stdout io.Writer) (c cost, _ error) {
	cmd.Stdout = stdout
	began := time.Now()
	p, err := start(cmd)
	if err != nil {
		return c, err
	}
	for status := fmt.Sprintf("/proc/%d/status", cmd.Process.Pid); !p.endsWithin(5 * time.Millisecond); {
		c.peak = max(c.peak, statusBytes(readProc(status), "VmHWM:"))
	}
	c.wall, c.cpu = time.Since(began), cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime()
	if !cmd.ProcessState.Success() {
		return c, p.explain(errors.New(cmd.ProcessState.String()))
	}
	return c, nil
}

func (s *scale) report(out io.Writer, calls int) error {
	table := newTable(out, "command", "calls", "seconds", "CPU seconds", "peak MB", "time ratio", "memory ratio")
	for _, name := range s.commands {
		small, large := s.costs[name][0], s.costs[name][1]
		const line = "%s\t%d\t%.2f\t%.2f\t%.0f\t"
		fmt.Fprintf(table, line+"\t\n", name, calls, small.wall.Seconds(), small.cpu.Seconds(), small.peak/mb)
		fmt.Fprintf(table, line+"%.1f\t%.2f\n", name, calls*10, large.wall.Seconds(), large.cpu.Seconds(), large.peak/mb,
			large.wall.Seconds()/small.wall.Seconds(), large.peak/small.peak)
	}
	err := table.Flush()
	fmt.Fprintln(out, "\nEvery count was exact. CPU and memory are mcpcert's alone. Targets: 300 MB; a time ratio of 12;")
	fmt.Fprintln(out, "certify in 10 s on a million calls in SQLite, and on ten million in ClickHouse.")
	return err
}
